//! Queries on a database, which runs them itself. Only counts and samples come back.

use std::fmt;
use std::time::Duration;

use contract::quantity::format_duration;
use futures::TryStreamExt;
use sqlx::error::DatabaseError;
use sqlx::{AssertSqlSafe, ColumnIndex, Database, Decode, Executor, Row as _, SqlSafeStr};
use tokio::runtime::Handle;

use super::{
    CONNECT_TIMEOUT, Driver, Refusal, cannot_read, interruption, tables, unreachable, within,
};
use crate::connection::WITHHELD;
use crate::{
    Connection, Data, Dialect, Error, Found, Malformed, QueryError, Request, Row, Table, Wanted,
};

/// How long after the timeout a silent server counts as gone.
const GRACE: Duration = Duration::from_secs(15);

pub struct Session<D> {
    driver: D,
    /// Without the user and the password.
    pub name: String,
    /// That of tables whose name gives none.
    pub(super) schema: Option<String>,
    timeout: Duration,
    runtime: Handle,
    /// Why the connection is gone, so that the other tables do not each wait for it.
    lost: Option<Error>,
}

impl<D: Driver> Session<D> {
    pub fn open(
        database: &dyn fmt::Display,
        schema: Option<&str>,
        request: &Request,
        connecting: impl Future<Output = Result<D, sqlx::Error>>,
    ) -> Result<Data, Error> {
        crate::running::prepare();
        let driver = (request.runtime).block_on(within(CONNECT_TIMEOUT, connecting));
        Ok(Data::Tables(Box::new(Self {
            driver: driver.map_err(|error| unreachable(database, &error))?,
            name: database.to_string(),
            schema: schema.map(str::to_owned),
            timeout: request.options.timeout,
            runtime: request.runtime.clone(),
            lost: None,
        })))
    }

    fn read(&mut self, sql: &str, max_rows: usize) -> Result<Vec<Row>, QueryError> {
        if let Some(error) = &self.lost {
            return Err(QueryError::Fatal(error.clone()));
        }
        let mut has_begun = false;
        let reading = interruption::read(&mut self.driver, sql, max_rows, &mut has_begun);
        let answer = (self.runtime).block_on(within(self.timeout.saturating_add(GRACE), reading));
        answer.map_err(|error| match &error {
            sqlx::Error::Database(refusal) => self.explain(refusal.as_ref(), has_begun),
            _ => QueryError::Fatal(self.lost.insert(unreachable(&self.name, &error)).clone()),
        })
    }

    fn explain(&self, error: &dyn DatabaseError, has_begun: bool) -> QueryError {
        match D::classify(error) {
            Refusal::Timeout => QueryError::Stopped(format!(
                "a query on `{}` ran over its limit of {}; --timeout raises it",
                self.name,
                format_duration(self.timeout)
            )),
            Refusal::HiddenRows(advice) => QueryError::Stopped(format!(
                "{}; rows that are hidden cannot be checked, so {advice}",
                error.message()
            )),
            Refusal::Query if has_begun => QueryError::Refused(without_data(error)),
            Refusal::Query | Refusal::Server => QueryError::Refused(error.message().to_owned()),
        }
    }
}

impl<D: Driver> Connection for Session<D> {
    fn dialect(&self) -> &'static dyn Dialect {
        D::DIALECT
    }

    fn find(&mut self, wanted: &Wanted) -> Result<Found, Error> {
        tables::find(self, wanted).map_err(|error| match error {
            QueryError::Fatal(error) => error,
            QueryError::Refused(why) | QueryError::Stopped(why) => {
                Error::Unreachable(cannot_read(&self.name, &why))
            }
        })
    }

    fn query(&mut self, sql: &str) -> Result<Vec<Row>, QueryError> {
        self.read(sql, usize::MAX)
    }

    fn custom_query(&mut self, sql: &str) -> Result<Option<Row>, QueryError> {
        Ok(self.read(sql, 1)?.pop())
    }

    fn last_change(&mut self, _: &Table) -> Result<Option<jiff::Timestamp>, QueryError> {
        Ok(None)
    }

    fn repeated_keys(&mut self, _: &str) -> Option<String> {
        None
    }

    fn malformed(&self, _: &Table) -> Malformed {
        Malformed::default()
    }
}

/// Why a query failed while it read rows. The server's own words may quote one of them.
fn without_data(error: &dyn DatabaseError) -> String {
    let code = error.code().unwrap_or_default();
    let what = match &*code {
        "21000" => "a subquery gave more than one row",
        "22003" => "a number is out of range",
        "22007" | "22008" | "22018" | "22P02" => "a value cannot be converted to another type",
        "22012" => "a number was divided by zero",
        "2201B" => "a regular expression is invalid",
        "42501" => "the user lacks a right",
        _ => "the query failed on a row",
    };
    format!("{what} (code {code}); {WITHHELD}")
}

/// Zero would mean no timeout, and the servers take no more than 32 bits.
pub fn millis(timeout: Duration) -> u128 {
    timeout.as_millis().clamp(1, i32::MAX as u128)
}

/// Each query has a transaction of its own, so that nothing it sets outlives it.
pub async fn in_transaction<D: Database>(
    connection: &mut D::Connection,
    begin: &str,
    sql: &str,
    max_rows: usize,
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
        while rows.len() < max_rows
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
