//! Opening and revising a proposal.

use std::collections::HashSet;

use api::{Blocker, BlockerReason, ProposalState};
use jiff::Timestamp;
use serde::Deserialize;
use store::Json;

use super::keys::{asked_keys, need_notice};
use super::{Candidate, Case, guesses, questions};
use crate::base::audit::EventKind;
use crate::base::contracts::{Current, Submission};
use crate::base::db::Tx;
use crate::base::outbox::NoticeKind;
use crate::base::proposals::{Proposal, change_sets};
use crate::base::{Error, Result, clock, input, words};
use crate::features::{requests, subscriptions};

/// What the producer says beside the document. In a revision, what is left out stays as it was.
#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
#[serde(default)]
pub struct Details {
    /// The git branch. A later call with the same one revises its proposal.
    #[serde(rename = "ref")]
    pub git_ref: Option<String>,
    /// The address of the pull request. Once given, it can only be replaced.
    pub pull_request: Option<String>,
    pub reason: Option<String>,
    /// How to migrate, as Markdown.
    pub notes: Option<String>,
    /// When to release it, if it is clear by then.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub release_at: Option<Timestamp>,
    /// The paths of fields whose meaning changes.
    pub meaning_changed: Option<Vec<String>>,
    /// The number of the consumer's request that it answers.
    pub request: Option<i64>,
    /// The author has seen the proposal's reason, notes and release time, so one left out is removed.
    #[serde(skip)]
    pub is_complete: bool,
}

impl Details {
    /// A pipeline that runs again must not bring a purged value back beside the document.
    pub(crate) fn checked(&self, beside: &Submission) -> Result<Self> {
        let erased = |text: Option<String>| text.map(|text| beside.purges.erased(&text));
        Ok(Self {
            git_ref: erased(input::optional_line("ref", self.git_ref.as_deref(), 255)?),
            pull_request: erased(input::optional_link(
                "pull_request",
                self.pull_request.as_deref(),
            )?),
            reason: erased(input::optional_text("reason", self.reason.as_deref())?),
            notes: erased(input::optional_text("notes", self.notes.as_deref())?),
            release_at: self
                .release_at
                .map(|at| store::from_millis(at.as_millisecond())),
            ..self.clone()
        })
    }

    pub(crate) fn require_future_release(&self, now: Timestamp) -> Result<()> {
        match self.release_at {
            Some(at) if at <= now => {
                let message = format!("The release time, {}, has passed.", words::exact_time(at));
                Err(Error::invalid("release_at", message))
            }
            _ => Ok(()),
        }
    }

    /// Only a proposal can wait, and a proposal changes a contract that exists.
    pub(crate) fn require_no_release_time(&self) -> Result<()> {
        let message = "A first version cannot wait for a release time. Leave the time out, \
            or publish a draft now and give the time to the change that makes it active.";
        match self.release_at {
            Some(_) => Err(Error::invalid("release_at", message)),
            None => Ok(()),
        }
    }

    /// The release time that the proposal has after a revision with these details.
    pub(crate) fn release_time_over(
        &self,
        old: &Proposal,
        now: Timestamp,
    ) -> Result<Option<Timestamp>> {
        // A form shows the time without its seconds.
        let is_shown_as = |own: Timestamp, at: Timestamp| {
            own == at || (self.is_complete && own.as_second() / 60 == at.as_second() / 60)
        };
        match (self.release_at, old.release_at) {
            (None, own) => Ok(own.filter(|_| !self.is_complete)),
            (Some(at), Some(own)) if is_shown_as(own, at) => Ok(Some(own)),
            (at, _) => self.require_future_release(now).map(|()| at),
        }
    }

    /// A publish that names a release time waits for it, even where nothing else blocks.
    pub(crate) fn or_release_time(&self, blockers: Vec<Blocker>, now: Timestamp) -> Vec<Blocker> {
        match self.release_at {
            Some(at) if blockers.is_empty() && at > now => vec![Blocker {
                reason: BlockerReason::ReleaseTime.into(),
                team: None,
                until: Some(at),
                unclaimed: false,
                message: format!("It goes live on {}.", words::exact_time(at)),
            }],
            _ => blockers,
        }
    }
}

pub(crate) async fn open(
    tx: &mut Tx,
    current: &Current,
    submission: &Submission,
    candidate: &Candidate,
    details: &Details,
) -> Result<i64> {
    details.require_future_release(tx.now)?;
    submission.store(tx).await?;
    let number = tx.next_number("proposals").await?;
    let runs_notice = need_notice(current, &candidate.changes, &candidate.consumers);
    let period = current.model.policy.notice_period * u32::from(runs_notice);
    let (git_ref, url) = (details.git_ref.as_deref(), details.pull_request.as_deref());
    let change_set = change_sets::join(tx, &current.owner, git_ref, url).await?;
    let proposal: Proposal = sql!(
        "INSERT INTO proposals (number, contract, state, revision, digest, version, base_digest,
             base_version, meaning_changed, changes, git_ref, reason, notes, release_at, opened_at,
             notice_started_at, active_at, notice_ends_at, notice_end_told, proposed_by,
             change_set, pull_request)
         VALUES ($1, $2, $3, 1, $4, $5, $6, $7, $8, '[]', $9, $10, $11, $12, $13, $13, $13, $14, $15, $16,
             $17, $18)
         RETURNING *",
        number,
        current.id,
        ProposalState::Open,
        submission.digest,
        candidate.version,
        current.digest,
        current.version,
        Json(&candidate.meaning_changed),
        details.git_ref,
        details.reason,
        details.notes,
        details.release_at,
        tx.now,
        clock::after(tx.now, period),
        !runs_notice,
        current.owner,
        change_set,
        details.pull_request
    )
    .one(tx)
    .await?;
    let case = Case::gather(tx, proposal, current.clone()).await?;
    let asked = questions::refresh(tx, &case).await?;
    let governance = (!case.holds.is_empty()).then_some("governance");
    let asked = words::list(asked.iter().map(String::as_str).chain(governance));
    let summary = match details
        .release_at
        .filter(|_| asked.is_empty() && case.unasked.unclaimed.is_empty())
    {
        Some(at) => format!(
            "planned {} for {}",
            candidate.version,
            words::exact_time(at)
        ),
        None if asked.is_empty() => format!("proposed {}", candidate.version),
        None => format!("proposed {} and asked {asked}", candidate.version),
    };
    case.proposal
        .entry(EventKind::ProposalOpened, summary)
        .team(&current.owner)
        .comment(details.reason.as_deref())
        .record(tx)
        .await?;
    let mut unaffected = case.subscribers();
    let affected = HashSet::<&String>::from_iter(case.affected().map(|own| &own.team));
    unaffected.retain(|team| !affected.contains(team));
    unaffected.extend(case.absent_owner(&tx.actor));
    case.proposal
        .notice(NoticeKind::Proposed, format!("{} is proposed", case.name()))
        .text("Your team is not asked to answer.")
        .text(words::change_lines(&case.changes))
        .text(case.unasked.describe_occasional())
        .text(planned_for(details.release_at))
        .send_all(tx, unaffected)
        .await?;
    if let Some(request) = details.request {
        requests::link(tx, request, current, Some(number)).await?;
    }
    Ok(number)
}

fn planned_for(release_at: Option<Timestamp>) -> String {
    let time = release_at.map(words::exact_time);
    time.map(|time| format!("The release is planned for {time}."))
        .unwrap_or_default()
}

/// Bases the proposal on the current version. Changes nothing if it would stay the same.
pub(crate) async fn revise(
    tx: &mut Tx,
    before: &Case,
    submission: &Submission,
    candidate: &Candidate,
    details: &Details,
) -> Result<()> {
    let (old, current) = (&before.proposal, &before.current);
    let git_ref = old.git_ref.as_ref().or(details.git_ref.as_ref());
    let pull_request = details.pull_request.as_ref().or(old.pull_request.as_ref());
    let kept = (!details.is_complete).then_some(old);
    let reason = (details.reason.as_ref()).or(kept.and_then(|old| old.reason.as_ref()));
    let notes = (details.notes.as_ref()).or(kept.and_then(|old| old.notes.as_ref()));
    let release_at = details.release_time_over(old, tx.now)?;
    if let Some(request) = details.request {
        requests::link(tx, request, current, Some(old.number)).await?;
    }
    let is_same_change =
        submission.digest == old.digest && candidate.meaning_changed == old.meaning_changed;
    let is_same_wording = (git_ref, pull_request, reason, notes, release_at)
        == (
            old.git_ref.as_ref(),
            old.pull_request.as_ref(),
            old.reason.as_ref(),
            old.notes.as_ref(),
            old.release_at,
        );
    if is_same_change && is_same_wording {
        return Ok(());
    }

    // The same text has not taken in what was published meanwhile, so it keeps its base.
    let (base_digest, base_version, mut changes) = if is_same_change {
        (&old.base_digest, &old.base_version, before.changes.clone())
    } else {
        (&current.digest, &current.version, candidate.changes.clone())
    };
    guesses::settle(&mut changes, &old.rulings);
    let readers = subscriptions::all(tx, &current.id).await?;
    let consumers = super::consumers(current, &changes, &readers);
    let (keys, old_keys) = (asked_keys(&changes, &consumers), before.asked_keys());
    let restarts = need_notice(current, &changes, &consumers) && !keys.is_subset(&old_keys);
    let (started_at, ends_at) = if restarts {
        (
            tx.now,
            clock::after(tx.now, current.model.policy.notice_period),
        )
    } else {
        (old.notice_started_at, old.notice_ends_at)
    };
    submission.store(tx).await?;
    let change_set = match old.change_set {
        None => {
            let [git_ref, url] = [git_ref, pull_request].map(|own| own.map(String::as_str));
            change_sets::join(tx, &current.owner, git_ref, url).await?
        }
        own => own,
    };
    let proposal: Proposal = sql!(
        "UPDATE proposals SET revision = revision + 1, digest = $2, version = $3, base_digest = $4,
             base_version = $5, meaning_changed = $6, git_ref = $7, reason = $8, notes = $9,
             release_at = $10, release_missed = $11, notice_started_at = $12, notice_ends_at = $13,
             notice_end_told = $14, active_at = $15, change_set = $16, pull_request = $17
         WHERE number = $1 RETURNING *",
        old.number,
        submission.digest,
        candidate.version,
        base_digest,
        base_version,
        Json(&candidate.meaning_changed),
        git_ref,
        reason,
        notes,
        release_at,
        old.release_missed && release_at == old.release_at,
        started_at,
        ends_at,
        old.notice_end_told && !restarts,
        tx.now,
        change_set,
        pull_request
    )
    .one(tx)
    .await?;
    let case = Case::gather(tx, proposal, current.clone()).await?;
    let asked = questions::refresh(tx, &case).await?;

    if submission.digest != old.digest {
        subscriptions::choices::after_proposal(tx, current, &before.model).await?;
    }

    let mut summary = "revised it".to_owned();
    if restarts {
        summary.push_str("; the notice starts again");
    }
    if !asked.is_empty() {
        summary.push_str(&format!("; asked {}", words::list(&asked)));
    }
    case.proposal
        .entry(EventKind::ProposalRevised, summary)
        .team(&current.owner)
        .record(tx)
        .await?;
    // A reworded comment is no news. New dates and different breaking changes are.
    let is_news = release_at != old.release_at || keys != old_keys;
    if is_news {
        let mut told = case.subscribers();
        told.retain(|team| asked.binary_search(team).is_err());
        let notice = format!("The notice ends on {}.", words::exact_time(ends_at));
        let notice = Some(notice).filter(|_| case.proposal.runs_notice());
        case.proposal
            .notice(
                NoticeKind::Revised,
                format!("The proposal for {} was revised", case.name()),
            )
            .text(words::change_lines(&case.changes))
            .text(notice.unwrap_or_default())
            .text(planned_for(release_at))
            .send_all(tx, told)
            .await?;
    }
    Ok(())
}
