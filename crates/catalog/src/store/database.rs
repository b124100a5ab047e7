//! The pools of connections, and the place where a statement goes to one database or the other.

use std::sync::Arc;
use std::time::Duration;

use sqlx::{AnyConnection, Connection, PgPool};

use super::{Location, Outcome, Parameter, Statement, migrations, postgres, sqlite};
use crate::{Result, links, secrets};

const SQLITE_READERS: u32 = 6;
const SQLITE_READER_CACHE_KIB: u32 = 4000;
const SQLITE_WRITER_CACHE_KIB: u32 = 16_000;
const POSTGRES_READERS: u32 = 12;
const POSTGRES_WRITERS: u32 = 4;
const WAIT_FOR_READER: Duration = Duration::from_secs(10);
const WAIT_FOR_WRITER: Duration = Duration::from_secs(60);

/// Writers queue in a pool of their own, so that they never keep a page waiting.
pub(crate) struct Database {
    readers: Pool,
    writers: Pool,
}

enum Pool {
    Sqlite(Arc<sqlite::Pool>),
    Postgres(PgPool),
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
                    writers: pool(1, SQLITE_WRITER_CACHE_KIB, WAIT_FOR_WRITER),
                }
            }
            Location::Postgres(url) => Self {
                readers: Pool::Postgres(postgres::pool(url, POSTGRES_READERS, WAIT_FOR_READER)?),
                writers: Pool::Postgres(postgres::pool(url, POSTGRES_WRITERS, WAIT_FOR_WRITER)?),
            },
        })
    }

    pub(super) async fn reader(&self) -> sqlx::Result<Link> {
        self.readers.acquire().await
    }

    pub(super) async fn writer(&self) -> sqlx::Result<Link> {
        self.writers.acquire().await
    }

    /// A transaction that holds the write lock.
    pub(super) async fn exclusive(&self) -> sqlx::Result<Link> {
        Ok(match &self.writers {
            Pool::Sqlite(pool) => {
                let mut link = pool.acquire().await?;
                link.begin().await?;
                Link::Sqlite(link.into())
            }
            Pool::Postgres(pool) => Link::Postgres(postgres::Link::exclusive(pool).await?.into()),
        })
    }

    /// A random name that tells this database from any other that an index may have followed.
    pub(crate) async fn installation(&self) -> Result<String> {
        let statement = Statement {
            text: "INSERT INTO settings (name, value) VALUES ('installation', $1)
                   ON CONFLICT (name) DO UPDATE SET value = settings.value RETURNING value"
                .into(),
            parameters: vec![Parameter::Text(Some(secrets::random()?))],
        };
        let rows = self.writer().await?.run(statement).await?.rows;
        rows.first().ok_or(sqlx::Error::RowNotFound)?.text(0)
    }

    pub(crate) async fn close(&self) {
        for pool in [&self.readers, &self.writers] {
            match pool {
                Pool::Sqlite(pool) => pool.close().await,
                Pool::Postgres(pool) => pool.close().await,
            }
        }
    }
}

/// On a plain connection, whose failure names the cause. A pool would retry in silence.
async fn migrate(location: &Location) -> Result<()> {
    sqlx::any::install_default_drivers();
    let mut connection = match location {
        Location::Sqlite(file) => {
            let url = format!("sqlite:{}?mode=rwc", links::encode(&file.to_string_lossy()));
            let mut connection = AnyConnection::connect(&url).await?;
            sqlx::query("PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL")
                .execute(&mut connection)
                .await?;
            connection
        }
        Location::Postgres(url) => AnyConnection::connect(url).await?,
    };
    migrations::run_to(migrations::latest(), &mut connection).await?;
    Ok(connection.close().await?)
}

impl Pool {
    async fn acquire(&self) -> sqlx::Result<Link> {
        Ok(match self {
            Self::Sqlite(pool) => Link::Sqlite(pool.acquire().await?.into()),
            Self::Postgres(pool) => {
                let connection = Box::pin(pool.acquire()).await?;
                Link::Postgres(postgres::Link::Pooled(connection).into())
            }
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
            Self::Postgres(link) => link.commit().await,
        }
    }
}
