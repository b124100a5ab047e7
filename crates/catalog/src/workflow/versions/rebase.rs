//! Open proposals, when the schema or the text moves on beneath them.

use crate::base::contracts::{
    self, Current, Overlay, Schemas, Submission, Transition, changes_between, numbering,
};
use crate::base::db::Tx;
use crate::base::proposals::{Proposal, open_proposals};
use crate::base::{Error, Result};
use crate::features::registry::binding::{bound_by, overlay_with};
use crate::workflow::proposals::{self, breaking_keys};

pub(super) async fn follow_version(tx: &mut Tx, transition: &Transition<'_>) -> Result<()> {
    if transition.old.is_none() {
        return Ok(());
    }
    Box::pin(carry_over(tx, transition.new)).await?;
    proposals::refresh_all(tx, &transition.new.id, None).await
}

/// Moves each open proposal onto the current version, where one of the two changed the text and
/// the other a schema. So neither is `outdated` by the other.
async fn carry_over(tx: &mut Tx, current: &Current) -> Result<()> {
    if bound_by(&current.model).is_empty() {
        return Ok(());
    }
    for proposal in open_proposals(tx, &current.id).await? {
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
        let numbering = match numbering::number(tx, current, &merged.model, &changes).await {
            Err(Error::Invalid { .. }) => continue,
            numbering => numbering?,
        };
        merged.store(tx).await?;
        sql!(
            "UPDATE proposals SET digest = $2, version = $3, base_digest = $4, base_version = $5
             WHERE number = $1",
            proposal.number,
            merged.digest,
            numbering::label(current, &numbering),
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
    for (subject, overlaid) in ours.schemas {
        let before = base.schemas.get(&subject);
        if before == Some(&overlaid) || !bound.contains(subject.as_str()) {
            continue;
        }
        if before != theirs.schemas.get(&subject) {
            return Ok(None);
        }
        proposed.insert(subject, overlaid);
    }
    let mut text = Submission::read(&contracts::source(tx, text).await?).await?;
    text.apply_rulings(tx).await?;
    overlay_with(tx, &text, proposed).await.map(Some)
}
