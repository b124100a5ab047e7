//! Stands in for the shop's checking tools, so that the demo does not go stale while it runs.

use std::time::Duration;

use catalog::health::{CheckOutcome, NewRun};
use catalog::{Catalog, Result};

use super::{CONTRACTS, PLATFORM, actor};

const MINUTE: Duration = Duration::from_secs(60);
const EVERY: Duration = Duration::from_secs(15 * 60);

/// What is wrong with the shop's data on a run.
#[derive(Clone, Copy)]
pub(super) enum Trouble {
    None,
    /// A warning on `orders`.
    FewRows,
    /// A failure on `orders`.
    Duplicates,
    /// Today's: `inventory` fails and `refunds` is late.
    Ongoing,
}

pub(crate) async fn report_when_due(catalog: &Catalog) -> Result<()> {
    let platform = actor(catalog, PLATFORM).await?;
    let last = catalog
        .contract(&platform, "orders")
        .await?
        .health
        .checked_at;
    let is_due = last.is_none_or(|last| catalog.now().duration_since(last).unsigned_abs() >= EVERY);
    if is_due {
        report(catalog, Trouble::Ongoing).await
    } else {
        Ok(())
    }
}

pub(super) async fn report(catalog: &Catalog, trouble: Trouble) -> Result<()> {
    let platform = actor(catalog, PLATFORM).await?;
    // The draft has no checks yet, which shows a contract without evidence.
    for (_, id, _) in CONTRACTS
        .iter()
        .filter(|(_, id, _)| *id != "campaign-attribution")
    {
        let check = |name: &str, passed: bool, severity: &str| CheckOutcome {
            name: name.to_owned(),
            passed: Some(passed),
            path: None,
            severity: Some(severity.to_owned()),
            failed_rows: None,
        };
        let mut checks = vec![
            check("Fields have their types", true, "error"),
            check("Required fields have values", true, "error"),
            check(
                "The key is unique",
                !matches!((*id, trouble), ("orders", Trouble::Duplicates)),
                "error",
            ),
            check(
                "The row count is as usual",
                !matches!((*id, trouble), ("orders", Trouble::FewRows)),
                "warning",
            ),
        ];
        if *id == "inventory" {
            checks.push(CheckOutcome {
                path: Some("inventory.on_hand".to_owned()),
                ..check(
                    "Stock is at least 0",
                    !matches!(trouble, Trouble::Ongoing),
                    "error",
                )
            });
        }
        let age = if matches!((*id, trouble), ("refunds", Trouble::Ongoing)) {
            200 * MINUTE
        } else {
            2 * MINUTE
        };
        let run = NewRun {
            checked_at: catalog.now(),
            source: Some("dbt".to_owned()),
            server: None,
            data_updated_at: catalog.now().checked_sub(age).ok(),
            checks,
            ..NewRun::default()
        };
        catalog.report_run(&platform, id, &run).await?;
    }
    Ok(())
}
