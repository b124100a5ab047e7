//! Why the catalog refused or failed. Every message but the last two is written for the user.

use crate::audit::Event;
use crate::proposals::Blocker;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Unauthenticated(String),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    NotFound(String),
    /// Not now: the request was sound, but the state does not allow it.
    #[error("{0}")]
    Conflict(String),
    /// These happened after the page that the write comes from was loaded.
    #[error("Nothing was saved, because this changed while the page was open. {}", deeds(.0))]
    Stale(Vec<Event>),
    #[error("The proposal cannot be released yet. {}", messages(.0))]
    Blocked(Vec<Blocker>),
    #[error("{0}")]
    TooManyAttempts(String),
    /// `field` is the form field or JSON key at fault.
    #[error("{message}")]
    Invalid {
        field: &'static str,
        message: String,
    },
    #[error("{0}")]
    Document(Box<contract::Problem>),
    #[error("database: {0}")]
    Storage(#[from] sqlx::Error),
    #[error("{0}")]
    Internal(String),
}

fn messages(blockers: &[Blocker]) -> String {
    let messages: Vec<&str> = blockers.iter().map(|b| b.message.as_str()).collect();
    messages.join(" ")
}

fn deeds(events: &[Event]) -> String {
    let deed = |event: &Event| format!("{} {}.", event.actor, event.summary);
    Vec::from_iter(events.iter().map(deed)).join(" ")
}

impl Error {
    pub fn invalid(field: &'static str, message: impl Into<String>) -> Self {
        Self::Invalid {
            field,
            message: message.into(),
        }
    }

    /// Whether a write failed for want of room, in the database or in the search index.
    pub fn is_out_of_space(&self) -> bool {
        // SQLite's "full" and its failure to grow the WAL's index; PostgreSQL's `disk_full`.
        const CODES: [&str; 3] = ["13", "4874", "53100"];
        match self {
            Self::Storage(sqlx::Error::Database(cause)) => {
                cause.code().is_some_and(|code| CODES.contains(&&*code))
            }
            Self::Internal(cause) => cause.contains("No space left on device"),
            _ => false,
        }
    }

    pub(crate) fn internal(cause: impl std::fmt::Display) -> Self {
        Self::Internal(cause.to_string())
    }
}

impl From<contract::Problem> for Error {
    fn from(problem: contract::Problem) -> Self {
        Self::Document(Box::new(problem))
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(cause: tokio::task::JoinError) -> Self {
        Self::internal(cause)
    }
}
