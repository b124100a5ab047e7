//! What people state about an incident: its cause, its cost, its start and its end.

use jiff::Timestamp;
use serde::Deserialize;

use super::{Incident, IncidentCause, IncidentOrigin, IncidentState, hours};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::db::Tx;
use crate::base::{Actor, Error, Result, words};

const MAX_HOURS: f64 = 1_000_000.0;

/// What is left out stays as it is.
#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
pub struct IncidentChange {
    pub cause: Option<IncidentCause>,
    /// What it cost people, however long it was open.
    #[schema(minimum = 0)]
    pub hours_lost: Option<f64>,
    /// Takes back the hours that were stated.
    #[serde(default)]
    pub clear_hours_lost: bool,
    /// When it began. Not for an incident that only checks saw.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub opened_at: Option<Timestamp>,
    /// When it ended. On resolving, now unless given.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub resolved_at: Option<Timestamp>,
    pub comment: Option<String>,
}

pub(super) fn minutes(hours: Option<f64>) -> Result<Option<i64>> {
    match hours {
        Some(hours) if !(0.0..=MAX_HOURS).contains(&hours) => {
            let message = format!("{hours} is not a number of hours from 0 to 1,000,000.");
            Err(Error::invalid("hours_lost", message))
        }
        hours => Ok(hours.map(|hours| (hours * 60.0).round() as i64)),
    }
}

/// A time that is not in the future, as exact as the database keeps it.
pub(super) fn past(
    field: &'static str,
    time: Option<Timestamp>,
    now: Timestamp,
) -> Result<Option<Timestamp>> {
    match time.map(|time| store::from_millis(time.as_millisecond())) {
        Some(time) if time > now => {
            let message = format!("{} is in the future.", words::exact_time(time));
            Err(Error::invalid(field, message))
        }
        Some(time) if time < Timestamp::UNIX_EPOCH => {
            let message = format!(
                "{} is before 1970. Is its year right?",
                words::exact_time(time)
            );
            Err(Error::invalid(field, message))
        }
        time => Ok(time),
    }
}

/// `field` is the one to blame.
pub(super) fn require_order(field: &'static str, start: Timestamp, end: Timestamp) -> Result<()> {
    if start <= end {
        return Ok(());
    }
    let (start, end) = (words::exact_time(start), words::exact_time(end));
    let message = format!("The end, {end}, is before the start, {start}.");
    Err(Error::invalid(field, message))
}

impl Incident {
    /// The contract's owner, a platform team, an admin, or a team that reported it.
    pub fn may_be_changed_by(&self, actor: &Actor) -> bool {
        let speaks_for = |team: &String| actor.may(Action::SpeakFor(team));
        actor.may(Action::CloseProposal(&self.current_owner))
            || self.reporters().iter().any(speaks_for)
    }

    /// The times of one that only checks saw are measured, not stated.
    pub fn has_stated_times(&self) -> bool {
        self.origin != IncidentOrigin::Health || !self.merged_from.is_empty()
    }

    pub(super) fn require_changer(&self, actor: &Actor) -> Result<()> {
        if self.may_be_changed_by(actor) {
            return Ok(());
        }
        let mut reporters = self.reporters();
        reporters.retain(|team| *team != self.current_owner);
        let teams = words::list([&self.current_owner].into_iter().chain(&reporters));
        Err(actor.refusal(format!(
            "Incident {} can be changed by {teams}, or by an admin.",
            self.id
        )))
    }

    pub(super) fn require_unmerged(&self) -> Result<()> {
        match self.merged_into {
            None => Ok(()),
            Some(other) => Err(Error::Conflict(format!(
                "Incident {} was merged into incident {other}. Go on there.",
                self.id
            ))),
        }
    }

    /// The start and the end, each if the change moves it.
    fn corrected_times(
        &self,
        change: &IncidentChange,
        now: Timestamp,
    ) -> Result<(Option<Timestamp>, Option<Timestamp>)> {
        let start = past("opened_at", change.opened_at, now)?.filter(|at| *at != self.opened_at);
        let end = past("resolved_at", change.resolved_at, now)?;
        let end = end.filter(|at| Some(*at) != self.resolved_at);
        let field = match (start, end) {
            (None, None) => return Ok((None, None)),
            (_, None) => "opened_at",
            (_, Some(_)) => "resolved_at",
        };
        if !self.has_stated_times() {
            let message = "The times of this incident come from the checks, and stay as they are.";
            return Err(Error::invalid(field, message));
        }
        if end.is_some() && self.state == IncidentState::Open {
            let message = "The incident is still open. Resolve it to give it an end.";
            return Err(Error::invalid(field, message));
        }
        if let Some(end) = end.or(self.resolved_at) {
            require_order(field, start.unwrap_or(self.opened_at), end)?;
        }
        Ok((start, end))
    }

    /// Returns whether anything changed.
    pub(super) async fn revise(
        &self,
        tx: &mut Tx,
        change: &IncidentChange,
        comment: Option<&str>,
    ) -> Result<bool> {
        let kept = self.stated_minutes.filter(|_| !change.clear_hours_lost);
        let minutes = minutes(change.hours_lost)?.or(kept);
        let cause = change.cause.filter(|cause| *cause != self.cause);
        let (start, end) = self.corrected_times(change, tx.now)?;
        let mut parts = Vec::new();
        parts.extend(cause.map(|cause| format!("the cause to {}", cause.label().to_lowercase())));
        if minutes != self.stated_minutes {
            let stated = minutes.map_or("not stated".to_owned(), |own| hours(own).to_string());
            parts.push(format!("the hours lost to {stated}"));
        }
        parts.extend(start.map(|at| format!("the start to {}", words::exact_time(at))));
        parts.extend(end.map(|at| format!("the end to {}", words::exact_time(at))));
        if parts.is_empty() {
            return Ok(false);
        }
        self.require_changer(&tx.actor)?;
        sql!(
            "UPDATE incidents SET cause = $2, stated_minutes = $3, opened_at = $4, resolved_at = $5
             WHERE id = $1",
            self.id,
            cause.unwrap_or(self.cause),
            minutes,
            start.unwrap_or(self.opened_at),
            end.or(self.resolved_at)
        )
        .run(tx)
        .await?;
        let summary = format!("set {} on incident {}", words::list(parts), self.id);
        self.record(
            tx,
            Entry::new(EventKind::IncidentRevised, summary).comment(comment),
        )
        .await?;
        Ok(true)
    }
}
