//! A contract's promises, run on real data.
//!
//! `plan` turns a contract into checks. `run` has them compiled by `sql` and answered by an engine:
//! `files` or `database`. [`filter`] holds single records against the same checks, and
//! [`kafka`] the newest messages of a topic.

mod database;
mod engine;
mod files;
pub mod filter;
mod json;
pub mod kafka;
mod outcome;
mod plan;
mod run;
mod source;
mod sql;
mod text;

pub use outcome::{Checked, Error, ObjectOutcome, Outcome, Sample, Unread, Verdict};
pub use plan::chosen_objects;
pub use run::check;
pub use source::{DateOrder, DecimalMark, FileFormat, Options, Source};
