//! The names of the parts of an object that a result may speak for.

/// The rows within the contract's own window.
pub const WINDOW: &str = "window";
/// The columns and their types, and no row.
pub const SCHEMA: &str = "schema";
/// How the table has changed from its contract.
pub const DRIFT: &str = "drift";
/// What a tool has raised an alarm about. Its end shows nothing about the data.
pub const ALERT: &str = "alert";

/// The rows that meet a condition. That may hold values, so only a short hash of it is told.
pub fn filter(hash: u32) -> String {
    format!("filter {hash:08x}")
}

pub fn is_filter(part: &str) -> bool {
    ![WINDOW, SCHEMA, DRIFT, ALERT].contains(&part)
}
