//! May this ship today? Writes nothing.

use api::{Blocker, Consumer, Outcome, UnaskedReader, Warning};
use contract::Change;
use jiff::Timestamp;

use super::plan::{ChangePlan, Plan, plan};
use super::{Publish, PublishingArea, Seen};
use crate::base::access::Action;
use crate::base::{Actor, Result, clock, contracts};
use crate::features::personal_data::holds;
use crate::features::registry::binding;
use crate::workflow::proposals::{Details, RevisionEffect};

#[derive(Debug, Clone)]
pub struct Verdict {
    /// Whether publishing now would make the document current.
    pub passed: bool,
    pub outcome: Outcome,
    pub id: String,
    pub version: String,
    pub proposal: Option<i64>,
    /// When the notice ends, or would end if it were proposed now.
    pub notice_ends_at: Option<Timestamp>,
    pub changes: Vec<Change>,
    /// The teams that a breaking change affects.
    pub affected: Vec<String>,
    /// The readers without a team that it breaks.
    pub unclaimed: Vec<UnaskedReader>,
    pub blockers: Vec<Blocker>,
    pub warnings: Vec<Warning>,
    /// Set if it is about a revision.
    pub revision: Option<RevisionEffect>,
}

impl From<Verdict> for api::Verdict {
    fn from(verdict: Verdict) -> Self {
        Self {
            passed: verdict.passed,
            outcome: verdict.outcome.into(),
            id: verdict.id,
            version: verdict.version,
            proposal: verdict.proposal,
            notice_ends_at: verdict.notice_ends_at,
            changes: verdict.changes,
            affected: verdict.affected,
            unclaimed: verdict.unclaimed,
            blockers: verdict.blockers,
            warnings: verdict.warnings,
        }
    }
}

impl Verdict {
    pub(super) fn new(outcome: Outcome, id: &str, version: String) -> Self {
        Self {
            passed: !matches!(outcome, Outcome::Blocked | Outcome::NeedsProposal),
            outcome,
            id: id.to_owned(),
            version,
            proposal: None,
            notice_ends_at: None,
            changes: Vec::new(),
            affected: Vec::new(),
            unclaimed: Vec::new(),
            blockers: Vec::new(),
            warnings: Vec::new(),
            revision: None,
        }
    }

    fn of_change(plan: ChangePlan, details: &Details, now: Timestamp) -> Result<Self> {
        let ChangePlan {
            current,
            candidate,
            matched,
            ..
        } = plan;
        let blockers = match &matched {
            Some(case) => {
                details.release_time_over(&case.proposal, now)?;
                details.or_release_time(case.blockers(), now)
            }
            None => {
                details.require_future_release(now)?;
                let holds = holds::blockers(&candidate.holds);
                match candidate.affects_others() {
                    true => holds,
                    false => details.or_release_time(holds, now),
                }
            }
        };
        let (outcome, notice_ends_at) = match &matched {
            Some(case) => (
                if blockers.is_empty() {
                    Outcome::Releasable
                } else {
                    Outcome::Blocked
                },
                Some(case.proposal.notice_ends_at).filter(|_| case.proposal.runs_notice()),
            ),
            None if candidate.affects_others() => (
                Outcome::NeedsProposal,
                Some(clock::after(now, current.model.policy.notice_period)),
            ),
            None if !blockers.is_empty() => (Outcome::NeedsProposal, None),
            None => (Outcome::Publishable, None),
        };
        Ok(Self {
            proposal: matched.map(|case| case.proposal.number),
            notice_ends_at,
            affected: affected_teams(&candidate.consumers),
            unclaimed: candidate.unasked.unclaimed,
            changes: candidate.changes,
            blockers,
            ..Self::new(outcome, &current.id, candidate.version)
        })
    }
}

pub(super) fn affected_teams(consumers: &[Consumer]) -> Vec<String> {
    consumers
        .iter()
        .filter(|c| c.affected)
        .map(|c| c.team.clone())
        .collect()
}

impl PublishingArea<'_> {
    /// A read-only token of the owning team may ask too.
    pub async fn gate(self, actor: &Actor, request: &Publish) -> Result<Verdict> {
        self.gate_over(actor, request, None).await
    }

    /// Refuses a document of another contract than the author set out to change.
    pub async fn gate_over(
        self,
        actor: &Actor,
        request: &Publish,
        seen: Option<&Seen>,
    ) -> Result<Verdict> {
        let submission = request.read(self.db, actor).await?;
        if let Some(seen) = seen {
            seen.require_same_contract(&submission)?;
        }
        let details = request.details.checked(&submission)?;
        let mut store = self.db.read().await?;
        let submission = binding::overlay(&mut store, &submission).await?;
        let model = &submission.model;
        let verdict = match plan(
            &mut store,
            actor,
            |team| Action::Gate(team),
            &submission,
            request,
        )
        .await?
        {
            Plan::First { .. } => {
                details.require_no_release_time()?;
                let version = contract::version::first(model.version.as_deref());
                Verdict::new(Outcome::New, &model.id, version)
            }
            Plan::Unchanged(current) => {
                Verdict::new(Outcome::Unchanged, &model.id, current.version)
            }
            Plan::Change(plan) => Verdict::of_change(*plan, &details, store.now)?,
        };
        Ok(Verdict {
            warnings: contracts::warnings(&submission.warnings),
            ..verdict
        })
    }
}
