//! Quality rules, service levels and the change policy.

use std::time::Duration;

use super::{Extra, Value};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct QualityRule {
    pub name: Option<String>,
    pub description: Option<String>,
    pub check: Check,
    /// What the measured number must be. All of them must hold.
    pub thresholds: Vec<Threshold>,
    /// Whether the thresholds are percentages of the rows, not counts.
    pub percent: bool,
    pub severity: Option<String>,
    pub extra: Extra,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Check {
    /// Words for people, which nothing can run.
    #[default]
    Text,
    Metric {
        metric: Metric,
        arguments: Vec<(String, Value)>,
    },
    Sql {
        query: String,
    },
    Custom {
        engine: String,
        implementation: Value,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Metric {
    NullValues,
    MissingValues,
    InvalidValues,
    DuplicateValues,
    RowCount,
    Other(String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Threshold {
    Equal(f64),
    NotEqual(f64),
    Above(f64),
    AtLeast(f64),
    Below(f64),
    AtMost(f64),
    /// Both ends are left out, as in ODCS.
    Between(f64, f64),
    NotBetween(f64, f64),
}

#[derive(Debug, Clone, PartialEq)]
pub struct ServiceLevel {
    pub promise: Promise,
    /// The fields or objects that it is measured on. None means the whole contract.
    pub elements: Vec<String>,
    pub extra: Extra,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Promise {
    /// The greatest age of the newest data.
    Freshness(Duration),
    /// A percentage, 0 to 100.
    Availability(f64),
    /// A percentage, 0 to 100.
    Completeness(f64),
    /// The least number of rows, in all or in each period.
    Volume {
        rows: f64,
        per: Option<Duration>,
    },
    Retention(Duration),
    /// Any other property, or one whose value is not a quantity.
    Other {
        property: String,
        value: Value,
        unit: Option<String>,
    },
}

const DAY: u64 = 24 * 60 * 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ChangePolicy {
    pub notice_period: Duration,
    pub on_silence: OnSilence,
    /// How long the old major version stays supported after a release.
    pub migration_window: Duration,
}

impl Default for ChangePolicy {
    fn default() -> Self {
        Self {
            notice_period: Duration::from_secs(14 * DAY),
            on_silence: OnSilence::Block,
            migration_window: Duration::from_secs(30 * DAY),
        }
    }
}

/// What happens when the notice ends and an affected team has not answered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnSilence {
    Block,
    Proceed,
}
