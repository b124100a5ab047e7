//! The registry's refusals. Clients act on their codes, which are Confluent's.

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The first three digits are the HTTP status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code {
    SubjectNotFound = 40401,
    VersionNotFound = 40402,
    SchemaNotFound = 40403,
    SubjectSoftDeleted = 40404,
    SubjectNotSoftDeleted = 40405,
    VersionSoftDeleted = 40406,
    VersionNotSoftDeleted = 40407,
    NoSubjectLevel = 40408,
    NoSubjectMode = 40409,
    Incompatible = 409,
    InvalidSchema = 42201,
    InvalidVersion = 42202,
    InvalidLevel = 42203,
    InvalidMode = 42204,
    NotPermitted = 42205,
    StillReferenced = 42206,
    InvalidSubject = 42208,
    InvalidRuleSet = 42210,
}

impl Code {
    pub(crate) fn because(self, message: impl Into<String>) -> Error {
        Error::Refused(self, message.into())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{1}")]
    Refused(Code, String),
    /// The bound contract holds the schema until this proposal is released.
    #[error("{message}")]
    Held { proposal: i64, message: String },
    #[error(transparent)]
    Catalog(#[from] crate::base::Error),
}

impl From<tokio::task::JoinError> for Error {
    fn from(cause: tokio::task::JoinError) -> Self {
        Self::Catalog(cause.into())
    }
}

/// For pages, which need no codes.
impl From<Error> for crate::base::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Catalog(error) => error,
            Error::Refused(code, message) if code as u32 / 100 == 404 => Self::NotFound(message),
            Error::Refused(Code::InvalidSchema, message) => Self::invalid("schema", message),
            Error::Refused(Code::InvalidLevel, message) => Self::invalid("compatibility", message),
            Error::Refused(_, message) | Error::Held { message, .. } => Self::Conflict(message),
        }
    }
}

// Some clients recognise these three by their first words.

pub(crate) fn no_subject(name: &str) -> Error {
    Code::SubjectNotFound.because(format!("Subject '{name}' not found."))
}

pub(super) fn no_version(version: i64) -> Error {
    Code::VersionNotFound.because(format!("Version {version} not found."))
}

pub(super) fn no_schema(id: i64) -> Error {
    Code::SchemaNotFound.because(format!("Schema {id} not found."))
}
