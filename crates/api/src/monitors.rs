//! What a monitor and the server tell each other.

use serde::{Deserialize, Serialize};

/// The checking of one contract on one of its servers. With an empty contract, the finding of readers.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MonitorTask {
    pub contract: String,
    /// Empty where the contract lists none.
    pub server: String,
}

words! {
    pub enum TaskOutcome {
        Passed = "passed",
        Failed = "failed",
        /// The data could not be checked, or the results could not be reported.
        Error = "error",
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Heartbeat {
    /// The same after a restart, such as the name of its host.
    pub name: String,
    pub version: String,
    /// The teams whose contracts it takes. None means the token's.
    pub teams: Vec<String>,
    /// It counts as gone after so long without another heartbeat.
    pub lease_seconds: u32,
    /// It does each task once at most, and ends.
    pub once: bool,
    /// It takes tasks that are not due, too. Only with `once`.
    pub takes_all: bool,
    /// With `once`: another run will have started within this time.
    pub back_within_seconds: Option<u32>,
    /// All that it can do. Null leaves that as it was.
    pub covers: Option<Vec<MonitorTask>>,
    /// How many contracts it has no connection for.
    pub without_connection: u32,
    /// What it is working on. Its other leases end.
    pub holding: Vec<MonitorTask>,
    pub finished: Vec<FinishedTask>,
    /// How many more tasks it can take.
    pub wants: u32,
    /// This is its last heartbeat.
    pub stopping: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FinishedTask {
    pub task: MonitorTask,
    pub outcome: TaskOutcome,
    /// When it is due again.
    pub next_in_millis: u64,
    /// It is handed to the next run. Null keeps the one before.
    pub memo: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Assignment {
    /// No other monitor gets these until this one finishes them, stops or falls silent.
    pub leases: Vec<Lease>,
    /// When the next of its other tasks is due.
    pub next_in_millis: Option<u64>,
    /// The teams whose contracts it takes.
    pub teams: Vec<String>,
    /// It changes when their contracts do.
    pub revision: String,
    /// The server did not know the monitor, so it needs `covers`.
    pub is_new: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Lease {
    pub task: MonitorTask,
    /// That of the last run.
    #[serde(deserialize_with = "crate::words::known")]
    pub outcome: Option<TaskOutcome>,
    /// How many runs before the last had the same outcome.
    pub repeats: u32,
    pub memo: Option<String>,
}
