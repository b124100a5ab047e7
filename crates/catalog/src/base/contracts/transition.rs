//! The step from one current version to the next.

use contract::Contract;

use super::{Current, Renames};

/// A version has just become current, by a publish, a release or an undo.
pub(crate) struct Transition<'a> {
    /// `None` for a first version. Nothing is stored about its contract yet, so nothing need be read.
    pub(crate) old: Option<&'a Current>,
    pub(crate) new: &'a Current,
    pub(crate) renames: &'a Renames,
}

impl Transition<'_> {
    /// Whether one of the two versions has something. What neither has needs no statement.
    pub(crate) fn either(&self, has: fn(&Contract) -> bool) -> bool {
        has(&self.new.model) || self.old.is_some_and(|old| has(&old.model))
    }
}
