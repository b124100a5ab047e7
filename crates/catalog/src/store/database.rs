//! Connections, and the few places where the two databases differ.

use std::path::Path;
use std::time::Duration;

use sqlx::any::AnyPoolOptions;
use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyPool, Executor, Transaction};

use super::{Location, migrations};
use crate::{Result, links, secrets};

const SQLITE_READERS: u32 = 4;
const POSTGRES_READERS: u32 = 12;
const POSTGRES_WRITERS: u32 = 4;
const WAIT_FOR_READER: Duration = Duration::from_secs(10);
const WAIT_FOR_WRITER: Duration = Duration::from_secs(60);
const TRUSTED_FOR: Duration = Duration::from_millis(50);

/// Writers queue in a pool of their own, so that they never keep a page waiting.
pub(crate) struct Database {
    readers: AnyPool,
    writers: AnyPool,
    is_sqlite: bool,
}

impl Database {
    pub(crate) async fn open(location: &Location) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let database = match location {
            Location::Sqlite(file) => Self::sqlite(file).await?,
            Location::Postgres(url) => Self::postgres(url).await?,
        };
        migrations::run(&database.writers).await?;
        Ok(database)
    }

    async fn sqlite(file: &Path) -> Result<Self> {
        let url = format!("sqlite:{}?mode=rwc", links::encode(&file.to_string_lossy()));
        let pool = |size, wait| {
            AnyPoolOptions::new()
                .max_connections(size)
                .acquire_timeout(wait)
                .test_before_acquire(false)
                .after_connect(|connection, _| {
                    // FULL, because an acknowledged write must survive a power cut.
                    const SETTINGS: &str = "PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL;
                        PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON";
                    Box::pin(async move { connection.execute(SETTINGS).await.map(drop) })
                })
        };
        Ok(Self {
            writers: pool(1, WAIT_FOR_WRITER).connect(&url).await?,
            readers: pool(SQLITE_READERS, WAIT_FOR_READER).connect_lazy(&url)?,
            is_sqlite: true,
        })
    }

    async fn postgres(url: &str) -> Result<Self> {
        // A pool retries in silence until its time is up. One plain attempt names the cause.
        <sqlx::AnyConnection as sqlx::Connection>::connect(url).await?;
        let pool = |size, wait| {
            AnyPoolOptions::new()
                .max_connections(size)
                .acquire_timeout(wait)
                .test_before_acquire(false)
                // A connection was tested when it came back. Under load that was a moment ago.
                .before_acquire(|connection, age| {
                    Box::pin(async move {
                        if age.idle_for > TRUSTED_FOR {
                            sqlx::Connection::ping(connection).await?;
                        }
                        Ok(true)
                    })
                })
                .connect_lazy(url)
        };
        Ok(Self {
            readers: pool(POSTGRES_READERS, WAIT_FOR_READER)?,
            writers: pool(POSTGRES_WRITERS, WAIT_FOR_WRITER)?,
            is_sqlite: false,
        })
    }

    pub(super) async fn reader(&self) -> Result<PoolConnection<Any>> {
        Ok(self.readers.acquire().await?)
    }

    pub(super) async fn writer(&self) -> Result<PoolConnection<Any>> {
        Ok(self.writers.acquire().await?)
    }

    /// A transaction that holds the write lock. A plain `BEGIN` would lose concurrent updates.
    pub(super) async fn exclusive(&self) -> Result<Transaction<'static, Any>> {
        if self.is_sqlite {
            return Ok(self.writers.begin_with("BEGIN IMMEDIATE").await?);
        }
        let mut transaction = self
            .writers
            .begin_with("BEGIN ISOLATION LEVEL READ COMMITTED")
            .await?;
        sqlx::query("SELECT value FROM counters WHERE name = 'events' FOR UPDATE")
            .execute(&mut *transaction)
            .await?;
        Ok(transaction)
    }

    /// A random name that tells this database from any other that an index may have followed.
    pub(crate) async fn installation(&self) -> Result<String> {
        Ok(sqlx::query_scalar(
            "INSERT INTO settings (name, value) VALUES ('installation', $1)
             ON CONFLICT (name) DO UPDATE SET value = settings.value RETURNING value",
        )
        .bind(secrets::random()?)
        .fetch_all(&self.writers)
        .await?
        .pop()
        .unwrap_or_default())
    }

    pub(crate) async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }
}
