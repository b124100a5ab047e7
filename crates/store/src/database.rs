//! An open database, and its pools of connections.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::connection::Backend;
use crate::outage::Outage;
use crate::{Claim, Connection, DatabaseError, Error, Location, Result, Transaction};
use crate::{migrations, postgres, sql, sqlite};

const SQLITE_READERS: usize = 6;
const SQLITE_READER_CACHE_KIB: u32 = 4000;
const SQLITE_WRITER_CACHE_KIB: u32 = 16_000;
const POSTGRES_READERS: usize = 12;
/// Few, since each commits in its turn, and more would only take the processors from other work.
const POSTGRES_PART_WRITERS: usize = 2;
const POSTGRES_BOOKKEEPERS: usize = 3;
const READER_TIMEOUT: Duration = Duration::from_secs(10);
const WRITER_TIMEOUT: Duration = Duration::from_secs(60);

/// Writers queue in a pool of their own, so that they never keep a page waiting.
pub struct Database {
    readers: Pool,
    /// One connection, so that writes take their turns in the order of asking.
    writer: Pool,
    /// Writes to parts queue here, so that no other waits behind a burst of them.
    /// This pool and the next are `None` on SQLite, where every write needs the same lock.
    part_writers: Option<Pool>,
    bookkeepers: Option<Pool>,
    outage: Outage,
}

enum Pool {
    Sqlite(sqlite::Pool),
    Postgres(postgres::Pool),
}

impl Database {
    /// Creates or upgrades the tables as needed.
    pub async fn open(location: &Location) -> Result<Self> {
        migrations::run(location).await?;
        let outage = Outage::watch(location);
        Ok(match location {
            Location::Sqlite(file) => {
                let pool = |size, cache, timeout| {
                    Pool::Sqlite(sqlite::Pool::new(file, size, cache, timeout))
                };
                Self {
                    readers: pool(SQLITE_READERS, SQLITE_READER_CACHE_KIB, READER_TIMEOUT),
                    writer: pool(1, SQLITE_WRITER_CACHE_KIB, WRITER_TIMEOUT),
                    part_writers: None,
                    bookkeepers: None,
                    outage,
                }
            }
            Location::Postgres(url) => {
                let pool =
                    |size, timeout| postgres::Pool::new(url, size, timeout).map(Pool::Postgres);
                Self {
                    readers: pool(POSTGRES_READERS, READER_TIMEOUT)?,
                    writer: pool(1, WRITER_TIMEOUT)?,
                    part_writers: Some(pool(POSTGRES_PART_WRITERS, WRITER_TIMEOUT)?),
                    bookkeepers: Some(pool(POSTGRES_BOOKKEEPERS, WRITER_TIMEOUT)?),
                    outage,
                }
            }
        })
    }

    pub async fn read(&self) -> Result<Connection> {
        self.connect(&self.readers).await
    }

    /// Waits for the claim's locks, which all replicas share. On SQLite every write runs alone.
    pub async fn write(&self, claim: Claim) -> Result<Transaction> {
        let own = self.part_writers.as_ref().filter(|_| claim.is_of_parts());
        let connection = self.connect(own.unwrap_or(&self.writer)).await?;
        Transaction::begin(connection, claim).await
    }

    /// For single statements that commit by themselves and do not need the write lock.
    pub async fn bookkeeping(&self) -> Result<Connection> {
        let pool = self.bookkeepers.as_ref().unwrap_or(&self.writer);
        self.connect(pool).await
    }

    async fn connect(&self, pool: &Pool) -> Result<Connection> {
        // Boxed, since opening a connection would make the future of every request large.
        let backend = self.outage.interrupts(Box::pin(pool.acquire())).await?;
        Ok(Connection::new(backend, self.outage.clone()))
    }

    /// A random name that tells this database from any other, even one restored from its backup.
    pub async fn installation(&self) -> Result<String> {
        let mut name = [0; 32];
        getrandom::fill(&mut name).map_err(|cause| Error::NoRandomness(cause.into()))?;
        sql!(
            "INSERT INTO settings (name, value) VALUES ('installation', $1)
             ON CONFLICT (name) DO UPDATE SET value = settings.value RETURNING value",
            URL_SAFE_NO_PAD.encode(name)
        )
        .one(&mut self.bookkeeping().await?)
        .await
    }

    /// Waits for the connections that are in use.
    pub async fn close(&self) {
        for pool in [&self.readers, &self.writer]
            .into_iter()
            .chain(&self.part_writers)
            .chain(&self.bookkeepers)
        {
            match pool {
                Pool::Sqlite(pool) => pool.close().await,
                Pool::Postgres(pool) => pool.close().await,
            }
        }
    }
}

impl Pool {
    async fn acquire(&self) -> Result<Backend, DatabaseError> {
        Ok(match self {
            Self::Sqlite(pool) => Backend::Sqlite(pool.acquire().await?.into()),
            Self::Postgres(pool) => Backend::Postgres(pool.acquire().await?.into()),
        })
    }
}
