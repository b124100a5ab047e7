//! The processes that check contracts on a schedule. The server keeps that schedule and leases
//! each task to one of them, so that two share the work and one takes over from the other.

mod expiry;
mod heartbeats;
mod listing;
mod tasks;

pub(crate) use expiry::on_timer;
pub use listing::{Monitor, MonitoredTask};
pub(crate) use tasks::follow_version;

use crate::base::db::Db;

#[derive(Clone, Copy)]
pub struct MonitorsArea<'a> {
    pub(crate) db: &'a Db,
}

words! {
    pub enum MonitorState {
        Running = "running",
        /// A single run that has ended.
        Finished = "finished",
        Stopped = "stopped",
        /// It fell silent without saying that it stops.
        Lost = "lost",
    }
}
