//! What the clock does to a proposal: reminders, the timed release and expiry.

use api::ProposalState;
use jiff::Timestamp;

use super::questions::Question;
use super::{Case, closing};
use crate::base::audit::EventKind;
use crate::base::clock::{self, DAY};
use crate::base::db::Tx;
use crate::base::outbox::{ADMINS, NoticeKind};
use crate::base::proposals::Proposal;
use crate::base::timers::Timer;
use crate::base::{Result, words};
use crate::features::notifications::held;

/// The reminders that a silent team has yet to get: at half the notice, a day before its end,
/// and at its end. A team that was asked after the end gets one, half a notice later.
fn pending_reminders(proposal: &Proposal, question: &Question) -> Vec<Timestamp> {
    if question.answer.is_some() || question.waiver.is_some() {
        return Vec::new();
    }
    let ends_at = proposal.notice_ends_at;
    let mut times = if question.asked_at < ends_at {
        vec![halfway(proposal), clock::before(ends_at, DAY), ends_at]
    } else {
        vec![clock::after(question.asked_at, proposal.half_notice())]
    };
    let told_at = question.reminded_at.unwrap_or(question.asked_at);
    times.retain(|at| *at > told_at.max(proposal.notice_started_at));
    times
}

fn halfway(proposal: &Proposal) -> Timestamp {
    clock::after(proposal.notice_started_at, proposal.half_notice())
}

/// `only` names the one team whose question has changed.
pub(super) async fn schedule(tx: &mut Tx, number: i64, only: Option<&str>) -> Result<()> {
    let proposal = Proposal::get(tx, number).await?;
    let questions = Question::all(tx, number, only).await?;
    let next = questions
        .iter()
        .flat_map(|question| pending_reminders(&proposal, question))
        .chain((!proposal.notice_end_told).then_some(proposal.notice_ends_at))
        .chain(proposal.release_at.filter(|_| !proposal.release_missed))
        .fold(proposal.expires_at(), Timestamp::min);
    Timer::Proposal
        .bring_forward(tx, &number.to_string(), next)
        .await
}

/// Returns the case if its release time has come and nothing blocks it. The caller releases it.
pub(crate) async fn on_timer(tx: &mut Tx, number: i64) -> Result<Option<Case>> {
    let case = Case::get(tx, number).await?;
    let Case { proposal, .. } = &case;
    if proposal.state != ProposalState::Open {
        return Ok(None);
    }
    if proposal.expires_at() <= tx.now {
        return closing::expire(tx, &case).await.map(|()| None);
    }
    if proposal.release_at.is_some_and(|at| at <= tx.now) && !proposal.release_missed {
        let why = match held::since(tx).await? {
            Some(_) => "Nothing ships by itself while notices are held after a restore.".to_owned(),
            None if case.blockers().is_empty() => return Ok(Some(case)),
            None => what_blocks(&case),
        };
        tell_of_missed_release(tx, &case, why).await?;
    }
    remind(tx, &case).await?;
    if proposal.notice_ends_at <= tx.now && !proposal.notice_end_told {
        tell_of_ended_notice(tx, &case).await?;
    }
    schedule(tx, number, None).await.map(|()| None)
}

/// Reminders that fell due together, as after downtime, go out as one.
async fn remind(tx: &mut Tx, case: &Case) -> Result<()> {
    let Case { proposal, .. } = case;
    for question in &case.questions {
        let mut due = pending_reminders(proposal, question);
        due.retain(|at| *at <= tx.now);
        if due.is_empty() {
            continue;
        }
        let has_ended = proposal.notice_ends_at <= tx.now;
        let verb = if has_ended { "ended" } else { "ends" };
        let mut notice = proposal
            .notice(
                NoticeKind::Reminder,
                format!("{} still needs your answer", case.name()),
            )
            .text(format!(
                "The notice {verb} on {}.",
                words::exact_time(proposal.notice_ends_at)
            ));
        if has_ended || due.contains(&halfway(proposal)) {
            notice = notice.escalated();
        }
        notice.send(tx, &question.team).await?;
        sql!(
            "UPDATE questions SET reminded_at = $3 WHERE proposal = $1 AND team = $2",
            proposal.number,
            question.team,
            tx.now
        )
        .run(tx)
        .await?;
        proposal
            .entry(
                EventKind::ProposalReminded,
                format!("reminded {}", question.team),
            )
            .record(tx)
            .await?;
    }
    Ok(())
}

fn what_blocks(case: &Case) -> String {
    let messages: Vec<String> = case.blockers().into_iter().map(|b| b.message).collect();
    if messages.is_empty() {
        "It may be released.".to_owned()
    } else {
        messages.join("\n")
    }
}

async fn tell_of_ended_notice(tx: &mut Tx, case: &Case) -> Result<()> {
    let Case { proposal, .. } = case;
    sql!(
        "UPDATE proposals SET notice_end_told = 1 WHERE number = $1",
        proposal.number
    )
    .run(tx)
    .await?;
    let silent: Vec<&String> = case
        .consumers
        .iter()
        .filter(|c| c.is_silent())
        .map(|c| &c.team)
        .collect();
    let mut told = vec![case.current.owner.clone()];
    let mut title = format!("The notice for {} has ended", case.name());
    let mut summary = "noted the end of the notice".to_owned();
    if !silent.is_empty() {
        let silence = format!(", with no answer from {}", words::list(silent));
        title.push_str(&silence);
        summary.push_str(&silence);
        told.push(ADMINS.to_owned());
    }
    proposal
        .entry(EventKind::ProposalNoticeEnded, summary)
        .record(tx)
        .await?;
    proposal
        .notice(NoticeKind::NoticeEnded, title)
        .text(what_blocks(case))
        .send_all(tx, told)
        .await
}

/// It does not go out later by itself: that would be outside its maintenance window.
async fn tell_of_missed_release(tx: &mut Tx, case: &Case, why: String) -> Result<()> {
    let Case { proposal, .. } = case;
    sql!(
        "UPDATE proposals SET release_missed = 1 WHERE number = $1",
        proposal.number
    )
    .run(tx)
    .await?;
    proposal
        .entry(
            EventKind::ProposalReleaseMissed,
            "could not release it at its release time",
        )
        .comment(Some(&why))
        .record(tx)
        .await?;
    proposal
        .notice(
            NoticeKind::ReleaseMissed,
            format!("{} was not released on time", case.name()),
        )
        .text(why)
        .text("Set a new release time, or release it yourself once it is clear.")
        .send(tx, &case.current.owner)
        .await
}
