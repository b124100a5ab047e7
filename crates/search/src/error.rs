//! Why the index cannot be read or written.

use std::sync::Arc;

/// It can be cloned, since a failed rebuild gives the same error for a while.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("search index: {0}")]
    Io(#[source] Arc<std::io::Error>),
    #[error("search index: {0}")]
    Tantivy(#[from] tantivy::TantivyError),
    #[error("search index: a stored document is unreadable: {0}")]
    Document(#[source] Arc<serde_json::Error>),
    #[error("search index: it has no column `{0}`")]
    MissingColumn(&'static str),
    #[error("search index: `{0}` is no label")]
    Label(String),
    #[error("search index: it has not been built")]
    NotBuilt,
    #[error("search index: it is closed")]
    Closed,
    #[error("search index: {0}")]
    Panicked(#[source] Arc<tokio::task::JoinError>),
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::Io(Arc::new(cause))
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(cause: tokio::task::JoinError) -> Self {
        Self::Panicked(Arc::new(cause))
    }
}
