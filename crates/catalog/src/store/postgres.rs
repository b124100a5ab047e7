//! PostgreSQL, through sqlx's connections.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, Connection as _, Either, Executor, PgConnection};
use tokio::time::{sleep, timeout};

use super::slots::{Slot, Slots};
use super::{KEPT_STATEMENTS, Outcome, Parameter, Statement};

/// Every statement is written for an index. Left to itself, PostgreSQL plans whole-table reads
/// while a table is small and goes on using them as it grows. The cost that it gives to such a read
/// where there is no other way would start the JIT compiler.
///
/// `force_generic_plan` would save some planning, but a plan for a list of ids that was made on
/// empty tables takes most of a second once they hold thousands.
const PLANNING: &str = "SET enable_seqscan = off; SET jit = off";
/// A replica that is frozen or cut off in a write would keep the write lock from all others.
const END_DESERTED_WRITES: &str = "SET idle_in_transaction_session_timeout = '2min'";
/// Otherwise a statement whose connection was closed runs or waits on, beside the pool's others.
/// It is refused before PostgreSQL 14, and on Windows.
const END_DESERTED_STATEMENTS: &str = "SET client_connection_check_interval = '1s'";
/// A plain `BEGIN` would lose concurrent updates.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SELECT value FROM counters WHERE name = 'events' FOR UPDATE";

/// A connection that has been idle for longer is tested before it is used.
const TRUSTED_FOR: Duration = Duration::from_millis(50);
/// A firewall may have forgotten a connection that has been idle for longer.
const LONGEST_IDLE: Duration = Duration::from_secs(10 * 60);
const LONGEST_LIFE: Duration = Duration::from_secs(30 * 60);
const WAIT_FOR_ANSWER: Duration = Duration::from_secs(3);
const CONNECT_AGAIN_AFTER: Duration = Duration::from_millis(100);
/// PostgreSQL's code for "starting up" and "shutting down".
pub(super) const CANNOT_CONNECT_NOW: &str = "57P03";
const TOO_MANY_CONNECTIONS: &str = "53300";

pub(super) struct Pool {
    options: PgConnectOptions,
    slots: Arc<Slots<Connection>>,
}

struct Connection {
    postgres: PgConnection,
    opened_at: Instant,
    idle_since: Instant,
}

/// A connection that is out of its pool. A transaction that is still open ends with it.
pub(super) struct Link {
    lease: Option<(Connection, Slot<Connection>)>,
    has_begun: bool,
    /// The last statement failed or was given up, so the connection may be broken.
    is_in_doubt: bool,
}

impl Pool {
    pub(super) fn new(url: &str, size: u32, patience: Duration) -> sqlx::Result<Self> {
        let options = url.parse::<PgConnectOptions>()?;
        Ok(Self {
            options: options.statement_cache_capacity(KEPT_STATEMENTS),
            slots: Slots::new(size, patience),
        })
    }

    pub(super) async fn acquire(&self) -> sqlx::Result<Link> {
        let slot = self.slots.take().await?;
        let connection = match slot.take_idle() {
            Some(idle) if idle.is_young() && idle.idle_since.elapsed() < TRUSTED_FOR => idle,
            idle => timeout(
                self.slots.patience,
                Box::pin(self.test_or_open(idle, &slot)),
            )
            .await
            .map_err(|_| sqlx::Error::PoolTimedOut)??,
        };
        Ok(Link {
            lease: Some((connection, slot)),
            has_begun: false,
            is_in_doubt: false,
        })
    }

    async fn test_or_open(
        &self,
        mut idle: Option<Connection>,
        slot: &Slot<Connection>,
    ) -> sqlx::Result<Connection> {
        loop {
            if let Some(mut connection) = idle {
                if !connection.is_young() {
                    connection.close().await;
                } else if connection.answers().await {
                    return Ok(connection);
                }
            } else {
                match Connection::open(&self.options).await {
                    Err(cause) if may_pass(&cause) => sleep(CONNECT_AGAIN_AFTER).await,
                    opened => return opened,
                }
            }
            idle = slot.take_idle();
        }
    }

    /// Waits for the connections that are out.
    pub(super) async fn close(&self) {
        for connection in self.slots.close().await {
            connection.close().await;
        }
    }
}

fn may_pass(cause: &sqlx::Error) -> bool {
    match cause {
        sqlx::Error::Io(cause) => cause.kind() == ErrorKind::ConnectionRefused,
        sqlx::Error::Database(refusal) => matches!(
            refusal.code().as_deref(),
            Some(CANNOT_CONNECT_NOW | TOO_MANY_CONNECTIONS)
        ),
        _ => false,
    }
}

impl Connection {
    async fn open(options: &PgConnectOptions) -> sqlx::Result<Self> {
        let mut postgres = PgConnection::connect_with(options).await?;
        postgres.execute(PLANNING).await?;
        postgres.execute(END_DESERTED_WRITES).await?;
        match postgres.execute(END_DESERTED_STATEMENTS).await {
            Ok(_) | Err(sqlx::Error::Database(_)) => {}
            Err(cause) => return Err(cause),
        }
        let now = Instant::now();
        Ok(Self {
            postgres,
            opened_at: now,
            idle_since: now,
        })
    }

    fn is_young(&self) -> bool {
        self.opened_at.elapsed() < LONGEST_LIFE && self.idle_since.elapsed() < LONGEST_IDLE
    }

    async fn answers(&mut self) -> bool {
        let answer = timeout(WAIT_FOR_ANSWER, self.postgres.ping()).await;
        matches!(answer, Ok(Ok(())))
    }

    async fn rolls_back(&mut self) -> bool {
        let answer = timeout(WAIT_FOR_ANSWER, self.postgres.execute("ROLLBACK")).await;
        matches!(answer, Ok(Ok(_)))
    }

    async fn close(self) {
        timeout(WAIT_FOR_ANSWER, self.postgres.close()).await.ok();
    }

    fn return_to(mut self, slot: &Slot<Self>) {
        self.idle_since = Instant::now();
        slot.give_back(self);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let Some((mut connection, slot)) = self.lease.take() else {
            return;
        };
        let has_begun = self.has_begun;
        if !has_begun && !self.is_in_doubt {
            connection.return_to(&slot);
        } else if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            // A connection that is dropped instead ends its transaction too.
            runtime.spawn(async move {
                let is_sound = match has_begun {
                    true => connection.rolls_back().await,
                    false => connection.answers().await,
                };
                if is_sound {
                    connection.return_to(&slot);
                }
            });
        }
    }
}

impl Link {
    /// Waits for the write lock.
    pub(super) async fn begin(&mut self) -> sqlx::Result<()> {
        self.has_begun = true;
        self.command(BEGIN).await
    }

    pub(super) async fn commit(&mut self) -> sqlx::Result<()> {
        self.command("COMMIT").await?;
        self.has_begun = false;
        Ok(())
    }

    async fn command(&mut self, text: &'static str) -> sqlx::Result<()> {
        self.in_doubt()?.execute(text).await?;
        self.is_in_doubt = false;
        Ok(())
    }

    pub(super) async fn run(&mut self, statement: Statement) -> sqlx::Result<Outcome> {
        let mut query = sqlx::query(AssertSqlSafe(statement.text));
        for parameter in statement.parameters {
            query = match parameter {
                Parameter::Text(value) => query.bind(value),
                Parameter::Integer(value) => query.bind(value),
                Parameter::Bytes(value) => query.bind(value),
            };
        }
        let mut outcome = Outcome::default();
        let mut results = self.in_doubt()?.fetch_many(query);
        while let Some(result) = results.try_next().await? {
            match result {
                Either::Left(done) => outcome.changed += done.rows_affected(),
                Either::Right(row) => outcome.rows.push(row.into()),
            }
        }
        drop(results);
        self.is_in_doubt = false;
        Ok(outcome)
    }

    /// The connection, for a statement that is about to start.
    fn in_doubt(&mut self) -> sqlx::Result<&mut PgConnection> {
        self.is_in_doubt = true;
        let (connection, _) = self.lease.as_mut().ok_or(sqlx::Error::PoolClosed)?;
        Ok(&mut connection.postgres)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With one connection, so that temporary tables show whether it is still the same.
    fn pool() -> Option<Pool> {
        let Ok(url) = std::env::var("COUNTERSIGN_TEST_POSTGRES_URL") else {
            testing::skip("COUNTERSIGN_TEST_POSTGRES_URL is not set; scripts/test sets it");
            return None;
        };
        Some(Pool::new(&url, 1, Duration::from_secs(30)).unwrap())
    }

    async fn run(link: &mut Link, text: &'static str) -> sqlx::Result<Vec<i64>> {
        let statement = Statement {
            text: text.into(),
            parameters: Vec::new(),
        };
        let rows = link.run(statement).await?.rows;
        Ok(rows.iter().map(|row| row.integer(0).unwrap()).collect())
    }

    #[tokio::test]
    async fn a_transaction_that_is_given_up_during_a_statement_leaves_nothing_to_the_next() {
        let Some(pool) = pool() else { return };
        let mut link = pool.acquire().await.unwrap();
        let table = "CREATE TEMPORARY TABLE counters (name TEXT, value BIGINT)";
        run(&mut link, table).await.unwrap();
        link.begin().await.unwrap();
        let insert = "INSERT INTO counters VALUES ('events', 7)";
        run(&mut link, insert).await.unwrap();
        let slow = run(&mut link, "SELECT 9 FROM pg_sleep(0.5)");
        assert!(timeout(Duration::from_millis(100), slow).await.is_err());
        drop(link);

        let mut link = pool.acquire().await.unwrap();
        let count = run(&mut link, "SELECT COUNT(*) FROM counters").await;
        assert_eq!(count.unwrap(), [0]);
    }

    #[tokio::test]
    async fn a_long_statement_that_is_given_up_does_not_go_on_beside_the_pool() {
        let Some(pool) = pool() else { return };
        let mut link = pool.acquire().await.unwrap();
        let running = "SELECT COUNT(*) FROM pg_stat_activity
            WHERE state = 'active' AND query = 'SELECT 8 FROM pg_sleep(100)'";
        let slow = run(&mut link, "SELECT 8 FROM pg_sleep(100)");
        assert!(timeout(Duration::from_secs(1), slow).await.is_err());
        drop(link);

        let mut link = pool.acquire().await.unwrap();
        let has_ended = async {
            while run(&mut link, running).await.unwrap() != [0] {
                sleep(Duration::from_millis(100)).await;
            }
        };
        timeout(Duration::from_secs(30), has_ended).await.unwrap();
    }

    #[tokio::test]
    async fn a_connection_outlasts_a_refused_statement_and_is_replaced_once_it_is_cut() {
        let Some(pool) = pool() else { return };
        let ask = async |text| run(&mut pool.acquire().await.unwrap(), text).await;
        let first = ask("SELECT pg_backend_pid()").await.unwrap();
        assert!(ask("SELECT 1 / 0").await.is_err());
        assert_eq!(ask("SELECT pg_backend_pid()").await.unwrap(), first);

        let cut = "SELECT 1 FROM pg_terminate_backend(pg_backend_pid()), pg_sleep(5)";
        assert!(ask(cut).await.is_err());
        assert_ne!(ask("SELECT pg_backend_pid()").await.unwrap(), first);
    }
}
