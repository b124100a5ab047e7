//! The data contract model, its readers and writers, and the rules that judge a change.
//!
//! Nothing here does I/O or reads a clock, so the command line, the server and the browser
//! reach the same verdict.

pub mod address;
mod dialects;
pub mod diff;
mod document;
pub mod edit;
pub mod encoding;
pub mod limits;
mod lint;
pub mod matching;
pub mod model;
mod number;
pub mod odcs;
pub mod odps;
pub mod path;
pub mod pii;
pub mod problem;
pub mod quantity;
pub mod redact;
mod reference;
pub mod sql;
pub mod types;
pub mod version;
pub mod words;
pub mod yaml;

pub use diff::{
    Bump, Change, Diff, DiffOptions, Expressible, Level, Located, RuleId, diff, diff_stored,
    diff_with,
};
pub use document::{
    Document, Format, lint, read, read_accepted, read_judged, read_redacted, read_stored,
};
pub use encoding::decode;
pub use limits::MAX_DOCUMENT_BYTES;
pub use lint::rules::problem_id;
pub use model::*;
pub use problem::{Position, Problem, Severity};
pub use redact::{
    Eraser, Judge, Redacted, Ruling, SECRET_SIGNS, Suspect, TAG_DIGITS, name_without_secrets,
    redact, redact_judged, redact_protobuf, redact_schema, restore_document, restore_text, tags,
    without_secrets,
};
pub use reference::rule_reference;
