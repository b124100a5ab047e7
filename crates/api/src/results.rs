//! Other tools' results, and what became of them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{HealthState, Run, Word};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct ResultOptions {
    /// The id of the contract that the results are for, where their tables do not tell.
    pub contract: Option<String>,
    /// The object of that contract that they are about, where their tables do not tell.
    pub object: Option<String>,
    /// The server that was checked, such as `staging`. Only production counts for health.
    pub server: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Receipt {
    pub recorded: Vec<RecordedRun>,
    pub unmatched: Vec<UnmatchedResult>,
    /// How many pairs of contracts dbt or OpenLineage showed to be built one from the other.
    pub lineage: usize,
    /// How many readers of a contract a manifest or the events showed.
    #[serde(default)]
    pub readers: usize,
    /// What was not taken of those readers and their field links, one sentence each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RecordedRun {
    pub contract: String,
    /// The contract's health after these results.
    #[cfg_attr(feature = "openapi", schema(value_type = HealthState))]
    pub health: Word<HealthState>,
    /// What keeps the contract from being healthy, if the run counts.
    pub reason: Option<String>,
    pub run: Run,
    /// Why the run does not count, or counts for less than it might.
    pub note: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct UnmatchedResult {
    /// The key of its row, which the server keeps to itself.
    #[serde(skip)]
    pub identity: String,
    /// The team that sent it.
    pub team: String,
    pub source: String,
    /// The table, as the tool calls it.
    pub name: String,
    pub checks: usize,
    pub reason: String,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub seen_at: Timestamp,
}
