use std::path::Path;
use std::time::{Duration, Instant};

use sqlx::error::DatabaseError;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{Connection, SqliteConnection};

use super::dialect::SqliteSql;
use crate::driver::{Cancelling, Driver, Refusal, Session, in_transaction};
use crate::{Dialect, QueryError, Row, Storage};

pub struct SqliteDriver {
    connection: SqliteConnection,
    timeout: Duration,
}

impl SqliteDriver {
    pub async fn connect(path: &Path, timeout: Duration) -> Result<Self, sqlx::Error> {
        std::fs::metadata(path)?;
        let options = SqliteConnectOptions::new()
            .filename(path)
            .read_only(true)
            .pragma("query_only", "ON")
            .with_regexp();
        Ok(Self {
            connection: SqliteConnection::connect_with(&options).await?,
            timeout,
        })
    }
}

impl Driver for SqliteDriver {
    const DIALECT: &'static dyn Dialect = &SqliteSql;
    const HAS_SCHEMAS: bool = false;

    async fn read(
        &mut self,
        sql: &str,
        max_rows: usize,
        has_begun: &mut bool,
    ) -> Result<Vec<Row>, sqlx::Error> {
        let (connection, timeout, started) = (&mut self.connection, self.timeout, Instant::now());
        connection
            .lock_handle()
            .await?
            .set_progress_handler(10_000, move || started.elapsed() < timeout);
        in_transaction::<sqlx::Sqlite>(connection, "BEGIN", sql, max_rows, has_begun).await
    }

    /// Its query runs in this process, and ends with it.
    fn canceller(&self) -> Cancelling {
        Box::pin(async { Ok(()) })
    }

    fn classify(error: &dyn DatabaseError) -> Refusal {
        match error.code().as_deref() {
            Some("9") => Refusal::Timeout,
            // The code of whatever a function or an expression refuses.
            Some("1") => Refusal::Query,
            _ => Refusal::Server,
        }
    }

    fn columns_query(_: Option<&str>, name: &str) -> String {
        format!(
            "SELECT 'main', s.name, c.name, c.type, '' FROM sqlite_schema s, pragma_table_xinfo(s.name) c
            WHERE s.type IN ('table', 'view') AND lower(s.name) = lower({name})"
        )
    }

    fn storage(_: &str) -> Storage {
        Storage::Untyped
    }

    fn check_address(_: &mut Session<Self>) -> Result<(), QueryError> {
        Ok(())
    }
}
