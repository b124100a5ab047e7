//! `servicelevels`.

use crate::Problem;
use crate::dialects::draft::{Draft, key, text, warn_if_misspelt};
use crate::yaml::Node;

/// Each level's ODCS property, and the keys that may hold its value.
const LEVELS: [(&str, &str, &[&str]); 5] = [
    ("freshness", "freshness", &["threshold"]),
    ("availability", "availability", &["percentage"]),
    ("retention", "retention", &["period"]),
    // This is the time from source to table, whereas ODCS's `latency` is freshness.
    ("latency", "processingLatency", &["threshold"]),
    ("frequency", "frequency", &["interval", "cron", "type"]),
];

pub(super) fn translate<'a>(
    levels: &Node<'a>,
    contract: &mut Draft<'a>,
    problems: &mut Vec<Problem>,
) {
    for entry in levels.stated() {
        let node = &entry.value;
        let known = LEVELS.iter().find(|(name, ..)| *name == entry.key);
        let value_key =
            known.and_then(|(.., keys)| keys.iter().copied().find(|key| node.get(key).is_some()));
        let value = match node.get("unlimited").and_then(Node::flag) {
            Some(true) => Some(text("unlimited", node.span)),
            _ => value_key
                .and_then(|key| node.get(key))
                .or(node.text().map(|_| node))
                .cloned(),
        };
        let Some(((_, property, _), value)) = known.zip(value) else {
            warn_if_misspelt(entry, LEVELS.map(|(name, ..)| name), problems);
            contract.keep(entry);
            continue;
        };
        let mut level = Draft::at(entry.key_span)
            .with("property", text(*property, key(entry).span))
            .with("value", value);
        for detail in node.stated() {
            match &*detail.key {
                "unlimited" => {}
                name if Some(name) == value_key => {}
                _ if level.rename(
                    detail,
                    &[
                        ("timestampField", "element"),
                        ("processedTimestampField", "element"),
                        ("description", "description"),
                    ],
                ) => {}
                // An ODCS service level has no custom properties of its own.
                name => contract.custom(format!("{}.{name}", entry.key), detail.value.clone()),
            }
        }
        contract.push("slaProperties", level.finish());
    }
}
