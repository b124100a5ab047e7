//! Runs of checks.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::HealthState;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NewRun {
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub checked_at: Timestamp,
    /// The tool. One tool's passing run never hides another's failing check.
    pub source: Option<String>,
    /// One of the contract's servers. Only production counts for health.
    pub server: Option<String>,
    /// The one object that the run is about. Without it, the run is about each of them.
    pub object: Option<String>,
    /// The time of the newest data.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub data_updated_at: Option<Timestamp>,
    /// How many rows the data has. With none, it is not fresh.
    #[cfg_attr(feature = "openapi", schema(minimum = 0))]
    pub rows: Option<i64>,
    /// How many rows arrived in the last period of a promise such as `1000 rows per day`.
    #[cfg_attr(feature = "openapi", schema(minimum = 0))]
    pub rows_in_period: Option<i64>,
    /// The share of values that are there, from 0 to 100.
    #[cfg_attr(feature = "openapi", schema(minimum = 0, maximum = 100))]
    pub completeness: Option<f64>,
    /// Why the data could not be reached. The contract is then not green.
    pub error: Option<String>,
    pub checks: Vec<CheckOutcome>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CheckOutcome {
    pub name: String,
    /// Null if it could not run.
    #[serde(deserialize_with = "Option::deserialize")]
    pub passed: Option<bool>,
    pub path: Option<String>,
    /// `error` unless it is `warning`.
    pub severity: Option<String>,
    #[cfg_attr(feature = "openapi", schema(minimum = 0))]
    pub failed_rows: Option<i64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Run {
    pub id: i64,
    pub source: String,
    pub server: Option<String>,
    /// The object, if the run is about one of several.
    pub object: Option<String>,
    pub production: bool,
    /// The health that this run alone would give.
    #[serde(deserialize_with = "crate::health::state_or_unknown")]
    pub outcome: HealthState,
    pub passed: usize,
    pub failed: usize,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub checked_at: Timestamp,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub data_updated_at: Option<Timestamp>,
    pub rows: Option<i64>,
    pub completeness: Option<Percent>,
    /// Why the data could not be reached.
    pub error: Option<String>,
    /// What it was kept to: `window`, `schema`, or `filter` and a hash. Null if it saw all the data.
    pub part: Option<String>,
}

/// From 0 to 100.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Percent(pub f64);

impl Percent {
    pub fn millionths(self) -> i64 {
        (self.0 * 1e6).round() as i64
    }

    pub fn from_millionths(millionths: i64) -> Self {
        Self(millionths as f64 / 1e6)
    }

    pub fn of(part: i64, whole: i64) -> Option<Self> {
        (whole > 0).then(|| Self(100.0 * part as f64 / whole as f64))
    }
}

impl std::fmt::Display for Percent {
    /// Rounds down, so that a near miss never reads as 100%.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}%", (self.millionths() / 10_000) as f64 / 100.0)
    }
}
