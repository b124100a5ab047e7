//! Hands the state of an alert to health, as the result of a check that bears the time of its
//! last change. So it does not matter which of two reports is stored first.

use std::collections::BTreeSet;

use api::{Receipt, ResultOptions};
use formats::results::{Outcome, Results, Table, ToolRun, part};
use jiff::Timestamp;
use store::Json;

use super::MonteCarloArea;
use crate::base::clock::Clock;
use crate::base::{Actor, Result};
use crate::features::health::HealthArea;

const TOOL: &str = "monte carlo";
/// How many tables of other alerts a message reports beside its own, after a request was cut off.
const LEFT_OVER: i64 = 20;
const TABLES: &str = "SELECT t.*, a.name AS check_name, a.resolved, a.changed_at
    FROM alert_tables t JOIN alerts a ON a.number = t.alert";

record! {
    struct Due {
        alert: i64,
        name: String,
        field: String,
        contracts: Json<BTreeSet<String>>,
        reason: Option<String>,
        check_name: String,
        resolved: bool,
        changed_at: Timestamp,
    }
}

/// Health ends some reasons by asking for an option of `report`, which a webhook does not have.
fn without_options(reason: &str) -> String {
    let asks = [" Say which ", " If it is one of them, name "];
    let end = asks.iter().find_map(|ask| reason.rfind(ask));
    match end {
        Some(end) => format!(
            "{} An alert is matched only by the contracts' `servers` and tables.",
            &reason[..end]
        ),
        None => reason.to_owned(),
    }
}

impl MonteCarloArea<'_> {
    pub(super) async fn report_due(self, alert: i64) -> Result<()> {
        let mut store = self.db.read().await?;
        let mut due: Vec<Due> = sql!(format!("{TABLES} WHERE t.due = 1 AND t.alert = $1"), alert)
            .all(&mut store)
            .await?;
        let others = sql!(
            format!("{TABLES} WHERE t.due = 1 AND t.alert <> $1 ORDER BY t.alert LIMIT $2"),
            alert,
            LEFT_OVER
        );
        due.extend(others.all::<Due, _>(&mut store).await?);
        drop(store);
        for table in due {
            self.report(table).await?;
        }
        Ok(())
    }

    async fn report(self, due: Due) -> Result<()> {
        let (mut matched, mut reason) = (Vec::new(), None);
        let is_placed = due.resolved && !due.contracts.0.is_empty();
        if is_placed {
            // It ends where it began, even if the address means another contract by now.
            for id in &due.contracts.0 {
                self.send(&due, Some(id)).await?;
            }
        } else {
            let receipt = self.send(&due, None).await?;
            reason = receipt
                .unmatched
                .into_iter()
                .next()
                .map(|stray| stray.reason);
            for recorded in receipt.recorded {
                match recorded.run.production {
                    true => matched.push(recorded.contract),
                    false => reason = recorded.note,
                }
            }
        }
        let reason = reason.as_deref().map(without_options);
        let mut tx = self.db.write(&Actor::monte_carlo()).await?;
        let now: Due = sql!(
            format!("{TABLES} WHERE t.alert = $1 AND t.name = $2 AND t.field = $3"),
            due.alert,
            due.name,
            due.field
        )
        .one(&mut tx)
        .await?;
        let mut contracts = now.contracts.0.clone();
        contracts.extend(matched);
        // A resolution that came meanwhile did not know of these contracts, and the other way round.
        let is_outdated = now.changed_at != due.changed_at
            || (due.resolved && now.contracts.0 != due.contracts.0);
        sql!(
            "UPDATE alert_tables SET contracts = $4, due = $5, reason = $6
             WHERE alert = $1 AND name = $2 AND field = $3",
            due.alert,
            due.name,
            due.field,
            Json(&contracts),
            is_outdated,
            if is_placed { &now.reason } else { &reason }
        )
        .run(&mut tx)
        .await?;
        tx.commit().await?;
        if is_outdated {
            let contracts = Json(contracts);
            return Box::pin(self.report(Due { contracts, ..now })).await;
        }
        Ok(())
    }

    async fn send(self, due: &Due, contract: Option<&String>) -> Result<Receipt> {
        let check = Outcome {
            name: due.check_name.clone(),
            column: (!due.field.is_empty()).then(|| due.field.clone()),
            passed: Some(due.resolved),
            ..Outcome::default()
        };
        let table = Table {
            contract: contract.cloned(),
            names: vec![due.name.clone()],
            checks: vec![check],
            part: Some(part::ALERT.to_owned()),
            ..Table::default()
        };
        let run = ToolRun {
            tool: TOOL.to_owned(),
            checked_at: Some(due.changed_at),
            tables: vec![table],
            ..ToolRun::default()
        };
        let results = Results {
            runs: vec![run],
            flows: Vec::new(),
        };
        // Health takes a time that is ahead of its clock for now, and of two at one time the worse.
        let ahead = (due.changed_at > self.db.now())
            .then(|| self.db.with_clock(Clock::stopped(due.changed_at)));
        let health = HealthArea {
            db: ahead.as_ref().unwrap_or(self.db),
        };
        let (actor, options) = (Actor::monte_carlo(), ResultOptions::default());
        health.report_results(&actor, &results, &options).await
    }
}
