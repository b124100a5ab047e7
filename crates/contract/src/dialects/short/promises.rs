//! `quality`, `semantics` and `change_policy`.

use super::fields::Table;
use super::keep_unknown;
use crate::dialects::draft::{Draft, key, text};
use crate::lint::policy;
use crate::odcs::vocabulary::service_level_name;
use crate::yaml::{Entry, Node};
use crate::{Format, Problem, words};

const LEVELS: [&str; 6] = [
    "freshness",
    "completeness",
    "availability",
    "retention",
    "volume",
    "frequency",
];

fn level_name(key: &str) -> String {
    let name = words::squash(key);
    service_level_name(name.strip_suffix("sla").unwrap_or(&name))
}

pub(super) fn is_service_level(key: &str) -> bool {
    LEVELS.contains(&level_name(key).as_str())
}

/// `freshness: 2 hours`, or `freshness: {threshold: 2h, field: loaded_at}`.
pub(super) fn service_level<'a>(entry: &Entry<'a>, contract: &mut Draft<'a>) {
    let node = &entry.value;
    let first_of = |keys: &[&str]| keys.iter().find_map(|key| node.get(key)).cloned();
    let value = first_of(&["threshold", "value", "max_age", "max_delay", "target"]);
    let mut level = Draft::at(entry.key_span)
        .with("property", text(level_name(&entry.key), entry.key_span))
        .with("value", value.unwrap_or_else(|| node.clone()));
    first_of(&["field", "column", "element"])
        .into_iter()
        .for_each(|field| level.put("element", field));
    first_of(&["unit"])
        .into_iter()
        .for_each(|unit| level.put("unit", unit));
    contract.push("slaProperties", level.finish());
}

pub(super) fn translate<'a>(
    section: &Entry<'a>,
    table: &mut Table<'a>,
    contract: &mut Draft<'a>,
    problems: &mut Vec<Problem>,
) {
    if words::squash(&section.key) == "semantics" {
        return semantics(section, table, contract, problems);
    }
    if !section.value.is_map() {
        return rules(&section.value, table, contract, problems);
    }
    for entry in section.value.stated() {
        promise(entry, table, contract, problems);
    }
}

fn promise<'a>(
    entry: &Entry<'a>,
    table: &mut Table<'a>,
    contract: &mut Draft<'a>,
    problems: &mut Vec<Problem>,
) {
    if entry.value.is_list() {
        rules(&entry.value, table, contract, problems);
    } else if is_service_level(&entry.key) {
        service_level(entry, contract);
    } else {
        keep_unknown(entry, &LEVELS, contract, problems);
    }
}

/// Each item is about one field, is a service level, or is a rule as ODCS writes it.
fn rules<'a>(
    list: &Node<'a>,
    table: &mut Table<'a>,
    contract: &mut Draft<'a>,
    problems: &mut Vec<Problem>,
) {
    let names_field = |entry: &Entry| matches!(&*entry.key, "field" | "column");
    for item in list.items() {
        match (
            item.stated().find(|entry| names_field(entry)),
            item.entries(),
        ) {
            (Some(field), _) => table.amend(
                &field.value,
                item.stated().filter(|entry| !names_field(entry)),
                problems,
            ),
            (None, [only]) if is_service_level(&only.key) => {
                promise(only, table, contract, problems)
            }
            _ => table.rules.push(item.clone()),
        }
    }
}

fn semantics<'a>(
    section: &Entry<'a>,
    table: &mut Table<'a>,
    contract: &mut Draft<'a>,
    problems: &mut Vec<Problem>,
) {
    if !section.value.is_map() {
        return contract.keep(section);
    }
    for entry in section.value.stated() {
        let meaning = [Entry {
            key: "description".into(),
            ..entry.clone()
        }];
        let entries = if entry.value.is_map() {
            entry.value.entries()
        } else {
            &meaning
        };
        table.amend(&key(entry), entries.iter(), problems);
    }
}

pub(super) fn change_policy<'a>(
    node: &Node<'a>,
    contract: &mut Draft<'a>,
    problems: &mut Vec<Problem>,
) {
    if node.text().is_some() {
        return contract.custom("changePolicy", node.clone());
    } else if node.is_list() {
        return policy::check_unread(node, Format::Short, problems);
    }
    for entry in node.stated() {
        match words::squash(&entry.key).as_str() {
            "noticeperiod" | "notice" => contract.custom("noticePeriod", entry.value.clone()),
            "onsilence" | "migrationwindow" => contract.keep(entry),
            // Words for people. Waiting for every ACK is the default, and only `on_silence` lifts it.
            "breakingchangeapproval" => contract.keep(entry),
            _ => keep_unknown(
                entry,
                &["notice_period", "on_silence", "migration_window"],
                contract,
                problems,
            ),
        }
    }
}
