//! PostgreSQL, through sqlx's connections.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use deadpool::managed::{self, Metrics, Object, RecycleError, RecycleResult};
use futures_util::TryStreamExt;
use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, Connection as _, Either, Executor, PgConnection};
use tokio::time::{sleep, timeout};

use crate::query::{Outcome, STATEMENT_CACHE_CAPACITY, Statement};
use crate::{DatabaseError, Parameter, pool};

type Result<T> = std::result::Result<T, DatabaseError>;

/// Every statement is written for an index. Left to itself, PostgreSQL plans whole-table reads
/// while a table is small and goes on using them as it grows. The cost that it gives to such a read
/// where there is no other way would start the JIT compiler.
///
/// `force_generic_plan` would save some planning, but a plan for a list of ids that was made on
/// empty tables takes most of a second once they hold thousands.
const PLANNING: &str = "SET enable_seqscan = off; SET jit = off";
/// A replica that is frozen or cut off in a write would keep the write lock from all others.
const END_ABANDONED_WRITES: &str = "SET idle_in_transaction_session_timeout = '2min'";
/// Otherwise a statement whose connection was closed runs or waits on, beside the pool's others.
/// It is refused before PostgreSQL 14, and on Windows.
const END_ABANDONED_STATEMENTS: &str = "SET client_connection_check_interval = '1s'";
/// A plain `BEGIN` would lose concurrent updates.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SELECT value FROM counters WHERE name = 'events' FOR UPDATE";

/// A connection that has been idle for longer is tested before it is used.
const PING_AFTER_IDLE: Duration = Duration::from_millis(50);
const PING_TIMEOUT: Duration = Duration::from_secs(3);
/// A firewall may have forgotten a connection that has been idle for longer.
const MAX_IDLE: Duration = Duration::from_secs(10 * 60);
const MAX_LIFETIME: Duration = Duration::from_secs(30 * 60);
const RECONNECT_DELAY: Duration = Duration::from_millis(100);
/// PostgreSQL's code for "starting up" and "shutting down".
pub(crate) const CANNOT_CONNECT_NOW: &str = "57P03";
const TOO_MANY_CONNECTIONS: &str = "53300";

pub(crate) struct Pool(pool::Pool<Manager>);

struct Manager(PgConnectOptions);

struct Connection {
    postgres: PgConnection,
    idle_since: Instant,
}

/// A connection that is out of its pool. A transaction that is still open ends with it.
pub(crate) struct PooledConnection {
    connection: Option<Object<Manager>>,
    is_in_transaction: bool,
    /// The last statement failed or was given up.
    may_be_broken: bool,
}

impl Pool {
    pub(crate) fn new(url: &str, size: usize, timeout: Duration) -> Result<Self> {
        let options = url.parse::<PgConnectOptions>()?;
        let manager = Manager(options.statement_cache_capacity(STATEMENT_CACHE_CAPACITY));
        Ok(Self(pool::Pool::new(manager, size, timeout)))
    }

    pub(crate) async fn acquire(&self) -> Result<PooledConnection> {
        Ok(PooledConnection {
            connection: Some(self.0.get().await?),
            is_in_transaction: false,
            may_be_broken: false,
        })
    }

    pub(crate) async fn close(&self) {
        for connection in self.0.close().await {
            timeout(PING_TIMEOUT, connection.postgres.close())
                .await
                .ok();
        }
    }
}

impl managed::Manager for Manager {
    type Type = Connection;
    type Error = DatabaseError;

    async fn create(&self) -> Result<Connection> {
        loop {
            match Box::pin(Connection::open(&self.0)).await {
                Err(cause) if is_transient(&cause) => sleep(RECONNECT_DELAY).await,
                opened => return Ok(opened?),
            }
        }
    }

    async fn recycle(
        &self,
        connection: &mut Connection,
        metrics: &Metrics,
    ) -> RecycleResult<DatabaseError> {
        let idle = connection.idle_since.elapsed();
        if idle >= MAX_IDLE || metrics.age() >= MAX_LIFETIME {
            Err(RecycleError::message("it is too old"))
        } else if idle < PING_AFTER_IDLE || connection.answers().await {
            Ok(())
        } else {
            Err(RecycleError::message("it does not answer"))
        }
    }
}

fn is_transient(cause: &sqlx::Error) -> bool {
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
        postgres.execute(END_ABANDONED_WRITES).await?;
        match postgres.execute(END_ABANDONED_STATEMENTS).await {
            Ok(_) | Err(sqlx::Error::Database(_)) => {}
            Err(cause) => return Err(cause),
        }
        Ok(Self {
            postgres,
            idle_since: Instant::now(),
        })
    }

    async fn answers(&mut self) -> bool {
        let answer = timeout(PING_TIMEOUT, self.postgres.ping()).await;
        matches!(answer, Ok(Ok(())))
    }

    async fn rolls_back(&mut self) -> bool {
        let answer = timeout(PING_TIMEOUT, self.postgres.execute("ROLLBACK")).await;
        matches!(answer, Ok(Ok(_)))
    }
}

impl Drop for PooledConnection {
    fn drop(&mut self) {
        let Some(mut connection) = self.connection.take() else {
            return;
        };
        connection.idle_since = Instant::now();
        let is_in_transaction = self.is_in_transaction;
        if !is_in_transaction && !self.may_be_broken {
            return;
        }
        let unchecked = Unchecked(Some(connection));
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(unchecked.check(is_in_transaction));
        }
    }
}

/// Is closed unless it passes its check, even if that never runs. Closing ends a transaction too.
struct Unchecked(Option<Object<Manager>>);

impl Unchecked {
    async fn check(mut self, is_in_transaction: bool) {
        let is_sound = match &mut self.0 {
            Some(connection) if is_in_transaction => connection.rolls_back().await,
            Some(connection) => connection.answers().await,
            None => false,
        };
        if is_sound {
            drop(self.0.take());
        }
    }
}

impl Drop for Unchecked {
    fn drop(&mut self) {
        drop(self.0.take().map(Object::take));
    }
}

impl PooledConnection {
    /// Waits for the write lock.
    pub(crate) async fn begin(&mut self) -> Result<()> {
        self.is_in_transaction = true;
        self.command(BEGIN).await
    }

    pub(crate) async fn commit(&mut self) -> Result<()> {
        self.command("COMMIT").await?;
        self.is_in_transaction = false;
        Ok(())
    }

    async fn command(&mut self, text: &'static str) -> Result<()> {
        self.start()?.execute(text).await?;
        self.may_be_broken = false;
        Ok(())
    }

    pub(crate) async fn run(&mut self, statement: Statement) -> Result<Outcome> {
        let mut query = sqlx::query(AssertSqlSafe(statement.text));
        for parameter in statement.parameters {
            query = match parameter {
                Parameter::Text(value) => query.bind(value),
                Parameter::Integer(value) => query.bind(value),
                Parameter::Bytes(value) => query.bind(value),
            };
        }
        let mut outcome = Outcome::default();
        let mut results = self.start()?.fetch_many(query);
        while let Some(result) = results.try_next().await? {
            match result {
                Either::Left(done) => outcome.changed += done.rows_affected(),
                Either::Right(row) => outcome.rows.push(row.into()),
            }
        }
        drop(results);
        self.may_be_broken = false;
        Ok(outcome)
    }

    /// The connection, for a statement that is about to start.
    fn start(&mut self) -> Result<&mut PgConnection> {
        self.may_be_broken = true;
        let connection = self
            .connection
            .as_mut()
            .ok_or(DatabaseError::ConnectionLost)?;
        Ok(&mut connection.postgres)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    /// With one connection, so that temporary tables show whether it is still the same.
    fn pool() -> Option<Pool> {
        let Ok(url) = std::env::var("COUNTERSIGN_TEST_POSTGRES_URL") else {
            let why = "COUNTERSIGN_TEST_POSTGRES_URL is not set; scripts/test sets it";
            assert!(std::env::var_os("COUNTERSIGN_NO_SKIPS").is_none(), "{why}");
            writeln!(std::io::stderr(), "SKIPPED a test of the pool: {why}").unwrap();
            return None;
        };
        Some(Pool::new(&url, 1, Duration::from_secs(30)).unwrap())
    }

    async fn run(connection: &mut PooledConnection, text: &'static str) -> Result<Vec<i64>> {
        let statement = Statement {
            text: text.into(),
            parameters: Vec::new(),
        };
        let rows = connection.run(statement).await?.rows;
        Ok(rows.iter().map(|row| row.integer(0).unwrap()).collect())
    }

    #[tokio::test]
    async fn a_transaction_that_is_given_up_during_a_statement_leaves_nothing_to_the_next() {
        let Some(pool) = pool() else { return };
        let mut connection = pool.acquire().await.unwrap();
        let table = "CREATE TEMPORARY TABLE counters (name TEXT, value BIGINT)";
        run(&mut connection, table).await.unwrap();
        connection.begin().await.unwrap();
        let insert = "INSERT INTO counters VALUES ('events', 7)";
        run(&mut connection, insert).await.unwrap();
        let slow = run(&mut connection, "SELECT 9 FROM pg_sleep(0.5)");
        assert!(timeout(Duration::from_millis(100), slow).await.is_err());
        drop(connection);

        let mut connection = pool.acquire().await.unwrap();
        let count = run(&mut connection, "SELECT COUNT(*) FROM counters").await;
        assert_eq!(count.unwrap(), [0]);
    }

    #[tokio::test]
    async fn a_long_statement_that_is_given_up_does_not_go_on_beside_the_pool() {
        let Some(pool) = pool() else { return };
        let mut connection = pool.acquire().await.unwrap();
        let running = "SELECT COUNT(*) FROM pg_stat_activity
            WHERE state = 'active' AND query = 'SELECT 8 FROM pg_sleep(100)'";
        let slow = run(&mut connection, "SELECT 8 FROM pg_sleep(100)");
        assert!(timeout(Duration::from_secs(1), slow).await.is_err());
        drop(connection);

        let mut connection = pool.acquire().await.unwrap();
        let has_ended = async {
            while run(&mut connection, running).await.unwrap() != [0] {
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
