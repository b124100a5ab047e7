//! What `soda scan --scan-results-file` writes.

use contract::Problem;

use super::values::{count, required_list, time};
use super::{Draft, Outcome, ToolRun, invalid, text};
use crate::import::json::{Json, list};

pub(super) fn read(scan: &Json) -> Result<ToolRun, Problem> {
    let mut draft = Draft::new("soda", time(scan, "scanEndTimestamp")?);
    for check in required_list(scan, "checks")? {
        let name = text(&check["name"]).ok_or_else(|| invalid("a check has no `name`"))?;
        let outcome = text(&check["outcome"]).unwrap_or_default().to_lowercase();
        let (table, found) = (draft.table(text(&check["table"])), &check["diagnostics"]);
        table.target = text(&check["dataSource"]);
        let definition = text(&check["definition"]).unwrap_or_default();
        let metric = metric(&definition);
        if check["filter"].is_null() && !definition.contains(" filter:") {
            let newest = time(found, "maxColumnTimestampUtc")?;
            table.data_updated_at = table.data_updated_at.max(newest.map(|time| time.at));
            if metric == "row_count" && !definition.contains(" same as ") {
                table.rows = count(&found["value"]).or(table.rows);
            }
        }
        let counts_rows = matches!(metric, "missing_count" | "invalid_count");
        table.checks.push(Outcome {
            name,
            column: text(&check["column"]),
            passed: matches!(outcome.as_str(), "pass" | "warn" | "fail")
                .then_some(outcome == "pass"),
            is_warning: outcome == "warn",
            failed_rows: count(&found["value"]).filter(|_| counts_rows),
            ..Outcome::default()
        });
    }
    // Soda leaves out a check that could not run, and does not say on which table.
    if scan["hasErrors"] == true {
        for query in list(&scan["queries"])
            .iter()
            .filter(|query| query["table"].is_string())
        {
            draft.table(text(&query["table"]));
        }
        if draft.run.tables.is_empty() {
            draft.table(text(&scan["definitionName"]));
        }
        for table in &mut draft.run.tables {
            table.target = (table.target.take()).or_else(|| text(&scan["defaultDataSource"]));
            table.error = Some("Soda could not run every check. Its log says why.".to_owned());
        }
    }
    Ok(draft.run)
}

/// A definition is `checks for TABLE:` and then the check, with or without its dash.
fn metric(definition: &str) -> &str {
    let check = definition.lines().nth(1).unwrap_or_default();
    let mut words = check.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.find(|word| !word.is_empty()).unwrap_or_default()
}
