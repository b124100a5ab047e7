//! The JSON Patch that makes a table or topic show a card. It names only what is ours.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::{CLASSIFICATION, true_name};
use crate::catalogs::card::{CONTRACT, PROPERTIES, Property};
use crate::catalogs::client::{items, text};
use crate::catalogs::{Card, Line, Tag};

pub(super) fn tag_name(tag: Tag) -> String {
    format!("{CLASSIFICATION}.{}", tag.key())
}

pub(super) fn property_name(property: &Property) -> String {
    format!("countersign{}", property.key)
}

/// The links to the contracts that it shows.
pub(super) fn links(entity: &Value) -> impl Iterator<Item = &str> {
    let lines = text(&entity["extension"][property_name(&CONTRACT)]).lines();
    lines.filter_map(|line| Some(line.strip_suffix(')')?.rsplit_once("](")?.1))
}

struct Column<'a> {
    path: String,
    pointer: String,
    value: &'a Value,
}

pub(super) fn operations(entity: &Value, card: &Card) -> Vec<Value> {
    let mut all = set_properties(&entity["extension"], card);
    set_tags(entity, "", &card.tags, &mut all);
    let mut columns = Vec::new();
    collect(&entity["columns"], "/columns", "", None, &mut columns);
    let fields = &entity["messageSchema"]["schemaFields"];
    collect(
        fields,
        "/messageSchema/schemaFields",
        "",
        Some(card),
        &mut columns,
    );
    let tags = card.tags_of(columns.iter().map(|column| column.path.as_str()));
    for (column, tags) in columns.iter().zip(&tags) {
        set_tags(column.value, &column.pointer, tags, &mut all);
    }
    all
}

/// In a topic, a record's type is a level of its own, which no path of the card has.
fn collect<'a>(
    list: &'a Value,
    pointer: &str,
    parent: &str,
    of_topic: Option<&Card>,
    found: &mut Vec<Column<'a>>,
) {
    for (at, value) in items(list).iter().enumerate() {
        let path = format!("{parent}{}", true_name(text(&value["name"])));
        let (pointer, inner) = (format!("{pointer}/{at}"), format!("{path}."));
        let is_type = of_topic.is_some_and(|card| {
            let is_in_it = |own: &String| *own == path || own.starts_with(&inner);
            items(list).len() == 1
                && !items(&value["children"]).is_empty()
                && !card.columns.keys().any(is_in_it)
        });
        let inner = if is_type { parent } else { &inner };
        collect(
            &value["children"],
            &format!("{pointer}/children"),
            inner,
            of_topic,
            found,
        );
        let path = if is_type { String::new() } else { path };
        found.push(Column {
            path,
            pointer,
            value,
        });
    }
}

fn set_tags(holder: &Value, pointer: &str, wanted: &BTreeSet<Tag>, all: &mut Vec<Value>) {
    let mut missing = wanted.clone();
    for (at, label) in items(&holder["tags"]).iter().enumerate().rev() {
        let Some(tag) = Tag::ALL
            .into_iter()
            .find(|tag| label["tagFQN"] == tag_name(*tag))
        else {
            continue;
        };
        // A derived label comes with a glossary term that somebody chose.
        if !missing.remove(&tag) && label["labelType"] != "Derived" {
            // A server that ignores `If-Match` must not remove whatever has moved to this place.
            let path = format!("{pointer}/tags/{at}");
            all.push(
                json!({"op": "test", "path": format!("{path}/tagFQN"), "value": label["tagFQN"]}),
            );
            all.push(json!({"op": "remove", "path": path}));
        }
    }
    if !missing.is_empty() && holder["tags"].is_null() {
        all.push(json!({"op": "add", "path": format!("{pointer}/tags"), "value": []}));
    }
    all.extend(missing.into_iter().map(|tag| {
        let label = json!({
            "tagFQN": tag_name(tag),
            "source": "Classification",
            "labelType": "Automated",
            "state": "Confirmed",
        });
        json!({"op": "add", "path": format!("{pointer}/tags/-"), "value": label})
    }));
}

fn set_properties(extension: &Value, card: &Card) -> Vec<Value> {
    let (mut all, mut whole) = (Vec::new(), Map::new());
    for property in &PROPERTIES {
        let (name, lines) = (property_name(property), property.lines(card));
        let value = Vec::from_iter(lines.iter().map(markdown)).join("\n\n");
        let path = format!("/extension/{name}");
        match extension.get(&name) {
            Some(_) if lines.is_empty() => all.push(json!({"op": "remove", "path": path})),
            Some(read) if *read == value => {}
            None if lines.is_empty() => {}
            _ if extension.is_null() => drop(whole.insert(name, value.into())),
            _ => all.push(json!({"op": "add", "path": path, "value": value})),
        }
    }
    if !whole.is_empty() {
        all.push(json!({"op": "add", "path": "/extension", "value": whole}));
    }
    all
}

fn markdown(line: &Line) -> String {
    let mut text = String::new();
    for letter in line.text.chars() {
        text.extend("\\`*_[]<>#&!|~$".contains(letter).then_some('\\'));
        text.push(letter);
    }
    match &line.url {
        Some(url) => format!("[{text}]({url})"),
        None => text,
    }
}
