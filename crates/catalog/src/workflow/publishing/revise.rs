//! Replaces a proposal's document, or says what that would do.

use api::{Outcome, Proposed};

use super::{Publish, PublishingArea, Seen, Verdict, meanings, plan};
use crate::base::access::Action;
use crate::base::contracts::{self, Submission};
use crate::base::db::Store;
use crate::base::{Actor, Error, Result};
use crate::features::personal_data::holds;
use crate::features::registry::binding;
use crate::workflow::proposals::{self, Candidate, Case, Details, RevisionEffect};

/// The open proposal that the document may revise.
async fn revisable(
    store: &mut Store,
    actor: &Actor,
    number: i64,
    submission: &Submission,
) -> Result<Case> {
    let case = Case::get(store, number).await?;
    actor.require(Action::Publish(&case.current.owner))?;
    case.proposal.require_open(store.now)?;
    let (expected, found) = (&case.current.id, &submission.model.id);
    if expected != found {
        let message =
            format!("The proposal is about `{expected}`, but the document's id is `{found}`.");
        return Err(Error::invalid("document", message));
    }
    Ok(case)
}

async fn judge(
    store: &mut Store,
    case: &Case,
    submission: &Submission,
    details: &Details,
) -> Result<(Submission, Candidate)> {
    let Case { current, .. } = case;
    plan::require_publishable(store, current, submission).await?;
    let submission = binding::overlay_for_revision(store, submission, &case.proposal).await?;
    let mut meaning_changed: Vec<String> = match &details.meaning_changed {
        Some(declared) => Vec::from_iter(plan::known_paths(current, &submission.model, declared)?),
        None => case.proposal.meaning_changed.clone(),
    };
    if submission.digest == current.digest && meaning_changed.is_empty() {
        let message = format!(
            "This is the text of the current version, {}, so the proposal would change nothing. Withdraw it instead.",
            current.version
        );
        return Err(Error::invalid("document", message));
    }
    let (model, rulings) = (&submission.model, &case.proposal.rulings);
    let mut implied = meanings::implied(store, current, model).await?;
    implied.retain(|path| !meaning_changed.contains(path));
    meaning_changed.extend(implied);
    let candidate = plan::judge(store, current, model, meaning_changed, rulings).await?;
    Ok((submission, candidate))
}

impl PublishingArea<'_> {
    /// Replaces a proposal's document. Its changes of meaning stay unless others are given.
    pub async fn revise(self, actor: &Actor, number: i64, request: &Publish) -> Result<Proposed> {
        self.revise_over(actor, number, request, None).await
    }

    /// Refuses if the proposal or the current version is not the one that the author has seen.
    pub async fn revise_over(
        self,
        actor: &Actor,
        number: i64,
        request: &Publish,
        seen: Option<&Seen>,
    ) -> Result<Proposed> {
        let submission = request.read(self.db, actor).await?;
        let details = request.details.checked(&submission)?;
        let mut tx = self.db.write(actor).await?;
        let case = revisable(&mut tx, actor, number, &submission).await?;
        if let Some(seen) = seen {
            seen.require_proposal(&mut tx, &case.proposal, &submission, &details)
                .await?;
            seen.require_version(&mut tx, actor, &submission).await?;
        }
        let (submission, candidate) = judge(&mut tx, &case, &submission, &details).await?;
        proposals::revise(&mut tx, &case, &submission, &candidate, &details).await?;
        let revised = Case::get(&mut tx, number).await?.proposal.revision > case.proposal.revision;
        tx.commit().await?;
        Ok(Proposed {
            revised,
            withdrawn: None,
            id: case.current.id,
            proposal: Some(number),
            created: false,
            warnings: contracts::warnings(&submission.warnings),
        })
    }

    /// What the revision would do. It never passes, since a revision publishes nothing.
    pub async fn gate_revision(
        self,
        actor: &Actor,
        number: i64,
        request: &Publish,
    ) -> Result<Verdict> {
        let submission = request.read(self.db, actor).await?;
        let details = request.details.checked(&submission)?;
        let mut store = self.db.read().await?;
        let case = revisable(&mut store, actor, number, &submission).await?;
        let (submission, candidate) = judge(&mut store, &case, &submission, &details).await?;
        details.release_time_over(&case.proposal, store.now)?;
        let effect = RevisionEffect::of(&case, &submission, &candidate);
        Ok(Verdict {
            proposal: Some(number),
            notice_ends_at: effect.new_notice_ends_at,
            affected: super::gate::affected_teams(&candidate.consumers),
            blockers: holds::blockers(&candidate.holds),
            unclaimed: candidate.unasked.unclaimed,
            changes: candidate.changes,
            warnings: contracts::warnings(&submission.warnings),
            revision: Some(effect),
            ..Verdict::new(Outcome::Blocked, &case.current.id, candidate.version)
        })
    }
}
