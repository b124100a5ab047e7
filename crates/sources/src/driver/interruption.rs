//! A query that is cancelled on its server when the run is interrupted.

use std::pin::Pin;
use std::time::Duration;

use super::Driver;
use crate::Row;
use crate::running::Running;

pub type Cancelling = Pin<Box<dyn Future<Output = Result<(), sqlx::Error>>>>;

/// A server goes on with a query whose client has gone, until it has rows to send.
pub async fn read<D: Driver>(
    driver: &mut D,
    sql: &str,
    max_rows: usize,
    has_begun: &mut bool,
) -> Result<Vec<Row>, sqlx::Error> {
    let interrupted = || std::io::Error::other("the run was interrupted").into();
    // The server itself keeps the time limit.
    let running = Running::start(Duration::MAX).map_err(|_| interrupted())?;
    let cancelling = driver.canceller();
    tokio::select! {
        rows = driver.read(sql, max_rows, has_begun) => rows,
        () = running.ended() => cancelling.await.and_then(|()| Err(interrupted())),
    }
}
