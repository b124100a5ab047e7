//! Other tools' results as plain outcomes. Sample rows and messages that could quote data are
//! left behind.

mod column_lineage;
mod datacontract_cli;
mod dbt;
mod great_expectations;
mod junit;
mod log;
mod openlineage;
pub mod part;
mod soda;
mod soda4;
pub(crate) mod values;

use std::collections::{BTreeMap, HashMap};

use contract::Problem;
use contract::address::{Address, Place, says_production};
use contract::problem::failure;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::column_lineage::{ColumnLink, Effect};
use crate::import::decode_large;
use crate::import::json::{Json, text};

pub const MAX_RESULT_BYTES: usize = 256 << 20;
/// The check that stands for building a dbt model. A build that went well says nothing of the data.
pub const BUILD_CHECK: &str = "dbt build";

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
    /// The id that an import gives its contract.
    pub imported_as: Option<String>,
    /// The tool that checked it, where the run's format is one that several tools write.
    pub producer: Option<String>,
    /// It was checked against other promises than those that are published.
    pub is_unpublished: bool,
    /// The name of the contract's object, where the tool states it.
    pub object: Option<String>,
    /// What is known of its place beside its names.
    pub place: Place,
    /// The tool's own name for its connection, such as dbt's target.
    pub target: Option<String>,
    /// Its names in other places, which come before its own.
    pub symlinks: Vec<Address>,
    /// What it goes by, the surest first: `shop.public.orders`, the name of a suite.
    pub names: Vec<String>,
    /// A dbt source, which may be named like the model that is built from it.
    pub is_input: bool,
    pub rows: Option<i64>,
    pub data_updated_at: Option<Timestamp>,
    /// The age of the newest data at the time of the run, from a tool that writes no times.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_age_seconds: Option<u64>,
    /// Why the data could not be reached.
    pub error: Option<String>,
    pub readings: Vec<Reading>,
    pub checks: Vec<Outcome>,
    /// Whether these are all the checks that the tool has for it.
    pub is_complete: bool,
    /// The [`part`] of it that was checked. `None` for all of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// Each unannounced change from its contract, in words. `None` if the two were not compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<Vec<Drift>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Drift {
    pub path: String,
    pub message: String,
}

/// What was measured for one promise.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The [key](contract::ServiceLevel::key) of the promise.
    pub promise: String,
    pub value: Measured,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measured {
    /// The time of the newest data.
    Time(Timestamp),
    /// There are rows, and none has a time.
    NoTime,
    /// The times could not be read.
    TimeUnreadable,
    RowsInPeriod(i64),
    Completeness(f64),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub name: String,
    pub column: Option<String>,
    /// The contract's own path, where the tool knows it.
    pub path: Option<String>,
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
    pub namespace: Option<String>,
    /// What the event says of the job's owners.
    pub owners: Vec<String>,
    /// Joins the events of a run that names its inputs first and its outputs later.
    pub run: Option<String>,
    /// A later event of the run may say more.
    pub is_unfinished: bool,
    /// The event tests its inputs. Unless its run has outputs too, the job is no reader.
    pub is_check: bool,
    /// The time of the event, or when the manifest was generated.
    pub at: Option<Timestamp>,
    pub columns: Vec<ColumnLink>,
    /// The inputs of which `columns` has all that the job reads, also what only filters or joins.
    pub itemised: Vec<String>,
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

impl Results {
    /// Whether they hold a dbt project, and no target says that it ran outside production.
    pub fn has_dbt_run_in_production(&self) -> bool {
        let of_dbt = || self.flows.iter().filter(|flow| flow.tool == FlowTool::Dbt);
        let tables = of_dbt().flat_map(|flow| flow.tables.values());
        let mut targets = tables.flat_map(|table| &table.target);
        of_dbt().next().is_some() && targets.all(|target| says_production(target))
    }
}

impl Table {
    /// Every address that it goes by, the surest first.
    pub fn addresses(&self) -> Vec<Address> {
        let named = self
            .names
            .iter()
            .map(|name| Address::parse(self.place.clone(), name));
        let mut all = Vec::from_iter(self.symlinks.iter().cloned().chain(named));
        all.dedup();
        all
    }
}

/// A run while it is being read.
#[derive(Clone)]
struct Draft {
    run: ToolRun,
    positions: HashMap<(Place, Vec<String>), usize>,
}

impl Draft {
    fn new(tool: &str, time: Option<values::Time>) -> Self {
        Self {
            run: ToolRun {
                tool: tool.to_owned(),
                checked_at: time.map(|time| time.at),
                zoneless: time.is_some_and(|time| time.zoneless),
                ..ToolRun::default()
            },
            positions: HashMap::new(),
        }
    }

    /// The table of these names, which is added if it is new.
    fn table(&mut self, names: impl IntoIterator<Item = String>) -> &mut Table {
        self.table_like(Table {
            names: names.into_iter().collect(),
            ..Table::default()
        })
    }

    fn table_like(&mut self, table: Table) -> &mut Table {
        let tables = &mut self.run.tables;
        let position = self
            .positions
            .entry((table.place.clone(), table.names.clone()));
        let position = *position.or_insert_with(|| {
            tables.push(table);
            tables.len() - 1
        });
        &mut tables[position]
    }
}

/// Tells the tool by the file's shape. `manifest` is asked only for dbt's files.
pub fn read(bytes: &[u8], manifest: impl Fn() -> Option<Vec<u8>>) -> Result<Results, Problem> {
    let text = decode_large(bytes)?;
    let mut results = Results::default();
    match text.trim_start().chars().next() {
        Some('<') => results.runs = junit::read(&text)?,
        Some(_) if soda4::recognises(&text) => results.runs = soda4::read(&text)?,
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

/// A list of OpenLineage events, each read by itself.
pub fn read_events(bytes: &[u8]) -> Result<Vec<Result<Results, Problem>>, Problem> {
    let documents = values::documents(&decode_large(bytes)?)?;
    let [Json::Array(events)] = documents.as_slice() else {
        return Err(invalid("a batch is one JSON list of events"));
    };
    let read = |event: &Json| {
        if event.get("eventTime").is_none() {
            return Err(invalid(
                "it has no `eventTime`, so it is no OpenLineage event",
            ));
        }
        let mut results = Results::default();
        openlineage::read(event, &mut results)?;
        Ok(results)
    };
    Ok(events.iter().map(read).collect())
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
         and datacontract-cli, what Soda 4 prints, JUnit XML and OpenLineage events",
    )
}
