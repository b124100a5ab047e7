//! Whether a contract keeps its promises, by the results that are sent in.

mod checks;
mod evidence;
mod filing;
mod history;
mod incidents;
mod layout;
mod observations;
mod parts;
mod promises;
mod recording;
mod reports;
mod results;
mod retiring;
mod roll_up;
mod runs;
mod settings;
mod snapshot;
mod state;
mod subjects;
mod succession;
mod versions;

pub use checks::CheckResult;
pub(crate) use history::{AskedReport, hours, unwell_upstream};
pub use history::{Day, HealthReport, Hour, RECENT_DAYS};
pub(crate) use incidents::open_for_emergency;
pub use incidents::{
    Cause, Ending, Incident, IncidentCause, IncidentChange, IncidentFilter, IncidentOrigin,
    IncidentState, IncidentTally, IncidentTotals, IncidentsArea, NewIncident,
};
pub use promises::{Keeping, PromiseKind, PromiseStanding};
pub use results::require_reporter;
pub(crate) use results::with_tables;
pub use retiring::Retirement;
pub(crate) use roll_up::discard_old;
pub use settings::{HealthGauge, HealthSettings};
pub(crate) use snapshot::subjects_of;
pub(crate) use state::{evaluate, review};
pub use subjects::{Coverage, Finding, Subject};
pub(crate) use versions::follow_version;

use crate::base::db::Db;

/// Runs, results and each contract's health.
#[derive(Clone, Copy)]
pub struct HealthArea<'a> {
    pub(crate) db: &'a Db,
}

words! {
    pub enum Severity {
        Error = "error",
        Warning = "warning",
    }
}
