//! The differences between two versions.

use contract::{Change, Contract, DiffOptions, RuleId};

pub(crate) fn changes_between(
    old: &Contract,
    new: &Contract,
    meaning_changed: &[String],
) -> Vec<Change> {
    let options = DiffOptions {
        meaning_changed: meaning_changed.to_vec(),
        ..DiffOptions::default()
    };
    contract::diff_stored(old, new, &options).changes
}

/// The path of an addition is in the new names, and that of any other change in the old.
pub(crate) fn is_addition(change: &Change) -> bool {
    [
        RuleId::FieldAdded,
        RuleId::PiiFieldAdded,
        RuleId::ObjectAdded,
    ]
    .contains(&change.rule)
}

pub(crate) fn is_removal(change: &Change) -> bool {
    [RuleId::FieldRemoved, RuleId::ObjectRemoved].contains(&change.rule)
}
