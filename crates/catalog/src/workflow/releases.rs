//! Making a proposal's document the current version: by hand, in an emergency, or at its release time.

use std::collections::HashSet;

use api::{Answer, BlockerReason, ProposalState};

use crate::base::access::Action;
use crate::base::audit::EventKind;
use crate::base::contracts::{changes_between, numbering};
use crate::base::db::{Db, Tx};
use crate::base::outbox::{ADMINS, NoticeKind};
use crate::base::{Actor, Error, Result, input, words};
use crate::features::{health, subscriptions};
use crate::workflow::proposals::{self, Case};
use crate::workflow::versions::{self, NewVersion};

/// Releasing proposals.
#[derive(Clone, Copy)]
pub struct ReleasesArea<'a> {
    pub(crate) db: &'a Db,
}

impl ReleasesArea<'_> {
    /// Returns the version that is now current.
    pub async fn release(self, actor: &Actor, number: i64) -> Result<String> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let case = Case::get(&mut tx, number).await?;
        actor.require(Action::CloseProposal(&case.current.owner))?;
        let version = release(&mut tx, case, None).await?;
        tx.commit().await?;
        Ok(version)
    }

    /// Releases past every blocker but `pii_review`. Everyone is told, and the version is marked for good.
    pub async fn release_in_emergency(
        self,
        actor: &Actor,
        number: i64,
        reason: &str,
    ) -> Result<String> {
        actor.require(Action::Administer)?;
        let reason = input::text("reason", reason)?;
        let mut tx = self.db.write(actor).await?;
        let case = Case::get(&mut tx, number).await?;
        let version = release(&mut tx, case, Some(&reason)).await?;
        tx.commit().await?;
        Ok(version)
    }
}

/// A proposal's timer has run out.
pub(crate) async fn on_timer(tx: &mut Tx, number: i64) -> Result<()> {
    match proposals::on_timer(tx, number).await? {
        Some(due) => release(tx, due, None).await.map(drop),
        None => Ok(()),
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
    let version = numbering::label(current, &numbering);
    proposals::close(tx, &case, ProposalState::Released).await?;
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
    proposals::guesses::settle(&mut changes, &proposal.rulings);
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
        let mut hurt = proposals::consumers(current, &changes, &subscriptions);
        hurt.retain(|c| c.affected && !asked.contains(&c.fingerprint));
        summary.push_str(&format!(", undoing part of {}", current.version));
        if !hurt.is_empty() {
            let teams = words::list(hurt.iter().map(|c| &c.team));
            summary.push_str(&format!(" without asking {teams}"));
        }
    }
    let event = if emergency.is_some() {
        EventKind::ProposalReleasedInEmergency
    } else {
        EventKind::ProposalReleased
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
        health::open_for_emergency(tx, current, proposal.number, &summary, teams).await?;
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
    versions::make_current(tx, current, new).await?;
    Ok(version)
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
