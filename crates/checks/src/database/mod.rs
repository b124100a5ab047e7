//! PostgreSQL, MySQL and SQLite, which run the SQL themselves. Only counts and samples come back.

mod connection;
mod failures;
mod tables;

use std::time::Duration;

use contract::quantity::format_duration;
use tokio::runtime::Handle;

use crate::engine::{Engine, Found, QueryError, Row};
use crate::outcome::cause;
use crate::plan::TablePlan;
use crate::sql::Dialect;
use crate::{Error, Options, Source};
use connection::Connection;

const CONNECT_LIMIT: Duration = Duration::from_secs(20);
/// How long after the time limit a silent server counts as gone.
const GRACE: Duration = Duration::from_secs(15);

pub struct Database {
    connection: Connection,
    /// Without the user and the password.
    name: String,
    schema: Option<String>,
    time_limit: Duration,
    runtime: Handle,
    /// Why the connection is gone, so that the other tables do not each wait for it.
    lost: Option<Error>,
}

impl Database {
    pub fn connect(source: &Source, options: &Options, runtime: &Handle) -> Result<Self, Error> {
        let name = match source {
            Source::Postgres(url) | Source::MySql(url) => {
                let port = url.port().map_or(String::new(), |port| format!(":{port}"));
                format!(
                    "{}://{}{port}{}",
                    url.scheme(),
                    url.host_str().unwrap_or(""),
                    url.path()
                )
            }
            Source::Sqlite(path) => path.display().to_string(),
            Source::Files(location) => location.clone(),
        };
        // A `/` in a password that is not percent-encoded leaves the rest of it in the path.
        let name = name.rsplit('@').next().unwrap_or("").to_owned();
        let opening = within(CONNECT_LIMIT, Connection::open(source, options));
        Ok(Self {
            connection: runtime
                .block_on(opening)
                .map_err(|error| unreachable(&name, &error))?,
            name,
            schema: options.schema.clone(),
            time_limit: options.time_limit,
            runtime: runtime.clone(),
            lost: None,
        })
    }

    fn read(&mut self, sql: &str, most: usize) -> Result<Vec<Row>, QueryError> {
        if let Some(error) = &self.lost {
            return Err(QueryError::Fatal(error.clone()));
        }
        let mut has_begun = false;
        let reading = (self.connection).read(sql, most, self.time_limit, &mut has_begun);
        let answer = self
            .runtime
            .block_on(within(self.time_limit.saturating_add(GRACE), reading));
        answer.map_err(|error| match &error {
            sqlx::Error::Database(refusal) if connection::is_timeout(refusal.as_ref()) => {
                QueryError::Stopped(format!(
                    "a query on `{}` ran over its limit of {}; --timeout raises it",
                    self.name,
                    format_duration(self.time_limit)
                ))
            }
            sqlx::Error::Database(refusal) if connection::is_row_security(refusal.as_ref()) => {
                QueryError::Stopped(format!(
                    "{}; rows that are hidden cannot be checked, so connect as a user with BYPASSRLS",
                    refusal.message()
                ))
            }
            sqlx::Error::Database(refusal) if has_begun => {
                QueryError::Refused(failures::while_reading(refusal.as_ref(), self.dialect()))
            }
            sqlx::Error::Database(refusal) => QueryError::Refused(refusal.message().to_owned()),
            _ => QueryError::Fatal(self.lost.insert(unreachable(&self.name, &error)).clone()),
        })
    }
}

impl Engine for Database {
    fn dialect(&self) -> Dialect {
        self.connection.dialect()
    }

    fn open(&mut self, plan: &TablePlan) -> Result<Found, Error> {
        tables::find(self, plan).map_err(|error| match error {
            QueryError::Fatal(error) => error,
            QueryError::Refused(why) | QueryError::Stopped(why) => {
                Error::Unreachable(format!("cannot read the database `{}`: {why}", self.name))
            }
        })
    }

    fn query(&mut self, sql: &str) -> Result<Vec<Row>, QueryError> {
        self.read(sql, usize::MAX)
    }

    fn custom_query(&mut self, sql: &str) -> Result<Option<Row>, QueryError> {
        Ok(self.read(sql, 1)?.pop())
    }
}

async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, sqlx::Error>>,
) -> Result<T, sqlx::Error> {
    let silent = |_| std::io::Error::other(format!("no answer within {}", format_duration(limit)));
    tokio::time::timeout(limit, work).await.map_err(silent)?
}

fn unreachable(name: &str, error: &sqlx::Error) -> Error {
    let why = match error {
        sqlx::Error::Io(error) => cause(error),
        sqlx::Error::Database(error) => error.message().to_owned(),
        error => cause(error),
    };
    Error::Unreachable(format!("cannot read the database `{name}`: {why}"))
}
