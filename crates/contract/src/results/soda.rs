//! What `soda scan --scan-results-file` writes.

use super::values::{count, required_list, time};
use super::{Outcome, ToolRun, invalid, text};
use crate::Problem;
use crate::import::json::{Json, list};

pub(super) fn read(scan: &Json) -> Result<ToolRun, Problem> {
    let mut run = ToolRun::new("soda", time(scan, "scanEndTimestamp")?);
    for check in required_list(scan, "checks")? {
        let name = text(&check["name"]).ok_or_else(|| invalid("a check has no `name`"))?;
        let outcome = text(&check["outcome"]).unwrap_or_default().to_lowercase();
        let (table, found) = (run.table(text(&check["table"])), &check["diagnostics"]);
        let (definition, is_whole) = (
            text(&check["definition"]).unwrap_or_default(),
            check["filter"].is_null(),
        );
        let newest = time(found, "maxColumnTimestampUtc")?.filter(|_| is_whole);
        table.data_updated_at = table.data_updated_at.max(newest.map(|time| time.at));
        if is_whole && definition.contains("- row_count") && !definition.contains("filter:") {
            table.rows = count(&found["value"]).or(table.rows);
        }
        let counts_rows = ["- missing_count", "- invalid_count"]
            .iter()
            .any(|metric| definition.contains(metric));
        table.checks.push(Outcome {
            name,
            column: text(&check["column"]),
            passed: matches!(outcome.as_str(), "pass" | "warn" | "fail")
                .then_some(outcome == "pass"),
            is_warning: outcome == "warn",
            failed_rows: count(&found["value"]).filter(|_| counts_rows),
        });
    }
    // Soda leaves out a check that could not run, and does not say on which table.
    if scan["hasErrors"] == true {
        for query in list(&scan["queries"])
            .iter()
            .filter(|query| query["table"].is_string())
        {
            run.table(text(&query["table"]));
        }
        if run.tables.is_empty() {
            run.table(text(&scan["definitionName"]));
        }
        for table in &mut run.tables {
            table.error = Some("Soda could not run every check. Its log says why.".to_owned());
        }
    }
    Ok(run)
}
