//! Taking one value out of a registered schema, so that it reads and writes the same messages.

use contract::redact::{REPLACEMENT, Sought, purge_protobuf};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::SchemaType;
use super::annotations::{Annotations, Presets};
use super::json_text::string_length;

const AVRO_NESTING: &str = "type fields items values";
const AVRO_NEEDED: &str = "name namespace aliases symbols default order size logicalType \
    precision scale";
/// Their keys are names, and not keywords.
const JSON_BY_NAME: &str = "properties patternProperties $defs definitions dependentSchemas \
    dependencies";
const JSON_NEEDED: &str = "type enum const default required dependentRequired pattern format id \
    contentEncoding contentMediaType discriminator javaType existingJavaType";
const PROTOBUF_NEEDED: &str = "default json_name key tags precision scale pattern regex const in \
    not_in expression java_package java_outer_classname go_package csharp_namespace \
    objc_class_prefix swift_prefix php_class_prefix php_namespace php_metadata_namespace \
    ruby_package";

/// The value is part of what clients work with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Needed;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Words,
    Example,
    Needed,
}

/// A text as [`super::Schema::text`] gives it, with `REDACTED` for the value.
pub fn purge_text(kind: SchemaType, text: &str, value: &Sought) -> Result<String, Needed> {
    let clean = match kind {
        _ if !value.is_in(text) => return Ok(text.to_owned()),
        SchemaType::Avro => purge_json(text, value, place_in_avro)?,
        SchemaType::Json => purge_json(text, value, place_in_json_schema)?,
        SchemaType::Protobuf => purge_protobuf(text, value, |key| {
            !is_among(key, PROTOBUF_NEEDED) && !is_for_converters(key)
        }),
    };
    (!value.is_in(&clean)).then_some(clean).ok_or(Needed)
}

/// Works on the text, because a parsed number loses digits.
fn purge_json(
    text: &str,
    value: &Sought,
    place_of: fn(&[String], &str) -> Place,
) -> Result<String, Needed> {
    let (mut clean, mut rest) = (String::new(), text);
    // The key that each open object is at.
    let mut path: Vec<String> = Vec::new();
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => string_length(rest),
            '0'..='9' | '-' => rest.find([',', ']', '}']).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        let mut purged = None;
        match first {
            '{' => path.push(String::new()),
            '}' => drop(path.pop()),
            '"' => {
                let own: String = serde_json::from_str(token).map_err(|_| Needed)?;
                let is_key = rest.starts_with(':');
                let may_go = || match is_key {
                    true => place_of(&path[..path.len().saturating_sub(1)], &own) == Place::Example,
                    false => place_of(&path, &own) != Place::Needed,
                };
                purged = value.erased(&own).filter(|_| may_go());
                if let Some(key) = path.last_mut().filter(|_| is_key) {
                    *key = own;
                }
            }
            _ if value.is_in(token) && place_of(&path, token) == Place::Example => {
                purged = Some(REPLACEMENT.to_owned());
            }
            _ => {}
        }
        match purged {
            Some(purged) => clean += &Json::from(purged).to_string(),
            None => clean += token,
        }
    }
    Ok(clean)
}

fn place_in_avro(path: &[String], _: &str) -> Place {
    let attribute = path.iter().find(|key| !is_among(key, AVRO_NESTING));
    match attribute.map(String::as_str) {
        Some("example" | "examples") => Place::Example,
        Some(key) if !is_among(key, AVRO_NEEDED) && !is_for_converters(key) => Place::Words,
        _ => Place::Needed,
    }
}

/// A `$ref` may lead into an unknown keyword, so keywords count within one too.
fn place_in_json_schema(path: &[String], text: &str) -> Place {
    // Serializers may name a subject after it.
    let is_record_name = path == ["title"] && !text.contains(' ');
    let mut place = Place::Needed;
    let mut keys = path.iter().map(String::as_str);
    while let Some(key) = keys.next() {
        let is_reference = key.starts_with('$') && key != "$comment";
        place = match key {
            "example" | "examples" => return Place::Example,
            _ if is_among(key, JSON_BY_NAME) => {
                keys.next();
                Place::Needed
            }
            _ if is_among(key, JSON_NEEDED) || is_for_converters(key) => return Place::Needed,
            _ if is_reference || is_record_name => return Place::Needed,
            _ => Place::Words,
        };
    }
    place
}

/// Kafka Connect, Confluent's rules and code generators choose types and fields by these.
fn is_for_converters(key: &str) -> bool {
    let starts = ["connect.", "confluent:", "avro.", "java-"];
    key != "connect.doc" && starts.iter().any(|own| key.starts_with(own))
}

fn is_among(key: &str, list: &str) -> bool {
    list.split(' ').any(|own| own == key)
}

/// With each text for which `edit` gives another replaced, but no key. `None` if that spoils it.
pub fn edit_texts<T: Serialize + DeserializeOwned>(
    whole: &T,
    mut edit: impl FnMut(&str) -> Option<String>,
) -> Option<T> {
    let mut json = serde_json::to_value(whole).ok()?;
    let mut waiting = vec![&mut json];
    while let Some(value) = waiting.pop() {
        match value {
            Json::String(text) => {
                if let Some(edited) = edit(text) {
                    *text = edited;
                }
            }
            Json::Array(items) => waiting.extend(items),
            Json::Object(entries) => waiting.extend(entries.values_mut()),
            _ => {}
        }
    }
    serde_json::from_value(json).ok()
}

/// Whether a key or a text in it has the value.
pub fn holds(whole: &impl Serialize, value: &Sought) -> bool {
    serde_json::to_string(whole).is_ok_and(|json| value.is_in(&json))
}

fn purged<T: Serialize + DeserializeOwned>(whole: &T, value: &Sought) -> Result<T, Needed> {
    let clean = edit_texts(whole, |text| value.erased(text));
    clean.filter(|own| !holds(own, value)).ok_or(Needed)
}

/// With `REDACTED` for the value, if the rules then do the same.
pub fn purge_annotations(old: &Annotations, value: &Sought) -> Result<Annotations, Needed> {
    let new = purged(old, value)?;
    let is_same = new == *old || (new.check().is_ok() && new.effect() == old.effect());
    is_same.then_some(new).ok_or(Needed)
}

/// The same for a subject's defaults and overrides.
pub fn purge_presets(old: &Presets, value: &Sought) -> Result<Presets, Needed> {
    let (new, none) = (purged(old, value)?, Annotations::default());
    let effect = |presets| none.completed(&none, presets).effect();
    let is_same = new.check().is_ok() && effect(&new) == effect(old);
    is_same.then_some(new).ok_or(Needed)
}
