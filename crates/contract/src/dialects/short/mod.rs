//! The short forms that people write by hand: one table, with keys in any spelling.

mod fields;
mod promises;

use super::draft::{Draft, key, list, server, text, unknown_key};
use crate::limits::MAX_PROBLEMS;
use crate::yaml::{Entry, Node};
use crate::{Problem, types, words};

const KEYS: [&str; 25] = [
    "id",
    "name",
    "version",
    "status",
    "owner",
    "description",
    "domain",
    "data_product",
    "tags",
    "contact",
    "usage",
    "limitations",
    "schema",
    "fields",
    "quality",
    "sla",
    "semantics",
    "change_policy",
    "servers",
    "upstream",
    "registry_subject",
    "notice_period",
    "on_silence",
    "migration_window",
    "compliance",
];

pub(super) fn is_short_form(root: &Node) -> bool {
    let has = |key: &str| root.get(key).is_some();
    let describes = ["schema", "fields", "columns", "quality", "semantics"]
        .into_iter()
        .filter_map(|key| root.get(key));
    describes.into_iter().any(|node| node.text().is_none())
        || ((has("name") || has("id")) && has("owner") && has("version"))
        || has("registry_subject")
        || root.stated().any(is_table)
}

/// Whether this is `table: {field: type, …}`.
fn is_table(entry: &Entry) -> bool {
    let is_typed = |field: &&Entry| {
        let written = field.value.text().or(field.value.text_of("type"));
        written.and_then(types::logical_type_of).is_some()
    };
    let scalars = entry
        .value
        .entries()
        .iter()
        .filter(|field| field.value.text().is_some())
        .count();
    let typed = entry.value.entries().iter().filter(is_typed).count();
    typed > 0 && 2 * typed >= scalars
}

pub(super) fn translate<'a>(root: &Node<'a>, problems: &mut Vec<Problem>) -> Node<'a> {
    let mut contract = Draft::at(root.span);
    let mut tables = Vec::new();
    let mut table = fields::Table::default();
    let mut remarks = Vec::new();
    let has_schema = ["schema", "fields", "columns"]
        .into_iter()
        .any(|key| root.get(key).is_some());
    for entry in root.stated() {
        let value = &entry.value;
        let name = words::squash(&entry.key);
        let same = |names: &[&'static str]| names.iter().copied().find(|own| *own == name);
        match name.as_str() {
            "schema" | "fields" | "columns" => schema(value, &mut table, &mut contract, problems),
            _ if !has_schema && is_table(entry) && name != "semantics" => {
                tables.push((key(entry), fields::Table::of(value, problems)));
            }
            "quality" | "sla" | "slas" | "servicelevels" | "semantics" => remarks.push(entry),
            "changepolicy" => promises::change_policy(value, &mut contract, problems),
            "owner" | "team" => owner(value, &mut contract),
            "contact" | "contacts" | "support" => {
                contract.put("support", list(value.items().iter().cloned(), value.span))
            }
            "description" | "purpose" if value.text().is_some() => {
                contract.put_in("description", "purpose", value.clone())
            }
            "dataproduct" => contract.put("dataProduct", value.clone()),
            "usage" => contract.put_in("description", "usage", value.clone()),
            "limitations" => contract.put_in("description", "limitations", value.clone()),
            "servers" => {
                let named = value
                    .entries()
                    .iter()
                    .map(|entry| server(key(entry), &entry.value));
                let listed = value.items().iter().filter(|_| value.is_list());
                contract.put("servers", list(named.chain(listed.cloned()), value.span));
            }
            "upstream" | "registrysubject" | "noticeperiod" | "onsilence" | "migrationwindow"
            | "ratelimits" | "compliance" | "customproperties" => contract.keep(entry),
            _ if promises::is_service_level(&name) => promises::service_level(entry, &mut contract),
            _ => match same(&[
                "id",
                "name",
                "version",
                "status",
                "domain",
                "tags",
                "description",
            ]) {
                Some(own) => contract.put(own, value.clone()),
                None => keep_unknown(entry, &KEYS, &mut contract, problems),
            },
        }
    }
    if tables.is_empty() {
        let name = root
            .stated()
            .filter(|entry| matches!(words::squash(&entry.key).as_str(), "name" | "id"));
        let name = name
            .max_by_key(|entry| entry.key.len())
            .map_or(text("data", root.span), |entry| entry.value.clone());
        tables.push((name, table));
    } else if let ([(name, _)], false) = (
        tables.as_slice(),
        contract.has("name") || contract.has("id"),
    ) {
        contract.put("id", name.clone());
    }
    if let Some((_, first)) = tables.first_mut() {
        remarks
            .into_iter()
            .for_each(|entry| promises::translate(entry, first, &mut contract, problems));
    }
    let objects = tables
        .into_iter()
        .filter_map(|(name, table)| table.finish(name));
    contract.put("schema", list(objects, root.span));
    contract.finish()
}

/// A list of fields, a map from name to type, or a map that says where the schema is.
fn schema<'a>(
    node: &Node<'a>,
    table: &mut fields::Table<'a>,
    contract: &mut Draft<'a>,
    problems: &mut Vec<Problem>,
) {
    let is_setting = |entry: &Entry| match words::squash(&entry.key).as_str() {
        "registrysubject" => true,
        "fields" | "columns" => {
            entry.value.text().is_none() && entry.value.text_of("type").is_none()
        }
        _ => false,
    };
    if !node.stated().any(is_setting) {
        *table = fields::Table::of(node, problems);
        return;
    }
    for entry in node.stated() {
        match words::squash(&entry.key).as_str() {
            "registrysubject" => contract.keep(entry),
            "fields" | "columns" => *table = fields::Table::of(&entry.value, problems),
            "format" | "type" => contract.custom("schemaFormat", entry.value.clone()),
            _ => keep_unknown(
                entry,
                &["format", "registry_subject", "fields"],
                contract,
                problems,
            ),
        }
    }
}

fn owner<'a>(node: &Node<'a>, contract: &mut Draft<'a>) {
    let name = ["team", "name"].into_iter().find_map(|key| node.get(key));
    if let Some(name) = name.or(node.text().map(|_| node)) {
        contract.put_in("team", "name", name.clone());
    } else if node.is_list() {
        contract.put_in("team", "members", node.clone());
    }
    for entry in node
        .stated()
        .filter(|entry| !name.is_some_and(|name| std::ptr::eq(name, &entry.value)))
    {
        match entry.value.text() {
            Some(_) => {
                let channel = Draft::at(entry.key_span)
                    .with("channel", entry.value.clone())
                    .with("tool", key(entry));
                contract.push("support", channel.finish());
            }
            None => contract.keep(entry),
        }
    }
}

fn keep_unknown<'a>(
    entry: &Entry<'a>,
    known: &[&str],
    draft: &mut Draft<'a>,
    problems: &mut Vec<Problem>,
) {
    if problems.len() < MAX_PROBLEMS {
        problems.push(
            unknown_key(entry).did_you_mean(words::closest(&entry.key, known.iter().copied())),
        );
    }
    draft.keep(entry);
}
