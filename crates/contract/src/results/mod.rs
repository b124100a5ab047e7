//! Other tools' results as plain outcomes. Sample rows and messages that could quote data are
//! left behind.

mod datacontract_cli;
mod dbt;
mod great_expectations;
mod junit;
mod openlineage;
mod soda;
mod values;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Problem;
use crate::import::decode_large;
use crate::import::json::{Json, text};
use crate::problem::failure;

pub const MAX_RESULT_BYTES: usize = 256 << 20;

/// What a file says. As JSON it is a format that [`read`] takes too.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Results {
    pub runs: Vec<ToolRun>,
    pub flows: Vec<Flow>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolRun {
    pub tool: String,
    pub server: Option<String>,
    pub checked_at: Option<Timestamp>,
    /// The tool wrote no zone, so its time was read as UTC and may be hours off.
    pub zoneless: bool,
    pub tables: Vec<Table>,
}

/// What a run found on one table, or on data that it does not name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Table {
    /// The id of the contract, where the tool states it.
    pub contract: Option<String>,
    /// What it goes by, the surest first: `shop.public.orders`, the name of a suite.
    pub names: Vec<String>,
    /// A dbt source, which may be named like the model that is built from it.
    pub is_input: bool,
    pub rows: Option<i64>,
    pub data_updated_at: Option<Timestamp>,
    /// Why the data could not be reached.
    pub error: Option<String>,
    pub checks: Vec<Outcome>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub name: String,
    pub column: Option<String>,
    /// `None` if it could not run.
    pub passed: Option<bool>,
    pub is_warning: bool,
    pub failed_rows: Option<i64>,
}

/// A job that read some tables and wrote others.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Flow {
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub tool: FlowTool,
    pub job: Option<String>,
    /// Joins the events of a run that names its inputs first and its outputs later.
    pub run: Option<String>,
    /// What more is known of some tables, by the name that they have in the flows.
    pub tables: BTreeMap<String, Table>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FlowTool {
    #[default]
    OpenLineage,
    Dbt,
}

impl ToolRun {
    fn new(tool: &str, time: Option<values::Time>) -> Self {
        Self {
            tool: tool.to_owned(),
            checked_at: time.map(|time| time.at),
            zoneless: time.is_some_and(|time| time.zoneless),
            ..Self::default()
        }
    }

    /// The table of these names, which is added if it is new.
    fn table(&mut self, names: impl IntoIterator<Item = String>) -> &mut Table {
        let names: Vec<String> = names.into_iter().collect();
        let known = self.tables.iter().rposition(|table| table.names == names);
        let index = known.unwrap_or(self.tables.len());
        if known.is_none() {
            self.tables.push(Table {
                names,
                ..Table::default()
            });
        }
        &mut self.tables[index]
    }
}

/// Tells the tool by the file's shape. `manifest` is asked only for dbt's files.
pub fn read(bytes: &[u8], manifest: impl Fn() -> Option<Vec<u8>>) -> Result<Results, Problem> {
    let text = decode_large(bytes)?;
    let mut results = Results::default();
    match text.trim_start().chars().next() {
        Some('<') => results.runs = junit::read(&text)?,
        Some('{' | '[') => {
            for document in values::documents(&text)? {
                read_document(&document, &manifest, &mut results)?;
            }
        }
        Some(_) => return Err(unknown_format()),
        None => return Err(failure("empty", "the file is empty")),
    }
    Ok(results)
}

/// What each model of dbt's `manifest.json` is built from.
pub fn read_dbt_lineage(manifest: &[u8]) -> Result<Results, Problem> {
    Ok(Results {
        runs: Vec::new(),
        flows: dbt::lineage(manifest)?,
    })
}

/// Whether it is dbt's `manifest.json`, judged by its beginning.
pub fn is_dbt_manifest(bytes: &[u8]) -> bool {
    let start: Vec<u8> = bytes
        .iter()
        .take(4096)
        .copied()
        .filter(|byte| *byte != 0)
        .collect();
    String::from_utf8_lossy(&start).contains("getdbt.com/dbt/manifest/")
}

fn read_document(
    document: &Json,
    manifest: &dyn Fn() -> Option<Vec<u8>>,
    results: &mut Results,
) -> Result<(), Problem> {
    let has = |key: &str| document.get(key).is_some();
    if let Some(documents) = document.as_array() {
        for document in documents {
            read_document(document, manifest, results)?;
        }
    } else if document["metadata"]["dbt_schema_version"].is_string() {
        dbt::read(document, manifest, results)?;
    } else if has("dataContractId") || (has("runId") && has("checks")) {
        results.runs.push(datacontract_cli::read(document)?);
    } else if document["result"]["dataContractId"].is_string() {
        results
            .runs
            .push(datacontract_cli::read(&document["result"])?);
    } else if has("scanEndTimestamp") || has("hasErrors") {
        results.runs.push(soda::read(document)?);
    } else if openlineage::recognises(document) {
        openlineage::read(document, results)?;
    } else if great_expectations::recognises(document) {
        results.runs.extend(great_expectations::read(document)?);
    } else if has("runs") && has("flows") {
        let own = Results::deserialize(document).map_err(|cause| invalid(cause.to_string()))?;
        results.runs.extend(own.runs);
        results.flows.extend(own.flows);
    } else {
        return Err(unknown_format());
    }
    Ok(())
}

fn invalid(message: impl Into<String>) -> Problem {
    failure("invalid-results", message)
}

fn unknown_format() -> Problem {
    failure(
        "unknown-results",
        "these are not the results of a tool that Countersign knows",
    )
    .hint(
        "it reads dbt's run_results.json and sources.json, the JSON of Great Expectations, Soda 3 \
         and datacontract-cli, JUnit XML and OpenLineage events",
    )
}
