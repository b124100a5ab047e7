//! May this ship today? Writes nothing.

use contract::Change;
use jiff::Timestamp;
use serde::Serialize;

use super::plan::{ChangePlan, Plan, plan};
use super::{Publish, Warning};
use crate::access::Action;
use crate::personal_data::holds;
use crate::proposals::{Blocker, ChangeSchema, Consumer};
use crate::registry::binding;
use crate::{Actor, Catalog, Result, clock};

words! {
    pub enum Outcome {
        /// The first version of a contract.
        New = "new",
        Unchanged = "unchanged",
        /// No other team is affected by a breaking change.
        Publishable = "publishable",
        /// It matches a proposal that has no blockers.
        Releasable = "releasable",
        /// It matches a proposal that has blockers.
        Blocked = "blocked",
        /// It breaks other teams or needs governance, and no proposal has asked them.
        NeedsProposal = "needs_proposal",
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Verdict {
    /// Whether publishing now would make the document current.
    pub passed: bool,
    pub outcome: Outcome,
    pub id: String,
    pub version: String,
    pub proposal: Option<i64>,
    /// When the notice ends, or would end if it were proposed now.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub notice_ends_at: Option<Timestamp>,
    #[schema(value_type = Vec<ChangeSchema>)]
    pub changes: Vec<Change>,
    /// The teams that a breaking change affects.
    pub affected: Vec<String>,
    pub blockers: Vec<Blocker>,
    pub warnings: Vec<Warning>,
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
            blockers: Vec::new(),
            warnings: Vec::new(),
        }
    }

    fn of_change(plan: ChangePlan, now: Timestamp) -> Self {
        let ChangePlan {
            current,
            candidate,
            matched,
        } = plan;
        let blockers = matched
            .as_ref()
            .map_or_else(|| holds::blockers(&candidate.holds), |case| case.blockers());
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
        Self {
            proposal: matched.map(|case| case.proposal.number),
            notice_ends_at,
            affected: affected_teams(&candidate.consumers),
            changes: candidate.changes,
            blockers,
            ..Self::new(outcome, &current.id, candidate.version)
        }
    }
}

pub(super) fn affected_teams(consumers: &[Consumer]) -> Vec<String> {
    consumers
        .iter()
        .filter(|c| c.affected)
        .map(|c| c.team.clone())
        .collect()
}

impl Catalog {
    /// A read-only token of the owning team may ask too.
    pub async fn gate(&self, actor: &Actor, request: &Publish) -> Result<Verdict> {
        let submission = request.read(self, actor).await?;
        request.details.checked()?;
        let mut store = self.read().await?;
        let submission = binding::lay(&mut store, &submission).await?;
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
            Plan::First { .. } => Verdict::new(
                Outcome::New,
                &model.id,
                contract::version::first(model.version.as_deref()),
            ),
            Plan::Unchanged(current) => {
                Verdict::new(Outcome::Unchanged, &model.id, current.version)
            }
            Plan::Change(plan) => Verdict::of_change(*plan, store.now),
        };
        Ok(Verdict {
            warnings: super::warnings(&submission.warnings),
            ..verdict
        })
    }
}
