//! What leadership asks: what incidents cost, beside the breaking changes that were announced.

use std::collections::BTreeMap;

use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};
use serde::Serialize;

use super::{INCIDENTS, Incident, hours};
use crate::{Actor, Catalog, Error, Result};

const MONTHS: i32 = 12;

/// This month and the eleven before it. An incident counts in the month in which it opened.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct IncidentTotals {
    /// How many are open now, however old.
    pub open: usize,
    pub total: IncidentTally,
    /// Oldest first, named like `2027-03`.
    pub by_month: Vec<IncidentTally>,
    /// By the owning team, the costliest first.
    pub by_team: Vec<IncidentTally>,
    /// The costliest first.
    pub by_cause: Vec<IncidentTally>,
}

#[derive(Debug, Clone, Default, Serialize, utoipa::ToSchema)]
pub struct IncidentTally {
    pub name: String,
    pub incidents: usize,
    pub hours_lost: f64,
    /// Released proposals with a breaking change, other than those released in an emergency.
    pub changes_with_notice: usize,
    #[serde(skip)]
    minutes: i64,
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
        tallies.sort_by_key(|tally| std::cmp::Reverse((tally.minutes, tally.incidents)));
        tallies
    }
}

impl Catalog {
    pub async fn incident_totals(&self, actor: &Actor) -> Result<IncidentTotals> {
        let mut store = self.browse(actor).await?;
        let this_month = Offset::UTC
            .to_datetime(store.now)
            .first_of_month()
            .start_of_day();
        let month_before = |months: i32| this_month.saturating_sub(months.months());
        let from = Offset::UTC
            .to_timestamp(month_before(MONTHS - 1))
            .map_err(Error::internal)?;
        let incidents: Vec<Incident> = sql!(format!("{INCIDENTS} WHERE i.opened_at >= $1"), from)
            .all(&mut store)
            .await?;
        let releases: Vec<(String, Timestamp, Vec<contract::Change>)> = sql!(
            "SELECT c.owner, v.published_at, v.changes FROM versions v JOIN contracts c ON c.id = v.contract
             WHERE v.proposal IS NOT NULL AND v.emergency_reason IS NULL AND v.published_at >= $1",
            from
        )
        .all(&mut store)
        .await?;

        let mut total = IncidentTally::default();
        let [mut months, mut teams, mut causes]: [Tallies; 3] = Default::default();
        for before in 0..MONTHS {
            months.of(month_before(before).strftime("%Y-%m"));
        }
        for incident in &incidents {
            let month = months.of(incident.opened_at.strftime("%Y-%m"));
            for tally in [
                &mut total,
                month,
                teams.of(&incident.owner),
                causes.of(incident.cause.as_str()),
            ] {
                tally.incidents += 1;
                tally.minutes += incident.minutes_lost(store.now);
                tally.hours_lost = hours(tally.minutes);
            }
        }
        for (owner, at, changes) in releases {
            if changes
                .iter()
                .any(|change| change.level == contract::Level::Breaking)
            {
                for tally in [&mut total, months.of(at.strftime("%Y-%m")), teams.of(owner)] {
                    tally.changes_with_notice += 1;
                }
            }
        }
        Ok(IncidentTotals {
            open: sql!("SELECT COUNT(*) FROM incidents WHERE state = 'open'")
                .one(&mut store)
                .await?,
            total,
            by_month: months.0.into_values().collect(),
            by_team: teams.costliest_first(),
            by_cause: causes.costliest_first(),
        })
    }
}
