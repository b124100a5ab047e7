//! Keeps the questions in step with the facts: every affected team is asked, and no other.

use api::{Answer, Consumer};
use jiff::Timestamp;
use store::Json;

use super::keys::need_notice;
use super::{Case, objections, reminders};
use crate::base::audit::EventKind;
use crate::base::contracts::Current;
use crate::base::db::{Store, Tx};
use crate::base::outbox::NoticeKind;
use crate::base::{Result, clock, proposals, words};
use crate::features::personal_data::holds;
use crate::features::registry::binding;

record! {
    pub(super) struct Question {
        pub(super) team: String,
        pub(super) fingerprint: String,
        pub(super) asked_at: Timestamp,
        pub(super) reminded_at: Option<Timestamp>,
        pub(super) answer: Option<Answer>,
        pub(super) comment: Option<String>,
        pub(super) needs_until: Option<Timestamp>,
        pub(super) answered_by: Option<String>,
        pub(super) answered_at: Option<Timestamp>,
        pub(super) waiver: Option<String>,
        pub(super) objected_in: Option<i64>,
    }
}

impl Question {
    /// By team. `only` narrows them to one team's.
    pub(super) async fn all(
        store: &mut Store,
        proposal: i64,
        only: Option<&str>,
    ) -> Result<Vec<Self>> {
        let mut all: Vec<Self> = sql!(
            "SELECT * FROM questions WHERE proposal = $1 [filters]",
            proposal
        )
        .filter("team = ?", only)
        .all(store)
        .await?;
        all.sort_by(|a, b| a.team.cmp(&b.team));
        Ok(all)
    }
}

/// Call it after anything that can change who is affected: a publish, a subscription, an owner.
/// `only` names the team if it can have changed for no other.
pub(crate) async fn refresh_all(tx: &mut Tx, contract: &str, only: Option<&str>) -> Result<()> {
    for proposal in proposals::open_proposals(tx, contract).await? {
        let current = Current::get(tx, contract).await?;
        let case = Case::gather_for(tx, proposal, current, only).await?;
        for team in refresh(tx, &case).await? {
            case.proposal
                .entry(
                    EventKind::ProposalAsked,
                    format!("caused {team} to be asked"),
                )
                .team(&team)
                .record(tx)
                .await?;
        }
    }
    Ok(())
}

/// Returns the teams that it asked, in order.
pub(super) async fn refresh(tx: &mut Tx, case: &Case) -> Result<Vec<String>> {
    let Case { proposal, .. } = case;
    // A longer notice that was published meanwhile applies. A shorter one does not.
    let by_policy = clock::after(
        proposal.notice_started_at,
        case.current.model.policy.notice_period,
    );
    let ends_at = match need_notice(&case.current, &case.changes, &case.consumers) {
        true => proposal.notice_ends_at.max(by_policy),
        false => proposal.notice_ends_at,
    };
    objections::pin(tx, case).await?;
    // A subject that is not bound yet can get another schema without a call of this function.
    let binds_nothing = binding::newly_bound(&case.model, Some(&case.current)).is_empty();
    sql!(
        "UPDATE proposals SET changes = $2, notice_ends_at = $3, notice_end_told = $4,
             is_outdated = $5, proceeds_on_silence = $6
         WHERE number = $1",
        proposal.number,
        Json(&case.changes),
        ends_at,
        proposal.notice_end_told && ends_at == proposal.notice_ends_at,
        binds_nothing.then_some(case.outdated.is_some()),
        case.current.model.policy.on_silence == contract::OnSilence::Proceed
    )
    .run(tx)
    .await?;

    for question in &case.questions {
        let holds = case
            .consumers
            .binary_search_by(|c| c.team.cmp(&question.team));
        if !holds.is_ok_and(|found| case.consumers[found].asked_at.is_some()) {
            sql!(
                "DELETE FROM questions WHERE proposal = $1 AND team = $2",
                proposal.number,
                question.team
            )
            .run(tx)
            .await?;
        }
    }

    let mut asked = Vec::new();
    for consumer in case
        .consumers
        .iter()
        .filter(|c| c.affected && c.asked_at.is_none())
    {
        let changes: Vec<_> = consumer
            .changes
            .iter()
            .map(|index| &case.changes[*index])
            .collect();
        let summary = match changes.as_slice() {
            [only] => only.message.clone(),
            many if many
                .iter()
                .any(|change| change.level != contract::Level::Breaking) =>
            {
                format!("{} affect you", words::count(many.len(), "change"))
            }
            many => format!("{} affect you", words::count(many.len(), "breaking change")),
        };
        sql!(
            "INSERT INTO questions (proposal, team, fingerprint, summary, asked_at)
             VALUES ($1, $2, $3, $4, $5)",
            proposal.number,
            consumer.team,
            consumer.fingerprint,
            summary,
            tx.now
        )
        .run(tx)
        .await?;
        let had_answered = case
            .question(&consumer.team)
            .is_some_and(|q| q.answer.is_some());
        let earlier = match consumer.objected_in {
            Some(number) => {
                format!("Your objection in proposal {number} stands until you answer otherwise.")
            }
            None if had_answered => {
                "What affects you has changed, so your earlier answer no longer counts.".to_owned()
            }
            None => String::new(),
        };
        let deadline = format!("The notice ends on {}.", words::exact_time(ends_at));
        proposal
            .notice(
                NoticeKind::AnswerNeeded,
                format!("{} needs your answer", case.name()),
            )
            .text(earlier)
            .text(words::change_lines(changes))
            .text(proposal.reason.as_deref().unwrap_or_default())
            .text(deadline)
            .send(tx, &consumer.team)
            .await?;
        asked.push(consumer.team.clone());
    }
    for consumer in case.affected() {
        copy_objection(tx, case, consumer).await?;
    }
    holds::ask(tx, &case.current, proposal.number, &case.holds).await?;
    reminders::schedule(tx, proposal.number, case.only.as_deref()).await?;
    Ok(asked)
}

/// Lists and reminders read the question, so it shows an earlier objection while that stands.
async fn copy_objection(tx: &mut Tx, case: &Case, consumer: &Consumer) -> Result<()> {
    let stored = case.question(&consumer.team);
    let stored = stored.filter(|q| consumer.asked_at.is_some() && q.objected_in.is_some());
    if stored.is_none() && consumer.objected_in.is_none() {
        return Ok(());
    }
    sql!(
        "UPDATE questions SET answer = $3, comment = $4, needs_until = $5, answered_by = $6,
             answered_at = $7, waiver = $8, objected_in = $9
         WHERE proposal = $1 AND team = $2",
        case.proposal.number,
        consumer.team,
        consumer.answer,
        consumer.comment,
        consumer.needs_until,
        consumer.answered_by,
        consumer.answered_at,
        consumer.waiver,
        consumer.objected_in
    )
    .run(tx)
    .await
    .map(drop)
}
