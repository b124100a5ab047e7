//! The newest result of each check. A pass counts until it expires, and any other result until
//! the check passes or is retired.

use std::collections::HashMap;

use api::CheckOutcome;
use jiff::Timestamp;
use serde::Serialize;
use store::Insert;

use super::Severity;
use super::observations::Sighting;
use crate::base::db::{Store, Tx};
use crate::base::{Result, secrets};

/// The sums are [`CheckResult::badness`].
const CHECK_RESULTS: Insert = Insert {
    table: "check_results",
    columns: "contract, identity, source, server, origin, name, path, severity, passed, failed_rows, checked_at, part",
    on_conflict: "ON CONFLICT (contract, identity) DO UPDATE
        SET severity = excluded.severity, passed = excluded.passed, retired = 0,
            failed_rows = excluded.failed_rows, checked_at = excluded.checked_at
        WHERE (excluded.checked_at,
               CASE excluded.passed WHEN 1 THEN 0 WHEN 0 THEN 4 ELSE 2 END
                   + CASE excluded.severity WHEN 'error' THEN 1 ELSE 0 END)
           >= (check_results.checked_at,
               CASE check_results.passed WHEN 1 THEN 0 WHEN 0 THEN 4 ELSE 2 END
                   + CASE check_results.severity WHEN 'error' THEN 1 ELSE 0 END)",
};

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
        /// It did not pass, and has not reported for longer than a result counts. The contract is
        /// not healthy until it passes or is retired.
        pub expired: bool = false,
        /// What it speaks for: `window`, `schema`, `drift`, or `filter` and a hash. Null for all the data.
        pub part: Option<String>,
        #[serde(skip)]
        pub(super) origin: String,
        #[serde(skip)]
        pub(super) retired: bool,
    }
}

fn severity(check: &CheckOutcome) -> Severity {
    match check.severity.as_deref() {
        Some(word) if word.eq_ignore_ascii_case("warning") => Severity::Warning,
        _ => Severity::Error,
    }
}

impl CheckResult {
    pub(super) fn of(check: &CheckOutcome, sighting: Sighting, part: Option<&str>) -> Self {
        let path = check.path.as_deref().unwrap_or_default();
        let Sighting {
            source,
            server,
            origin,
            ..
        } = sighting;
        // A skipped check has a row of its own, so that it replaces no failure.
        let is_skipped = check.passed.is_none() && severity(check) == Severity::Warning;
        let skipped = if is_skipped { "skipped" } else { "" };
        let more = [origin, skipped, part.unwrap_or_default()];
        let more = more.into_iter().filter(|part| !part.is_empty());
        Self {
            id: secrets::hash_parts([source, server, &check.name, path].into_iter().chain(more)),
            source: source.to_owned(),
            server: (!server.is_empty()).then(|| server.to_owned()),
            name: check.name.clone(),
            path: check.path.clone(),
            severity: severity(check),
            passed: check.passed,
            failed_rows: check.failed_rows,
            checked_at: sighting.at,
            expired: false,
            part: part.map(str::to_owned),
            origin: origin.to_owned(),
            retired: false,
        }
    }

    /// Whether it is a check that has to pass, and has not.
    pub(super) fn is_outstanding(&self) -> bool {
        self.passed != Some(true) && self.severity == Severity::Error
    }

    pub(super) fn is_skipped(&self) -> bool {
        self.passed.is_none() && self.severity == Severity::Warning
    }

    /// Whether it tells anything about the data.
    pub(super) fn has_run(&self) -> bool {
        self.passed.is_some() && self.name != formats::results::BUILD_CHECK && self.has_read_rows()
    }

    pub(super) fn badness(&self) -> u8 {
        let outcome = self.passed.map_or(2, |passed| 4 * u8::from(!passed));
        outcome + u8::from(self.severity == Severity::Error)
    }

    /// The greater one stands: the newer, and of two at one time the worse.
    pub(super) fn precedence(&self) -> (Timestamp, u8) {
        (self.checked_at, self.badness())
    }
}

/// With the retired and the expired ones, which keep older results from counting.
pub(super) fn query(id: &str) -> store::Query {
    sql!(
        "SELECT r.*, r.identity AS id FROM check_results r WHERE contract = $1",
        id
    )
}

pub(super) async fn load(store: &mut Store, id: &str) -> Result<Vec<CheckResult>> {
    query(id).all(store).await
}

pub(super) async fn keep_newest<'a>(
    tx: &mut Tx,
    id: &str,
    results: impl IntoIterator<Item = &'a CheckResult>,
) -> Result<()> {
    let mut all = Vec::from_iter(results);
    all.sort_by_key(|result| result.precedence());
    let newest: HashMap<_, _> = all.into_iter().map(|r| (&r.id, r)).collect();
    let rows = newest.into_values().map(|r| {
        row![
            id,
            r.id,
            r.source,
            r.server,
            r.origin,
            r.name,
            r.path,
            r.severity,
            r.passed,
            r.failed_rows,
            r.checked_at,
            r.part
        ]
    });
    tx.insert_now(&CHECK_RESULTS, rows.collect()).await
}

/// A retired check keeps its row for a while, so that a late result cannot bring it back.
pub(super) async fn retire(tx: &mut Tx, id: &str, checks: &[&String], at: Timestamp) -> Result<()> {
    for some in checks.chunks(200) {
        sql!(
            "UPDATE check_results SET retired = 1, passed = 1, checked_at = $2
             WHERE contract = $1 AND identity IN [list]",
            id,
            at
        )
        .list(some)
        .run(tx)
        .await?;
    }
    Ok(())
}

pub(super) async fn delete(tx: &mut Tx, id: &str, checks: &[&String]) -> Result<()> {
    for some in checks.chunks(200) {
        sql!(
            "DELETE FROM check_results WHERE contract = $1 AND identity IN [list]",
            id
        )
        .list(some)
        .run(tx)
        .await?;
    }
    Ok(())
}
