//! What people do with incidents: open one that no check saw, add to it, and resolve it.

use jiff::Timestamp;
use serde::Deserialize;

use super::{INCIDENTS, Incident, IncidentCause, IncidentOrigin, IncidentState, Opening, hours};
use crate::access::Action;
use crate::audit::Entry;
use crate::contracts::Current;
use crate::health::HealthState;
use crate::notifications::{Notice, NoticeKind};
use crate::store::Tx;
use crate::{Actor, Catalog, Error, Result, input, subscriptions, words};

const MOST_HOURS: f64 = 1_000_000.0;

#[derive(Debug, Clone, Deserialize, utoipa::ToSchema)]
pub struct NewIncident {
    pub contract: String,
    /// What is wrong, in one line.
    pub summary: String,
    /// `other` unless given.
    pub cause: Option<IncidentCause>,
    /// When it began. Now unless given.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub opened_at: Option<Timestamp>,
}

/// What is left out stays as it is.
#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
pub struct IncidentChange {
    pub cause: Option<IncidentCause>,
    /// Replaces the time that it was open.
    #[schema(minimum = 0)]
    pub hours_lost: Option<f64>,
    pub comment: Option<String>,
}

impl Incident {
    /// The contract's owner, a platform team, an admin, or the team that opened it.
    pub fn may_be_changed_by(&self, actor: &Actor) -> bool {
        let reporter = self.reporting_team.as_deref();
        actor.may(Action::CloseProposal(&self.current_owner))
            || reporter.is_some_and(|team| actor.may(Action::SpeakFor(team)))
    }

    fn require_changer(&self, actor: &Actor) -> Result<()> {
        if self.may_be_changed_by(actor) {
            return Ok(());
        }
        let teams = words::list(
            [&self.current_owner]
                .into_iter()
                .chain(&self.reporting_team),
        );
        Err(actor.refusal(format!(
            "This incident can be changed by {teams}, or by an admin."
        )))
    }

    /// Returns whether the cause or the cost changed.
    async fn revise(
        &self,
        tx: &mut Tx,
        change: &IncidentChange,
        comment: Option<&str>,
    ) -> Result<bool> {
        if let Some(hours) = change
            .hours_lost
            .filter(|h| !(0.0..=MOST_HOURS).contains(h))
        {
            let message = format!("{hours} is not a number of hours from 0 to 1,000,000.");
            return Err(Error::invalid("hours_lost", message));
        }
        let minutes = change.hours_lost.map(|hours| (hours * 60.0).round() as i64);
        let minutes = minutes.filter(|minutes| Some(*minutes) != self.stated_minutes);
        let cause = change.cause.filter(|cause| *cause != self.cause);
        let mut parts = Vec::new();
        parts.extend(cause.map(|cause| format!("the cause to {}", cause.label().to_lowercase())));
        parts.extend(minutes.map(|minutes| format!("the hours lost to {}", hours(minutes))));
        if parts.is_empty() {
            return Ok(false);
        }
        self.require_changer(&tx.actor)?;
        sql!(
            "UPDATE incidents SET cause = $2, stated_minutes = $3 WHERE id = $1",
            self.id,
            cause.unwrap_or(self.cause),
            minutes.or(self.stated_minutes)
        )
        .run(tx)
        .await?;
        let summary = format!("set {} on incident {}", words::list(parts), self.id);
        self.record(tx, Entry::new("incident.revised", summary).comment(comment))
            .await?;
        Ok(true)
    }
}

impl Catalog {
    /// Any team may. The owner and every subscriber are told. The same report again opens no second.
    pub async fn open_incident(&self, actor: &Actor, new: &NewIncident) -> Result<Incident> {
        if !actor.may(Action::Comment) {
            return Err(actor.refusal("Join a team to report an incident.".to_owned()));
        }
        let id = input::line("contract", &new.contract, 255)?;
        let summary = input::line("summary", &new.summary, 1000)?;
        let mut tx = self.write(actor).await?;
        let current = Current::find(&mut tx, &id).await?.ok_or_else(|| {
            Error::invalid(
                "contract",
                format!("There is no contract with the id `{id}`."),
            )
        })?;
        let opened_at = new.opened_at.unwrap_or(tx.now);
        if opened_at > tx.now {
            let message = format!("{} is in the future.", words::exact_time(opened_at));
            return Err(Error::invalid("opened_at", message));
        }
        let same: Option<Incident> = sql!(
            format!("{INCIDENTS} WHERE i.contract = $1 AND i.state = 'open' AND i.summary = $2"),
            id,
            summary
        )
        .optional(&mut tx)
        .await?;
        if let Some(same) = same {
            return Ok(same.costed(tx.now));
        }
        let subscribers = subscriptions::all(&mut tx, &id)
            .await?
            .into_iter()
            .map(|s| s.team);
        let opening = Opening {
            origin: IncidentOrigin::Person,
            cause: new.cause.unwrap_or(IncidentCause::Other),
            summary,
            teams: subscribers.collect(),
            proposal: None,
            opened_at,
        };
        let incident = opening.insert(&mut tx, &current).await?;
        let entry = Entry::new(
            "incident.opened",
            format!("opened incident {}", incident.id),
        );
        incident.record(&mut tx, entry).await?;
        let who = actor.team().unwrap_or(&actor.name);
        let title = format!("{who} reported an incident on {}", current.title());
        Notice::new(NoticeKind::Incident, &id, title)
            .text(&incident.summary)
            .send_all(&mut tx, incident.everyone())
            .await?;
        tx.commit().await?;
        Ok(incident)
    }

    /// Any team may comment. The cause and the cost are for those who may resolve it.
    pub async fn change_incident(
        &self,
        actor: &Actor,
        id: i64,
        change: &IncidentChange,
    ) -> Result<Incident> {
        actor.require(Action::Comment)?;
        let comment = input::optional_text("comment", change.comment.as_deref())?;
        let mut tx = self.write(actor).await?;
        let incident = Incident::get(&mut tx, id).await?;
        if !incident.revise(&mut tx, change, comment.as_deref()).await? && comment.is_some() {
            let entry = Entry::new("incident.commented", format!("commented on incident {id}"));
            incident
                .record(&mut tx, entry.comment(comment.as_deref()))
                .await?;
        }
        let incident = Incident::get(&mut tx, id).await?;
        tx.commit().await?;
        Ok(incident)
    }

    pub async fn resolve_incident(
        &self,
        actor: &Actor,
        id: i64,
        change: &IncidentChange,
    ) -> Result<Incident> {
        actor.require(Action::ReadInternal)?;
        let comment = input::optional_text("comment", change.comment.as_deref())?;
        let mut tx = self.write(actor).await?;
        let incident = Incident::get(&mut tx, id).await?;
        incident.require_changer(actor)?;
        if incident.state == IncidentState::Resolved {
            return Err(Error::Conflict(format!(
                "Incident {id} is resolved already."
            )));
        }
        let state: HealthState = sql!(
            "SELECT health FROM contracts WHERE id = $1",
            incident.contract
        )
        .one(&mut tx)
        .await?;
        if incident.origin == IncidentOrigin::Health && state.is_bad() {
            return Err(Error::Conflict(format!(
                "{} is still {}. A good run resolves this, and so does retiring a check that no longer exists.",
                incident.contract_title,
                state.as_str()
            )));
        }
        incident.revise(&mut tx, change, None).await?;
        incident.resolve(&mut tx, comment.as_deref()).await?;
        let incident = Incident::get(&mut tx, id).await?;
        tx.commit().await?;
        Ok(incident)
    }
}
