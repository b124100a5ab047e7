//! Results on their way to the server: names and counts, and never a value from the data.

use checks::filter::{RecordCheck, Tally};
use checks::{Outcome, Verdict};
use jiff::Timestamp;
use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{Call, Server};
use crate::failure::Failure;

pub struct Runs {
    server: Server,
    contract: String,
    /// Which of the contract's servers holds the data.
    data_server: Option<String>,
}

impl Runs {
    pub fn of(contract: &str, data_server: Option<&str>) -> Result<Self, Failure> {
        Ok(Self {
            server: Server::configured()?,
            contract: contract.to_owned(),
            data_server: data_server.map(str::to_owned),
        })
    }

    /// A check that can never run here would keep the contract from being green, so it is left out.
    /// So is freshness: from the data's time the server tells `stale` from `failing`, and goes on telling.
    pub fn send_outcome(&self, outcome: &Outcome, at: Timestamp) -> Result<(), Failure> {
        let checks = outcome
            .checks
            .iter()
            .filter(|check| check.verdict != Verdict::Skipped && !check.is_freshness);
        let checks = checks.map(|check| {
            json!({
                "name": check.name,
                "passed": check.passed(),
                "path": check.path,
                "severity": if check.warning { "warning" } else { "error" },
                "failed_rows": check.failed_rows,
            })
        });
        let run = json!({
            "data_updated_at": outcome.data_updated_at,
            // The server would hold the size of a sample against a promise of volume.
            "rows": (!outcome.is_sample).then_some(outcome.rows),
            "rows_in_period": outcome.rows_in_period,
            "completeness": outcome.completeness,
            "checks": checks.collect::<Vec<_>>(),
        });
        self.send("countersign", at, run)
    }

    pub fn send_error(&self, why: &str, at: Timestamp) -> Result<(), Failure> {
        self.send("countersign", at, json!({"error": why, "checks": []}))
    }

    /// What `filter` has seen between two tallies. Its own source keeps it apart from `check`'s results.
    pub fn send_records(
        &self,
        checks: &[RecordCheck],
        before: &Tally,
        now: &Tally,
    ) -> Result<(), Failure> {
        let checks = checks.iter().zip(&now.failures).enumerate().map(|(index, (check, failures))| {
            let failures = failures - before.failures.get(index).unwrap_or(&0);
            json!({"name": check.name, "passed": failures == 0, "path": check.path, "failed_rows": failures})
        });
        self.send(
            "countersign-filter",
            Timestamp::now(),
            json!({"checks": checks.collect::<Vec<_>>()}),
        )
    }

    fn send(&self, source: &str, at: Timestamp, mut run: Value) -> Result<(), Failure> {
        run["checked_at"] = json!(at);
        run["source"] = json!(source);
        run["server"] = json!(self.data_server);
        let call = Call::new(Method::POST, &["contracts", &self.contract, "runs"]);
        self.server.ask::<IgnoredAny>(call.json(&run))??;
        Ok(())
    }
}
