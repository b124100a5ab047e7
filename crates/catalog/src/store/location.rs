//! Where an installation's database is.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::{AnyConnection, Connection};

use crate::{Error, Result, links};

/// A process that has just been killed takes a moment to let go of its locks.
const LOCK_ATTEMPTS: u32 = 20;
const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(100);

/// Not `Debug`, since a URL may hold a password.
#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(String),
}

/// Keeps other processes out until it is dropped or its own process ends, however that happens.
pub struct Lock {
    _file: File,
}

impl Location {
    pub fn of(data_dir: &Path, url: Option<&str>) -> Result<Self> {
        let refuse = |message| Err(Error::invalid("database-url", message));
        match url.map(|url| (url, url.split_once(':'))) {
            None => Ok(Self::Sqlite(data_dir.join("countersign.db"))),
            Some((_, Some(("sqlite", rest)))) => {
                let path = rest.strip_prefix("//").unwrap_or(rest);
                match path.split('?').next().unwrap_or(path) {
                    ":memory:" => {
                        refuse("An in-memory SQLite database is not supported. Name a file.")
                    }
                    path => Ok(Self::Sqlite(path.into())),
                }
            }
            Some((url, Some(("postgres" | "postgresql", _)))) => Ok(Self::Postgres(url.to_owned())),
            Some(_) => refuse("The database URL must start with postgres:// or sqlite:."),
        }
    }

    /// Fails where opening would create a new SQLite file.
    pub fn require_existing(&self) -> Result<()> {
        match self {
            Self::Sqlite(file) if !file.is_file() => Err(Error::NotFound(format!(
                "there is no database at {}. Name the server's with --data-dir or --database-url.",
                file.display()
            ))),
            _ => Ok(()),
        }
    }

    /// A connection outside the pools. `mode` is SQLite's: `rw`, or `rwc` to create the file.
    pub(crate) async fn connect(&self, mode: &str) -> Result<AnyConnection> {
        sqlx::any::install_default_drivers();
        let url = match self {
            Self::Sqlite(file) => {
                let file = links::encode(&file.to_string_lossy());
                format!("sqlite:{file}?mode={mode}")
            }
            Self::Postgres(url) => url.clone(),
        };
        Ok(AnyConnection::connect(&url).await?)
    }

    /// SQLite takes one server. PostgreSQL takes any number, and has no lock.
    pub async fn lock(&self) -> Result<Option<Lock>> {
        let Self::Sqlite(file) = self else {
            return Ok(None);
        };
        let refusal = format!(
            "another server is using {}. Stop it first: only PostgreSQL takes several servers.",
            file.display()
        );
        let file = file.canonicalize().unwrap_or_else(|_| file.clone());
        Lock::take(&file.with_added_extension("lock"), refusal)
            .await
            .map(Some)
    }
}

impl Lock {
    /// Two servers in one folder would overwrite each other's search index.
    pub async fn on_data_folder(folder: &Path) -> Result<Self> {
        let refusal = format!(
            "another server is using the data folder {}. Stop it first, or name another --data-dir.",
            folder.display()
        );
        Self::take(&folder.join("server.lock"), refusal).await
    }

    async fn take(path: &Path, refusal: String) -> Result<Self> {
        let folder = path.parent().unwrap_or(Path::new(""));
        std::fs::create_dir_all(folder).map_err(|cause| {
            let folder = folder.display();
            Error::Internal(format!("cannot create the data folder {folder}: {cause}"))
        })?;
        let failed = |cause| Error::Internal(format!("cannot lock {}: {cause}", path.display()));
        let file = File::options().create(true).append(true).open(path);
        let file = file.map_err(failed)?;
        for _ in 0..LOCK_ATTEMPTS {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _file: file }),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(BETWEEN_ATTEMPTS).await,
                Err(TryLockError::Error(cause)) => return Err(failed(cause)),
            }
        }
        Err(Error::Conflict(refusal))
    }
}
