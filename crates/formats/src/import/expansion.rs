//! A contract has no named types, so each use of one is written out. Types that share or contain
//! each other could grow without bound that way; this keeps the result to a size that can be read.

use contract::limits::{MAX_FIELDS, MAX_SCHEMA_DEPTH};
use contract::problem::failure;
use contract::{Field, Problem, Value, problem_id};

use super::notes::Notes;

const MIN_BYTES: usize = 4 << 20;
const BYTES_PER_SOURCE_BYTE: usize = 8;

pub(super) const RECURSIVE: &str =
    "a type that contains itself is written out once, and not again inside itself";

pub(super) enum Stop {
    TooLarge,
    Invalid(Problem),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Invalid(problem)
    }
}

/// One attempt at writing a schema out, down to some depth.
pub(super) struct Expansion {
    pub notes: Notes,
    max_depth: usize,
    fields_left: usize,
    bytes_left: usize,
}

impl Expansion {
    /// Whether the children of a field at this depth are written out.
    pub fn may_descend(&mut self, depth: usize, path: &str) -> bool {
        if depth >= self.max_depth {
            self.notes.add(
                "to keep the contract within its limits, what is nested in these is left out",
                path,
            );
        }
        depth < self.max_depth
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), Stop> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or(Stop::TooLarge)?;
        Ok(())
    }

    /// Counts a field, without its children, at about the size that it has as YAML.
    pub fn count(&mut self, field: &Field, depth: usize, path: &str) -> Result<(), Stop> {
        self.fields_left = self.fields_left.checked_sub(1).ok_or(Stop::TooLarge)?;
        let line = 20 + 4 * depth;
        let constraints = &field.constraints;
        let texts = [
            &field.description,
            &field.physical_type,
            &constraints.pattern,
            &constraints.format,
        ];
        let values = constraints
            .allowed_values
            .iter()
            .flatten()
            .map(|allowed| &allowed.value);
        let values = values
            .chain(&field.examples)
            .chain(&field.extra.custom_properties)
            .chain(field.extra.keys.iter().map(|(_, value)| value));
        self.spend(
            4 * line
                + path.len()
                + texts
                    .into_iter()
                    .flatten()
                    .chain(&field.former_names)
                    .map(|text| line + text.len())
                    .sum::<usize>()
                + values.map(|value| size(value, line)).sum::<usize>(),
        )
    }
}

fn size(value: &Value, line: usize) -> usize {
    line + match value {
        Value::Null | Value::Bool(_) => 0,
        Value::Number(text) | Value::Text(text) => text.len(),
        Value::List(items) => items.iter().map(|item| size(item, line)).sum(),
        Value::Map(entries) => entries
            .iter()
            .map(|(key, value)| key.len() + size(value, line))
            .sum(),
    }
}

/// Runs `attempt` at the greatest depth whose result fits.
pub(super) fn expand<T>(
    source_bytes: usize,
    attempt: impl Fn(&mut Expansion) -> Result<T, Stop>,
) -> Result<(T, Notes), Problem> {
    let (mut fits, mut too_deep, mut depth) = (0, MAX_SCHEMA_DEPTH + 1, MAX_SCHEMA_DEPTH);
    let mut deepest = None;
    while depth > fits {
        let mut expansion = Expansion {
            notes: Notes::default(),
            max_depth: depth,
            fields_left: MAX_FIELDS,
            bytes_left: MIN_BYTES + source_bytes * BYTES_PER_SOURCE_BYTE,
        };
        match attempt(&mut expansion) {
            Ok(result) => (fits, deepest) = (depth, Some((result, expansion.notes))),
            Err(Stop::TooLarge) => too_deep = depth,
            Err(Stop::Invalid(problem)) => return Err(problem),
        }
        depth = fits.midpoint(too_deep);
    }
    deepest.ok_or_else(|| {
        failure(
            problem_id::TOO_LARGE,
            "written out in full, the schema is more than a contract holds (50,000 fields, 8 MiB)",
        )
        .hint("split it into several files")
    })
}
