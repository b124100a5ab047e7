//! Whether a contract keeps its promises, by the results that are sent in.

mod checks;
mod evidence;
mod filing;
mod history;
mod incidents;
mod layout;
mod observations;
mod percent;
mod promises;
mod recording;
mod reports;
mod results;
mod retiring;
mod roll_up;
mod runs;
mod settings;
mod state;
mod subjects;
mod succession;
mod versions;

use jiff::Timestamp;
use serde::Serialize;

pub use checks::CheckResult;
pub use history::{Day, HealthReport, Hour, RECENT_DAYS};
pub(crate) use history::{hours, standing, unwell_upstream};
pub(crate) use incidents::open_for_emergency;
pub use incidents::{
    Cause, Ending, Incident, IncidentCause, IncidentChange, IncidentFilter, IncidentOrigin,
    IncidentState, IncidentTally, IncidentTotals, NewIncident,
};
pub use percent::Percent;
pub use promises::{Keeping, PromiseKind, PromiseStanding};
pub use results::{Receipt, RecordedRun, ResultOptions, UnmatchedResult};
pub(crate) use results::{add_tables, replace_tables};
pub use retiring::Retirement;
pub(crate) use roll_up::discard_old;
pub use runs::{CheckOutcome, NewRun, Run};
pub use settings::{HealthGauge, HealthSettings};
pub(crate) use state::{evaluate, review};
pub use subjects::{Coverage, Finding, Subject};
pub(crate) use versions::follow_version;

words! {
    pub enum HealthState {
        Failing = "failing",
        Stale = "stale",
        Degraded = "degraded",
        Unknown = "unknown",
        Healthy = "healthy",
    }
}

words! {
    pub enum Severity {
        Error = "error",
        Warning = "warning",
    }
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Health {
        pub state: HealthState,
        #[schema(value_type = String, format = DateTime)]
        pub since: Timestamp,
        /// When production was last checked.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub checked_at: Option<Timestamp>,
        /// The time of the newest data. Of several objects or servers, that of the one furthest behind.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub data_updated_at: Option<Timestamp>,
        /// How the last 30 runs on production went, oldest first.
        pub recent_runs: Vec<HealthState>,
        /// `state` is what the checks say. A team may have reported what they do not see.
        pub open_incidents: usize,
    }
}

impl HealthState {
    /// The worst first.
    pub const ALL: [Self; 5] = [
        Self::Failing,
        Self::Stale,
        Self::Degraded,
        Self::Unknown,
        Self::Healthy,
    ];

    /// The worst first.
    pub fn rank(self) -> u8 {
        self as u8
    }

    /// Whether it calls for an incident.
    pub fn is_bad(self) -> bool {
        matches!(self, Self::Failing | Self::Stale)
    }
}
