//! A contract's promises, run on real data.
//!
//! `plan` turns a contract into checks, `sql` compiles them in a source's dialect, and `run` has
//! the source answer them and judges the answers. [`filter`] holds single records against the same
//! checks. No platform is known here by name: they are in the crate `sources`.

pub mod filter;
mod options;
mod outcome;
mod plan;
mod run;
mod sql;

pub use options::Options;
pub use outcome::{Checked, Extent, ObjectOutcome, Outcome, Verdict};
pub use plan::chosen_objects;
pub use run::check;
