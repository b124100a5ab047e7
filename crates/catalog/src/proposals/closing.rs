//! The release of a proposal, and its expiry.

use std::collections::HashSet;

use super::{Answer, BlockerReason, Case, ProposalState};
use crate::access::Action;
use crate::notifications::{ADMINS, NoticeKind};
use crate::personal_data::holds;
use crate::publishing::{self, NewVersion, changes_between};
use crate::store::{Json, Tx};
use crate::timers::Timer;
use crate::{Actor, Catalog, Error, Result, input, requests, subscriptions, words};

impl Catalog {
    /// Returns the version that is now current.
    pub async fn release(&self, actor: &Actor, number: i64) -> Result<String> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.write(actor).await?;
        let case = Case::get(&mut tx, number).await?;
        actor.require(Action::CloseProposal(&case.current.owner))?;
        let version = release(&mut tx, case, None).await?;
        tx.commit().await?;
        Ok(version)
    }

    /// Releases past every blocker but `pii_review`. Everyone is told, and the version is marked for good.
    pub async fn release_in_emergency(
        &self,
        actor: &Actor,
        number: i64,
        reason: &str,
    ) -> Result<String> {
        actor.require(Action::Administer)?;
        let reason = input::text("reason", reason)?;
        let mut tx = self.write(actor).await?;
        let case = Case::get(&mut tx, number).await?;
        let version = release(&mut tx, case, Some(&reason)).await?;
        tx.commit().await?;
        Ok(version)
    }

    /// Calls off the timed release. The proposal then waits for the button or a publish.
    pub async fn clear_release_time(&self, actor: &Actor, number: i64) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.write(actor).await?;
        let case = Case::get(&mut tx, number).await?;
        let Case { proposal, .. } = &case;
        actor.require(Action::CloseProposal(&case.current.owner))?;
        proposal.require_open(tx.now)?;
        let Some(planned) = proposal.release_at.map(words::exact_time) else {
            return Ok(());
        };
        sql!(
            "UPDATE proposals SET release_at = NULL, release_missed = 0 WHERE number = $1",
            number
        )
        .run(&mut tx)
        .await?;
        let summary = format!("called off the release planned for {planned}");
        proposal
            .entry("proposal.revised", summary)
            .team(&case.current.owner)
            .record(&mut tx)
            .await?;
        let title = format!("{} no longer has a release time", case.name());
        proposal
            .notice(NoticeKind::Revised, title)
            .text(format!("It was planned for {planned}."))
            .send_all(&mut tx, case.subscribers())
            .await?;
        super::reminders::touch(&mut tx, number).await?;
        tx.commit().await
    }
}

/// The one place where a proposal's document becomes current. It checks the blockers itself.
pub(crate) async fn release(tx: &mut Tx, case: Case, emergency: Option<&str>) -> Result<String> {
    let Case {
        proposal, current, ..
    } = &case;
    proposal.require_open(tx.now)?;
    let mut blockers = case.blockers();
    if emergency.is_some() && case.numbering.is_some() {
        blockers.retain(|blocker| blocker.reason == BlockerReason::PiiReview);
    }
    let Some(numbering) = case.numbering.clone().filter(|_| blockers.is_empty()) else {
        return Err(Error::Blocked(blockers));
    };
    let version = publishing::label(current, &numbering);
    close(tx, &case, ProposalState::Released).await?;
    sql!(
        "UPDATE proposals SET version = $2 WHERE number = $1",
        proposal.number,
        version
    )
    .run(tx)
    .await?;

    for consumer in case
        .affected()
        .filter(|consumer| consumer.answer == Some(Answer::Ready))
    {
        sql!(
            "UPDATE subscriptions SET version = $3 WHERE contract = $1 AND team = $2",
            current.id,
            consumer.team,
            version
        )
        .run(tx)
        .await?;
    }
    let mut changes = changes_between(&current.model, &case.model, &proposal.meaning_changed);
    super::guesses::settle(&mut changes, &proposal.rulings);
    let (kind, how, mut told) = match emergency {
        None => (NoticeKind::Released, "", case.everyone()),
        Some(_) => (
            NoticeKind::EmergencyRelease,
            " in an emergency",
            case.everyone(),
        ),
    };
    told.extend(emergency.map(|_| ADMINS.to_owned()));
    let mut summary = format!("released {version}{how}{}", without_agreement(&case));
    if case.outdated.is_some() {
        // It takes back what was published meanwhile, which no team was asked about.
        let subscriptions = subscriptions::all(tx, &current.id).await?;
        let asked: HashSet<&String> = case.affected().map(|c| &c.fingerprint).collect();
        let mut hurt = super::consumers(current, &changes, &subscriptions);
        hurt.retain(|c| c.affected && !asked.contains(&c.fingerprint));
        summary.push_str(&format!(", undoing part of {}", current.version));
        if !hurt.is_empty() {
            let teams = words::list(hurt.iter().map(|c| &c.team));
            summary.push_str(&format!(" without asking {teams}"));
        }
    }
    let event = if emergency.is_some() {
        "proposal.released_in_emergency"
    } else {
        "proposal.released"
    };
    proposal
        .entry(event, summary)
        .team(&current.owner)
        .comment(emergency)
        .record(tx)
        .await?;
    proposal
        .notice(
            kind,
            format!("{} {version} was released{how}", current.title()),
        )
        .text(emergency.unwrap_or_default())
        .text(words::change_lines(&changes))
        .send_all(tx, told)
        .await?;
    if let Some(reason) = emergency {
        let teams = case.affected().map(|c| c.team.clone()).collect();
        let summary = format!("{version} was released in an emergency: {reason}");
        crate::health::open_for_emergency(tx, current, proposal.number, &summary, teams).await?;
    }
    let new = NewVersion {
        digest: &proposal.digest,
        model: &case.model,
        version: &version,
        changes: &changes,
        proposal: Some(proposal.number),
        emergency,
        notes: proposal.notes.as_deref(),
    };
    publishing::make_current(tx, current, new).await?;
    Ok(version)
}

/// Its version was undone, so the requests that it answered are open again.
pub(crate) async fn undo_release(tx: &mut Tx, contract: &str, number: i64) -> Result<()> {
    sql!(
        "UPDATE proposals SET state = $2 WHERE number = $1",
        number,
        ProposalState::Undone
    )
    .run(tx)
    .await?;
    requests::reopen(tx, contract, number).await
}

/// Names the teams that a release passes without their agreement.
fn without_agreement(case: &Case) -> String {
    let mut text = String::new();
    for (answer, words) in [
        (None, "no answer from"),
        (Some(Answer::Object), "an objection from"),
    ] {
        let teams: Vec<&String> = case
            .affected()
            .filter(|c| c.answer == answer)
            .map(|c| &c.team)
            .collect();
        if !teams.is_empty() {
            text.push_str(&format!(", with {words} {}", words::list(teams)));
        }
    }
    text
}

pub(super) async fn expire(tx: &mut Tx, case: &Case) -> Result<()> {
    close(tx, case, ProposalState::Expired).await?;
    case.proposal
        .entry("proposal.expired", "closed it after 30 idle days")
        .record(tx)
        .await?;
    case.proposal
        .notice(
            NoticeKind::Expired,
            format!("The proposal for {} has expired", case.name()),
        )
        .text("The same change would need a new notice. Only objections would still count.")
        .send_all(tx, case.everyone())
        .await
}

/// Keeps the changes and the answers as they stand, whatever happens to the subscriptions later.
pub(super) async fn close(tx: &mut Tx, case: &Case, state: ProposalState) -> Result<()> {
    let number = case.proposal.number;
    sql!(
        "UPDATE proposals SET state = $2, closed_at = $3, changes = $4, final_consumers = $5
         WHERE number = $1",
        number,
        state,
        tx.now,
        Json(&case.changes),
        Json(&case.consumers)
    )
    .run(tx)
    .await?;
    if state != ProposalState::Released {
        requests::reopen(tx, &case.current.id, number).await?;
        subscriptions::choices::after_proposal(tx, &case.current, &case.model).await?;
    }
    holds::ask(tx, &case.current, number, &[]).await?;
    Timer::Proposal.set(tx, &number.to_string(), None).await
}
