//! What people do with incidents: open one that no check saw, add to it, and resolve it.

use api::HealthState;
use jiff::Timestamp;
use serde::Deserialize;

use super::revising::{minutes, past, require_order};
use super::{
    INCIDENTS, Incident, IncidentCause, IncidentChange, IncidentOrigin, IncidentState,
    IncidentsArea, Opening,
};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::Current;
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::{Actor, Error, Result, input, words};
use crate::features::subscriptions;

#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
pub struct NewIncident {
    pub contract: String,
    /// What is wrong, in one line.
    pub summary: String,
    /// `other` unless given.
    pub cause: Option<IncidentCause>,
    /// When it began. Now unless given.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub opened_at: Option<Timestamp>,
    /// When it ended, if it is over. It is then entered as resolved, and needs `opened_at`.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub resolved_at: Option<Timestamp>,
    /// What it cost people, however long it was open.
    #[schema(minimum = 0)]
    pub hours_lost: Option<f64>,
}

impl NewIncident {
    /// Its start, and its end if it is over.
    fn times(&self, now: Timestamp) -> Result<(Timestamp, Option<Timestamp>)> {
        let start = past("opened_at", self.opened_at, now)?;
        let end = past("resolved_at", self.resolved_at, now)?;
        match (start, end) {
            (None, Some(_)) => {
                let message = "An incident that has ended needs a start too.";
                Err(Error::invalid("opened_at", message))
            }
            (Some(start), Some(end)) => {
                require_order("resolved_at", start, end)?;
                Ok((start, Some(end)))
            }
            (start, None) => Ok((start.unwrap_or(now), None)),
        }
    }
}

/// The incident that stands for an earlier report in the same words: one that is still open, or for
/// a report of the past, one with the same times.
async fn reported_before(
    tx: &mut Tx,
    contract: &str,
    summary: &str,
    (start, end): (Timestamp, Option<Timestamp>),
) -> Result<Option<Incident>> {
    let query = sql!(
        format!(
            "{INCIDENTS} JOIN incidents report ON i.id = COALESCE(report.merged_into, report.id)
             WHERE report.contract = $1 AND i.contract = $1 AND report.summary = $2 [filters] LIMIT 1"
        ),
        contract,
        summary
    );
    let query = match end {
        None => query.filter("i.state = ?", Some(IncidentState::Open)),
        Some(_) => query
            .filter("report.opened_at = ?", Some(start))
            .filter("report.resolved_at = ?", end),
    };
    query.optional(tx).await
}

impl Incident {
    async fn announce(&self, tx: &mut Tx) -> Result<()> {
        let who = tx.actor.team().unwrap_or(&tx.actor.name).to_owned();
        let (id, contract) = (self.id, &self.contract_title);
        let Some(end) = self.resolved_at else {
            let entry = Entry::new(EventKind::IncidentOpened, format!("opened incident {id}"));
            self.record(tx, entry).await?;
            let title = format!("{who} reported an incident on {contract}");
            return Notice::new(NoticeKind::Incident, &self.contract, title)
                .text(&self.summary)
                .send_all(tx, self.everyone())
                .await;
        };
        let (start, end) = (words::exact_time(self.opened_at), words::exact_time(end));
        let summary = format!("recorded incident {id}, which lasted from {start} to {end}");
        self.record(tx, Entry::new(EventKind::IncidentRecorded, summary))
            .await?;
        // Nobody has to act, but it counts against the owner, who may want to correct it.
        if tx.actor.is_member(&self.current_owner) {
            return Ok(());
        }
        let title = format!("{who} recorded a past incident on {contract}");
        Notice::new(NoticeKind::PastIncident, &self.contract, title)
            .text(&self.summary)
            .text(format!("It lasted from {start} to {end}."))
            .send(tx, &self.current_owner)
            .await
    }
}

impl IncidentsArea<'_> {
    /// Any team may. The owner and every subscriber are told, or only the owner if it is over.
    /// The same report again opens no second.
    pub async fn open(self, actor: &Actor, new: &NewIncident) -> Result<Incident> {
        if !actor.may(Action::Comment) {
            return Err(actor.refusal("Join a team to report an incident.".to_owned()));
        }
        let id = input::line("contract", &new.contract, 255)?;
        let summary = input::line("summary", &new.summary, 1000)?;
        let minutes = minutes(new.hours_lost)?;
        let mut tx = self.db.write(actor).await?;
        let current = Current::find(&mut tx, &id).await?.ok_or_else(|| {
            Error::invalid(
                "contract",
                format!("There is no contract with the id `{id}`."),
            )
        })?;
        let (opened_at, resolved_at) = new.times(tx.now)?;
        let same = reported_before(&mut tx, &id, &summary, (opened_at, resolved_at)).await?;
        if let Some(same) = same {
            // Answering with the earlier one would drop the new figure without a word.
            if minutes.is_some() && minutes != same.stated_minutes {
                return Err(Error::Conflict(format!(
                    "This is reported already, as incident {}. State the hours lost there.",
                    same.id
                )));
            }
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
        let number = opening.insert(&mut tx, &current).await?.id;
        sql!(
            "UPDATE incidents SET state = $2, resolved_at = $3, stated_minutes = $4 WHERE id = $1",
            number,
            resolved_at.map_or(IncidentState::Open, |_| IncidentState::Resolved),
            resolved_at,
            minutes
        )
        .run(&mut tx)
        .await?;
        let incident = Incident::get(&mut tx, number).await?;
        incident.announce(&mut tx).await?;
        tx.commit().await?;
        Ok(incident)
    }

    /// Any team may comment. The rest is for those who may resolve it.
    pub async fn change(self, actor: &Actor, id: i64, change: &IncidentChange) -> Result<Incident> {
        actor.require(Action::Comment)?;
        let comment = input::optional_text("comment", change.comment.as_deref())?;
        let mut tx = self.db.write(actor).await?;
        let incident = Incident::get(&mut tx, id).await?;
        incident.require_unmerged()?;
        if !incident.revise(&mut tx, change, comment.as_deref()).await? && comment.is_some() {
            let entry = Entry::new(
                EventKind::IncidentCommented,
                format!("commented on incident {id}"),
            );
            incident
                .record(&mut tx, entry.comment(comment.as_deref()))
                .await?;
        }
        let incident = Incident::get(&mut tx, id).await?;
        tx.commit().await?;
        Ok(incident)
    }

    pub async fn resolve(
        self,
        actor: &Actor,
        id: i64,
        change: &IncidentChange,
    ) -> Result<Incident> {
        actor.require(Action::ReadInternal)?;
        let comment = input::optional_text("comment", change.comment.as_deref())?;
        let mut tx = self.db.write(actor).await?;
        let incident = Incident::get(&mut tx, id).await?;
        incident.require_changer(actor)?;
        incident.require_unmerged()?;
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
        let end = past("resolved_at", change.resolved_at, tx.now)?;
        let rest = IncidentChange {
            resolved_at: None,
            ..change.clone()
        };
        incident.revise(&mut tx, &rest, None).await?;
        let incident = Incident::get(&mut tx, id).await?;
        if let Some(end) = end {
            require_order("resolved_at", incident.opened_at, end)?;
        }
        let end = end.unwrap_or(tx.now);
        incident
            .resolve_at(&mut tx, end, comment.as_deref())
            .await?;
        let incident = Incident::get(&mut tx, id).await?;
        tx.commit().await?;
        Ok(incident)
    }
}
