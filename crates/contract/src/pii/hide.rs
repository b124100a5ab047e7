//! A document without the examples of its personal data.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::comments::{self, Examples};
use crate::encoding::encoded_like;
use crate::redact::protobuf;
use crate::yaml::{Entry, Kind, Node};
use crate::{Contract, Field, FieldAt, Value, decode, path, yaml};

/// Stands in place of each hidden value.
pub const HIDDEN: &str = "HIDDEN";
/// The keys in which formats wrap an example.
const WRAPPERS: [&str; 6] = ["data", "description", "model", "summary", "type", "value"];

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
        let found = if is_secret {
            &mut secret
        } else {
            &mut harmless
        };
        examples_of(at.field, true, found);
    }
    harmless.retain(|value| !secret.contains(value));
    let objects = contract.objects.iter().map(|own| own.name.as_str());
    let names = fields.iter().map(|at| at.field.name.as_str());
    let search = Search {
        harmless,
        names: names.chain(objects).collect(),
        ..Search::default()
    };
    search.hide(bytes, &text)
}

/// The same for a document whose fields are not known.
pub fn hide_all_examples(bytes: &[u8]) -> Option<Vec<u8>> {
    Search::default().hide(bytes, &decode(bytes).ok()?)
}

/// Each text and number in a field's examples.
pub fn example_texts(field: &Field) -> impl Iterator<Item = &str> {
    let mut found = HashSet::new();
    examples_of(field, false, &mut found);
    found.into_iter()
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

fn examples_of<'a>(field: &'a Field, with_keys: bool, found: &mut HashSet<&'a str>) {
    for value in &field.examples {
        scalars(value, with_keys, found);
    }
    for element in [&field.items, &field.keys].into_iter().flatten() {
        examples_of(element, with_keys, found);
    }
}

fn scalars<'a>(value: &'a Value, with_keys: bool, found: &mut HashSet<&'a str>) {
    match value {
        Value::List(items) => items.iter().for_each(|own| scalars(own, with_keys, found)),
        Value::Map(entries) => {
            for (key, item) in entries {
                found.extend(with_keys.then_some(key.as_str()));
                scalars(item, with_keys, found);
            }
        }
        scalar => found.extend(scalar.as_str()),
    }
}

#[derive(Default)]
struct Search<'a> {
    harmless: HashSet<&'a str>,
    /// Those of the fields and objects, which are the keys of a whole row.
    names: HashSet<&'a str>,
    /// Each hidden key has a number, since a map's keys must differ.
    numbers: HashMap<String, usize>,
    /// Each place with what is to stand there.
    found: Vec<(Range<usize>, String)>,
    /// How many values were left as harmless.
    kept: usize,
    /// Those that are not known to be harmless.
    lists: Vec<Examples>,
}

impl Search<'_> {
    fn hide(mut self, bytes: &[u8], text: &str) -> Option<Vec<u8>> {
        if protobuf::is_printed(text) {
            return hide_in_protobuf(text);
        }
        let root = yaml::parse(text).ok()?;
        self.visit(&root, "", false);
        let mut found = self.found;
        let comments = comments::with_examples(text, &root, self.lists).into_iter();
        found.extend(comments.map(|range| (range, HIDDEN.to_owned())));
        found.sort_by_key(|(range, _)| range.start);
        let (mut hidden, mut copied) = (String::new(), 0);
        for (range, stand_in) in found {
            let Some(written) = text.get(range.clone()).filter(|_| range.start >= copied) else {
                continue;
            };
            let start = range.start + written.len() - written.trim_start().len();
            hidden.extend([&text[copied..start], &stand_in]);
            copied = start + written.trim().len();
        }
        if copied == 0 {
            return None;
        }
        Some(encoded_like(bytes, &(hidden + &text[copied..])))
    }

    /// `key` is the one that `node` stands under.
    fn visit(&mut self, node: &Node, key: &str, in_example: bool) {
        match &node.kind {
            Kind::Text(value) | Kind::Number(value) if in_example => {
                match self.harmless.contains(&**value) {
                    true => self.kept += 1,
                    false => self
                        .found
                        .push((node.span.bytes(), format!("\"{HIDDEN}\""))),
                }
            }
            Kind::List(items) => items.iter().for_each(|own| self.visit(own, "", in_example)),
            Kind::Map(entries) if in_example => {
                for entry in entries {
                    self.key(entry);
                    self.visit(&entry.value, "", true);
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
                    match !keys_name_fields
                        && matches!(name, "example" | "examples" | "sampleValues")
                    {
                        true => self.list(entry),
                        false => self.visit(&entry.value, name, false),
                    }
                }
            }
            _ => {}
        }
    }

    fn list(&mut self, entry: &Entry) {
        let (hidden, kept) = (self.found.len(), self.kept);
        self.visit(&entry.value, "", true);
        if self.found.len() > hidden || self.kept == kept {
            let key = entry.key_span.bytes();
            let mut written = Vec::new();
            comments::scalars(&entry.value, &mut written);
            let end = written.iter().fold(key.end, |end, own| end.max(own.end));
            self.lists.push(Examples {
                range: key.start..end,
                indent: (entry.key_span.column as usize).saturating_sub(1),
            });
        }
    }

    fn key(&mut self, entry: &Entry) {
        let key = &*entry.key;
        if !(self.harmless.contains(key) || self.names.contains(key) || WRAPPERS.contains(&key)) {
            let next = self.numbers.len() + 1;
            let number = self.numbers.entry(key.to_owned()).or_insert(next);
            let stand_in = format!("\"{HIDDEN}-{number}\"");
            self.found.push((entry.key_span.bytes(), stand_in));
        }
    }
}
