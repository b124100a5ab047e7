//! PostgreSQL, through sqlx's connections.
//!
//! A pooler such as PgBouncer may give each transaction another session. So behind one, nothing is
//! kept in the session: each statement is prepared anew, in a transaction that brings the settings.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use deadpool::managed::{self, Metrics, Object, RecycleError, RecycleResult};
use futures_util::TryStreamExt;
use sqlx::postgres::{PgConnectOptions, Postgres};
use sqlx::{AssertSqlSafe, Connection as _, Either, Executor, PgConnection, Row as _};
use sqlx::{Column as _, SqlSafeStr, Statement as _, Type};
use tokio::time::{sleep, timeout};

use crate::deferred::Counters;
use crate::query::{Outcome, STATEMENT_CACHE_CAPACITY, Statement};
use crate::row::Names;
use crate::{Claim, DatabaseError, Parameter, claim, pool};

type Result<T> = std::result::Result<T, DatabaseError>;

/// Every statement is written for an index. Left to itself, PostgreSQL plans whole-table reads
/// while a table is small and goes on using them as it grows. The cost that it gives to such a read
/// where there is no other way would start the JIT compiler.
///
/// `force_generic_plan` would save some planning, but a plan for a list of ids that was made on
/// empty tables takes most of a second once they hold thousands.
const PLANNING: [&str; 2] = ["enable_seqscan = off", "jit = off"];
/// A replica that is frozen or cut off in a write would keep the write lock from all others.
const END_ABANDONED_WRITES: &str = "idle_in_transaction_session_timeout = '2min'";
/// Otherwise a statement whose connection was closed runs or waits on, beside the pool's others.
/// It is refused before PostgreSQL 14, and on Windows.
const END_ABANDONED_STATEMENTS: &str = "client_connection_check_interval = '1s'";
/// A plain `BEGIN` would lose concurrent updates.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED";
/// A pooler opens its sessions before it knows the client, whose parameters it then sets or drops.
const IS_DIRECT: &str = "SELECT COUNT(*) = 3 FROM pg_catalog.pg_settings
    WHERE name IN ('TimeZone', 'DateStyle', 'application_name') AND source = 'client'";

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
    /// Behind a pooler, what begins each transaction and gives it the settings.
    pooled_begin: Option<String>,
}

/// A connection that is out of its pool. A transaction that is still open ends with it.
pub(crate) struct PooledConnection {
    connection: Option<Object<Manager>>,
    is_in_transaction: bool,
    /// Behind a pooler, the transaction around a single statement has not ended.
    is_wrapped: bool,
    /// The last statement failed or was given up.
    may_be_broken: bool,
}

/// PgBouncer refuses `extra_float_digits`, which only concerns floats that are sent as text.
fn options(url: &str) -> sqlx::Result<PgConnectOptions> {
    let options = url.parse::<PgConnectOptions>()?.extra_float_digits(None);
    Ok(match options.get_application_name() {
        Some(_) => options,
        None => options.application_name("countersign-server"),
    })
}

/// A connection that leaves no prepared statement in its session.
pub(crate) async fn connect(url: &str) -> sqlx::Result<PgConnection> {
    PgConnection::connect_with(&options(url)?.statement_cache_capacity(0)).await
}

impl Pool {
    pub(crate) fn new(url: &str, size: usize, timeout: Duration) -> Result<Self> {
        let manager = Manager(options(url)?.statement_cache_capacity(STATEMENT_CACHE_CAPACITY));
        Ok(Self(pool::Pool::new(manager, size, timeout)))
    }

    pub(crate) async fn acquire(&self) -> Result<PooledConnection> {
        Ok(PooledConnection {
            connection: Some(self.0.get().await?),
            is_in_transaction: false,
            is_wrapped: false,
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
        let is_direct: bool = postgres.fetch_one(IS_DIRECT).await?.try_get(0)?;
        let set = if is_direct { "SET" } else { "SET LOCAL" };
        let mut settings = Vec::from(PLANNING);
        settings.push(END_ABANDONED_WRITES);
        // Beside another statement, `SET LOCAL` has a transaction and gives no warning.
        let trial = format!("{set} {END_ABANDONED_STATEMENTS}; SELECT 1");
        match postgres.execute(AssertSqlSafe(trial)).await {
            Ok(_) => settings.push(END_ABANDONED_STATEMENTS),
            Err(sqlx::Error::Database(_)) => {}
            Err(cause) => return Err(cause),
        }
        let settings = Vec::from_iter(settings.iter().map(|one| format!("{set} {one}"))).join("; ");
        let pooled_begin = (!is_direct).then(|| format!("{BEGIN}; {settings}"));
        if is_direct {
            postgres.execute(AssertSqlSafe(settings)).await?;
        }
        Ok(Self {
            postgres,
            idle_since: Instant::now(),
            pooled_begin,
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
        let is_in_transaction = self.is_in_transaction || self.is_wrapped;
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
    /// Waits for the claim's locks. Returns the counters if the write lock is among them.
    pub(crate) async fn begin(&mut self, claim: &Claim) -> Result<Option<Counters>> {
        self.is_in_transaction = true;
        let begin = self.pooled_begin().unwrap_or(BEGIN);
        let locks = format!("{begin}; {}", claim.first_locks());
        let counters = self.take_locks(locks).await?;
        Ok((!claim.is_of_parts()).then_some(counters))
    }

    /// Waits for the write lock, in a write to parts.
    pub(crate) async fn lock(&mut self) -> Result<Counters> {
        self.take_locks(claim::last_locks()).await
    }

    async fn take_locks(&mut self, text: String) -> Result<Counters> {
        let rows = self.start()?.fetch_all(AssertSqlSafe(text)).await?;
        self.may_be_broken = false;
        // A lock answers with one column.
        let counters = rows.iter().filter(|row| row.len() == 2);
        counters
            .map(|row| Ok((row.try_get(0)?, row.try_get(1)?)))
            .collect()
    }

    pub(crate) async fn commit(&mut self) -> Result<()> {
        self.command("COMMIT").await?;
        self.is_in_transaction = false;
        Ok(())
    }

    async fn command(&mut self, text: impl Into<String>) -> Result<()> {
        self.start()?.execute(AssertSqlSafe(text.into())).await?;
        self.may_be_broken = false;
        Ok(())
    }

    pub(crate) fn pooled_begin(&self) -> Option<&str> {
        self.connection.as_ref()?.pooled_begin.as_deref()
    }

    pub(crate) async fn run(&mut self, statement: Statement) -> Result<Outcome> {
        match self.pooled_begin().filter(|_| !self.is_in_transaction) {
            Some(begin) => {
                let begin = begin.to_owned();
                Box::pin(self.run_wrapped(begin, statement)).await
            }
            None => self.run_bare(statement).await,
        }
    }

    /// Preparing and running are two exchanges, which must reach the same session.
    async fn run_wrapped(&mut self, begin: String, statement: Statement) -> Result<Outcome> {
        if self.is_wrapped {
            // The last statement failed or was given up.
            self.command("ROLLBACK").await?;
        }
        self.is_wrapped = true;
        self.command(begin).await?;
        let outcome = self.run_bare(statement).await?;
        self.command("COMMIT").await?;
        self.is_wrapped = false;
        Ok(outcome)
    }

    async fn run_bare(&mut self, statement: Statement) -> Result<Outcome> {
        let is_kept = self.pooled_begin().is_none();
        let mut query = sqlx::query(AssertSqlSafe(statement.text)).persistent(is_kept);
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

    /// It asks the database only the first time, and then keeps the statement prepared.
    pub(crate) async fn column_names(&mut self, statement: Statement) -> Result<Names> {
        let kinds = statement.parameters.iter().map(|value| match value {
            Parameter::Text(_) => <String as Type<Postgres>>::type_info(),
            Parameter::Integer(_) => <i64 as Type<Postgres>>::type_info(),
            Parameter::Bytes(_) => <Vec<u8> as Type<Postgres>>::type_info(),
        });
        let kinds = Vec::from_iter(kinds);
        let text = AssertSqlSafe(statement.text).into_sql_str();
        let prepared = self.start()?.prepare_with(text, &kinds).await?;
        self.may_be_broken = false;
        Ok(Names::of(prepared.columns().iter().map(|own| own.name())))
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
    async fn a_direct_connection_keeps_its_statements_and_settings() {
        let Some(pool) = pool() else { return };
        let mut connection = pool.acquire().await.unwrap();
        assert_eq!(connection.pooled_begin(), None);
        let kept =
            "SELECT COUNT(*) FROM pg_prepared_statements WHERE current_setting('jit') = 'off'";
        assert_eq!(run(&mut connection, kept).await.unwrap(), [1]);
    }

    #[tokio::test]
    async fn a_transaction_that_is_given_up_during_a_statement_leaves_nothing_to_the_next() {
        let Some(pool) = pool() else { return };
        let mut connection = pool.acquire().await.unwrap();
        let table = "CREATE TEMPORARY TABLE counters (name TEXT, value BIGINT)";
        run(&mut connection, table).await.unwrap();
        connection.begin(&Claim::Everything).await.unwrap();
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
