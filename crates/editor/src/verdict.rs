//! What can be said about a text without the server: its problems, its changes and its number.

use contract::edit::Yaml;
use contract::version::{self, Numbering, VersionError};
use contract::{Change, Contract, DiffOptions, Format, Problem, Severity, Status, problem_id};
use serde::Serialize;

use crate::edits::set_version;

/// More would not be read, and would slow the page.
const MAX_SHOWN: usize = 100;

/// The current version of the contract that is being changed.
pub(crate) struct Base {
    pub(crate) contract: Contract,
    pub(crate) version: String,
    /// Every label that was ever published.
    pub(crate) used: Vec<String>,
}

#[derive(Clone, Default, Serialize)]
pub(crate) struct Verdict {
    /// The contract's id, if the text can be read as one.
    id: Option<String>,
    #[serde(skip)]
    pub(crate) format: Option<Format>,
    problems: Vec<Remark>,
    problem_count: usize,
    changes: Vec<Change>,
    change_count: usize,
    /// The label that it would be published under.
    version: Option<String>,
    renumber: Option<Renumber>,
}

#[derive(Clone, Serialize)]
struct Remark {
    rule: &'static str,
    is_error: bool,
    message: String,
    hint: Option<String>,
    line: Option<usize>,
    column: Option<usize>,
}

/// The stated version will be refused.
#[derive(Clone, Serialize)]
struct Renumber {
    why: String,
    to: Option<String>,
    /// With that number, so that the server can already say whom it would ask.
    text: Option<String>,
}

fn remark(problem: Problem, has_form: bool) -> Remark {
    // The reader's hints speak of YAML keys.
    let hint = match problem.rule {
        _ if !has_form => problem.hint,
        problem_id::MISSING_ID => Some("type a name in the form".to_owned()),
        problem_id::MISSING_NAME => Some("type one in the form, or remove it".to_owned()),
        problem_id::NO_OWNER => Some("name the team under Contacts".to_owned()),
        problem_id::NO_SCHEMA => Some("add a field in the form".to_owned()),
        problem_id::NO_SERVICE_LEVEL => Some("say under Promises how fresh the data is".to_owned()),
        problem_id::SUSPECTED_PII => Some("tick Personal data, or say that it is not".to_owned()),
        _ => problem.hint,
    };
    Remark {
        rule: problem.rule,
        is_error: problem.severity == Severity::Error,
        message: problem.message,
        hint,
        line: problem.position.map(|position| position.line),
        column: problem.position.map(|position| position.column),
    }
}

pub(crate) fn judge(
    text: &str,
    base: Option<&Base>,
    meaning_changed: &[String],
    has_form: bool,
) -> Verdict {
    let mut problems = contract::lint(text.as_bytes());
    problems.sort_by_key(|problem| std::cmp::Reverse(problem.severity));
    let mut verdict = Verdict {
        problem_count: problems.len(),
        problems: (problems.into_iter().take(MAX_SHOWN))
            .map(|problem| remark(problem, has_form))
            .collect(),
        ..Verdict::default()
    };
    let Ok(document) = contract::read(text.as_bytes()) else {
        return verdict;
    };
    let new = &document.contract;
    verdict.id = Some(new.id.clone());
    verdict.format = Some(document.format);
    match base.filter(|base| base.contract.id == new.id) {
        Some(base) => verdict.compare(text, base, new, meaning_changed),
        None => verdict.version = Some(version::first(new.version.as_deref())),
    }
    verdict
}

impl Verdict {
    fn compare(&mut self, text: &str, base: &Base, new: &Contract, meaning_changed: &[String]) {
        let options = DiffOptions {
            meaning_changed: meaning_changed.to_vec(),
            ..DiffOptions::default()
        };
        let mut diff = contract::diff_with(&base.contract, new, &options);
        let is_draft = base.contract.status == Status::Draft;
        let stated = new.version.as_deref();
        match version::next(&base.version, stated, diff.bump(), is_draft, &base.used) {
            Ok(Numbering::New(label)) => self.version = Some(label),
            Ok(Numbering::Revision) => self.version = Some(base.version.clone()),
            Err(refusal) => {
                let to = match &refusal {
                    VersionError::TooLow { required, .. } => Some(required.clone()),
                    VersionError::AlreadyUsed { required, .. } => required.clone(),
                };
                self.renumber = Some(Renumber {
                    why: refusal.to_string(),
                    text: to.as_deref().and_then(|to| numbered(text, to)),
                    to,
                });
            }
        }
        self.change_count = diff.changes.len();
        diff.changes.truncate(MAX_SHOWN);
        self.changes = diff.changes;
    }
}

fn numbered(text: &str, version: &str) -> Option<String> {
    let mut document = Yaml::parse(text).ok()?;
    set_version(&mut document, version).ok()?;
    Some(document.text().to_owned())
}
