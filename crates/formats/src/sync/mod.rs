//! Brings a source's structure into contracts' texts, and touches nothing that their authors own.
//!
//! Each part is merged in the model. The difference between the two as ODCS is then applied to the
//! author's text, which is read again to see that it is in step.

mod assignment;
mod merging;
mod patch;
mod renames;
mod source;
mod walk;

use contract::edit::{EditError, Yaml};
use contract::problem::failure;
use contract::version::{self, Numbering, VersionError};
use contract::{Change, Contract, Level, Position, Problem, Status, Value, diff, odcs, yaml};

pub use assignment::{Assignment, Role};
pub use renames::Rename;
pub use source::{Files, Source};

use patch::Edit;
use source::Found;

const LEFT: &str = "not-synced";

/// What it takes to bring one file in step.
#[derive(Debug, Default)]
pub struct Synced {
    /// `None` if no byte changes.
    pub text: Option<String>,
    /// The contract as it should be, even where the text could not be edited. `None` if it is so.
    pub wanted: Option<String>,
    pub changes: Vec<Change>,
    /// What was left for the author to do.
    pub left: Vec<Problem>,
    /// The version that it was raised to.
    pub version: Option<String>,
    pub is_retired: bool,
}

impl Synced {
    pub fn is_in_step(&self) -> bool {
        self.wanted.is_none() && self.left.is_empty()
    }
}

impl Source {
    /// Fails where it cannot be told what the contract should say.
    pub fn sync(&self, text: &str, role: &Role) -> Result<Synced, Problem> {
        let found = match role {
            Role::Matched(found) => &found[..],
            Role::Dropped => &[],
            Role::Foreign | Role::Retired => return Ok(Synced::default()),
        };
        let read = contract::read(text.as_bytes())?;
        let old = &read.contract;
        let own = Yaml::parse(text)?;
        let own_edits = Some(&own).filter(|_| read.format == contract::Format::Odcs3);
        let own_edits = own_edits.and_then(|own| walk::edits(self, own, old, found));
        let Some(edits) = own_edits else {
            return self.compare_only(old, found);
        };
        if edits.is_empty() {
            let left = self.remaining(old, &own)?;
            return Ok(Synced {
                left,
                ..Synced::default()
            });
        }
        let (mut document, mut left) = (own.clone(), Vec::new());
        apply(&mut document, &edits, |edit| {
            left.push(entangled(&own, edit))
        });
        let mut wanted = document.clone();
        if !left.is_empty() {
            wanted = Yaml::parse(&yaml::to_yaml(own.value()))?;
            apply(&mut wanted, &edits, |_| {});
        }
        let new = reread(&wanted)?;
        if left.is_empty() {
            let again = self.locate_again(&new)?;
            let rest = walk::edits(self, &wanted, &new, &again).unwrap_or_default();
            // It would be edited again in every run.
            if let Some(edit) = rest.first().filter(|_| !found.is_empty()) {
                left.push(entangled(&own, edit));
                document = own.clone();
            } else if !found.is_empty() {
                left = self.remaining(&new, &wanted)?;
            }
        }
        let mut raised = None;
        if document.text() != text {
            let written = reread(&document)?;
            match raise(old, &written, &mut document) {
                Ok(version) => raised = version,
                Err(problem) => left.push(problem),
            }
        }
        let _ = raise(old, &new, &mut wanted);
        Ok(Synced {
            text: Some(document.text().to_owned()).filter(|own| own != text),
            wanted: Some(wanted.text().to_owned()),
            changes: diff(old, &new).changes,
            left,
            version: raised,
            is_retired: found.is_empty(),
        })
    }

    /// For a document in another dialect, or in a shape that the standard does not have.
    fn compare_only(&self, old: &Contract, found: &[Option<Found>]) -> Result<Synced, Problem> {
        let mut document = Yaml::parse(&yaml::to_yaml(&odcs::to_value(old)))?;
        let old = reread(&document)?;
        let edits = walk::edits(self, &document, &old, found).unwrap_or_default();
        if edits.is_empty() {
            let mut left = self.remaining(&old, &document)?;
            left.iter_mut().for_each(|own| own.position = None);
            return Ok(Synced {
                left,
                ..Synced::default()
            });
        }
        apply(&mut document, &edits, |_| {});
        let new = reread(&document)?;
        let _ = raise(&old, &new, &mut document);
        let problem = failure(
            LEFT,
            "the file is out of step, and only ODCS 3 can be edited",
        )
        .hint("convert it with `countersign export FILE --to odcs`, or edit it by hand");
        Ok(Synced {
            wanted: Some(document.text().to_owned()),
            changes: diff(&old, &new).changes,
            left: vec![problem],
            ..Synced::default()
        })
    }

    /// What a comparison with the source still finds: a promise of the author's that it does not keep.
    fn remaining(&self, contract: &Contract, document: &Yaml) -> Result<Vec<Problem>, Problem> {
        let mut changes = self.differences(contract)?;
        changes.retain(|change| change.level == Level::Breaking);
        let problem = |change: Change| Problem {
            position: walk::line_of(document, contract, &change.path).map(at_line),
            ..failure(
                LEFT,
                format!("the source does not keep the contract: {}", change.message),
            )
            .hint("the author wrote this promise, so change it by hand")
        };
        Ok(changes.into_iter().map(problem).collect())
    }
}

fn apply(document: &mut Yaml, edits: &[Edit], mut on_failure: impl FnMut(&Edit)) {
    for edit in edits {
        let done: Result<(), EditError> = match &edit.value {
            Some(value) => document.set(&edit.path, value.clone()),
            None => document.remove(&edit.path),
        };
        if done.is_err() {
            on_failure(edit);
        }
    }
}

fn reread(document: &Yaml) -> Result<Contract, Problem> {
    let read = contract::read(document.text().as_bytes()).map_err(|problem| {
        let message = format!(
            "in step with the source, it would be invalid: {}",
            problem.message
        );
        failure(LEFT, message).hint("change that part by hand first")
    });
    Ok(read?.contract)
}

fn at_line(line: usize) -> Position {
    Position { line, column: 1 }
}

fn entangled(document: &Yaml, edit: &Edit) -> Problem {
    let mut parents = (1..=edit.path.len()).rev();
    let lines = parents.find_map(|length| document.lines(&edit.path[..length]));
    let what = match &edit.value {
        Some(value) => format!(
            "write `{}` at",
            contract::words::excerpt(&value.to_string(), 60)
        ),
        None => "remove".to_owned(),
    };
    let message = format!(
        "cannot {what} `{}` of `{}`, since that is shared by an anchor or written in an unusual way",
        edit.key(),
        edit.subject
    );
    Problem {
        position: lines.map(|(first, _)| at_line(first)),
        ..failure(LEFT, message).hint("make this change by hand")
    }
}

/// Returns the new version. A draft and a document without a version keep theirs.
fn raise(old: &Contract, new: &Contract, document: &mut Yaml) -> Result<Option<String>, Problem> {
    let Some(current) = old.version.as_deref() else {
        return Ok(None);
    };
    let is_draft = matches!(old.status, Status::Draft | Status::Proposed);
    let by_hand = || {
        failure(
            LEFT,
            format!("the change needs a new version after `{current}`"),
        )
        .hint("raise it by hand")
    };
    match version::next(current, Some(current), diff(old, new).bump(), is_draft, &[]) {
        Ok(Numbering::Revision | Numbering::New(_)) => Ok(None),
        Err(VersionError::TooLow { required, .. }) => {
            let label = if current.starts_with('v') {
                format!("v{required}")
            } else {
                required
            };
            let set = document.set(&["version".into()], Value::Text(label.clone()));
            set.map(|()| Some(label)).map_err(|_| by_hand())
        }
        Err(VersionError::AlreadyUsed { .. }) => Err(by_hand()),
    }
}
