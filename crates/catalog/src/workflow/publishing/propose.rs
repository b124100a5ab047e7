//! Opens or revises a proposal without ever publishing.

use api::{Proposed, Warning};

use super::plan::{self, ChangePlan, Plan};
use super::{Publish, PublishingArea};
use crate::base::access::Action;
use crate::base::contracts::{self, Submission};
use crate::base::db::{Store, Tx};
use crate::base::proposals::{Proposal, open_proposals};
use crate::base::{Actor, Result};
use crate::features::registry::binding;
use crate::workflow::proposals::{self, Case, Details};

impl PublishingArea<'_> {
    pub async fn propose(self, actor: &Actor, request: &Publish) -> Result<Proposed> {
        let submission = request.read(self.db, actor).await?;
        let details = request.details.checked(&submission)?;
        let mut tx = self.db.write(actor).await?;
        let submission = binding::overlay(&mut tx, &submission).await?;
        let plan = plan::plan(
            &mut tx,
            actor,
            |team| Action::Publish(team),
            &submission,
            request,
        )
        .await?;
        let proposed = carry_out_proposal(&mut tx, plan, &submission, &details).await?;
        tx.commit().await?;
        Ok(proposed)
    }
}

/// The contract's open proposal from the branch that `details` names.
pub(super) async fn of_branch(
    store: &mut Store,
    contract: &str,
    details: &Details,
) -> Result<Option<Proposal>> {
    let mut open = open_proposals(store, contract).await?.into_iter();
    Ok(open.find(|own| own.git_ref.is_some() && own.git_ref == details.git_ref))
}

pub(super) async fn carry_out_proposal(
    tx: &mut Tx,
    plan: Plan,
    submission: &Submission,
    details: &Details,
) -> Result<Proposed> {
    let of_branch = match of_branch(tx, &submission.model.id, details).await? {
        Some(proposal) => Some(Case::get(tx, proposal.number).await?),
        None => None,
    };
    let planned = of_branch.as_ref().and_then(|case| case.proposal.release_at);
    let is_timed = details.release_at.is_some() || planned.is_some_and(|at| at > tx.now);
    let mut warnings = contracts::warnings(&submission.warnings);
    if let (Plan::First { .. }, Err(refusal)) = (&plan, details.require_no_release_time()) {
        warnings.push(Warning {
            rule: "release-time-unused".to_owned(),
            message: refusal.to_string(),
            line: None,
            column: None,
        });
    }
    let before = of_branch.as_ref().map(|case| case.proposal.clone());
    let (proposal, created) = match plan {
        Plan::Change(plan) if plan.candidate.needs_proposal() || is_timed => {
            open_or_revise(tx, *plan, of_branch, submission, details).await?
        }
        _ => {
            if let Some(case) = of_branch {
                case.withdraw(tx, "withdrew it: the branch no longer needs a proposal")
                    .await?;
            }
            (None, false)
        }
    };
    let revised = match (&before, proposal) {
        (Some(before), Some(number)) => Proposal::get(tx, number).await?.revision > before.revision,
        _ => false,
    };
    Ok(Proposed {
        revised,
        withdrawn: before.map(|own| own.number).filter(|_| proposal.is_none()),
        id: submission.model.id.clone(),
        proposal,
        created,
        warnings,
    })
}

async fn open_or_revise(
    tx: &mut Tx,
    plan: ChangePlan,
    of_branch: Option<Case>,
    submission: &Submission,
    details: &Details,
) -> Result<(Option<i64>, bool)> {
    // Another branch's proposal stays its own, so that closing one pull request ends only one.
    let is_free = |case: &Case| details.git_ref.is_none() || case.proposal.git_ref.is_none();
    match of_branch.or(plan.matched.filter(is_free)) {
        Some(case) => {
            proposals::revise(tx, &case, submission, &plan.candidate, details).await?;
            Ok((Some(case.proposal.number), false))
        }
        None => {
            let number =
                proposals::open(tx, &plan.current, submission, &plan.candidate, details).await?;
            Ok((Some(number), true))
        }
    }
}
