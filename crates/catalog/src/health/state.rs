//! The health that follows from the evidence and the clock. Nothing is green without evidence.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::{HealthState, Severity, incidents};
use crate::audit::Entry;
use crate::clock::{self, DAY};
use crate::contracts::{self, Current};
use crate::store::{Store, Tx};
use crate::timers::Timer;
use crate::{Actor, Catalog, Result};

/// So long a check's result counts as evidence.
const RESULT_LIFE: Duration = DAY.saturating_mul(7);

record! {
    /// The newest result of one check on production.
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct CheckResult {
        pub source: String,
        pub server: Option<String>,
        pub name: String,
        pub path: Option<String>,
        pub severity: Severity,
        /// Null if it could not run.
        pub passed: Option<bool>,
        #[schema(value_type = String, format = DateTime)]
        pub checked_at: Timestamp,
    }
}

/// Failed checks first.
async fn live_results(store: &mut Store, id: &str) -> Result<Vec<CheckResult>> {
    let oldest = clock::before(store.now, RESULT_LIFE);
    let mut results: Vec<CheckResult> = sql!(
        "SELECT * FROM check_results WHERE contract = $1 AND checked_at > $2",
        id,
        oldest
    )
    .all(store)
    .await?;
    let rank = |result: &CheckResult| result.passed.map_or(1, |passed| 2 * u8::from(passed));
    results.sort_by(|a, b| (rank(a), &a.name).cmp(&(rank(b), &b.name)));
    Ok(results)
}

/// The first state that applies. `results` are whether each check passed.
pub(super) fn judge(
    results: &[(Severity, Option<bool>)],
    promised: Option<Duration>,
    data_age: Option<Duration>,
) -> HealthState {
    let has = |severity, passed| results.contains(&(severity, passed));
    let is_fresh = promised
        .zip(data_age)
        .map(|(promised, age)| age <= promised);
    let has_evidence =
        is_fresh == Some(true) || results.iter().any(|(_, passed)| *passed == Some(true));
    if has(Severity::Error, Some(false)) {
        HealthState::Failing
    } else if is_fresh == Some(false) {
        HealthState::Stale
    } else if has(Severity::Warning, Some(false)) {
        HealthState::Degraded
    } else if !has_evidence
        || has(Severity::Error, None)
        || (promised.is_some() && is_fresh.is_none())
    {
        HealthState::Unknown
    } else {
        HealthState::Healthy
    }
}

/// Stores the state, and sets a timer for when the clock alone could change it.
pub(crate) async fn evaluate(tx: &mut Tx, id: &str) -> Result<()> {
    let (before, checked_at, data_updated_at): (HealthState, Option<Timestamp>, Option<Timestamp>) =
        sql!(
            "SELECT health, checked_at, data_updated_at FROM contracts WHERE id = $1",
            id
        )
        .one(tx)
        .await?;
    if checked_at.is_none() {
        return Ok(());
    }
    let current = Current::get(tx, id).await?;
    let results = live_results(tx, id).await?;
    let promised = current.model.freshness();
    let outcomes: Vec<_> = results
        .iter()
        .map(|result| (result.severity, result.passed))
        .collect();
    let is_retired = current.model.status == contract::Status::Retired;
    let state = if is_retired {
        HealthState::Unknown
    } else {
        judge(
            &outcomes,
            promised,
            data_updated_at.map(|at| clock::between(at, tx.now)),
        )
    };

    let stale_at = promised
        .zip(data_updated_at)
        .map(|(promised, at)| clock::after(at, promised.saturating_add(Duration::from_millis(1))));
    let expiries = results
        .iter()
        .map(|result| clock::after(result.checked_at, RESULT_LIFE));
    let next = expiries.chain(stale_at).filter(|at| *at > tx.now).min();
    Timer::Health.set(tx, id, next).await?;
    if state != before {
        sql!(
            "UPDATE contracts SET health = $2, health_since = $3 WHERE id = $1",
            id,
            state,
            tx.now
        )
        .run(tx)
        .await?;
        Entry::new("health.changed", format!("found it {}", state.as_str()))
            .contract(id)
            .record(tx)
            .await?;
    }
    incidents::follow(tx, &current, state, &results).await
}

impl Catalog {
    /// The results that count for the contract's health, failed ones first.
    pub async fn check_results(&self, actor: &Actor, id: &str) -> Result<Vec<CheckResult>> {
        let mut store = self.browse(actor).await?;
        contracts::owner(&mut store, id).await?;
        live_results(&mut store, id).await
    }
}
