//! Opens or revises a proposal without ever publishing.

use serde::Serialize;

use super::plan::{self, Candidate, ChangePlan, Plan};
use super::{Publish, Warning};
use crate::access::Action;
use crate::contracts::{Current, Submission};
use crate::proposals::{self, Case, Details};
use crate::registry::binding;
use crate::store::Tx;
use crate::{Actor, Catalog, Error, Result};

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Proposed {
    pub id: String,
    /// Null if the document needs no proposal.
    pub proposal: Option<i64>,
    /// Whether the proposal is new.
    pub created: bool,
    pub warnings: Vec<Warning>,
}

impl Catalog {
    pub async fn propose(&self, actor: &Actor, request: &Publish) -> Result<Proposed> {
        let submission = request.read(self, actor).await?;
        let details = request.details.checked()?;
        let mut tx = self.write(actor).await?;
        let submission = binding::lay(&mut tx, &submission).await?;
        let plan = plan::plan(
            &mut tx,
            actor,
            |team| Action::Publish(team),
            &submission,
            request,
        )
        .await?;
        let open = proposals::open_for(&mut tx, &submission.model.id).await?;
        let of_branch = open
            .into_iter()
            .find(|p| p.git_ref.is_some() && p.git_ref == details.git_ref);
        let of_branch = match of_branch {
            Some(proposal) => Some(Case::get(&mut tx, proposal.number).await?),
            None => None,
        };
        let (proposal, created) = match plan {
            Plan::Change(plan) if plan.candidate.needs_proposal() => {
                open_or_revise(&mut tx, *plan, of_branch, &submission, &details).await?
            }
            _ => {
                if let Some(case) = of_branch {
                    case.withdraw(
                        &mut tx,
                        "withdrew it: the branch no longer needs a proposal",
                    )
                    .await?;
                }
                (None, false)
            }
        };
        tx.commit().await?;
        Ok(Proposed {
            id: submission.model.id.clone(),
            proposal,
            created,
            warnings: super::warnings(&submission.warnings),
        })
    }

    /// Replaces a proposal's document. Its changes of meaning stay unless others are given.
    pub async fn revise(&self, actor: &Actor, number: i64, request: &Publish) -> Result<Proposed> {
        let submission = request.read(self, actor).await?;
        let details = request.details.checked()?;
        let mut tx = self.write(actor).await?;
        let case = Case::get(&mut tx, number).await?;
        let Case { current, .. } = &case;
        actor.require(Action::Publish(&current.owner))?;
        case.proposal.require_open(tx.now)?;
        require_same_contract(current, &submission)?;
        let submission = binding::lay_for_revision(&mut tx, &submission, &case.proposal).await?;
        let meaning_changed: Vec<String> = match &details.meaning_changed {
            Some(declared) => plan::known_paths(current, &submission.model, declared)?
                .into_iter()
                .collect(),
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
        let candidate = Candidate::judge(&mut tx, current, model, meaning_changed, rulings).await?;
        proposals::revise(&mut tx, &case, &submission, &candidate, &details).await?;
        tx.commit().await?;
        Ok(Proposed {
            id: current.id.clone(),
            proposal: Some(number),
            created: false,
            warnings: super::warnings(&submission.warnings),
        })
    }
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

fn require_same_contract(current: &Current, submission: &Submission) -> Result<()> {
    let (expected, found) = (&current.id, &submission.model.id);
    if expected == found {
        return Ok(());
    }
    let message =
        format!("The proposal is about `{expected}`, but the document's id is `{found}`.");
    Err(Error::invalid("document", message))
}
