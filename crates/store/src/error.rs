//! Why the database, or a file of it, could not be used.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::ffi::{SQLITE_FULL, SQLITE_IOERR_SHMSIZE};
use sqlx::migrate::MigrateError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

const POSTGRES_DISK_FULL: &str = "53100";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("database: {0}")]
    Database(#[from] DatabaseError),
    #[error("the database holds an unreadable {kind}: {source}")]
    Unreadable { kind: &'static str, source: Cause },
    #[error("cannot prepare the database: {0}")]
    Migration(#[from] MigrateError),
    #[error("the database was written by a newer release of Countersign; run that release")]
    TooNew,
    /// The migrations have made tables that a backup cannot hold.
    #[error("{0}")]
    UnsupportedSchema(String),
    #[error("cannot {action} {}: {source}", path.display())]
    File {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("{} is cut off or damaged: {source}. Nothing was changed.", path.display())]
    DamagedBackup { path: PathBuf, source: Cause },
    #[error("the system gives no random numbers: {0}")]
    NoRandomness(#[source] Cause),
    /// What the operator asked for cannot be done. The message says what to do instead.
    #[error("{0}")]
    Refused(String),
}

/// The database was not reached, or did not carry a statement out.
#[derive(Debug, thiserror::Error)]
pub enum DatabaseError {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    /// From PostgreSQL, or from a migration or backup of either database.
    #[error(transparent)]
    Sqlx(#[from] sqlx::Error),
    #[error("PostgreSQL is gone: {0}")]
    Outage(#[source] Arc<sqlx::Error>),
    #[error("timed out while waiting for a connection")]
    Timeout,
    #[error("the connections are closed")]
    Closed,
    #[error("the connection was lost with an earlier statement")]
    ConnectionLost,
    #[error("the thread that ran a statement failed: {0}")]
    Thread(#[from] tokio::task::JoinError),
    #[error("the transaction was rolled back")]
    RolledBack,
    #[error("a statement found no row where there must be one")]
    NoRow,
    #[error("a result has no column `{0}`")]
    NoColumn(String),
}

impl Error {
    /// For a stored value that is not the `kind` of thing that it should be.
    pub fn unreadable(kind: &'static str, cause: impl Into<Cause>) -> Self {
        let source = cause.into();
        Self::Unreadable { kind, source }
    }

    pub(crate) fn file(action: &'static str, path: &Path, source: io::Error) -> Self {
        let path = path.to_owned();
        Self::File {
            action,
            path,
            source,
        }
    }
}

impl From<sqlx::Error> for Error {
    fn from(cause: sqlx::Error) -> Self {
        Self::Database(cause.into())
    }
}

impl DatabaseError {
    pub fn is_out_of_space(&self) -> bool {
        match self {
            // The second is a failure to grow the index of the write-ahead log.
            Self::Sqlite(cause) => cause.sqlite_error().is_some_and(|error| {
                matches!(error.extended_code, SQLITE_FULL | SQLITE_IOERR_SHMSIZE)
            }),
            Self::Sqlx(sqlx::Error::Database(cause)) => {
                cause.code().as_deref() == Some(POSTGRES_DISK_FULL)
            }
            _ => false,
        }
    }
}
