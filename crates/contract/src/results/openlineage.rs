//! An OpenLineage event: what its job read and wrote, and the quality facets of those data sets.

use super::values::{count, time};
use super::{Flow, Outcome, Results, Table, ToolRun, invalid, text};
use crate::Problem;
use crate::import::json::{Json, list};

const ASSERTIONS: &str = "dataQualityAssertions";
const METRICS: &str = "dataQualityMetrics";

pub(super) fn recognises(document: &Json) -> bool {
    ["eventTime", ASSERTIONS, METRICS]
        .iter()
        .any(|key| document.get(key).is_some())
}

pub(super) fn read(event: &Json, results: &mut Results) -> Result<(), Problem> {
    let mut run = ToolRun::new("openlineage", time(event, "eventTime")?);
    let (inputs, outputs) = (list(&event["inputs"]), list(&event["outputs"]));
    for dataset in inputs.iter().chain(outputs).chain([&event["dataset"]]) {
        for place in ["inputFacets", "outputFacets", "facets"] {
            add_facets(&mut run, text(&dataset["name"]), &dataset[place])?;
        }
    }
    add_facets(&mut run, None, event)?;
    results.runs.extend((!run.tables.is_empty()).then_some(run));

    let names = |datasets: &[Json]| {
        datasets
            .iter()
            .filter_map(|set| text(&set["name"]))
            .collect()
    };
    let has_failed = matches!(event["eventType"].as_str(), Some("FAIL" | "ABORT"));
    let run = text(&event["run"]["runId"]);
    // An event need not repeat what an earlier one of its run has said.
    let tells = match run {
        Some(_) => !inputs.is_empty() || !outputs.is_empty(),
        None => !inputs.is_empty() && !outputs.is_empty(),
    };
    if tells && !has_failed {
        results.flows.push(Flow {
            inputs: names(inputs),
            outputs: names(outputs),
            job: text(&event["job"]["name"]),
            run,
            tables: inputs
                .iter()
                .chain(outputs)
                .filter_map(other_names)
                .collect(),
            ..Flow::default()
        });
    }
    Ok(())
}

/// Spark names a table by its path, and gives the catalog's name as a symlink.
fn other_names(dataset: &Json) -> Option<(String, Table)> {
    let name = text(&dataset["name"])?;
    let symlinks = list(&dataset["facets"]["symlinks"]["identifiers"]);
    let others = symlinks.iter().filter_map(|link| text(&link["name"]));
    let table = Table {
        names: others.chain([name.clone()]).collect(),
        ..Table::default()
    };
    (table.names.len() > 1).then_some((name, table))
}

fn add_facets(run: &mut ToolRun, name: Option<String>, facets: &Json) -> Result<(), Problem> {
    let (assertions, metrics) = (list(&facets[ASSERTIONS]["assertions"]), &facets[METRICS]);
    let (rows, updated) = (count(&metrics["rowCount"]), time(metrics, "lastUpdated")?);
    if assertions.is_empty() && rows.is_none() && updated.is_none() {
        return Ok(());
    }
    let table = run.table(name);
    table.rows = rows.or(table.rows);
    table.data_updated_at = updated.map(|time| time.at).or(table.data_updated_at);
    for assertion in assertions {
        let name = text(&assertion["name"]).or_else(|| text(&assertion["assertion"]));
        let severity = text(&assertion["severity"])
            .unwrap_or_default()
            .to_lowercase();
        let outcome = Outcome {
            name: name.ok_or_else(|| invalid("an entry of `assertions` has no `assertion`"))?,
            column: text(&assertion["column"]),
            passed: assertion["success"].as_bool(),
            is_warning: severity.starts_with("warn"),
            failed_rows: None,
        };
        // Some producers write the facet in two places.
        if table
            .checks
            .iter()
            .rev()
            .take(1000)
            .all(|known| *known != outcome)
        {
            table.checks.push(outcome);
        }
    }
    Ok(())
}
