//! How much one document may hold.

use crate::lint::rules::{TOO_DEEP, TOO_LARGE, TOO_MANY_FIELDS};
use crate::{Position, Problem};

pub const MAX_DOCUMENT_BYTES: usize = 8 * 1024 * 1024;
pub const MAX_FIELDS: usize = 50_000;
pub const MAX_NESTING: usize = 64;
/// Levels of fields in an imported schema. Each takes two levels of the document.
pub const MAX_SCHEMA_DEPTH: usize = 28;
/// Every nested field repeats its parent's path, so long names would multiply.
pub(crate) const MAX_PATH_BYTES: usize = 4096;
pub(crate) const MAX_VALUES: usize = 1_500_000;
/// The values that aliases and `$ref`s may copy, in all.
pub(crate) const MAX_COPIED_VALUES: usize = 600_000;

/// Enough to show every kind of fault in a generated document that repeats one.
pub(crate) const MAX_PROBLEMS: usize = 10_000;
/// More would not be read by anyone, and each is stored and sent.
pub(crate) const MAX_WARNINGS: usize = 200;

const SPLIT: &str = "split it into several contracts";

pub fn check_size(bytes: usize) -> Result<(), Problem> {
    if bytes <= MAX_DOCUMENT_BYTES {
        return Ok(());
    }
    let message = format!("the document is too large: {bytes} bytes, and the limit is 8 MiB");
    Err(TOO_LARGE.anywhere(message).hint(SPLIT))
}

pub(crate) fn too_many_values(at: impl Into<Position>) -> Problem {
    TOO_LARGE
        .at(
            at,
            "the document is too large: it has more than 1,500,000 values",
        )
        .hint(SPLIT)
}

pub(crate) fn too_many_fields(at: impl Into<Position>) -> Problem {
    TOO_MANY_FIELDS
        .at(
            at,
            "the contract has more than 50,000 fields, which is the limit",
        )
        .hint(SPLIT)
}

pub(crate) fn too_deep(at: impl Into<Position>) -> Problem {
    TOO_DEEP.at(
        at,
        "the nesting is deeper than 64 levels, which is the limit",
    )
}
