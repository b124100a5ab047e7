//! Open proposals, when the schema or the text moves on beneath them.

use contract::Contract;

use super::laying::{fingerprint, lay_with};
use super::ties::{bound_by, newly_bound};
use crate::contracts::{self, Current, Overlay, Schemas, Submission};
use crate::proposals::{self, Proposal, breaking_keys};
use crate::publishing::{self, changes_between};
use crate::registry::Which;
use crate::registry::reading::{Shown, find_version};
use crate::registry::subjects::Subject;
use crate::store::{Store, Tx};
use crate::{Error, Result};

/// Why a stored document cannot bind the subjects that it names, as things stand now.
pub(crate) async fn outdated(
    store: &mut Store,
    current: &Current,
    model: &Contract,
    digest: &str,
) -> Result<Option<String>> {
    for name in newly_bound(model, Some(current)) {
        let subject = Subject::get(store, name).await?;
        if let Some(refusal) = subject.refusal_to_bind(&current.id, &current.owner) {
            return Ok(Some(refusal));
        }
        let latest = find_version(store, name, Which::Latest, Shown::Live).await?;
        let latest =
            latest.map(|own| fingerprint(&own.schema.normal_fingerprint, &own.schema.annotations));
        if latest.as_deref() != Overlay::of(store, digest).await?.fingerprint(name) {
            return Ok(Some(format!(
                "The subject `{name}` has another schema by now."
            )));
        }
    }
    Ok(None)
}

/// Moves each open proposal onto the current version, where one of the two changed the text and
/// the other a schema. So neither is `outdated` by the other.
pub(crate) async fn carry_over(tx: &mut Tx, current: &Current) -> Result<()> {
    if bound_by(&current.model).is_empty() {
        return Ok(());
    }
    for proposal in proposals::open_for(tx, &current.id).await? {
        if proposal.base_digest == current.digest {
            continue;
        }
        let Some(merged) = merge(tx, current, &proposal).await? else {
            continue;
        };
        let changes = changes_between(&current.model, &merged.model, &proposal.meaning_changed);
        // What no team was asked about needs a revision, which starts the notice again.
        if merged.digest == current.digest
            || !breaking_keys(&changes).is_subset(&breaking_keys(&proposal.changes))
        {
            continue;
        }
        let numbering = match publishing::number(tx, current, &merged.model, &changes).await {
            Err(Error::Invalid { .. }) => continue,
            numbering => numbering?,
        };
        merged.store(tx).await?;
        sql!(
            "UPDATE proposals SET digest = $2, version = $3, base_digest = $4, base_version = $5
             WHERE number = $1",
            proposal.number,
            merged.digest,
            publishing::label(current, &numbering),
            current.digest,
            current.version
        )
        .run(tx)
        .await?;
    }
    Ok(())
}

/// `None` if both changed the text, or both the same subject's schema.
async fn merge(tx: &mut Tx, current: &Current, proposal: &Proposal) -> Result<Option<Submission>> {
    let base = Overlay::of(tx, &proposal.base_digest).await?;
    let theirs = Overlay::of(tx, &current.digest).await?;
    let ours = Overlay::of(tx, &proposal.digest).await?;
    let text = match (ours.text == base.text, theirs.text == base.text) {
        (true, _) => &current.digest,
        (false, true) => &proposal.digest,
        (false, false) => return Ok(None),
    };
    let bound = bound_by(&current.model);
    let mut proposed = Schemas::new();
    for (subject, laid) in ours.schemas {
        let before = base.schemas.get(&subject);
        if before == Some(&laid) || !bound.contains(subject.as_str()) {
            continue;
        }
        if before != theirs.schemas.get(&subject) {
            return Ok(None);
        }
        proposed.insert(subject, laid);
    }
    let mut text = Submission::read(&contracts::source(tx, text).await?).await?;
    text.apply_rulings(tx).await?;
    lay_with(tx, &text, proposed).await.map(Some)
}
