//! The data contract model, its readers and writers, and the rules that judge a change.
//!
//! Nothing here does I/O or reads a clock, so the command line, the server and the browser
//! reach the same verdict.

pub mod address;
mod decode;
mod dialects;
mod diff;
mod document;
pub mod edit;
pub mod export;
pub mod import;
mod limits;
mod lint;
pub mod matching;
pub mod model;
mod number;
pub mod odcs;
pub mod odps;
pub mod path;
pub mod pii;
mod problem;
pub mod quantity;
mod redact;
mod reference;
pub mod registry;
pub mod results;
pub mod types;
pub mod usage;
pub mod version;
mod words;
pub mod yaml;

pub use decode::decode;
pub use diff::{Bump, Change, Diff, DiffOptions, Expressible, Level, Located, diff, diff_with};
pub use document::{Document, Format, lint, read, read_judged, read_redacted};
pub use limits::MAX_DOCUMENT_BYTES;
pub use model::*;
pub use problem::{Position, Problem, Severity};
pub use redact::{
    Eraser, Judge, Redacted, Ruling, SECRET_SIGNS, Suspect, TAG_DIGITS, name_without_secrets,
    redact, redact_judged, redact_protobuf, restore_document, restore_text, tags, without_secrets,
};
pub use reference::rule_reference;
