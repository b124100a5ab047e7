//! What `datacontract test` publishes, or writes as JSON.

use contract::Problem;

use super::values::{count, required_list, time};
use super::{Draft, Outcome, ToolRun, invalid, text};
use crate::import::json::Json;

pub(super) const COULD_NOT_RUN: &str =
    "datacontract-cli could not run the checks. Its output says why.";

pub(super) fn read(document: &Json) -> Result<ToolRun, Problem> {
    let id =
        text(&document["dataContractId"]).ok_or_else(|| invalid("`dataContractId` is missing"))?;
    let checked_at = time(document, "timestampEnd")?.or(time(document, "timestampStart")?);
    let mut draft = Draft::new("datacontract-cli", checked_at);
    draft.run.server = text(&document["server"]);
    for check in required_list(document, "checks")? {
        let result = text(&check["result"]).unwrap_or_default().to_lowercase();
        let (table, found) = (draft.table(text(&check["model"])), &check["diagnostics"]);
        // Such a check is about the run itself and appears only when that goes wrong. As a check
        // it would never pass, and keep the contract red.
        if check["model"].is_null()
            && matches!(
                check["type"].as_str(),
                Some("general" | "lint" | "connection")
            )
        {
            if matches!(result.as_str(), "error" | "failed") {
                table.error = Some(COULD_NOT_RUN.to_owned());
            }
            continue;
        }
        match text(&found["metric"])
            .or_else(|| text(&check["type"]))
            .as_deref()
        {
            Some("row_count") => table.rows = count(&found["value"]).or(table.rows),
            _ => table.rows = table.rows.or(count(&found["row_count"])),
        }
        let newest = time(found, "latest_timestamp")?.map(|time| time.at);
        table.data_updated_at = table.data_updated_at.max(newest);
        let name = ["name", "key", "type"]
            .iter()
            .find_map(|key| text(&check[*key]));
        let failed = [
            &check["failedNumber"],
            &found["failed_rows"],
            &found["missing_count"],
        ];
        table.checks.push(Outcome {
            name: name.ok_or_else(|| invalid("a check has neither `name` nor `type`"))?,
            column: text(&check["field"]),
            passed: matches!(result.as_str(), "passed" | "failed" | "warning")
                .then_some(result == "passed"),
            // The age of the data is held against the contract's promise, which makes it stale.
            is_warning: matches!(result.as_str(), "warning" | "info" | "skipped")
                || newest.is_some(),
            failed_rows: failed.into_iter().find_map(count),
            ..Outcome::default()
        });
    }
    if draft.run.tables.is_empty() {
        draft.table(None);
    }
    for table in &mut draft.run.tables {
        table.contract = Some(id.clone());
    }
    Ok(draft.run)
}
