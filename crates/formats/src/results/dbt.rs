//! `run_results.json` and `sources.json`. The manifest says which table and column a test is about.

use std::collections::HashMap;

use contract::Problem;
use contract::address::Place;
use serde::Deserialize;

use super::values::{count, qualified, required_list, time};
use super::{BUILD_CHECK, Draft, Flow, FlowTool, Outcome, Results, Table, invalid, text};
use crate::import::dbt::node_id;
use crate::import::decode_large;
use crate::import::json::{self, Json};

/// Only what is needed is kept in memory.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    metadata: Json,
    nodes: HashMap<String, Node>,
    sources: HashMap<String, Node>,
    /// The target of the run that it came with, if that was chosen by name.
    #[serde(skip)]
    target: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    name: Json,
    source_name: Json,
    version: Json,
    alias: Json,
    identifier: Json,
    database: Json,
    schema: Json,
    meta: Json,
    config: Config,
    column_name: Json,
    attached_node: Option<String>,
    depends_on: Parents,
    test_metadata: Json,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    severity: Json,
    materialized: Json,
    meta: Json,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parents {
    nodes: Vec<String>,
}

impl Manifest {
    fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let parsed = decode_large(bytes).and_then(|text| json::parse_as(&text));
        parsed.map_err(|problem| invalid(format!("in the manifest, {problem}")))
    }

    fn node(&self, id: &str) -> Option<&Node> {
        self.nodes.get(id).or_else(|| self.sources.get(id))
    }

    /// A test of several models that belongs to none counts for each.
    fn tested<'a>(&'a self, test: &'a Node) -> Vec<&'a String> {
        let argument = text(&test.test_metadata["kwargs"]["model"]).unwrap_or_default();
        let is_argument = |id: &&String| {
            let name = self.node(id).and_then(|node| node.name.as_str());
            argument
                .rsplit(['\'', '"'])
                .nth(1)
                .is_some_and(|last| Some(last) == name)
        };
        let parents = &test.depends_on.nodes;
        match test
            .attached_node
            .as_ref()
            .or_else(|| parents.iter().find(is_argument))
        {
            Some(id) => vec![id],
            None => parents.iter().collect(),
        }
    }

    fn describe(&self, id: &str) -> Table {
        let mut table = self
            .node(id)
            .map_or_else(Table::default, |node| node.table(id));
        if table.names.is_empty() {
            // A source's id is `source.PACKAGE.SOURCE.TABLE`.
            table.names.extend(id.rsplit('.').next().map(str::to_owned));
        }
        Table {
            place: Place::on(self.metadata["adapter_type"].as_str().unwrap_or_default()),
            target: table.target.clone().or(self.target.clone()),
            ..table
        }
    }

    fn table<'a>(&self, draft: &'a mut Draft, id: &str) -> &'a mut Table {
        let known = self.describe(id);
        let (is_input, contract) = (known.is_input, known.contract.clone());
        // One project may build a table and name it as a source too.
        let table = draft.table_like(known);
        table.is_input &= is_input;
        table.contract = table.contract.take().or(contract);
        table
    }

    /// One for each model, snapshot, seed and source. They go by dbt's own ids.
    fn flows(&self) -> Vec<Flow> {
        let is_table = |id: &str| is_built(id) || id.starts_with("source.");
        let mut nodes: Vec<_> = self.nodes.iter().chain(&self.sources).collect();
        nodes.retain(|(id, _)| is_table(id));
        nodes.sort_by_key(|(id, _)| *id);
        let generated = time(&self.metadata, "generated_at").ok().flatten();
        let at = generated.map(|time| time.at);
        let flow = |(id, node): (&String, &Node)| {
            let mut table = self.describe(id);
            // It is never built, so a table of its name is another one.
            if node.config.materialized == "ephemeral" {
                table.names.clear();
                table.imported_as = None;
            }
            let mut inputs = node.depends_on.nodes.clone();
            inputs.retain(|id| is_table(id) && self.node(id).is_some());
            Flow {
                inputs,
                outputs: Vec::from_iter((!table.is_input).then(|| id.clone())),
                tool: FlowTool::Dbt,
                at,
                tables: [(id.clone(), table)].into(),
                ..Flow::default()
            }
        };
        nodes.into_iter().map(flow).collect()
    }
}

impl Node {
    fn table(&self, id: &str) -> Table {
        let names = [&self.alias, &self.identifier, &self.name];
        let names = names.map(|name| qualified(&[&self.database, &self.schema, name]));
        Table {
            names: names.into_iter().flatten().collect(),
            imported_as: node_id(&self.name, &self.source_name, &self.version),
            // dbt's cloud builds each pull request in such a schema.
            target: (self
                .schema
                .as_str()
                .filter(|schema| schema.to_lowercase().starts_with("dbt_cloud_pr_")))
            .map(|_| "ci".to_owned()),
            is_input: id.starts_with("source."),
            contract: text(&self.config.meta["contract_id"])
                .or_else(|| text(&self.meta["contract_id"])),
            ..Table::default()
        }
    }
}

pub(super) fn lineage(manifest: &[u8]) -> Result<Vec<Flow>, Problem> {
    Ok(Manifest::parse(manifest)?.flows())
}

pub(super) fn read(
    document: &Json,
    manifest: &dyn Fn() -> Option<Vec<u8>>,
    results: &mut Results,
) -> Result<(), Problem> {
    let metadata = &document["metadata"];
    let kind = metadata["dbt_schema_version"]
        .as_str()
        .and_then(|url| url.rsplit('/').nth(1));
    let kind = kind.unwrap_or_default();
    if !matches!(kind, "run-results" | "sources") {
        let problem = invalid(format!(
            "this is dbt's `{kind}` file, which holds no results"
        ));
        return Err(problem.hint("send target/run_results.json or target/sources.json"));
    }
    let mut manifest = match manifest() {
        Some(bytes) => Manifest::parse(&bytes)?,
        None if kind == "sources" => Manifest::default(),
        None => {
            let problem = invalid("dbt's results name no tables without their manifest");
            return Err(problem.hint("send manifest.json of the same run with it"));
        }
    };
    let arguments = &document["args"];
    manifest.target = text(&arguments["target"]);
    // These commands call each model a success, and build none.
    let builds = !matches!(
        arguments["which"].as_str(),
        Some("compile" | "generate" | "show")
    );
    let mut draft = Draft::new("dbt", time(metadata, "generated_at")?);
    for result in required_list(document, "results")? {
        let id =
            text(&result["unique_id"]).ok_or_else(|| invalid("a result has no `unique_id`"))?;
        let status = text(&result["status"]).unwrap_or_default().to_lowercase();
        if kind == "sources" {
            add_freshness(manifest.table(&mut draft, &id), result, &status)?;
        } else if id.starts_with("test.") && status != "success" {
            add_test(
                &mut draft,
                &manifest,
                &id,
                &status,
                count(&result["failures"]),
            );
        } else if builds && is_built(&id) {
            add_build(&mut draft, &manifest, &id, &status);
        }
    }
    // `--empty` builds each model without rows.
    if arguments["empty"] == true {
        let built = draft.run.tables.iter_mut().filter(|table| !table.is_input);
        built.for_each(|table| table.rows = Some(0));
    }
    results.runs.push(draft.run);
    results.flows.extend(manifest.flows());
    Ok(())
}

/// The contract's own promise judges the age, not the limits that dbt was given.
fn add_freshness(table: &mut Table, result: &Json, status: &str) -> Result<(), Problem> {
    table.data_updated_at = time(result, "max_loaded_at")?.map(|time| time.at);
    // dbt's stand-in for a table without rows is the year 1.
    if table.data_updated_at.is_some_and(|at| at.as_second() < 0) {
        (table.data_updated_at, table.rows) = (None, Some(0));
    }
    if status == "runtime error" {
        table.error = Some("dbt could not read the source.".to_owned());
    }
    table.checks.push(Outcome {
        name: "source freshness".to_owned(),
        passed: matches!(status, "pass" | "warn" | "error").then_some(status == "pass"),
        is_warning: true,
        ..Outcome::default()
    });
    Ok(())
}

fn is_built(id: &str) -> bool {
    matches!(id.split('.').next(), Some("model" | "snapshot" | "seed"))
}

/// A model that was skipped is as it was, so that says nothing.
fn add_build(draft: &mut Draft, manifest: &Manifest, id: &str, status: &str) {
    let passed = match status {
        "success" | "reused" | "warn" => true,
        "error" | "fail" | "partial success" => false,
        _ => return,
    };
    manifest.table(draft, id).checks.push(Outcome {
        name: BUILD_CHECK.to_owned(),
        passed: Some(passed),
        ..Outcome::default()
    });
}

fn add_test(draft: &mut Draft, manifest: &Manifest, id: &str, status: &str, failures: Option<i64>) {
    let stranger = Node::default();
    let test = manifest.node(id).unwrap_or(&stranger);
    let only_warns = test
        .config
        .severity
        .as_str()
        .is_some_and(|s| s.eq_ignore_ascii_case("warn"));
    let outcome = Outcome {
        name: text(&test.name).unwrap_or_else(|| id.to_owned()),
        column: text(&test.column_name)
            .or_else(|| text(&test.test_metadata["kwargs"]["column_name"])),
        passed: match status {
            // Fusion does not run a test again that passed on the same data.
            "pass" | "reused" => Some(true),
            "fail" | "warn" => Some(false),
            _ => None,
        },
        is_warning: status == "warn" || (only_warns && status != "fail"),
        failed_rows: failures,
        ..Outcome::default()
    };
    let tested = manifest.tested(test);
    if tested.is_empty() {
        draft
            .table([format!(
                "({} is on no table of the manifest)",
                id.replace('.', " ")
            )])
            .checks
            .push(outcome);
        return;
    }
    for id in tested {
        manifest.table(draft, id).checks.push(outcome.clone());
    }
}
