//! A validation result, alone or inside a checkpoint's, in full or as `describe()` gives it.

use contract::Problem;

use super::values::{count, qualified, time};
use super::{Draft, Outcome, ToolRun, invalid, text};
use crate::import::json::{Json, entries, list};

/// Arguments that tell two expectations of one type and column apart.
const TELLING: [&str; 4] = ["column_A", "column_B", "column_list", "row_condition"];

pub(super) fn recognises(document: &Json) -> bool {
    let has = |key: &str| document.get(key).is_some();
    has("run_results")
        || has("validation_results")
        || (has("success") && (has("results") || has("expectations")))
}

pub(super) fn read(document: &Json) -> Result<Vec<ToolRun>, Problem> {
    let wrapped = entries(&document["run_results"])
        .map(|(_, run)| run.get("validation_result").unwrap_or(run));
    let mut validations: Vec<&Json> = wrapped
        .chain(list(&document["validation_results"]))
        .collect();
    if validations.is_empty() {
        validations.push(document);
    }
    validations.into_iter().map(validation).collect()
}

fn validation(validation: &Json) -> Result<ToolRun, Problem> {
    let meta = &validation["meta"];
    let mut times = [
        (meta, "validation_time"),
        (&meta["run_id"], "run_time"),
        (meta, "run_time"),
    ]
    .into_iter();
    let checked_at = times
        .find_map(|(parent, key)| time(parent, key).transpose())
        .transpose()?;
    let suite = text(&validation["suite_name"]).or_else(|| text(&meta["expectation_suite_name"]));
    // Two suites on one table may hold the same expectation, and one must not hide the other.
    let tool = match &suite {
        Some(suite) => format!("great-expectations ({suite})"),
        None => "great-expectations".to_owned(),
    };
    let mut draft = Draft::new(&tool, checked_at);
    let (spec, old_spec) = (&meta["batch_spec"], &meta["batch_kwargs"]);
    let names = [
        qualified(&[&spec["schema_name"], &spec["table_name"]]),
        qualified(&[&old_spec["schema"], &old_spec["table"]]),
        text(&meta["active_batch_definition"]["data_asset_name"]),
        text(&old_spec["data_asset_name"]),
        suite,
    ];
    let table = draft.table(names.into_iter().flatten());
    table.contract = text(&meta["contract"]);
    table.target = text(&meta["active_batch_definition"]["datasource_name"]);
    let results = validation["results"]
        .as_array()
        .or(validation["expectations"].as_array());
    for result in results.ok_or_else(|| invalid("a validation has no list `results`"))? {
        let config = result.get("expectation_config").unwrap_or(result);
        let kind = text(&config["type"]).or_else(|| text(&config["expectation_type"]));
        let kind = kind.ok_or_else(|| invalid("a result names no expectation `type`"))?;
        let (arguments, found) = (&config["kwargs"], &result["result"]);
        if kind.starts_with("expect_table_row_count") && arguments["row_condition"].is_null() {
            table.rows = count(&found["observed_value"]).or(table.rows);
        }
        let telling = TELLING
            .iter()
            .map(|key| &arguments[*key])
            .filter(|value| !value.is_null());
        let telling = telling.map(|value| text(value).unwrap_or_else(|| value.to_string()));
        let severity = text(&config["severity"]).unwrap_or_default().to_lowercase();
        table.checks.push(Outcome {
            name: [kind]
                .into_iter()
                .chain(telling)
                .collect::<Vec<_>>()
                .join(" "),
            column: text(&arguments["column"]),
            passed: result["success"]
                .as_bool()
                .filter(|_| !raised(&result["exception_info"])),
            is_warning: matches!(severity.as_str(), "warning" | "info"),
            failed_rows: count(&found["unexpected_count"]),
            ..Outcome::default()
        });
    }
    Ok(draft.run)
}

/// From 1.0 on there may be one entry for each metric.
fn raised(info: &Json) -> bool {
    info["raised_exception"] == true
        || entries(info).any(|(_, of_metric)| of_metric["raised_exception"] == true)
}
