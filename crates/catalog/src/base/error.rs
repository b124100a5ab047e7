//! Why the catalog refused or failed. Every message but the last two is written for the user.

use std::error::Error as _;
use std::io;

use api::Blocker;

use crate::base::event::Event;

pub type Result<T, E = Error> = std::result::Result<T, E>;

type Cause = Box<dyn std::error::Error + Send + Sync>;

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
    #[error("Nothing was saved, because this changed while the page was open. {}", actions(.0))]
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
    Storage(#[from] store::DatabaseError),
    #[error("{0}")]
    Internal(#[source] Cause),
}

fn messages(blockers: &[Blocker]) -> String {
    let messages: Vec<&str> = blockers.iter().map(|b| b.message.as_str()).collect();
    messages.join(" ")
}

fn actions(events: &[Event]) -> String {
    let action = |event: &Event| format!("{} {}.", event.actor, event.summary);
    Vec::from_iter(events.iter().map(action)).join(" ")
}

impl Error {
    pub fn invalid(field: &'static str, message: impl Into<String>) -> Self {
        Self::Invalid {
            field,
            message: message.into(),
        }
    }

    /// A failure that is not the user's doing: an error, or a sentence where there is none.
    pub fn internal(cause: impl Into<Cause>) -> Self {
        Self::Internal(cause.into())
    }

    /// Whether a write failed for want of room, in the database or in a file.
    pub fn is_out_of_space(&self) -> bool {
        match self {
            Self::Storage(cause) => cause.is_out_of_space(),
            _ => std::iter::successors(self.source(), |&cause| cause.source())
                .filter_map(|cause| cause.downcast_ref::<io::Error>())
                .any(|cause| cause.kind() == io::ErrorKind::StorageFull),
        }
    }
}

impl From<store::Error> for Error {
    fn from(cause: store::Error) -> Self {
        match cause {
            store::Error::Database(cause) => Self::Storage(cause),
            cause => Self::internal(cause),
        }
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
