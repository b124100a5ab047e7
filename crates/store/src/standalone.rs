//! A connection outside the pools, for migrations, backup and restore.
//!
//! sqlx's `AnyConnection` would serve both databases, but it cannot leave out the startup parameter
//! that PgBouncer refuses.

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use sqlx::any::AnyRow;
use sqlx::{Any, AnyConnection, AssertSqlSafe, Connection, PgConnection, Postgres, Row};

use crate::Result;

/// The number is arbitrary. Each database has advisory locks of its own.
const SCHEMA_LOCK: &str = "SELECT pg_advisory_xact_lock(7165064483209180531)";

pub(crate) enum Standalone {
    Sqlite(AnyConnection),
    Postgres(PgConnection),
}

/// A transaction, for the length of which a pooler keeps to one connection.
pub(crate) enum Work<'c> {
    Sqlite(sqlx::Transaction<'c, Any>),
    Postgres(sqlx::Transaction<'c, Postgres>),
}

pub(crate) enum Cell {
    Text(Option<String>),
    Integer(Option<i64>),
    Real(Option<f64>),
    Bytes(Option<Vec<u8>>),
}

impl Standalone {
    /// It sees the database as it is at one moment.
    pub(crate) async fn begin_snapshot(&mut self) -> Result<Work<'_>> {
        let postgres = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
        self.begin("BEGIN", postgres).await
    }

    /// Waits until nobody else migrates or restores, and keeps them waiting in turn.
    pub(crate) async fn begin_alone(&mut self) -> Result<Work<'_>> {
        let postgres = "BEGIN ISOLATION LEVEL READ COMMITTED";
        let mut work = self.begin("BEGIN IMMEDIATE", postgres).await?;
        if matches!(work, Work::Postgres(_)) {
            work.run(SCHEMA_LOCK).await?;
        }
        Ok(work)
    }

    async fn begin(&mut self, sqlite: &'static str, postgres: &'static str) -> Result<Work<'_>> {
        Ok(match self {
            Self::Sqlite(own) => Work::Sqlite(own.begin_with(sqlite).await?),
            Self::Postgres(own) => Work::Postgres(own.begin_with(postgres).await?),
        })
    }

    pub(crate) async fn close(self) -> Result<()> {
        match self {
            Self::Sqlite(own) => own.close().await?,
            Self::Postgres(own) => own.close().await?,
        }
        Ok(())
    }
}

impl Work<'_> {
    pub(crate) async fn run(&mut self, text: impl Into<String>) -> Result<()> {
        let statement = sqlx::raw_sql(AssertSqlSafe(text.into()));
        match self {
            Self::Sqlite(own) => statement.execute(&mut **own).await.map(drop)?,
            Self::Postgres(own) => statement.execute(&mut **own).await.map(drop)?,
        }
        Ok(())
    }

    /// The statement is not kept, since each size of batch is another one.
    pub(crate) async fn run_with(&mut self, text: String, cells: Vec<Cell>) -> Result<()> {
        macro_rules! run_on {
            ($transaction:expr) => {{
                let mut statement = sqlx::query(AssertSqlSafe(text)).persistent(false);
                for cell in cells {
                    statement = match cell {
                        Cell::Text(value) => statement.bind(value),
                        Cell::Integer(value) => statement.bind(value),
                        Cell::Real(value) => statement.bind(value),
                        Cell::Bytes(value) => statement.bind(value),
                    };
                }
                statement.execute(&mut **$transaction).await?;
            }};
        }
        match self {
            Self::Sqlite(own) => run_on!(own),
            Self::Postgres(own) => run_on!(own),
        }
        Ok(())
    }

    pub(crate) fn rows(&mut self, text: String) -> BoxStream<'_, sqlx::Result<AnyRow>> {
        let text = AssertSqlSafe(text);
        match self {
            Self::Sqlite(own) => sqlx::query(text).fetch(&mut **own),
            Self::Postgres(own) => {
                let rows = sqlx::query(text).fetch(&mut **own);
                rows.map(|row| AnyRow::try_from(&row?)).boxed()
            }
        }
    }

    /// The first value of each row.
    pub(crate) async fn column<T>(&mut self, text: &str) -> Result<Vec<T>>
    where
        T: for<'r> sqlx::Decode<'r, Any> + sqlx::Type<Any>,
    {
        let rows: Vec<AnyRow> = self.rows(text.to_owned()).try_collect().await?;
        rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    pub(crate) async fn commit(self) -> Result<()> {
        match self {
            Self::Sqlite(own) => own.commit().await?,
            Self::Postgres(own) => own.commit().await?,
        }
        Ok(())
    }
}
