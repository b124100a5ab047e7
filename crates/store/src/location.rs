//! Where an installation's database is.

use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sqlx::{AnyConnection, Connection};

use crate::standalone::Standalone;
use crate::{Error, Lock, Result, postgres};

/// Not `Debug`, since a URL may hold a password.
#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(String),
}

impl Location {
    pub fn of(data_dir: &Path, url: Option<&str>) -> Result<Self> {
        let refuse = |message: &str| Err(Error::Refused(message.to_owned()));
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
            Self::Sqlite(file) if !file.is_file() => Err(Error::Refused(format!(
                "there is no database at {}. Name the server's with --data-dir or --database-url.",
                file.display()
            ))),
            _ => Ok(()),
        }
    }

    /// A connection outside the pools. `mode` is SQLite's: `rw`, or `rwc` to create the file.
    pub(crate) async fn connect(&self, mode: &str) -> Result<Standalone> {
        Ok(match self {
            Self::Sqlite(file) => {
                sqlx::any::install_default_drivers();
                let file = file.to_string_lossy();
                let file = utf8_percent_encode(&file, NON_ALPHANUMERIC);
                let url = format!("sqlite:{file}?mode={mode}");
                Standalone::Sqlite(AnyConnection::connect(&url).await?)
            }
            Self::Postgres(url) => Standalone::Postgres(postgres::connect(url).await?),
        })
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
