//! A document without the examples of its personal data.

use std::collections::HashSet;
use std::ops::Range;

use crate::decode::Encoding;
use crate::redact::protobuf;
use crate::yaml::{Kind, Node};
use crate::{Contract, Field, FieldAt, Value, decode, path, yaml};

/// Stands in place of each hidden value.
pub const HIDDEN: &str = "HIDDEN";

/// The same bytes with the examples of personal fields replaced, or `None` if there are none.
///
/// Formats also give whole rows as examples, and share values by alias. So an example stays only
/// if it is known to belong to a harmless field, and to no other.
pub fn hide_examples(
    bytes: &[u8],
    contract: &Contract,
    is_personal: impl Fn(&FieldAt<'_>) -> bool,
) -> Option<Vec<u8>> {
    let text = decode(bytes).ok()?;
    if !text.contains("xample") && !text.contains("sampleValues") {
        return None;
    }
    let fields = contract.fields();
    let personal: HashSet<&str> = fields
        .iter()
        .filter(|at| is_personal(at))
        .map(|at| at.path.as_str())
        .collect();
    if personal.is_empty() {
        return None;
    }
    let holders: HashSet<&str> = personal
        .iter()
        .flat_map(|own| path::ancestors(own))
        .collect();
    let (mut harmless, mut secret) = (HashSet::new(), HashSet::new());
    for at in &fields {
        let is_secret = holders.contains(at.path.as_str())
            || path::ancestors(&at.path).any(|own| personal.contains(own));
        examples_of(
            at.field,
            if is_secret {
                &mut secret
            } else {
                &mut harmless
            },
        );
    }
    harmless.retain(|value| !secret.contains(value));
    hide_all_but(bytes, &text, &harmless)
}

/// The same for a document whose fields are not known.
pub fn hide_all_examples(bytes: &[u8]) -> Option<Vec<u8>> {
    hide_all_but(bytes, &decode(bytes).ok()?, &HashSet::new())
}

/// Each text and number in a field's examples.
pub fn example_texts(field: &Field) -> impl Iterator<Item = &str> {
    let mut found = HashSet::new();
    examples_of(field, &mut found);
    found.into_iter()
}

fn hide_all_but(bytes: &[u8], text: &str, harmless: &HashSet<&str>) -> Option<Vec<u8>> {
    if protobuf::is_printed(text) {
        return hide_in_protobuf(text);
    }
    let mut found = Vec::new();
    find(&yaml::parse(text).ok()?, "", false, harmless, &mut found);
    found.sort_by_key(|range| range.start);
    let (mut hidden, mut copied) = (String::new(), 0);
    for range in found {
        let Some(written) = text.get(range.clone()).filter(|_| range.start >= copied) else {
            continue;
        };
        let start = range.start + written.len() - written.trim_start().len();
        hidden.extend([&text[copied..start], "\"", HIDDEN, "\""]);
        copied = start + written.trim().len();
    }
    if copied == 0 {
        return None;
    }
    let (encoding, mark) = Encoding::detect(bytes);
    let mut result = bytes[..mark].to_vec();
    result.extend(encoding.encode(&(hidden + &text[copied..])));
    Some(result)
}

/// Its examples are options that the model does not know, so none is known to be harmless.
fn hide_in_protobuf(text: &str) -> Option<Vec<u8>> {
    let (mut hidden, mut copied) = (String::new(), 0);
    for literal in protobuf::literals(text).iter().filter(|own| own.in_example) {
        let stand_in = if literal.is_text { HIDDEN } else { "0" };
        hidden.extend([&text[copied..literal.range.start], stand_in]);
        copied = literal.range.end;
    }
    (copied > 0).then(|| (hidden + &text[copied..]).into_bytes())
}

fn examples_of<'a>(field: &'a Field, found: &mut HashSet<&'a str>) {
    field
        .examples
        .iter()
        .for_each(|value| scalars(value, found));
    for element in [&field.items, &field.keys].into_iter().flatten() {
        examples_of(element, found);
    }
}

fn scalars<'a>(value: &'a Value, found: &mut HashSet<&'a str>) {
    match value {
        Value::List(items) => items.iter().for_each(|item| scalars(item, found)),
        Value::Map(entries) => entries.iter().for_each(|(_, item)| scalars(item, found)),
        scalar => found.extend(scalar.as_str()),
    }
}

/// `key` is the one that `node` stands under.
fn find(
    node: &Node,
    key: &str,
    in_example: bool,
    harmless: &HashSet<&str>,
    found: &mut Vec<Range<usize>>,
) {
    match &node.kind {
        Kind::Text(value) | Kind::Number(value) if in_example && !harmless.contains(&**value) => {
            found.push(node.span.bytes());
        }
        Kind::List(items) => {
            for item in items {
                find(item, "", in_example, harmless, found);
            }
        }
        Kind::Map(entries) => {
            let keys_name_fields = matches!(
                key,
                "fields" | "properties" | "columns" | "schema" | "models"
            );
            for entry in entries {
                let name = match &*entry.key {
                    "value" => node.text_of("property").unwrap_or("value"),
                    name => name,
                };
                let opens =
                    !keys_name_fields && matches!(name, "example" | "examples" | "sampleValues");
                find(&entry.value, name, in_example || opens, harmless, found);
            }
        }
        _ => {}
    }
}
