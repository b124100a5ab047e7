//! SQLite, called on the thread that asks.
//!
//! Most statements take microseconds, and handing one to another thread costs several times that.
//! Only what waits for a lock or the disk, and a read that turns out long, goes to a blocking thread.

mod connection;
mod failure;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::slots::{Slot, Slots};
use super::{Outcome, Statement};
use connection::Connection;

#[derive(Clone)]
pub(super) struct Pool {
    file: PathBuf,
    cache_kibibytes: u32,
    slots: Arc<Slots<Connection>>,
}

/// A connection that is out of its pool. A transaction that is still open ends with it.
struct Lease {
    connection: Option<Connection>,
    slot: Slot<Connection>,
}

/// Empty after a statement was given up on a blocking thread, which keeps the lease until it ends.
pub(super) struct Link(Option<Lease>);

impl Pool {
    pub(super) fn new(file: &Path, size: u32, cache_kibibytes: u32, patience: Duration) -> Self {
        Self {
            file: file.to_owned(),
            cache_kibibytes,
            slots: Slots::new(size, patience),
        }
    }

    pub(super) async fn acquire(&self) -> sqlx::Result<Link> {
        let slot = self.slots.take().await?;
        let connection = match slot.take_idle() {
            Some(connection) => connection,
            None => {
                let pool = self.clone();
                blocking(move || Connection::open(&pool.file, pool.cache_kibibytes)).await??
            }
        };
        Ok(Link(Some(Lease {
            connection: Some(connection),
            slot,
        })))
    }

    /// Waits for the connections that are out.
    pub(super) async fn close(&self) {
        let connections = self.slots.close().await;
        blocking(move || drop(connections)).await.ok();
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(mut connection) = self.connection.take()
            && connection.roll_back().is_ok()
        {
            self.slot.give_back(connection);
        }
    }
}

impl Lease {
    fn connection(&mut self) -> sqlx::Result<&mut Connection> {
        self.connection.as_mut().ok_or(sqlx::Error::WorkerCrashed)
    }
}

impl Link {
    pub(super) async fn begin(&mut self) -> sqlx::Result<()> {
        self.off_thread(Connection::begin).await
    }

    pub(super) async fn commit(&mut self) -> sqlx::Result<()> {
        self.off_thread(Connection::commit).await
    }

    pub(super) async fn run(&mut self, statement: Statement) -> sqlx::Result<Outcome> {
        // A long series of statements lets other requests have the thread now and then.
        tokio::task::coop::consume_budget().await;
        let lease = self.0.as_mut().ok_or(sqlx::Error::WorkerCrashed)?;
        match lease.connection()?.run_if_quick(&statement)? {
            Some(outcome) => Ok(outcome),
            None => {
                self.off_thread(move |connection| connection.run(&statement))
                    .await
            }
        }
    }

    async fn off_thread<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Connection) -> sqlx::Result<T> + Send + 'static,
    ) -> sqlx::Result<T> {
        let mut lease = self.0.take().ok_or(sqlx::Error::WorkerCrashed)?;
        let (outcome, lease) = blocking(move || (lease.connection().and_then(work), lease)).await?;
        self.0 = Some(lease);
        outcome
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> sqlx::Result<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|_| sqlx::Error::WorkerCrashed)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::*;

    fn pool(folder: &tempfile::TempDir) -> Pool {
        Pool::new(
            &folder.path().join("test.db"),
            1,
            100,
            Duration::from_secs(30),
        )
    }

    async fn run(link: &mut Link, text: &'static str) -> sqlx::Result<Vec<i64>> {
        let statement = Statement {
            text: text.into(),
            parameters: Vec::new(),
        };
        let rows = link.run(statement).await?.rows;
        Ok(rows.iter().map(|row| row.integer(0).unwrap()).collect())
    }

    const LONG_READ: &str =
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300000)
        SELECT COUNT(*) FROM n";

    #[tokio::test]
    async fn a_long_read_leaves_the_thread_to_others_and_its_transaction_whole() {
        let folder = tempfile::tempdir().unwrap();
        let mut link = pool(&folder).acquire().await.unwrap();
        link.begin().await.unwrap();
        run(&mut link, "CREATE TABLE t (i BIGINT)").await.unwrap();
        run(&mut link, "INSERT INTO t VALUES (7)").await.unwrap();

        let has_run = Arc::new(AtomicBool::new(false));
        let flag = has_run.clone();
        tokio::spawn(async move { flag.store(true, Ordering::SeqCst) });
        assert_eq!(run(&mut link, LONG_READ).await.unwrap(), [300_000]);
        assert!(has_run.load(Ordering::SeqCst));

        link.commit().await.unwrap();
        assert_eq!(run(&mut link, "SELECT i FROM t").await.unwrap(), [7]);
    }

    #[tokio::test]
    async fn a_transaction_that_is_given_up_during_a_statement_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let pool = pool(&folder);
        let mut link = pool.acquire().await.unwrap();
        run(&mut link, "CREATE TABLE t (i BIGINT)").await.unwrap();
        link.begin().await.unwrap();
        run(&mut link, "INSERT INTO t VALUES (7)").await.unwrap();
        tokio::select! {
            biased;
            _ = run(&mut link, LONG_READ) => panic!("the read did not wait"),
            () = std::future::ready(()) => {}
        }
        drop(link);

        let mut link = pool.acquire().await.unwrap();
        assert_eq!(run(&mut link, "SELECT COUNT(*) FROM t").await.unwrap(), [0]);
    }

    #[tokio::test]
    async fn a_bulk_write_stays_in_the_log_until_a_small_one_follows() {
        let folder = tempfile::tempdir().unwrap();
        let file_length = || folder.path().join("test.db").metadata().unwrap().len();
        let mut link = pool(&folder).acquire().await.unwrap();
        run(&mut link, "CREATE TABLE t (b BLOB)").await.unwrap();
        let bulk = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
            INSERT INTO t SELECT zeroblob(4000) FROM n";
        for (text, is_copied) in [(bulk, false), ("INSERT INTO t VALUES (NULL)", true)] {
            link.begin().await.unwrap();
            run(&mut link, text).await.unwrap();
            link.commit().await.unwrap();
            assert_eq!(file_length() > 4_000_000, is_copied);
        }
    }

    #[tokio::test]
    async fn nothing_is_written_after_sqlite_has_ended_the_transaction() {
        let folder = tempfile::tempdir().unwrap();
        let pool = pool(&folder);
        let mut link = pool.acquire().await.unwrap();
        run(&mut link, "CREATE TABLE t (i BIGINT NOT NULL)")
            .await
            .unwrap();
        link.begin().await.unwrap();
        assert!(
            run(&mut link, "INSERT OR ROLLBACK INTO t VALUES (NULL)")
                .await
                .is_err()
        );
        assert!(run(&mut link, "INSERT INTO t VALUES (7)").await.is_err());
        assert!(link.commit().await.is_err());
        drop(link);

        let mut link = pool.acquire().await.unwrap();
        assert_eq!(run(&mut link, "SELECT COUNT(*) FROM t").await.unwrap(), [0]);
    }
}
