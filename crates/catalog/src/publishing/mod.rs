//! The one way to publish. The gate and the publish share one [`plan`], so they agree.

mod batch;
mod files;
mod gate;
mod gate_against;
mod meanings;
mod meanwhile;
mod plan;
mod propose;
mod publish;
mod retire;
mod revise;
mod seen;
mod undo;
mod versions;

use contract::version::{Numbering, VersionError};
use contract::{Change, Contract, DiffOptions, Problem};
use serde::Serialize;

pub use files::{Checkout, ContractFile, FileReport, PublishedFile};
pub use gate::{Outcome, Verdict};
pub use gate_against::{Comparison, Finding, FoundSchema, SchemaOrigin};
pub use meanwhile::{Basis, Meanwhile, UnseenProposal};
pub(crate) use plan::{Candidate, ChangePlan, Plan, plan};
pub use propose::Proposed;
pub(crate) use publish::carry_out;
pub use publish::{PublishStatus, Published};
pub use seen::{Revision, Seen, Wording};
pub use undo::UNDO_WINDOW;
pub(crate) use versions::{NewVersion, make_current};

use crate::access::Action;
use crate::contracts::{self, Current, Submission};
use crate::proposals::Details;
use crate::store::Store;
use crate::subscriptions::upstream;
use crate::{Actor, Catalog, Error, Result, policies};

/// A document on its way in.
#[derive(Debug, Clone, Default)]
pub struct Publish {
    /// The author's text.
    pub source: Vec<u8>,
    /// The team to publish for. Unless given, the contract's owner, or the actor's own team.
    pub team: Option<String>,
    /// What the producer says beside it.
    pub details: Details,
}

impl Publish {
    pub fn new(source: impl Into<Vec<u8>>) -> Self {
        Self {
            source: source.into(),
            ..Self::default()
        }
    }

    /// A stranger's document is not even read.
    async fn read(&self, catalog: &Catalog, actor: &Actor) -> Result<Submission> {
        actor.require(Action::ReadInternal)?;
        let mut submission = Submission::read(&self.source).await?;
        let mut store = catalog.read().await?;
        submission.apply_rulings(&mut store).await?;
        let submissions = std::slice::from_mut(&mut submission);
        policies::warn(&mut store, submissions).await?;
        upstream::warn(&mut store, submissions).await?;
        let team = self.team.as_deref().or(actor.team());
        crate::products::warn(&mut store, &mut submission, team).await?;
        Ok(submission)
    }
}

/// Something in an accepted document that its author should know.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Warning {
    pub rule: String,
    pub message: String,
    pub line: Option<usize>,
    pub column: Option<usize>,
}

pub(crate) fn warnings(problems: &[Problem]) -> Vec<Warning> {
    const MOST: usize = 100;
    let warning = |problem: &Problem| Warning {
        rule: problem.rule.to_owned(),
        message: problem.message.clone(),
        line: problem.position.map(|position| position.line),
        column: problem.position.map(|position| position.column),
    };
    // A redacted password is told last, and must not be cut off.
    problems[problems.len().saturating_sub(MOST)..]
        .iter()
        .map(warning)
        .collect()
}

pub(crate) fn changes_between(
    old: &Contract,
    new: &Contract,
    meaning_changed: &[String],
) -> Vec<Change> {
    let options = DiffOptions {
        meaning_changed: meaning_changed.to_vec(),
        ..DiffOptions::default()
    };
    contract::diff_with(old, new, &options).changes
}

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
    let used = contracts::labels(store, &current.id).await?;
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
        .filter(|change| change.rule == plan::MEANING_CHANGED);
    let fields = crate::words::list(changed.map(|change| format!("`{}`", change.path)));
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
