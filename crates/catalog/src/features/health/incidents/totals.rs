//! What leadership asks: what incidents cost, beside the breaking changes that were announced.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::filter::{MAX_MONTHS, month_before};
use super::{INCIDENTS, Incident, IncidentFilter, IncidentState, IncidentsArea, hours};
use crate::base::db::Store;
use crate::base::{Actor, Result};

/// Of the incidents that pass the filters. One counts in the month in which it began.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct IncidentTotals {
    /// The start of the period. Null for all time.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub since: Option<Timestamp>,
    /// How many are open now, however old.
    pub open: usize,
    /// How many of those began before the period, and so are in no other figure.
    pub open_from_before: usize,
    pub total: IncidentTally,
    /// Oldest first, named like `2027-03`.
    pub by_month: Vec<IncidentTally>,
    /// By the owning team: most hours lost first, then most hours open.
    pub by_team: Vec<IncidentTally>,
    /// In the same order.
    pub by_cause: Vec<IncidentTally>,
}

#[derive(Debug, Clone, Default, Serialize, utoipa::ToSchema)]
pub struct IncidentTally {
    pub name: String,
    pub incidents: usize,
    /// The sum of what people stated.
    pub hours_lost: f64,
    /// For how many of the incidents anybody has stated the hours lost.
    pub incidents_with_hours_lost: usize,
    /// The sum of their durations.
    pub hours_open: f64,
    /// Released proposals with a breaking change, other than those released in an emergency.
    /// 0 with a filter on the state or the cause, which a release does not have.
    pub changes_with_notice: usize,
    #[serde(skip)]
    minutes_lost: i64,
    #[serde(skip)]
    minutes_open: i64,
}

impl IncidentTally {
    fn add(&mut self, incident: &Incident, now: Timestamp) {
        self.incidents += 1;
        self.incidents_with_hours_lost += usize::from(incident.stated_minutes.is_some());
        self.minutes_lost += incident.stated_minutes.unwrap_or_default();
        self.minutes_open += incident.minutes_open(now);
        self.hours_lost = hours(self.minutes_lost);
        self.hours_open = hours(self.minutes_open);
    }
}

#[derive(Default)]
struct Tallies(BTreeMap<String, IncidentTally>);

impl Tallies {
    fn of(&mut self, name: impl ToString) -> &mut IncidentTally {
        let name = name.to_string();
        self.0.entry(name.clone()).or_insert_with(|| IncidentTally {
            name,
            ..IncidentTally::default()
        })
    }

    fn costliest_first(self) -> Vec<IncidentTally> {
        let mut tallies: Vec<IncidentTally> = self.0.into_values().collect();
        tallies.sort_by_key(|tally| {
            std::cmp::Reverse((tally.minutes_lost, tally.minutes_open, tally.incidents))
        });
        tallies
    }
}

fn month(time: Timestamp) -> String {
    time.strftime("%Y-%m").to_string()
}

/// The owner and the time of each release that broke something after notice.
async fn changes_with_notice(
    store: &mut Store,
    filter: &IncidentFilter,
) -> Result<Vec<(String, Timestamp)>> {
    if !filter.admits_releases() {
        return Ok(Vec::new());
    }
    let releases: Vec<(String, Timestamp, Vec<contract::Change>)> = sql!(
        "SELECT c.owner, v.published_at, v.changes FROM versions v JOIN contracts c ON c.id = v.contract
         WHERE v.proposal IS NOT NULL AND v.emergency_reason IS NULL AND v.published_at >= $1 [filters]",
        filter.since(store.now)?.unwrap_or(Timestamp::UNIX_EPOCH)
    )
    .filter("v.contract = ?", filter.contract.as_ref())
    .filter("c.owner = ?", filter.owner.as_ref())
    .all(store)
    .await?;
    let breaks = |change: &contract::Change| change.level == contract::Level::Breaking;
    let breaking = releases
        .into_iter()
        .filter(|(_, _, changes)| changes.iter().any(breaks));
    Ok(breaking.map(|(owner, at, _)| (owner, at)).collect())
}

/// Whatever the period.
async fn open_now(store: &mut Store, filter: &IncidentFilter) -> Result<usize> {
    let ever = IncidentFilter {
        months: None,
        ..filter.clone()
    };
    let query = sql!("SELECT COUNT(*) FROM incidents i WHERE i.state = 'open' [filters]");
    ever.narrow(query, store.now)?.one(store).await
}

impl IncidentsArea<'_> {
    pub async fn totals(self, actor: &Actor, filter: &IncidentFilter) -> Result<IncidentTotals> {
        let mut store = self.db.browse(actor).await?;
        let (filter, now) = (filter.for_report(), store.now);
        let query = sql!(format!("{INCIDENTS} WHERE 1 = 1 [filters]"));
        let incidents: Vec<Incident> = filter.narrow(query, now)?.all(&mut store).await?;

        let mut total = IncidentTally::default();
        let [mut months, mut teams, mut causes]: [Tallies; 3] = Default::default();
        for incident in &incidents {
            for tally in [
                &mut total,
                months.of(month(incident.opened_at)),
                teams.of(&incident.owner),
                causes.of(incident.cause.as_str()),
            ] {
                tally.add(incident, now);
            }
        }
        for (owner, at) in changes_with_notice(&mut store, &filter).await? {
            for tally in [&mut total, months.of(month(at)), teams.of(owner)] {
                tally.changes_with_notice += 1;
            }
        }
        // A quiet month is listed too. All time starts with the first that was not.
        let since = filter.since(now)?;
        let first = (since.map(month))
            .or_else(|| months.0.keys().next().cloned())
            .unwrap_or_else(|| month(now));
        let names = (0..MAX_MONTHS).map(|n| month_before(now, n).strftime("%Y-%m").to_string());
        for name in names.take_while(|name| *name >= first) {
            months.of(name);
        }

        let open = open_now(&mut store, &filter).await?;
        let open_in_period = incidents
            .iter()
            .filter(|incident| incident.state == IncidentState::Open);
        Ok(IncidentTotals {
            since,
            open,
            open_from_before: open.saturating_sub(open_in_period.count()),
            total,
            by_month: months.0.into_values().collect(),
            by_team: teams.costliest_first(),
            by_cause: causes.costliest_first(),
        })
    }
}
