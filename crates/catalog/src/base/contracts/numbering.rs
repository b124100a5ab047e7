//! Which label the next version gets.

use contract::version::{Numbering, VersionError};
use contract::{Change, Contract, RuleId};

use super::Current;
use crate::base::db::Store;
use crate::base::error::{Error, Result};
use crate::base::words;

/// Applies the version rules to a document that would replace the current one.
pub(crate) async fn number(
    store: &mut Store,
    current: &Current,
    model: &Contract,
    changes: &[Change],
) -> Result<Numbering> {
    let bump = changes
        .iter()
        .map(|change| change.bump)
        .max()
        .unwrap_or(contract::Bump::None);
    let used = super::labels(store, &current.id).await?;
    let stated = model.version.as_deref();
    let next = contract::version::next(&current.version, stated, bump, current.is_draft(), &used);
    let refusal = match next {
        Ok(numbering) => return Ok(numbering),
        Err(refusal) => refusal,
    };
    let now = &current.version;
    let message = match stated.filter(|label| label != now && used.iter().any(|own| own == label)) {
        Some(label) if was_undone(store, &current.id, label).await? => format!(
            "version {label} was undone: revert the file to {now}, or propose it again: {refusal}"
        ),
        // A higher number alone would publish the old text over the new one.
        Some(label) => format!(
            "version {label} was replaced by {now}, so this branch or copy is behind: rebase it. \
             Only if you mean to undo what was published since: {refusal}"
        ),
        None => explain(&refusal, changes),
    };
    Err(Error::invalid("document", message))
}

/// A change of meaning need not show in the text, so its author may not know of it.
fn explain(refusal: &VersionError, changes: &[Change]) -> String {
    let changed = changes
        .iter()
        .filter(|change| change.rule == RuleId::MeaningChanged);
    let fields = words::list(changed.map(|change| format!("`{}`", change.path)));
    if fields.is_empty() || !matches!(refusal, VersionError::TooLow { .. }) {
        return refusal.to_string();
    }
    format!(
        "{refusal}. The meaning of {fields} changes. That was declared now or in an earlier \
         proposal, or follows from a `renamedFrom`."
    )
}

async fn was_undone(store: &mut Store, id: &str, label: &str) -> Result<bool> {
    sql!(
        "SELECT number FROM versions
         WHERE contract = $1 AND version = $2 AND revision = 1 AND undo_reason IS NOT NULL",
        id,
        label
    )
    .exists(store)
    .await
}

pub(crate) fn label(current: &Current, numbering: &Numbering) -> String {
    match numbering {
        Numbering::New(label) => label.clone(),
        Numbering::Revision => current.version.clone(),
    }
}
