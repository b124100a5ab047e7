//! Why a command could not give an answer.

use std::path::Path;

use contract::{Problem, Severity};

use crate::input::Input;
use crate::report::problems::{FileProblems, render_text};

pub struct Failure(Box<FileProblems>);

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self::from(Problem {
            rule: "",
            severity: Severity::Error,
            message: message.into(),
            hint: None,
            position: None,
        })
    }

    /// What the operating system refused to do with a file or a folder.
    pub fn cannot(verb: &str, path: &Path, error: &std::io::Error) -> Self {
        Self::new(format!(
            "cannot {verb} `{}`: {}",
            path.display(),
            cause(error)
        ))
    }

    pub fn in_file(input: &Input, problem: Problem) -> Self {
        Self(Box::new(FileProblems::new(input, vec![problem])))
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.problems[0].hint = Some(hint.into());
        self
    }

    /// The message, and the hint.
    pub fn into_parts(mut self) -> (String, Option<String>) {
        let Problem { message, hint, .. } = self.0.problems.swap_remove(0);
        (message, hint)
    }

    /// The message and the hint.
    pub fn in_one_line(&self) -> String {
        let Problem { message, hint, .. } = &self.0.problems[0];
        hint.as_ref()
            .map_or(message.clone(), |hint| format!("{message}; {hint}"))
    }

    pub fn render(&self) -> String {
        render_text(&self.0).trim_end().to_owned()
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self(Box::new(FileProblems::without_source("", vec![problem])))
    }
}

impl From<sources::Error> for Failure {
    fn from(error: sources::Error) -> Self {
        match error {
            sources::Error::Unreachable(why) => Self::new(why),
            sources::Error::Unclear { message, hint } => Self::new(message).hint(hint),
        }
    }
}

/// An error of the operating system, without its number.
pub fn cause(error: &std::io::Error) -> String {
    without_number(&error.to_string())
}

/// The same for the last of a chain of errors.
pub fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    without_number(&error.to_string())
}

fn without_number(text: &str) -> String {
    text.split(" (os error")
        .next()
        .unwrap_or(text)
        .to_lowercase()
}
