//! Our entries in the aspects of a dataset. All other entries stay as they were read.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use crate::catalogs::card::{PROPERTIES, Property};
use crate::catalogs::client::{items, text};
use crate::catalogs::{Card, Tag};

pub(super) const EDITED: [&str; 4] = [
    "structuredProperties",
    "institutionalMemory",
    "globalTags",
    "editableSchemaMetadata",
];
/// The author of our links.
const ACTOR: &str = "urn:li:corpuser:countersign";

pub(super) fn tag_urn(tag: Tag) -> String {
    format!("urn:li:tag:Countersign.{}", tag.key())
}

pub(super) fn property_name(property: &Property) -> String {
    format!("countersign.{}", property.key)
}

pub(super) fn property_urn(property: &Property) -> String {
    format!("urn:li:structuredProperty:{}", property_name(property))
}

/// The aspects that must change for the dataset to show the card.
pub(super) fn changed(dataset: &Value, card: &Card, now: i64) -> Vec<(&'static str, Value)> {
    let mut values = EDITED.map(|name| dataset[name]["value"].clone());
    let [properties, links, tags, columns] = &mut values;
    let differs = [
        set_properties(properties, card),
        set_links(links, card, now),
        set_tags(tags, &card.tags),
        set_columns(columns, &dataset["schemaMetadata"]["value"], card),
    ];
    let all = EDITED.into_iter().zip(values).zip(differs);
    all.filter_map(|(aspect, differs)| differs.then_some(aspect))
        .collect()
}

/// Makes `wanted` our entries in a list. Two entries are the same if they agree in `keys`.
fn set_entries(
    (aspect, list): (&mut Value, &str),
    is_ours: impl Fn(&Value) -> bool,
    keys: &[&str],
    mut wanted: Vec<Value>,
) -> bool {
    let mut entries = items(&aspect[list]).to_vec();
    let same = |a: &Value, b: &Value| keys.iter().all(|key| a[key] == b[key]);
    let before = entries.len();
    entries.retain(|entry| !is_ours(entry) || wanted.iter().any(|own| same(own, entry)));
    wanted.retain(|own| !entries.iter().any(|entry| same(own, entry)));
    let differs = entries.len() < before || !wanted.is_empty();
    if differs {
        aspect[list] = entries.into_iter().chain(wanted).collect();
    }
    differs
}

fn set_tags(aspect: &mut Value, tags: &BTreeSet<Tag>) -> bool {
    let is_ours = |entry: &Value| Tag::ALL.iter().any(|tag| entry["tag"] == tag_urn(*tag));
    let wanted = tags.iter().map(|tag| json!({"tag": tag_urn(*tag)}));
    set_entries((aspect, "tags"), is_ours, &["tag"], wanted.collect())
}

fn set_properties(aspect: &mut Value, card: &Card) -> bool {
    let is_ours =
        |entry: &Value| (PROPERTIES.iter()).any(|own| entry["propertyUrn"] == property_urn(own));
    let wanted = PROPERTIES.iter().filter_map(|property| {
        let lines = property.lines(card).into_iter();
        let values = Vec::from_iter(lines.map(|line| json!({"string": line.text})));
        (!values.is_empty())
            .then(|| json!({"propertyUrn": property_urn(property), "values": values}))
    });
    let keys = ["propertyUrn", "values"];
    set_entries((aspect, "properties"), is_ours, &keys, wanted.collect())
}

fn is_our_link(entry: &Value) -> bool {
    entry["createStamp"]["actor"] == ACTOR
}

/// The links that a Countersign server has put on the dataset.
pub(super) fn links(dataset: &Value) -> impl Iterator<Item = &str> {
    let all = items(&dataset["institutionalMemory"]["value"]["elements"]).iter();
    all.filter(|entry| is_our_link(entry))
        .map(|entry| text(&entry["url"]))
}

fn set_links(aspect: &mut Value, card: &Card, now: i64) -> bool {
    let contracts = card.contracts.iter().map(|line| ("Data contract ", line));
    let lines = contracts.chain(card.proposals.iter().map(|line| ("", line)));
    let wanted = lines.filter_map(|(lead, line)| {
        Some(json!({
            "url": line.url.as_ref()?,
            "description": format!("{lead}{}", line.text),
            "createStamp": {"time": now, "actor": ACTOR},
        }))
    });
    let keys = ["url", "description"];
    set_entries((aspect, "elements"), is_our_link, &keys, wanted.collect())
}

/// `[version=2.0].[type=Order].[type=string].email` is `email`.
fn simple_path(path: &str) -> String {
    if !path.starts_with("[version=") {
        return path.to_owned();
    }
    let mut depth = 0;
    let outside = path.chars().filter(|c| {
        depth += i32::from(*c == '[') - i32::from(*c == ']');
        depth == 0 && *c != ']'
    });
    let outside = String::from_iter(outside);
    Vec::from_iter(outside.split('.').filter(|step| !step.is_empty())).join(".")
}

fn set_columns(aspect: &mut Value, schema: &Value, card: &Card) -> bool {
    const LIST: &str = "editableSchemaFieldInfo";
    let paths = Vec::from_iter(
        items(&schema["fields"])
            .iter()
            .map(|own| text(&own["fieldPath"])),
    );
    let simple = Vec::from_iter(paths.iter().map(|path| simple_path(path)));
    let tags = card.tags_of(simple.iter().map(String::as_str));
    let mut wanted = HashMap::<_, _>::from_iter(paths.iter().copied().zip(tags));

    let (mut entries, mut differs) = (Vec::new(), false);
    let new = paths.iter().map(|path| json!({"fieldPath": path}));
    let read = items(&aspect[LIST]).len();
    for (at, mut entry) in items(&aspect[LIST]).iter().cloned().chain(new).enumerate() {
        let tags = wanted.remove(text(&entry["fieldPath"])).unwrap_or_default();
        let mut own = entry["globalTags"].clone();
        if set_tags(&mut own, &tags) {
            (entry["globalTags"], differs) = (own, true);
        } else if at >= read {
            continue;
        }
        entries.push(entry);
    }
    aspect[LIST] = entries.into();
    differs
}
