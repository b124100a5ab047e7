//! What has happened since an event, for keeping open pages up to date.

use std::collections::HashSet;

use super::{AuditArea, EventKind};
use crate::base::error::Result;

const MAX_EVENTS: i64 = 1000;

#[derive(Debug, Clone, Default)]
pub struct Activity {
    /// The number of the newest event.
    pub number: i64,
    contracts: HashSet<String>,
    /// Health shows on the pages of downstream contracts too.
    concerns_all: bool,
    has_more_than_runs: bool,
}

impl Activity {
    /// Whether a contract's pages may have changed, or with `None`, the lists.
    pub fn concerns(&self, contract: Option<&str>) -> bool {
        self.concerns_all
            || contract.map_or(self.has_more_than_runs, |id| self.contracts.contains(id))
    }
}

impl AuditArea<'_> {
    pub async fn activity_since(self, seen: i64) -> Result<Activity> {
        let number = self.last_event().await?;
        let mut activity = Activity {
            number,
            // A restore can turn the counter back.
            concerns_all: !(0..=MAX_EVENTS).contains(&number.saturating_sub(seen)),
            ..Activity::default()
        };
        if activity.concerns_all || number == seen {
            return Ok(activity);
        }
        let events: Vec<(String, Option<String>)> = sql!(
            "SELECT kind, contract FROM events WHERE number > $1 AND number <= $2",
            seen,
            number
        )
        .all(&mut self.db.read().await?)
        .await?;
        for (kind, contract) in events {
            activity.concerns_all |= kind == EventKind::HealthChanged.as_str();
            activity.has_more_than_runs |= kind != EventKind::RunReported.as_str();
            activity.contracts.extend(contract);
        }
        Ok(activity)
    }
}
