//! SQLite, called on the thread that asks.
//!
//! Most statements take microseconds, and handing one to another thread costs several times that.
//! Only what waits for a lock or the disk, and a read that turns out long, goes to a blocking thread.

mod connection;

use std::path::{Path, PathBuf};
use std::time::Duration;

use deadpool::managed::{self, Metrics, Object, RecycleResult};
use tokio::task::spawn_blocking;

use crate::query::{Outcome, Statement};
use crate::{DatabaseError, pool};
use connection::Connection;

type Result<T> = std::result::Result<T, DatabaseError>;

pub(crate) struct Pool(pool::Pool<Manager>);

struct Manager {
    file: PathBuf,
    cache_kibibytes: u32,
}

/// A connection that is out of its pool. A transaction that is still open ends with it.
///
/// Empty after a statement was given up on a blocking thread, which keeps the connection until it
/// ends.
pub(crate) struct PooledConnection(Option<Object<Manager>>);

impl Pool {
    pub(crate) fn new(file: &Path, size: usize, cache_kibibytes: u32, timeout: Duration) -> Self {
        let manager = Manager {
            file: file.to_owned(),
            cache_kibibytes,
        };
        Self(pool::Pool::new(manager, size, timeout))
    }

    pub(crate) async fn acquire(&self) -> Result<PooledConnection> {
        Ok(PooledConnection(Some(self.0.get().await?)))
    }

    pub(crate) async fn close(&self) {
        let connections = self.0.close().await;
        spawn_blocking(move || drop(connections)).await.ok();
    }
}

impl managed::Manager for Manager {
    type Type = Connection;
    type Error = DatabaseError;

    async fn create(&self) -> Result<Connection> {
        let (file, cache_kibibytes) = (self.file.clone(), self.cache_kibibytes);
        spawn_blocking(move || Connection::open(&file, cache_kibibytes)).await?
    }

    /// A connection to a file does not break while it is idle.
    async fn recycle(&self, _: &mut Connection, _: &Metrics) -> RecycleResult<DatabaseError> {
        Ok(())
    }
}

impl Drop for PooledConnection {
    fn drop(&mut self) {
        if let Some(mut connection) = self.0.take()
            && connection.roll_back().is_err()
        {
            drop(Object::take(connection));
        }
    }
}

impl PooledConnection {
    pub(crate) async fn begin(&mut self) -> Result<()> {
        self.off_thread(Connection::begin).await
    }

    pub(crate) async fn commit(&mut self) -> Result<()> {
        self.off_thread(Connection::commit).await
    }

    pub(crate) async fn run(&mut self, statement: Statement) -> Result<Outcome> {
        // A long series of statements lets other requests have the thread now and then.
        tokio::task::coop::consume_budget().await;
        let outcome = self.connection()?.run_if_quick(&statement)?;
        match outcome {
            Some(outcome) => Ok(outcome),
            None => {
                self.off_thread(move |connection| connection.run(&statement))
                    .await
            }
        }
    }

    async fn off_thread<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let mut moved = Self(self.0.take());
        let work = move || (moved.connection().and_then(work), moved);
        let (outcome, moved) = spawn_blocking(work).await?;
        *self = moved;
        outcome
    }

    fn connection(&mut self) -> Result<&mut Connection> {
        self.0.as_deref_mut().ok_or(DatabaseError::ConnectionLost)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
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

    async fn run(connection: &mut PooledConnection, text: &'static str) -> Result<Vec<i64>> {
        let statement = Statement {
            text: text.into(),
            parameters: Vec::new(),
        };
        let rows = connection.run(statement).await?.rows;
        Ok(rows.iter().map(|row| row.integer(0).unwrap()).collect())
    }

    const LONG_READ: &str =
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300000)
        SELECT COUNT(*) FROM n";

    #[tokio::test]
    async fn a_long_read_leaves_the_thread_to_others_and_its_transaction_whole() {
        let folder = tempfile::tempdir().unwrap();
        let mut connection = pool(&folder).acquire().await.unwrap();
        connection.begin().await.unwrap();
        run(&mut connection, "CREATE TABLE t (i BIGINT)")
            .await
            .unwrap();
        run(&mut connection, "INSERT INTO t VALUES (7)")
            .await
            .unwrap();

        let has_run = Arc::new(AtomicBool::new(false));
        let flag = has_run.clone();
        tokio::spawn(async move { flag.store(true, Ordering::SeqCst) });
        assert_eq!(run(&mut connection, LONG_READ).await.unwrap(), [300_000]);
        assert!(has_run.load(Ordering::SeqCst));

        connection.commit().await.unwrap();
        assert_eq!(run(&mut connection, "SELECT i FROM t").await.unwrap(), [7]);
    }

    #[tokio::test]
    async fn a_transaction_that_is_given_up_during_a_statement_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let pool = pool(&folder);
        let mut connection = pool.acquire().await.unwrap();
        run(&mut connection, "CREATE TABLE t (i BIGINT)")
            .await
            .unwrap();
        connection.begin().await.unwrap();
        run(&mut connection, "INSERT INTO t VALUES (7)")
            .await
            .unwrap();
        tokio::select! {
            biased;
            _ = run(&mut connection, LONG_READ) => panic!("the read did not wait"),
            () = std::future::ready(()) => {}
        }
        drop(connection);

        let mut connection = pool.acquire().await.unwrap();
        assert_eq!(
            run(&mut connection, "SELECT COUNT(*) FROM t")
                .await
                .unwrap(),
            [0]
        );
    }

    #[tokio::test]
    async fn a_bulk_write_stays_in_the_log_until_a_small_one_follows() {
        let folder = tempfile::tempdir().unwrap();
        let file_length = || folder.path().join("test.db").metadata().unwrap().len();
        let mut connection = pool(&folder).acquire().await.unwrap();
        run(&mut connection, "CREATE TABLE t (b BLOB)")
            .await
            .unwrap();
        let bulk = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
            INSERT INTO t SELECT zeroblob(4000) FROM n";
        for (text, is_copied) in [(bulk, false), ("INSERT INTO t VALUES (NULL)", true)] {
            connection.begin().await.unwrap();
            run(&mut connection, text).await.unwrap();
            connection.commit().await.unwrap();
            assert_eq!(file_length() > 4_000_000, is_copied);
        }
    }

    #[tokio::test]
    async fn nothing_is_written_after_sqlite_has_ended_the_transaction() {
        let folder = tempfile::tempdir().unwrap();
        let pool = pool(&folder);
        let mut connection = pool.acquire().await.unwrap();
        run(&mut connection, "CREATE TABLE t (i BIGINT NOT NULL)")
            .await
            .unwrap();
        connection.begin().await.unwrap();
        assert!(
            run(&mut connection, "INSERT OR ROLLBACK INTO t VALUES (NULL)")
                .await
                .is_err()
        );
        assert!(
            run(&mut connection, "INSERT INTO t VALUES (7)")
                .await
                .is_err()
        );
        assert!(connection.commit().await.is_err());
        drop(connection);

        let mut connection = pool.acquire().await.unwrap();
        assert_eq!(
            run(&mut connection, "SELECT COUNT(*) FROM t")
                .await
                .unwrap(),
            [0]
        );
    }
}
