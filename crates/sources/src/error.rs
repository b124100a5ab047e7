//! Why data could not be read.

use contract::Object;

/// No message holds a password.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The data could not be reached or read.
    #[error("{0}")]
    Unreachable(String),
    /// The user must say more. The message may quote the data.
    #[error("{message}")]
    Unclear { message: String, hint: String },
}

impl Error {
    pub fn unclear(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Unclear {
            message: message.into(),
            hint: hint.into(),
        }
    }

    /// The user must choose one of these objects.
    pub fn which_object<'a>(
        message: impl Into<String>,
        objects: impl Iterator<Item = &'a Object>,
    ) -> Self {
        let names = Vec::from_iter(objects.map(|object| object.name.as_str()));
        Self::unclear(
            message,
            format!("pass --object with one of: {}", names.join(", ")),
        )
    }
}

/// An error's first line, without the number that the operating system gave it.
pub fn cause(error: &dyn std::fmt::Display) -> String {
    let text = error.to_string();
    let line = text.lines().next().unwrap_or("");
    match line.split_once(" (os error") {
        Some((words, _)) => words.to_lowercase(),
        None => line.to_owned(),
    }
}

/// Why one object could not be checked.
#[derive(Debug, Clone)]
pub struct Unread {
    pub error: Error,
    /// The same with nothing from the data, so that it may be passed on.
    pub reason: String,
}

impl Unread {
    /// For a reason that holds nothing from the data.
    pub fn because(reason: String) -> Self {
        Self {
            error: Error::Unreachable(reason.clone()),
            reason,
        }
    }
}

/// An engine's error may quote a value, and so may the name of a partition's folder.
impl From<Error> for Unread {
    fn from(error: Error) -> Self {
        let reason = match error {
            Error::Unreachable(_) => "the data could not be read",
            Error::Unclear { .. } => "it is unclear how to read the data",
        };
        Self {
            error,
            reason: format!("{reason}; the output of `countersign check` says why"),
        }
    }
}
