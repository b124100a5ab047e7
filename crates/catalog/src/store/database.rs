//! The pools of connections, and the place where a statement goes to one database or the other.

use std::time::Duration;

use sqlx::Connection;

use super::{Location, Outcome, Parameter, Statement, migrations, postgres, sqlite};
use crate::{Result, secrets};

const SQLITE_READERS: u32 = 6;
const SQLITE_READER_CACHE_KIB: u32 = 4000;
const SQLITE_WRITER_CACHE_KIB: u32 = 16_000;
const POSTGRES_READERS: u32 = 12;
const POSTGRES_BOOKKEEPERS: u32 = 3;
const WAIT_FOR_READER: Duration = Duration::from_secs(10);
const WAIT_FOR_WRITER: Duration = Duration::from_secs(60);

/// Writers queue in a pool of their own, so that they never keep a page waiting.
pub(crate) struct Database {
    readers: Pool,
    /// One connection, so that writes take their turns in the order of asking.
    writer: Pool,
    /// None on SQLite, where every write needs the same lock.
    bookkeepers: Option<Pool>,
}

enum Pool {
    Sqlite(sqlite::Pool),
    Postgres(Box<postgres::Pool>),
}

/// A connection, perhaps in a transaction.
pub(super) enum Link {
    Sqlite(Box<sqlite::Link>),
    Postgres(Box<postgres::Link>),
}

impl Database {
    pub(crate) async fn open(location: &Location) -> Result<Self> {
        migrate(location).await?;
        Ok(match location {
            Location::Sqlite(file) => {
                let pool =
                    |size, cache, wait| Pool::Sqlite(sqlite::Pool::new(file, size, cache, wait));
                Self {
                    readers: pool(SQLITE_READERS, SQLITE_READER_CACHE_KIB, WAIT_FOR_READER),
                    writer: pool(1, SQLITE_WRITER_CACHE_KIB, WAIT_FOR_WRITER),
                    bookkeepers: None,
                }
            }
            Location::Postgres(url) => {
                let pool = |size, wait| {
                    postgres::Pool::new(url, size, wait).map(|pool| Pool::Postgres(pool.into()))
                };
                Self {
                    readers: pool(POSTGRES_READERS, WAIT_FOR_READER)?,
                    writer: pool(1, WAIT_FOR_WRITER)?,
                    bookkeepers: Some(pool(POSTGRES_BOOKKEEPERS, WAIT_FOR_WRITER)?),
                }
            }
        })
    }

    pub(super) async fn reader(&self) -> sqlx::Result<Link> {
        self.readers.acquire().await
    }

    pub(super) async fn bookkeeper(&self) -> sqlx::Result<Link> {
        let pool = self.bookkeepers.as_ref().unwrap_or(&self.writer);
        pool.acquire().await
    }

    /// A transaction that holds the write lock.
    pub(super) async fn exclusive(&self) -> sqlx::Result<Link> {
        let mut link = self.writer.acquire().await?;
        match &mut link {
            Link::Sqlite(link) => link.begin().await?,
            Link::Postgres(link) => link.begin().await?,
        }
        Ok(link)
    }

    /// A random name that tells this database from any other that an index may have followed.
    pub(crate) async fn installation(&self) -> Result<String> {
        let statement = Statement {
            text: "INSERT INTO settings (name, value) VALUES ('installation', $1)
                   ON CONFLICT (name) DO UPDATE SET value = settings.value RETURNING value"
                .into(),
            parameters: vec![Parameter::Text(Some(secrets::random()?))],
        };
        let rows = self.bookkeeper().await?.run(statement).await?.rows;
        rows.first().ok_or(sqlx::Error::RowNotFound)?.text(0)
    }

    pub(crate) async fn close(&self) {
        for pool in [&self.readers, &self.writer]
            .into_iter()
            .chain(&self.bookkeepers)
        {
            match pool {
                Pool::Sqlite(pool) => pool.close().await,
                Pool::Postgres(pool) => pool.close().await,
            }
        }
    }
}

/// On a plain connection, whose failure names the cause. A pool would retry in silence.
async fn migrate(location: &Location) -> Result<()> {
    let mut connection = location.connect("rwc").await?;
    if let Location::Sqlite(_) = location {
        sqlx::query("PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL")
            .execute(&mut connection)
            .await?;
    }
    migrations::run_to(migrations::latest(), &mut connection).await?;
    Ok(connection.close().await?)
}

impl Pool {
    async fn acquire(&self) -> sqlx::Result<Link> {
        Ok(match self {
            Self::Sqlite(pool) => Link::Sqlite(pool.acquire().await?.into()),
            Self::Postgres(pool) => Link::Postgres(pool.acquire().await?.into()),
        })
    }
}

impl Link {
    pub(super) async fn run(&mut self, statement: Statement) -> sqlx::Result<Outcome> {
        match self {
            Self::Sqlite(link) => link.run(statement).await,
            Self::Postgres(link) => link.run(statement).await,
        }
    }

    pub(super) async fn commit(self) -> sqlx::Result<()> {
        match self {
            Self::Sqlite(mut link) => link.commit().await,
            Self::Postgres(mut link) => link.commit().await,
        }
    }
}
