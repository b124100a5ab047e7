//! Publishes a document, or holds it as a proposal.

use api::{Blocker, PublishStatus, Published, Warning};
use contract::RuleId;

use super::plan::{ChangePlan, Plan, plan};
use super::{Publish, PublishingArea, Seen};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::{self, Current, Submission};
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::{Actor, Error, Result, words};
use crate::features::registry::binding;
use crate::features::requests;
use crate::workflow::proposals::{self, Case, Details};
use crate::workflow::releases;
use crate::workflow::versions::{self, NewVersion};

impl PublishingArea<'_> {
    pub async fn publish(self, actor: &Actor, request: &Publish) -> Result<Published> {
        self.publish_over(actor, request, None).await
    }

    /// Refuses to replace a version or a proposal that the author has not seen.
    pub async fn publish_over(
        self,
        actor: &Actor,
        request: &Publish,
        seen: Option<&Seen>,
    ) -> Result<Published> {
        let submission = request.read(self.db, actor).await?;
        let details = request.details.checked(&submission)?;
        // Reads the current text into the cache before other writes have to wait for that.
        Current::find(&mut self.db.read().await?, &submission.model.id).await?;
        let mut tx = self.db.write(actor).await?;
        if let Some(seen) = seen {
            seen.require_same_contract(&submission)?;
            seen.require_version(&mut tx, actor, &submission).await?;
        }
        let published = publish_in(&mut tx, request, &submission, &details, seen).await?;
        tx.commit().await?;
        Ok(published)
    }
}

pub(crate) async fn publish_in(
    tx: &mut Tx,
    request: &Publish,
    submission: &Submission,
    details: &Details,
    seen: Option<&Seen>,
) -> Result<Published> {
    let actor = tx.actor.clone();
    let submission = &binding::overlay(tx, submission).await?;
    let plan = plan(
        tx,
        &actor,
        |team| Action::Publish(team),
        submission,
        request,
    )
    .await?;
    if let Plan::Change(plan) = &plan
        && let Some((seen, case)) = seen.zip(plan.matched.as_ref())
    {
        seen.require_proposal(tx, &case.proposal, submission, details)
            .await?;
        // Nothing would be stored, and a page would drop the text as if it had been.
        if let Some(why) = &case.outdated {
            let number = case.proposal.number;
            return Err(Error::Conflict(format!(
                "It matches proposal {number}, which is outdated. {why} Yours was not saved: revise that proposal."
            )));
        }
    }
    publish_planned(tx, plan, submission, details, Release::Now).await
}

/// What becomes of a proposal that nothing blocks.
#[derive(Clone, Copy)]
pub(super) enum Release {
    Now,
    /// The caller releases it, or gives it a blocker.
    Later,
}

pub(super) async fn publish_planned(
    tx: &mut Tx,
    plan: Plan,
    submission: &Submission,
    details: &Details,
    release: Release,
) -> Result<Published> {
    let mut published = Published {
        status: PublishStatus::Published,
        id: submission.model.id.clone(),
        version: String::new(),
        proposal: None,
        changes: Vec::new(),
        blockers: Vec::new(),
        warnings: contracts::warnings(&submission.warnings),
    };
    match plan {
        Plan::First { owner } => {
            details.require_no_release_time()?;
            published.version = versions::first(tx, &owner, submission, details).await?;
        }
        Plan::Unchanged(current) => {
            published.status = PublishStatus::Unchanged;
            published.version = current.version;
        }
        Plan::Change(plan) => {
            published.version.clone_from(&plan.candidate.version);
            published.changes.clone_from(&plan.candidate.changes);
            published.warnings.extend(replaced_draft(&plan));
            (published.proposal, published.blockers) =
                settle(tx, *plan, submission, details, release).await?;
            if !published.blockers.is_empty() {
                published.status = PublishStatus::Proposed;
            }
        }
    }
    Ok(published)
}

/// Two imported tables of one name have one id and one version, and nobody is asked about a draft.
fn replaced_draft(plan: &ChangePlan) -> Option<Warning> {
    let Current { id, version, .. } = &plan.current;
    let changes = plan.candidate.changes.iter();
    let gone =
        changes.filter(|own| matches!(own.rule, RuleId::FieldRemoved | RuleId::FieldRenamed));
    let gone = Vec::from_iter(gone.map(|own| format!("`{}`", own.path)));
    (plan.candidate.version == *version && !gone.is_empty()).then(|| Warning {
        rule: "draft-replaced".to_owned(),
        message: format!(
            "This replaces the draft `{id}` {version}, which had {}. If that is another table, give this one another id.",
            contract::words::some_of(&gone)
        ),
        line: None,
        column: None,
    })
}

/// Returns the proposal that is involved, and what blocks it.
pub(crate) async fn carry_out(
    tx: &mut Tx,
    plan: ChangePlan,
    submission: &Submission,
    details: &Details,
) -> Result<(Option<i64>, Vec<Blocker>)> {
    settle(tx, plan, submission, details, Release::Now).await
}

async fn settle(
    tx: &mut Tx,
    plan: ChangePlan,
    submission: &Submission,
    details: &Details,
    release: Release,
) -> Result<(Option<i64>, Vec<Blocker>)> {
    let ChangePlan {
        current,
        candidate,
        matched,
        replaces,
    } = &plan;
    let number = match matched {
        Some(case) if case.outdated.is_some() => {
            return Ok((Some(case.proposal.number), case.blockers()));
        }
        Some(case) => {
            proposals::revise(tx, case, submission, candidate, details).await?;
            case.proposal.number
        }
        None if plan.waits(details) => match *replaces {
            Some(number) => {
                let case = Case::get(tx, number).await?;
                proposals::revise(tx, &case, submission, candidate, details).await?;
                number
            }
            None => proposals::open(tx, current, submission, candidate, details).await?,
        },
        None => {
            publish_at_once(tx, &plan, submission, details).await?;
            return Ok((None, Vec::new()));
        }
    };
    let case = Case::get(tx, number).await?;
    let blockers = details.or_release_time(case.blockers(), tx.now);
    if blockers.is_empty() && matches!(release, Release::Now) {
        releases::release(tx, case, None).await?;
    }
    Ok((Some(number), blockers))
}

async fn publish_at_once(
    tx: &mut Tx,
    plan: &ChangePlan,
    submission: &Submission,
    details: &Details,
) -> Result<()> {
    let ChangePlan {
        current, candidate, ..
    } = plan;
    let version = &candidate.version;
    let what = if *version == current.version {
        "revised"
    } else {
        "published"
    };
    submission.store(tx).await?;
    Entry::new(EventKind::ContractPublished, format!("{what} {version}"))
        .team(&current.owner)
        .contract(&current.id)
        .comment(details.reason.as_deref())
        .record(tx)
        .await?;
    // New comments or white space in the text change nothing for a reader.
    if !candidate.changes.is_empty() || *version != current.version || details.notes.is_some() {
        let draft = "This contract is a draft: it can change without notice.";
        let title = format!("{} {version} was {what}", submission.model.title());
        Notice::new(NoticeKind::Published, &current.id, title)
            .text(words::change_lines(&candidate.changes))
            .text(candidate.unasked.describe_occasional())
            .text(details.notes.as_deref().unwrap_or_default())
            .text(if contracts::is_draft(&submission.model) {
                draft
            } else {
                ""
            })
            .send_all(
                tx,
                (candidate.consumers.iter().map(|c| c.team.clone()))
                    .chain(candidate.unasked.teams())
                    .collect(),
            )
            .await?;
    }
    if let Some(request) = details.request {
        requests::link(tx, request, current, None).await?;
    }
    let new = NewVersion {
        digest: &submission.digest,
        model: &submission.model,
        version,
        changes: &candidate.changes,
        proposal: None,
        emergency: None,
        notes: details.notes.as_deref(),
    };
    versions::make_current(tx, current, new).await
}
