//! The server's refusals and warnings, as problems that can be shown in a file.

use api::{ProblemDocument, Warning};
use contract::{Position, Problem, Severity};

use crate::failure::Failure;

/// The server's no, or the one that it would give.
pub struct Refusal(Box<ProblemDocument>);

impl std::ops::Deref for Refusal {
    type Target = ProblemDocument;

    fn deref(&self) -> &ProblemDocument {
        &self.0
    }
}

impl Refusal {
    pub fn problem(&self) -> Problem {
        let position = position(self.line, self.column);
        let place = position.map(|at| format!("line {}, column {}: ", at.line, at.column));
        let message = self.detail.trim_start_matches(&place.unwrap_or_default());
        Problem {
            rule: rule(self.rule.as_deref().unwrap_or_default()),
            severity: Severity::Error,
            message: message.to_owned(),
            hint: self.hint.clone(),
            position,
        }
    }
}

impl From<ProblemDocument> for Refusal {
    fn from(document: ProblemDocument) -> Self {
        Self(Box::new(document))
    }
}

/// A document that the server would refuse is not sent.
impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self::from(ProblemDocument {
            status: 422,
            detail: problem.to_string(),
            hint: problem.hint,
            rule: Some(problem.rule.to_owned()),
            line: problem.position.map(|at| at.line),
            column: problem.position.map(|at| at.column),
            ..ProblemDocument::default()
        })
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::from(refusal.problem())
    }
}

pub fn warning_problem(warning: &Warning) -> Problem {
    Problem {
        rule: rule(&warning.rule),
        severity: Severity::Warning,
        message: warning.message.clone(),
        hint: None,
        position: position(warning.line, warning.column),
    }
}

/// A [`Problem`] takes a static id, and the server may know rules that this program does not.
fn rule(id: &str) -> &'static str {
    id.replace(char::is_control, " ").leak()
}

fn position(line: Option<usize>, column: Option<usize>) -> Option<Position> {
    Some(Position {
        line: line?,
        column: column?,
    })
}
