//! A team's answer, and an admin's waiver of one.

use api::{Answer, Consumer, NewAnswer};
use jiff::Timestamp;

use super::{Case, ProposalsArea, objections};
use crate::base::access::Action;
use crate::base::audit::EventKind;
use crate::base::clock::{self, DAY};
use crate::base::db::Tx;
use crate::base::outbox::NoticeKind;
use crate::base::{Actor, Error, Result, input, proposals, words};

impl Case {
    fn asked(&self, team: &str) -> Option<&Consumer> {
        self.affected().find(|consumer| consumer.team == team)
    }
}

/// The caller has checked that the actor speaks for the team.
pub(crate) async fn answer(tx: &mut Tx, number: i64, team: &str, new: &NewAnswer) -> Result<()> {
    let case = Case::for_team(tx, number, team).await?;
    case.proposal.require_open(tx.now)?;
    let consumer = case.asked(team).ok_or_else(|| {
        Error::Forbidden(format!(
            "Proposal {number} does not ask {team} for an answer."
        ))
    })?;
    if new
        .fingerprint
        .as_ref()
        .is_some_and(|seen| *seen != consumer.fingerprint)
    {
        return Err(Error::Conflict(
            "What affects your team has changed since you opened this. Read it again, then answer."
                .to_owned(),
        ));
    }
    let comment = input::optional_text("comment", new.comment.as_deref())?;
    let objects = new.answer == Answer::Object;
    if objects && comment.is_none() {
        return Err(Error::invalid(
            "comment",
            "Say in the comment how this would hurt your team.",
        ));
    }
    let needs_until: Option<Timestamp> = new
        .needs_until
        .filter(|_| objects)
        .and_then(|day| format!("{day}T00:00:00Z").parse().ok());
    if (consumer.answer, &consumer.comment, consumer.needs_until)
        == (Some(new.answer), &comment, needs_until)
        && consumer.objected_in.is_none()
    {
        return Ok(());
    }
    if let Some(day) = needs_until.filter(|day| clock::after(*day, DAY) <= tx.now) {
        let day = words::date(day);
        let message =
            format!("{day} is in the past. Give the day until which your team needs time.");
        return Err(Error::invalid("needs_until", message));
    }
    // A waiver was given for silence or for one objection, not for a different answer.
    let waiver = consumer
        .waiver
        .as_ref()
        .filter(|_| consumer.answer == Some(new.answer));
    let stored = sql!(
        "UPDATE questions SET answer = $4, comment = $5, needs_until = $6, answered_by = $7,
                 answered_at = $8, waiver = $9, objected_in = NULL
             WHERE proposal = $1 AND team = $2 AND fingerprint = $3",
        number,
        team,
        consumer.fingerprint,
        new.answer,
        comment,
        needs_until,
        tx.actor.name,
        tx.now,
        waiver
    );
    if consumer.asked_at.is_none() {
        // A newer release of the rules can see a change that the question did not hold.
        super::questions::refresh(tx, &case).await?;
    }
    stored.run(tx).await?;
    if objects {
        objections::record(tx, &case, consumer).await?;
    }
    if objects || objections::lift(tx, &case, consumer).await? {
        super::refresh_all(tx, &case.current.id, Some(team)).await?;
    }

    let did = match (new.answer, needs_until) {
        (Answer::Ack, _) => "acknowledged".to_owned(),
        (Answer::Ready, _) => "has migrated".to_owned(),
        (Answer::Object, None) => "objects".to_owned(),
        (Answer::Object, Some(day)) => {
            format!("objects and asks for time until {}", words::date(day))
        }
    };
    let Case { proposal, .. } = &case;
    proposal
        .entry(EventKind::ProposalAnswered, &did)
        .team(team)
        .comment(comment.as_deref())
        .record(tx)
        .await?;
    proposal
        .notice(
            NoticeKind::Answered,
            format!("{}: {team} {did}", case.name()),
        )
        .gist(format!("{team} {did}"))
        .text(comment.unwrap_or_default())
        .needs_action_if(objects)
        .send(tx, &case.current.owner)
        .await?;
    proposals::touch(tx, number).await
}

impl ProposalsArea<'_> {
    pub async fn answer(self, actor: &Actor, number: i64, new: &NewAnswer) -> Result<()> {
        let team = actor.acting_team(new.team.as_deref())?;
        actor.require(Action::SpeakFor(&team))?;
        let mut tx = self.db.write_answer(actor).await?;
        answer(&mut tx, number, &team, new).await?;
        tx.commit().await
    }

    /// After the notice, lets the release pass one team's silence or objection.
    pub async fn waive(self, actor: &Actor, number: i64, team: &str, reason: &str) -> Result<()> {
        actor.require(Action::Administer)?;
        let reason = input::text("reason", reason)?;
        let mut tx = self.db.write(actor).await?;
        let case = Case::for_team(&mut tx, number, team).await?;
        let Case { proposal, .. } = &case;
        proposal.require_open(tx.now)?;
        let consumer = case.asked(team).ok_or_else(|| {
            Error::invalid(
                "team",
                format!("Proposal {number} does not ask `{team}` for an answer."),
            )
        })?;
        if consumer.waiver.is_some() {
            return Ok(());
        }
        if tx.now < proposal.notice_ends_at {
            let ends_at = words::exact_time(proposal.notice_ends_at);
            return Err(Error::Conflict(format!(
                "A waiver must wait until the notice ends, on {ends_at}."
            )));
        }
        let what = match consumer.answer {
            None => "silence",
            Some(Answer::Object) => "objection",
            Some(_) => {
                return Err(Error::Conflict(format!(
                    "{team} has agreed, so there is nothing to waive."
                )));
            }
        };
        if consumer.asked_at.is_none() || consumer.objected_in.is_some() {
            super::questions::refresh(&mut tx, &case).await?;
        }
        sql!(
            "UPDATE questions SET waiver = $3 WHERE proposal = $1 AND team = $2",
            number,
            team,
            reason
        )
        .run(&mut tx)
        .await?;
        proposal
            .entry(
                EventKind::ProposalWaived,
                format!("waived the {what} of {team}"),
            )
            .team(team)
            .comment(Some(&reason))
            .record(&mut tx)
            .await?;
        proposal
            .notice(
                NoticeKind::Waived,
                format!("{}: an admin waived the {what} of {team}", case.name()),
            )
            .text(&reason)
            .send_all(&mut tx, vec![team.to_owned(), case.current.owner.clone()])
            .await?;
        proposals::touch(&mut tx, number).await?;
        tx.commit().await
    }
}
