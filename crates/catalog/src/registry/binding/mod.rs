//! Subjects that are bound to contracts.
//!
//! A contract's current version says which schema it stands on. So a subject's history can be
//! deleted or rewritten, and the next schema is still judged by what the subscribers were promised.

mod laying;
mod meanwhile;
mod ties;
mod workflow;

pub(super) use laying::add_parts;
pub(crate) use laying::{lay, lay_for_revision};
pub(crate) use meanwhile::{carry_over, outdated};
pub(crate) use ties::{before_undo, bind_existing, newly_bound, require_free, sync};
pub(super) use workflow::{Admission, admit, before_delete, foresee};
