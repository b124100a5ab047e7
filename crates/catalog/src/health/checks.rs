//! The newest result of each check, which counts until it expires or the check is retired.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::{CheckOutcome, HealthSettings, Run, Severity, state};
use crate::access::Action;
use crate::audit::Entry;
use crate::store::{Store, Tx};
use crate::{Actor, Catalog, Error, Result, clock, contracts, secrets};

record! {
    /// The newest result of one check on production.
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct CheckResult {
        /// Stands for the source, the server, the name and the path together.
        pub id: String,
        pub source: String,
        pub server: Option<String>,
        pub name: String,
        pub path: Option<String>,
        pub severity: Severity,
        /// Null if it could not run.
        pub passed: Option<bool>,
        pub failed_rows: Option<i64>,
        #[schema(value_type = String, format = DateTime)]
        pub checked_at: Timestamp,
    }
}

impl CheckResult {
    pub(super) fn is_failure(&self) -> bool {
        self.passed == Some(false) && self.severity == Severity::Error
    }
}

/// Failed checks first.
pub(super) async fn live(store: &mut Store, id: &str, life: Duration) -> Result<Vec<CheckResult>> {
    let mut results: Vec<CheckResult> = sql!(
        "SELECT r.*, r.identity AS id FROM check_results r
         WHERE contract = $1 AND checked_at > $2 AND retired = 0",
        id,
        clock::before(store.now, life)
    )
    .all(store)
    .await?;
    let rank = |result: &CheckResult| {
        let outcome = result.passed.map_or(1, |passed| 2 * u8::from(passed));
        (outcome, !result.is_failure())
    };
    results.sort_by(|a, b| (rank(a), &a.name, &a.id).cmp(&(rank(b), &b.name, &b.id)));
    Ok(results)
}

/// A late, older result never overwrites a newer one. Of two in one run, the worse stays.
pub(super) async fn keep_newest(
    tx: &mut Tx,
    id: &str,
    run: &Run,
    checks: &[CheckOutcome],
) -> Result<()> {
    let mut ordered: Vec<&CheckOutcome> = checks.iter().collect();
    ordered.sort_by_key(|check| {
        (
            check.passed != Some(true),
            check.passed.is_some(),
            check.level() == Severity::Error,
        )
    });
    let server = run.server.as_deref().unwrap_or_default();
    let identity = |check: &CheckOutcome| {
        let path = check.path.as_deref().unwrap_or_default();
        secrets::hash_parts([&run.source, server, &check.name, path])
    };
    let worst: HashMap<String, &CheckOutcome> =
        ordered.into_iter().map(|c| (identity(c), c)).collect();
    for (identity, check) in worst {
        sql!(
            "INSERT INTO check_results (contract, identity, source, server, name, path, severity,
                 passed, failed_rows, checked_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
             ON CONFLICT (contract, identity) DO UPDATE
             SET severity = excluded.severity, passed = excluded.passed, retired = 0,
                 failed_rows = excluded.failed_rows, checked_at = excluded.checked_at
             WHERE excluded.checked_at >= check_results.checked_at",
            id,
            identity,
            run.source,
            run.server,
            check.name,
            check.path,
            check.level(),
            check.passed,
            check.failed_rows,
            run.checked_at
        )
        .run(tx)
        .await?;
    }
    Ok(())
}

impl Catalog {
    /// The results that count for the contract's health, failed ones first.
    pub async fn check_results(&self, actor: &Actor, id: &str) -> Result<Vec<CheckResult>> {
        let mut store = self.browse(actor).await?;
        contracts::owner(&mut store, id).await?;
        let life = HealthSettings::load(&mut store, id).await?.life();
        live(&mut store, id, life).await
    }

    /// For a check that was renamed or deleted. It counts again if it reports again.
    pub async fn retire_check(&self, actor: &Actor, id: &str, check: &str) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.write(actor).await?;
        let owner = contracts::owner(&mut tx, id).await?;
        actor.require(Action::Publish(&owner))?;
        let retired: Option<(String, String)> = sql!(
            "UPDATE check_results SET retired = 1, checked_at = $3
             WHERE contract = $1 AND identity = $2 AND retired = 0 RETURNING name, source",
            id,
            check,
            tx.now
        )
        .optional(&mut tx)
        .await?;
        let Some((name, source)) = retired else {
            let message = format!("`{id}` has no such check. It may be retired already.");
            return Err(Error::NotFound(message));
        };
        Entry::new(
            "check.retired",
            format!("retired the check `{name}` of {source}"),
        )
        .team(&owner)
        .contract(id)
        .record(&mut tx)
        .await?;
        state::evaluate(&mut tx, id).await?;
        tx.commit().await
    }
}
