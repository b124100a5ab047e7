//! Proposes or publishes the contracts of a git branch in one write, so that each team gets one
//! notice, and the change set ships whole or not at all.

use std::collections::{BTreeSet, HashSet};

use api::{Blocker, BlockerReason, Proposed, PublishStatus, Published};

use super::plan::{self, Plan};
use super::propose::{carry_out_proposal, of_branch};
use super::publish::{Release, publish_planned};
use super::{MAX_DOCUMENTS, Publish, PublishingArea};
use crate::base::access::Action;
use crate::base::contracts::Submission;
use crate::base::db::{Store, Tx};
use crate::base::proposals::{Proposal, change_sets};
use crate::base::{Actor, Error, Result, words};
use crate::features::registry::binding;
use crate::workflow::proposals::{Case, Details};
use crate::workflow::releases;

/// A document that has been read.
struct Entry<'a> {
    request: &'a Publish,
    submission: Submission,
    details: Details,
}

impl Entry<'_> {
    /// Writes nothing, so a refusal leaves the transaction as it was.
    async fn plan(&mut self, store: &mut Store, actor: &Actor) -> Result<Plan> {
        self.submission = binding::overlay(store, &self.submission).await?;
        plan::plan(
            store,
            actor,
            |team| Action::Publish(team),
            &self.submission,
            self.request,
        )
        .await
    }
}

/// Lets a refusal be one document's outcome. A failure ends the whole call.
fn outcome<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(failure @ (Error::Storage(_) | Error::Internal(_))) => Err(failure),
        other => Ok(other),
    }
}

async fn planned<'a>(
    store: &mut Store,
    actor: &Actor,
    entry: Result<Entry<'a>>,
) -> Result<Result<(Entry<'a>, Plan)>> {
    match entry {
        Ok(mut entry) => Ok(outcome(entry.plan(store, actor).await)?.map(|plan| (entry, plan))),
        Err(refusal) => Ok(Err(refusal)),
    }
}

impl PublishingArea<'_> {
    async fn read_branch<'a>(
        self,
        actor: &Actor,
        requests: &'a [Publish],
    ) -> Result<Vec<Result<Entry<'a>>>> {
        actor.require(Action::ReadInternal)?;
        if requests.len() > MAX_DOCUMENTS {
            let count = requests.len();
            let message = format!("There are {count} documents; the limit is {MAX_DOCUMENTS}.");
            return Err(Error::invalid("documents", message));
        }
        let (mut entries, mut ids) = (Vec::new(), HashSet::new());
        for request in requests {
            let submission = match outcome(request.read(self.db, actor).await)? {
                Ok(submission) => submission,
                Err(refusal) => {
                    entries.push(Err(refusal));
                    continue;
                }
            };
            let (id, details) = (&submission.model.id, request.details.checked(&submission)?);
            if !ids.insert(id.clone()) {
                let message = format!("Two documents have the id `{id}`.");
                return Err(Error::invalid("documents", message));
            }
            entries.push(Ok(Entry {
                request,
                submission,
                details,
            }));
        }
        Ok(entries)
    }

    /// The places of the documents that would open, revise, release or withdraw a proposal. A large
    /// folder is asked about in parts, and only these need to be sent together. Writes nothing.
    pub async fn branch_members(self, actor: &Actor, requests: &[Publish]) -> Result<Vec<usize>> {
        let entries = self.read_branch(actor, requests).await?;
        let (mut store, mut members) = (self.db.read().await?, Vec::new());
        for (place, entry) in entries.into_iter().enumerate() {
            let Ok((entry, plan)) = planned(&mut store, actor, entry).await? else {
                continue;
            };
            let waits = matches!(&plan, Plan::Change(plan) if plan.waits(&entry.details));
            let id = &entry.submission.model.id;
            if waits || of_branch(&mut store, id, &entry.details).await?.is_some() {
                members.push(place);
            }
        }
        Ok(members)
    }

    /// Gives what proposing them one after another would. One that is refused does not stop the rest.
    pub async fn propose_branch(
        self,
        actor: &Actor,
        requests: &[Publish],
    ) -> Result<Vec<Result<Proposed>>> {
        let entries = self.read_branch(actor, requests).await?;
        if (entries.iter().flatten()).any(|own| own.details.git_ref.is_none()) {
            return Err(Error::invalid("ref", "The ref is required."));
        }
        let (mut tx, mut outcomes) = (self.db.write(actor).await?, Vec::new());
        for entry in entries {
            outcomes.push(match planned(&mut tx, actor, entry).await? {
                Ok((own, plan)) => {
                    Ok(carry_out_proposal(&mut tx, plan, &own.submission, &own.details).await?)
                }
                Err(refusal) => Err(refusal),
            });
        }
        tx.commit().await?;
        Ok(outcomes)
    }

    /// Releases the branch's proposals if every one is clear and has its document here, and else
    /// none. A document that needs no proposal is published either way. Without a ref, as after a
    /// merge, the change sets are those of the proposals that the documents match.
    pub async fn publish_branch(
        self,
        actor: &Actor,
        requests: &[Publish],
    ) -> Result<Vec<Result<Published>>> {
        let entries = self.read_branch(actor, requests).await?;
        let (mut tx, mut outcomes) = (self.db.write(actor).await?, Vec::new());
        let mut branches = BTreeSet::new();
        for entry in entries {
            let (own, mut plan) = match planned(&mut tx, actor, entry).await? {
                Ok(planned) => planned,
                Err(refusal) => {
                    outcomes.push(Err(refusal));
                    continue;
                }
            };
            if let Plan::Change(plan) = &mut plan
                && plan.waits(&own.details)
            {
                branches.extend(
                    (own.details.git_ref.clone()).map(|name| (plan.current.owner.clone(), name)),
                );
                // A second proposal of the branch would leave the first behind, to hold the rest.
                if plan.matched.is_none() {
                    let earlier = of_branch(&mut tx, &plan.current.id, &own.details).await?;
                    plan.replaces = earlier.map(|proposal| proposal.number);
                }
            }
            let (text, details) = (&own.submission, &own.details);
            let published = publish_planned(&mut tx, plan, text, details, Release::Later);
            outcomes.push(Ok(published.await?));
        }
        let accepted = outcomes.iter_mut().flatten();
        let waiting = accepted.filter(|own| own.proposal.is_some()).collect();
        release_all(&mut tx, waiting, &branches).await?;
        tx.commit().await?;
        Ok(outcomes)
    }
}

/// `branches` are owners, each with the ref under which it publishes.
async fn release_all(
    tx: &mut Tx,
    mut waiting: Vec<&mut Published>,
    branches: &BTreeSet<(String, String)>,
) -> Result<()> {
    let absent = absent_members(tx, branches, &waiting).await?;
    let held = waiting.iter().filter(|own| !own.blockers.is_empty());
    let held = words::list(held.map(|own| format!("`{}`", own.id)));
    let mut reasons = Vec::new();
    if !held.is_empty() {
        reasons.push(format!(
            "Its change set ships as a whole, and waits for {held}."
        ));
    }
    if !absent.is_empty() {
        let name = |own: &Proposal| format!("proposal {} of `{}`", own.number, own.contract);
        reasons.push(format!(
            "Its change set ships as a whole, and no document here matches {}. \
             Publish them together, or withdraw what is no longer wanted.",
            words::list(absent.iter().map(name))
        ));
    }
    waiting.retain(|own| own.blockers.is_empty());
    for published in waiting {
        if let (Some(number), true) = (published.proposal, reasons.is_empty()) {
            let case = Case::get(tx, number).await?;
            releases::release(tx, case, None).await?;
            continue;
        }
        published.status = PublishStatus::Proposed;
        published.blockers.extend(reasons.iter().map(|why| Blocker {
            reason: BlockerReason::ChangeSet.into(),
            team: None,
            until: None,
            unclaimed: false,
            message: why.clone(),
        }));
    }
    Ok(())
}

/// The open proposals that belong with these, and are of other contracts.
async fn absent_members(
    store: &mut Store,
    branches: &BTreeSet<(String, String)>,
    waiting: &[&mut Published],
) -> Result<Vec<Proposal>> {
    let mut matched = BTreeSet::new();
    for number in Vec::from_iter(waiting.iter().filter_map(|own| own.proposal)) {
        matched.extend(Proposal::get(store, number).await?.change_set);
    }
    let mut meant = match branches.is_empty() {
        true => matched.clone(),
        false => BTreeSet::new(),
    };
    for (owner, git_ref) in branches {
        let sets = change_sets::of_branch(store, git_ref).await?.into_iter();
        let sets = BTreeSet::from_iter(sets.filter(|(own, _)| own == owner).map(|(_, set)| set));
        // Another repository may have a branch of this name.
        meant.extend(match sets.is_disjoint(&matched) {
            true => sets,
            false => &sets & &matched,
        });
    }
    let mut absent = Vec::new();
    for number in meant {
        absent.extend(change_sets::open_members(store, number).await?);
    }
    let present = HashSet::<&str>::from_iter(waiting.iter().map(|own| own.id.as_str()));
    absent.retain(|proposal| !present.contains(proposal.contract.as_str()));
    Ok(absent)
}
