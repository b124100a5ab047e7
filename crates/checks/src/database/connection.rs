//! A connection that can only read, and only for so long.

use std::time::{Duration, Instant};

use futures::TryStreamExt;
use sqlx::error::DatabaseError;
use sqlx::mysql::{MySqlConnectOptions, MySqlDatabaseError};
use sqlx::postgres::PgDatabaseError;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{
    AssertSqlSafe, ColumnIndex, Connection as _, Database, Decode, Executor, MySqlConnection,
    PgConnection, Row as _, SqlSafeStr, SqliteConnection,
};

use crate::engine::Row;
use crate::sql::Dialect;
use crate::{Options, Source};

pub enum Connection {
    /// With the statements that begin each transaction.
    Postgres(PgConnection, String),
    MySql(MySqlConnection),
    Sqlite(SqliteConnection),
}

impl Connection {
    pub async fn open(source: &Source, options: &Options) -> Result<Self, sqlx::Error> {
        let limit = options.time_limit;
        match source {
            Source::Postgres(url) => {
                let connection = PgConnection::connect(url.as_str()).await?;
                Ok(Self::Postgres(connection, postgres_begin(options)))
            }
            Source::MySql(url) => {
                let mut options: MySqlConnectOptions = url.as_str().parse()?;
                if let (None, Ok(password)) = (url.password(), std::env::var("MYSQL_PWD")) {
                    options = options.password(&password);
                }
                let mut connection = MySqlConnection::connect_with(&options).await?;
                // MariaDB and MySQL each know only their own setting.
                let seconds = millis(limit) as f64 / 1e3;
                let mariadb = format!("SET SESSION max_statement_time = {seconds}");
                if connection.execute(AssertSqlSafe(mariadb)).await.is_err() {
                    let mysql = format!("SET SESSION max_execution_time = {}", millis(limit));
                    connection.execute(AssertSqlSafe(mysql)).await?;
                }
                connection
                    .execute("SET SESSION TRANSACTION READ ONLY")
                    .await?;
                Ok(Self::MySql(connection))
            }
            Source::Sqlite(path) => {
                std::fs::metadata(path)?;
                let options = SqliteConnectOptions::new()
                    .filename(path)
                    .read_only(true)
                    .pragma("query_only", "ON")
                    .with_regexp();
                Ok(Self::Sqlite(
                    SqliteConnection::connect_with(&options).await?,
                ))
            }
            Source::Files(_) => Err(std::io::Error::other("it is not a database").into()),
        }
    }

    pub fn dialect(&self) -> Dialect {
        match self {
            Self::Postgres(..) => Dialect::Postgres,
            Self::MySql(_) => Dialect::MySql,
            Self::Sqlite(_) => Dialect::Sqlite,
        }
    }

    /// Each query has a transaction of its own, so that nothing it sets outlives it. `has_begun`
    /// is set once the server has accepted the query, from when on an error may quote a row.
    pub async fn read(
        &mut self,
        sql: &str,
        most: usize,
        limit: Duration,
        has_begun: &mut bool,
    ) -> Result<Vec<Row>, sqlx::Error> {
        match self {
            Self::Postgres(connection, begin) => {
                in_transaction::<sqlx::Postgres>(connection, begin, sql, most, has_begun).await
            }
            Self::MySql(connection) => {
                in_transaction::<sqlx::MySql>(
                    connection,
                    "START TRANSACTION READ ONLY",
                    sql,
                    most,
                    has_begun,
                )
                .await
            }
            Self::Sqlite(connection) => {
                let started = Instant::now();
                let in_time = move || started.elapsed() < limit;
                connection
                    .lock_handle()
                    .await?
                    .set_progress_handler(10_000, in_time);
                in_transaction::<sqlx::Sqlite>(connection, "BEGIN", sql, most, has_begun).await
            }
        }
    }
}

/// Every setting is local, so that none stays behind on a pooled connection. Without
/// `row_security`, a query that a policy would filter is an error.
fn postgres_begin(options: &Options) -> String {
    let begin = format!(
        "BEGIN READ ONLY; SET LOCAL statement_timeout = {}; SET LOCAL TIME ZONE 'UTC'; \
         SET LOCAL standard_conforming_strings = on; SET LOCAL row_security = off",
        millis(options.time_limit)
    );
    let Some(schema) = &options.schema else {
        return begin;
    };
    let first = Dialect::Postgres.string(&Dialect::Postgres.name(schema));
    format!(
        "{begin}; SELECT set_config('search_path', {first} || ',' || current_setting('search_path'), true)"
    )
}

/// Zero would mean no limit, and the servers take no more than 32 bits.
fn millis(limit: Duration) -> u128 {
    limit.as_millis().clamp(1, i32::MAX as u128)
}

pub fn is_timeout(error: &dyn DatabaseError) -> bool {
    match error.try_downcast_ref::<MySqlDatabaseError>() {
        Some(error) => matches!(error.number(), 1969 | 3024),
        None => matches!(error.code().as_deref(), Some("57014" | "9")),
    }
}

/// Its code is that of any missing right, so the place in the server's source tells it apart in
/// every language.
pub fn is_row_security(error: &dyn DatabaseError) -> bool {
    let error = error.try_downcast_ref::<PgDatabaseError>();
    error.is_some_and(|error| error.routine() == Some("check_enable_rls"))
}

async fn in_transaction<D: Database>(
    connection: &mut D::Connection,
    begin: &str,
    sql: &str,
    most: usize,
    has_begun: &mut bool,
) -> Result<Vec<Row>, sqlx::Error>
where
    for<'c> &'c mut D::Connection: Executor<'c, Database = D>,
    for<'r> String: Decode<'r, D>,
    usize: ColumnIndex<D::Row>,
{
    sqlx::raw_sql(AssertSqlSafe(begin))
        .execute(&mut *connection)
        .await?;
    let reading = async {
        // A server prepares only a single statement. Run unprepared, it answers in text.
        (&mut *connection)
            .prepare(AssertSqlSafe(sql).into_sql_str())
            .await?;
        *has_begun = true;
        let mut stream = sqlx::raw_sql(AssertSqlSafe(sql)).fetch(&mut *connection);
        let mut rows = Vec::new();
        while rows.len() < most
            && let Some(row) = stream.try_next().await?
        {
            let cell = |index: usize| row.try_get_unchecked::<Option<String>, _>(index);
            let cell = |index| cell(index).unwrap_or_else(|_| Some('\u{fffd}'.into()));
            rows.push((0..row.len()).map(cell).collect());
        }
        Ok(rows)
    };
    let rows = reading.await;
    match sqlx::raw_sql("ROLLBACK").execute(&mut *connection).await {
        // SQLite ends the transaction itself on some errors.
        Ok(_) | Err(sqlx::Error::Database(_)) => rows,
        Err(lost) => Err(lost),
    }
}
