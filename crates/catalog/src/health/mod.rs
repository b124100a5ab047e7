//! Whether a contract keeps its promises, by the results that are sent in.

mod incidents;
mod runs;
mod state;

use jiff::Timestamp;
use serde::Serialize;

pub use incidents::{Incident, IncidentFilter, IncidentState};
pub use runs::{CheckOutcome, NewRun, Run};
pub use state::CheckResult;
pub(crate) use state::evaluate;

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
        /// The time of the newest data.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub data_updated_at: Option<Timestamp>,
        /// How the last 30 runs on production went, oldest first.
        pub recent_runs: Vec<HealthState>,
    }
}
