//! The work that waits in the database, for a monitor.

use jiff::Timestamp;

use crate::base::Result;
use crate::base::db::Db;

record! {
    pub struct Backlog {
        pub timers_due: i64,
        pub oldest_timer: Option<Timestamp>,
        /// Due, under way, or waiting for a retry.
        pub deliveries_pending: i64,
        pub deliveries_due: i64,
        pub oldest_delivery: Option<Timestamp>,
    }
}

/// The work that waits.
#[derive(Clone, Copy)]
pub struct MonitoringArea<'a> {
    pub(crate) db: &'a Db,
}

impl MonitoringArea<'_> {
    pub async fn backlog(self) -> Result<Backlog> {
        sql!(
            "SELECT (SELECT COUNT(*) FROM timers WHERE due_at <= $1) AS timers_due,
                 (SELECT MIN(due_at) FROM timers WHERE due_at <= $1) AS oldest_timer,
                 (SELECT COUNT(*) FROM deliveries WHERE due_at IS NOT NULL) AS deliveries_pending,
                 (SELECT COUNT(*) FROM deliveries WHERE due_at <= $1) AS deliveries_due,
                 (SELECT MIN(due_at) FROM deliveries WHERE due_at <= $1) AS oldest_delivery",
            self.db.now()
        )
        .one(&mut self.db.read().await?)
        .await
    }
}
