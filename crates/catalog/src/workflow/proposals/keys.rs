//! When two changes are the same change. Wording never counts.

use std::collections::BTreeSet;

use api::Consumer;
use contract::{Change, Level};

use crate::base::contracts::Current;
use crate::base::secrets;

/// What changes, and from what to what.
pub(crate) fn key(change: &Change) -> String {
    let values = [&change.renamed_to, &change.before, &change.after];
    let values = values.map(|value| value.as_deref().unwrap_or_default());
    secrets::hash_parts([place(change).as_str()].into_iter().chain(values))
}

/// What changes, whatever the values.
fn place(change: &Change) -> String {
    let subject = change.subject.as_deref().unwrap_or_default();
    format!("{}\n{}\n{subject}", change.rule, change.path)
}

/// Whether the changes run a notice. Those that only wait for governance do not.
pub(super) fn need_notice(current: &Current, changes: &[Change], consumers: &[Consumer]) -> bool {
    let breaks = changes.iter().any(|change| change.level == Level::Breaking);
    (breaks && !current.is_draft()) || consumers.iter().any(|consumer| consumer.affected)
}

/// The breaking changes, and the risky ones that a strict subscription asks about.
pub(crate) fn asked_keys(changes: &[Change], consumers: &[Consumer]) -> BTreeSet<String> {
    let asked = consumers.iter().flat_map(|consumer| &consumer.changes);
    let risky = asked.filter(|index| changes[**index].level != Level::Breaking);
    let risky = BTreeSet::from_iter(risky).into_iter();
    let mut keys = breaking_keys(changes);
    keys.extend(risky.map(|index| key(&changes[*index])));
    keys
}

pub(crate) fn breaking_keys<'a>(changes: impl IntoIterator<Item = &'a Change>) -> BTreeSet<String> {
    let breaking = changes
        .into_iter()
        .filter(|change| change.level == Level::Breaking);
    breaking.map(key).collect()
}
