//! Subjects that are bound to contracts.
//!
//! A contract's current version says which schema it stands on. So a subject's history can be
//! deleted or rewritten, and the next schema is still judged by what the subscribers were promised.

mod overlays;
mod subjects;

pub(crate) use overlays::{
    add_parts, bound_schema, bound_version, fingerprint, overlay, overlay_for_revision,
    overlay_with, without_rules,
};
pub(crate) use subjects::{
    before_undo, bound_by, dependants, follow_version, newly_bound, outdated, require_free, sync,
};
