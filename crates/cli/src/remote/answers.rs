//! What the server sends. Keys are required where it always sends them, so that the answer of some
//! other program is never taken for a yes.

use contract::{Change, Position, Problem, Severity};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::failure::Failure;

/// A problem document.
#[derive(Serialize, Deserialize)]
pub struct Refusal {
    #[serde(skip_serializing)]
    pub status: u16,
    pub detail: String,
    pub hint: Option<String>,
    pub rule: Option<String>,
    pub line: Option<usize>,
    pub column: Option<usize>,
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

/// A document that the server would refuse is not sent.
impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self {
            status: 422,
            detail: problem.to_string(),
            hint: problem.hint,
            rule: Some(problem.rule.to_owned()),
            line: problem.position.map(|at| at.line),
            column: problem.position.map(|at| at.column),
        }
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::from(refusal.problem())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Warning {
    rule: String,
    message: String,
    line: Option<usize>,
    column: Option<usize>,
}

impl Warning {
    pub fn problem(&self) -> Problem {
        Problem {
            rule: rule(&self.rule),
            severity: Severity::Warning,
            message: self.message.clone(),
            hint: None,
            position: position(self.line, self.column),
        }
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

#[derive(Serialize, Deserialize)]
pub struct Blocker {
    pub reason: String,
    pub team: Option<String>,
    pub until: Option<Timestamp>,
    pub message: String,
}

/// Where a change stands with the teams that it breaks.
#[derive(Serialize, Deserialize)]
pub struct Standing {
    pub passed: bool,
    pub affected: Vec<String>,
    pub proposal: Option<i64>,
    pub url: Option<String>,
    pub notice_ends_at: Option<Timestamp>,
    pub blockers: Vec<Blocker>,
}

#[derive(Serialize, Deserialize)]
pub struct Verdict {
    pub id: String,
    pub version: String,
    pub outcome: String,
    #[serde(flatten)]
    pub standing: Standing,
    pub changes: Vec<Change>,
    pub warnings: Vec<Warning>,
}

#[derive(Serialize, Deserialize)]
pub struct Comparison {
    pub passed: bool,
    pub id: String,
    pub version: String,
    pub findings: Vec<Finding>,
}

#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub change: Change,
    #[serde(flatten)]
    pub standing: Standing,
}

#[derive(Deserialize)]
pub struct Published {
    pub status: PublishStatus,
    pub id: String,
    pub version: String,
    pub proposal: Option<i64>,
    pub url: Option<String>,
    pub changes: Vec<Change>,
    pub blockers: Vec<Blocker>,
    pub warnings: Vec<Warning>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PublishStatus {
    Published,
    Unchanged,
    Proposed,
}

#[derive(Deserialize)]
pub struct Proposed {
    pub id: String,
    pub proposal: Option<i64>,
    pub url: Option<String>,
    pub created: bool,
    pub warnings: Vec<Warning>,
}

#[derive(Deserialize)]
pub struct Proposal {
    pub number: i64,
    pub contract: String,
    pub version: String,
    pub url: String,
    pub blockers: Vec<Blocker>,
}

#[derive(Deserialize)]
pub struct Bearer {
    pub team: Option<Membership>,
    pub read_only: bool,
}

#[derive(Deserialize)]
pub struct Membership {
    pub slug: String,
    pub platform: bool,
}
