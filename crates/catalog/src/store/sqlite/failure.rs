//! SQLite's errors in the shape of PostgreSQL's, so that callers know one kind.

use std::borrow::Cow;

use sqlx::error::{DatabaseError, ErrorKind};

type AnyError = dyn std::error::Error + Send + Sync;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Failure {
    message: String,
    code: Option<i32>,
}

pub(super) fn failure(cause: rusqlite::Error) -> sqlx::Error {
    sqlx::Error::Database(Box::new(Failure {
        message: cause.to_string(),
        code: cause.sqlite_error().map(|error| error.extended_code),
    }))
}

impl DatabaseError for Failure {
    fn message(&self) -> &str {
        &self.message
    }

    fn code(&self) -> Option<Cow<'_, str>> {
        self.code.map(|code| code.to_string().into())
    }

    fn as_error(&self) -> &AnyError {
        self
    }

    fn as_error_mut(&mut self) -> &mut AnyError {
        self
    }

    fn into_error(self: Box<Self>) -> Box<AnyError> {
        self
    }

    fn kind(&self) -> ErrorKind {
        ErrorKind::Other
    }
}
