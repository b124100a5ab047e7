//! An OpenLineage event: what its job read and wrote, and the quality facets of those data sets.

use std::collections::{BTreeSet, HashSet};

use contract::Problem;
use contract::address::{Address, Place};

use super::values::{count, time};
use super::{
    ColumnLink, Draft, Effect, Flow, Outcome, Results, Table, column_lineage, invalid, text,
};
use crate::import::json::{Json, list};

const ASSERTIONS: &str = "dataQualityAssertions";
const METRICS: &str = "dataQualityMetrics";

pub(super) fn recognises(document: &Json) -> bool {
    ["eventTime", ASSERTIONS, METRICS]
        .iter()
        .any(|key| document.get(key).is_some())
}

pub(super) fn read(event: &Json, results: &mut Results) -> Result<(), Problem> {
    let mut draft = Draft::new("openlineage", time(event, "eventTime")?);
    let (inputs, outputs) = (datasets(event, "inputs")?, datasets(event, "outputs")?);
    for dataset in inputs.iter().chain(outputs).chain([&event["dataset"]]) {
        for place in ["inputFacets", "outputFacets", "facets"] {
            add_facets(&mut draft, dataset, &dataset[place])?;
        }
    }
    add_facets(&mut draft, &Json::Null, event)?;
    for table in &mut draft.run.tables {
        table.producer = producer(event);
    }
    results
        .runs
        .extend(Some(draft.run).filter(|run| !run.tables.is_empty()));

    let names = |datasets: &[Json]| datasets.iter().filter_map(key).collect();
    let has_failed = matches!(event["eventType"].as_str(), Some("FAIL" | "ABORT"));
    let run = text(&event["run"]["runId"]);
    // An event need not repeat what an earlier one of its run has said.
    let tells = match run {
        Some(_) => !inputs.is_empty() || !outputs.is_empty(),
        None => !inputs.is_empty() && !outputs.is_empty(),
    };
    let is_check = outputs.is_empty() && tests_its_inputs(event);
    // A test that fails is a test all the same, which its run's first event may not have said.
    if tells && (is_check || !has_failed) {
        let mut flow = Flow {
            inputs: names(inputs),
            outputs: names(outputs),
            job: text(&event["job"]["name"]),
            namespace: text(&event["job"]["namespace"])
                .map(|own| contract::name_without_secrets(&own)),
            owners: owners(&event["job"]),
            run,
            is_unfinished: event["eventType"]
                .as_str()
                .is_some_and(|own| own != "COMPLETE" && !has_failed),
            is_check,
            at: time(event, "eventTime")?.map(|time| time.at),
            tables: inputs
                .iter()
                .chain(outputs)
                .filter_map(|dataset| Some((key(dataset)?, table_of(dataset))))
                .collect(),
            ..Flow::default()
        };
        outputs
            .iter()
            .for_each(|output| add_columns(&mut flow, output));
        add_unstated_filters(&mut flow, event);
        results.flows.push(flow);
    }
    Ok(())
}

/// In another shape they would pass for none, and the job's lineage would be lost in silence.
fn datasets<'a>(event: &'a Json, key: &str) -> Result<&'a [Json], Problem> {
    match &event[key] {
        Json::Null => Ok(&[]),
        Json::Array(all) if all.iter().all(Json::is_object) => Ok(all),
        _ => Err(invalid(format!(
            "`{key}` is not a list of objects with a `namespace` and a `name`"
        ))),
    }
}

fn tests_its_inputs(event: &Json) -> bool {
    let kind = event["job"]["facets"]["jobType"]["jobType"].as_str();
    let is_tested = |dataset: &Json| {
        let has = |place: &str, facet: &str| dataset[place].get(facet).is_some();
        ["inputFacets", "facets"]
            .iter()
            .any(|place| has(place, ASSERTIONS) || has(place, METRICS))
    };
    kind.is_some_and(|kind| kind.eq_ignore_ascii_case("test"))
        || list(&event["inputs"]).iter().any(is_tested)
}

/// A table that only the facet names is an input too.
fn add_columns(flow: &mut Flow, dataset: &Json) {
    let Some(output) = key(dataset) else { return };
    for (field, to, effect) in column_lineage::entries(&dataset["facets"]["columnLineage"]) {
        let from = text(&field["field"]).filter(|name| column_lineage::is_name(name));
        let (Some(input), Some(from)) = (key(field), from) else {
            continue;
        };
        if !flow.tables.contains_key(&input) {
            flow.tables.insert(input.clone(), table_of(field));
            flow.inputs.push(input.clone());
        }
        flow.columns.push(ColumnLink {
            input,
            output: output.clone(),
            from,
            to,
            effect,
        });
    }
}

/// Many producers state only the columns whose values arrive. Then a column of an input's schema
/// that the job's SQL names, and the facet does not, is taken to decide the rows.
fn add_unstated_filters(flow: &mut Flow, event: &Json) {
    let producer = producer(event);
    let states_filters = |output: &Json| {
        column_lineage::states_filters(&output["facets"]["columnLineage"], producer.as_deref())
    };
    if list(&event["outputs"]).iter().any(states_filters) {
        flow.itemised = flow.inputs.clone();
        return;
    }
    let Some(query) = event["job"]["facets"]["sql"]["query"].as_str() else {
        return;
    };
    let query = query.to_lowercase();
    let is_apart = |c: char| !c.is_alphanumeric() && c != '_';
    let words = HashSet::<_>::from_iter(query.split(is_apart));
    let outputs = BTreeSet::from_iter(flow.columns.iter().map(|own| own.output.clone()));
    for dataset in list(&event["inputs"]) {
        let Some(input) = key(dataset) else { continue };
        let stated = flow.columns.iter().filter(|own| own.input == input);
        let stated = HashSet::<_>::from_iter(stated.map(|own| own.from.to_lowercase()));
        let fields = list(&dataset["facets"]["schema"]["fields"]);
        // Then every column counts.
        if stated.is_empty() || fields.is_empty() {
            continue;
        }
        flow.itemised.push(input.clone());
        for from in fields.iter().filter_map(|field| text(&field["name"])) {
            let name = from.to_lowercase();
            let is_named = name
                .split(is_apart)
                .all(|word| word.is_empty() || words.contains(word));
            if is_named && !stated.contains(&name) {
                flow.columns.extend(outputs.iter().map(|output| ColumnLink {
                    input: input.clone(),
                    output: output.clone(),
                    from: from.clone(),
                    to: None,
                    effect: Effect::Filters,
                }));
            }
        }
    }
}

/// Without the kind that may come before a name, as in `team:finance`.
fn owners(job: &Json) -> Vec<String> {
    let owners = list(&job["facets"]["ownership"]["owners"]).iter();
    let names = owners.filter_map(|owner| text(&owner["name"]));
    let plain = |name: String| name.rsplit(':').next().unwrap_or_default().to_owned();
    names.map(plain).collect()
}

/// The last step of its URL that holds no version, such as `dbt` or `spark`.
fn producer(event: &Json) -> Option<String> {
    let url = text(&event["producer"])?;
    let is_name = |step: &&str| {
        !step.is_empty() && step.chars().all(|c| c.is_alphabetic() || "-_.".contains(c))
    };
    url.rsplit('/').find(is_name).map(str::to_owned)
}

/// A data set's namespace and name together, which is how the flows tell it from others.
fn key(dataset: &Json) -> Option<String> {
    let name = text(&dataset["name"])?;
    let namespace = text(&dataset["namespace"]).unwrap_or_default();
    // The namespace itself may hold a password.
    Some(match Place::from_url(&namespace) {
        place if place.is_empty() => name,
        place => format!("{place}/{name}"),
    })
}

fn table_of(dataset: &Json) -> Table {
    let namespace = text(&dataset["namespace"]);
    let place = Place::from_url(namespace.as_deref().unwrap_or_default());
    // Spark names a table by its path, and gives the catalog's name as a symlink.
    let symlink = |link: &Json| {
        let place = Place::from_url(&text(&link["namespace"]).unwrap_or_default());
        let name = text(&link["name"])?;
        // The namespace of a table's symlink may be the folder of its catalog.
        let place = if place.holds_files() && link["type"] == "TABLE" {
            Place::default()
        } else {
            place
        };
        Some(Address::parse(place, &name))
    };
    let symlinks = list(&dataset["facets"]["symlinks"]["identifiers"]);
    Table {
        target: namespace.filter(|word| place.is_empty() && !word.contains([':', '@'])),
        place,
        symlinks: symlinks.iter().filter_map(symlink).collect(),
        names: Vec::from_iter(text(&dataset["name"])),
        ..Table::default()
    }
}

fn add_facets(draft: &mut Draft, dataset: &Json, facets: &Json) -> Result<(), Problem> {
    let (assertions, metrics) = (list(&facets[ASSERTIONS]["assertions"]), &facets[METRICS]);
    let (rows, updated) = (count(&metrics["rowCount"]), time(metrics, "lastUpdated")?);
    if assertions.is_empty() && rows.is_none() && updated.is_none() {
        return Ok(());
    }
    let table = draft.table_like(table_of(dataset));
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
            ..Outcome::default()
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
