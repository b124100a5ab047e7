//! The times when a contract let its consumers down, and what they cost.

mod automatic;
mod by_hand;
mod causes;
mod filter;
mod merging;
mod revising;
mod totals;

use api::Page;
use jiff::Timestamp;
use serde::Serialize;
use store::Json;

pub(crate) use automatic::open_for_emergency;
pub(super) use automatic::{News, follow, standing};
pub use by_hand::NewIncident;
pub use causes::{Cause, Ending};
pub use filter::IncidentFilter;
pub use revising::IncidentChange;
pub use totals::{IncidentTally, IncidentTotals};

use crate::base::audit::{Entry, EventKind, Subject};
use crate::base::contracts::Current;
use crate::base::db::{Db, Store, Tx};
use crate::base::event::Event;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::{Actor, Error, Paging, Result, clock};

words! {
    pub enum IncidentState {
        Open = "open",
        Resolved = "resolved",
        /// It counts as part of another incident.
        Merged = "merged",
    }
}

words! {
    pub enum IncidentOrigin {
        /// Opened by the contract's health, and resolved by its recovery.
        Health = "health",
        Person = "person",
        Release = "release",
    }
}

words! {
    pub enum IncidentCause {
        Failing = "failing",
        Stale = "stale",
        EmergencyRelease = "emergency_release",
        UnannouncedChange = "unannounced_change",
        WrongData = "wrong_data",
        Outage = "outage",
        Upstream = "upstream",
        Other = "other",
    }
}

impl IncidentCause {
    pub const ALL: [Self; 8] = [
        Self::WrongData,
        Self::Stale,
        Self::Failing,
        Self::Outage,
        Self::Upstream,
        Self::UnannouncedChange,
        Self::EmergencyRelease,
        Self::Other,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Failing => "Failed check",
            Self::Stale => "Late data",
            Self::EmergencyRelease => "Emergency release",
            Self::UnannouncedChange => "Unannounced change",
            Self::WrongData => "Wrong data",
            Self::Outage => "Outage",
            Self::Upstream => "Fault upstream",
            Self::Other => "Other",
        }
    }
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Incident {
        pub id: i64,
        pub contract: String,
        pub contract_title: String,
        /// The contract's owner when it opened.
        pub owner: String,
        pub state: IncidentState,
        pub origin: IncidentOrigin,
        pub cause: IncidentCause,
        pub summary: String,
        /// The affected teams.
        pub teams: Vec<String>,
        /// The team that opened it by hand.
        pub reporting_team: Option<String>,
        /// The proposal that was released in an emergency.
        pub proposal: Option<i64>,
        /// What people say that it cost. 0 if nobody has.
        pub hours_lost: f64 = 0.0,
        /// Whether anybody has stated `hours_lost`.
        pub hours_lost_stated: bool = false,
        /// From its start to its end, or until now.
        pub hours_open: f64 = 0.0,
        /// The incident that counts in place of this one.
        pub merged_into: Option<i64>,
        /// The incidents that were merged into this one.
        pub merged_from: Vec<i64>,
        #[serde(skip)]
        merged_reporters: Vec<String>,
        #[serde(skip)]
        pub stated_minutes: Option<i64>,
        #[serde(skip)]
        pub current_owner: String,
        #[schema(value_type = String, format = DateTime)]
        pub opened_at: Timestamp,
        /// When it ended. For one that was merged while open, when it was merged.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub resolved_at: Option<Timestamp>,
    }
}

const INCIDENTS: &str = "SELECT i.*, c.title AS contract_title, c.owner AS current_owner
    FROM incidents i JOIN contracts c ON c.id = i.contract";

/// What an incident starts with.
struct Opening {
    origin: IncidentOrigin,
    cause: IncidentCause,
    summary: String,
    teams: Vec<String>,
    proposal: Option<i64>,
    opened_at: Timestamp,
}

impl Opening {
    async fn insert(mut self, tx: &mut Tx, current: &Current) -> Result<Incident> {
        self.teams.retain(|team| *team != current.owner);
        self.teams.sort();
        self.teams.dedup();
        let id = tx.next_number("incidents").await?;
        sql!(
            "INSERT INTO incidents (id, contract, owner, state, origin, cause, summary, teams,
                 reporting_team, proposal, opened_at)
             VALUES ($1, $2, $3, 'open', $4, $5, $6, $7, $8, $9, $10)",
            id,
            current.id,
            current.owner,
            self.origin,
            self.cause,
            self.summary,
            Json(&self.teams),
            tx.actor
                .team()
                .filter(|_| self.origin == IncidentOrigin::Person),
            self.proposal,
            self.opened_at
        )
        .run(tx)
        .await?;
        Incident::get(tx, id).await
    }
}

impl Incident {
    async fn get(store: &mut Store, id: i64) -> Result<Self> {
        let found: Option<Self> = sql!(format!("{INCIDENTS} WHERE i.id = $1"), id)
            .optional(store)
            .await?;
        let found = found.ok_or_else(|| Error::NotFound(format!("There is no incident {id}.")))?;
        Ok(found.costed(store.now))
    }

    fn minutes_open(&self, now: Timestamp) -> i64 {
        let open_for = clock::between(self.opened_at, self.resolved_at.unwrap_or(now));
        (open_for.as_secs() / 60) as i64
    }

    fn costed(self, now: Timestamp) -> Self {
        Self {
            hours_lost: hours(self.stated_minutes.unwrap_or_default()),
            hours_lost_stated: self.stated_minutes.is_some(),
            hours_open: hours(self.minutes_open(now)),
            ..self
        }
    }

    /// The teams that reported it, or an incident that was merged into it.
    pub fn reporters(&self) -> Vec<String> {
        union(self.reporting_team.as_slice(), &self.merged_reporters)
    }

    fn everyone(&self) -> Vec<String> {
        let teams = self.teams.iter().chain([&self.current_owner]);
        teams.cloned().collect()
    }

    /// Adds to the audit log and to the timeline.
    async fn record(&self, tx: &mut Tx, entry: Entry) -> Result<()> {
        entry
            .about(Subject::Incident(self.id))
            .team(&self.current_owner)
            .contract(&self.contract)
            .record(tx)
            .await?;
        self.take_last_event(tx).await
    }

    /// Puts the event that this transaction has just written on the timeline.
    async fn take_last_event(&self, tx: &mut Tx) -> Result<()> {
        sql!(
            "INSERT INTO incident_events (incident, event)
             VALUES ($1, (SELECT value FROM counters WHERE name = 'events'))",
            self.id
        )
        .run(tx)
        .await
        .map(drop)
    }

    async fn resolve(&self, tx: &mut Tx, comment: Option<&str>) -> Result<()> {
        self.resolve_at(tx, tx.now, comment).await
    }

    async fn resolve_at(&self, tx: &mut Tx, end: Timestamp, comment: Option<&str>) -> Result<()> {
        sql!(
            "UPDATE incidents SET state = 'resolved', resolved_at = $2 WHERE id = $1",
            self.id,
            end
        )
        .run(tx)
        .await?;
        let entry = Entry::new(
            EventKind::IncidentResolved,
            format!("resolved incident {}", self.id),
        );
        self.record(tx, entry.comment(comment)).await?;
        let title = format!("The incident on {} is resolved", self.contract_title);
        Notice::new(NoticeKind::Recovered, &self.contract, title)
            .text(comment.unwrap_or_default())
            .send_all(tx, self.everyone())
            .await
    }
}

/// In order, and each once.
fn union<T: Clone + Ord>(some: &[T], others: &[T]) -> Vec<T> {
    let mut all = [some, others].concat();
    all.sort();
    all.dedup();
    all
}

/// To two decimals.
fn hours(minutes: i64) -> f64 {
    (minutes as f64 / 0.6).round() / 100.0
}

/// Incidents and what they cost.
#[derive(Clone, Copy)]
pub struct IncidentsArea<'a> {
    pub(crate) db: &'a Db,
}

impl IncidentsArea<'_> {
    pub async fn get(self, actor: &Actor, id: i64) -> Result<Incident> {
        Incident::get(&mut self.db.browse(actor).await?, id).await
    }

    /// Newest first.
    pub async fn list(
        self,
        actor: &Actor,
        filter: &IncidentFilter,
        paging: &Paging,
    ) -> Result<Page<Incident>> {
        let mut store = self.db.browse(actor).await?;
        let now = store.now;
        let query = sql!(
            format!("{INCIDENTS} WHERE i.id < $1 [filters] ORDER BY i.id DESC LIMIT $2"),
            paging.key(i64::MAX)?,
            paging.rows()
        );
        let incidents: Vec<Incident> = filter.narrow(query, now)?.all(&mut store).await?;
        let incidents = incidents.into_iter().map(|incident| incident.costed(now));
        Ok(paging.page(incidents.collect(), |incident| incident.id))
    }

    /// Newest first.
    pub async fn timeline(self, actor: &Actor, id: i64, paging: &Paging) -> Result<Page<Event>> {
        let mut store = self.db.browse(actor).await?;
        Incident::get(&mut store, id).await?;
        let events = sql!(
            "SELECT e.* FROM incident_events i JOIN events e ON e.number = i.event
             WHERE i.incident = $1 AND i.event < $2 ORDER BY i.event DESC LIMIT $3",
            id,
            paging.key(i64::MAX)?,
            paging.rows()
        )
        .all(&mut store)
        .await?;
        Ok(paging.page(events, |event: &Event| event.number))
    }
}
