//! One text for all the spellings of a schema. Avro's libraries print a parsed schema in their own
//! way, and Confluent's registry takes each for the same.

use std::collections::{BTreeMap, HashMap};

use super::names::PRIMITIVES;
use crate::import::json::{Json, entries, list};

/// The top type, then each named type that it leads to. All names in the arguments are in full.
pub(super) fn of(root: &Json, referenced: &[Json]) -> String {
    let mut defined = HashMap::new();
    for other in referenced {
        flattened(other, &mut Vec::new(), &mut defined);
    }
    let mut waiting = Vec::new();
    let top = flattened(root, &mut waiting, &mut defined);
    let mut reached = BTreeMap::new();
    while let Some(name) = waiting.pop() {
        if let Some((definition, uses)) = defined.remove(name) {
            reached.insert(name, definition);
            waiting.extend(uses);
        }
    }
    let mut whole: Json = std::iter::once(top).chain(reached.into_values()).collect();
    whole.sort_all_objects();
    whole.to_string()
}

/// By name, with the names that each uses.
type Definitions<'a> = HashMap<&'a str, (Json, Vec<&'a str>)>;

/// The type with each definition replaced by its name.
fn flattened<'a>(schema: &'a Json, uses: &mut Vec<&'a str>, defined: &mut Definitions<'a>) -> Json {
    if let Json::Array(branches) = schema {
        return branches
            .iter()
            .map(|one| flattened(one, uses, defined))
            .collect();
    }
    let keyword = schema.as_str().or(schema["type"].as_str()).unwrap_or("");
    let mut own = attributes(schema);
    match keyword {
        "record" | "error" | "enum" | "fixed" if schema.is_object() => {
            let (name, mut inner) = (schema["name"].as_str().unwrap_or(""), Vec::new());
            own.remove("namespace");
            if matches!(keyword, "record" | "error") {
                let field = |field: &'a Json| {
                    let mut own = attributes(field);
                    own.insert(
                        "type".into(),
                        flattened(&field["type"], &mut inner, defined),
                    );
                    Json::Object(own)
                };
                own.insert(
                    "fields".into(),
                    list(&schema["fields"]).iter().map(field).collect(),
                );
            }
            defined.insert(name, (Json::Object(own), inner));
            uses.push(name);
            name.into()
        }
        "array" | "map" if schema.is_object() => {
            let key = if keyword == "map" { "values" } else { "items" };
            own.insert(key.into(), flattened(&schema[key], uses, defined));
            own.insert("type".into(), keyword.into());
            Json::Object(own)
        }
        _ if !PRIMITIVES.contains(&keyword) => {
            uses.push(keyword);
            keyword.into()
        }
        _ if own.len() <= 1 => keyword.into(),
        _ => Json::Object(own),
    }
}

/// Without nested types, and without what only spells out a default.
fn attributes(schema: &Json) -> serde_json::Map<String, Json> {
    let kept = |(key, value): (&String, &Json)| {
        let value = match (key.as_str(), value) {
            ("type", Json::Array(_) | Json::Object(_)) => return None,
            ("fields", _) if matches!(schema["type"].as_str(), Some("record" | "error")) => {
                return None;
            }
            ("items", _) if schema["type"] == "array" => return None,
            ("values", _) if schema["type"] == "map" => return None,
            ("doc" | "aliases", Json::Null) => return None,
            ("aliases", Json::Array(names)) if names.is_empty() => return None,
            ("aliases", Json::Array(names)) => {
                let mut names = names.clone();
                names.dedup();
                Json::Array(names)
            }
            ("order", Json::String(order)) if order.eq_ignore_ascii_case("ascending") => {
                return None;
            }
            ("order", Json::String(order)) => order.to_ascii_lowercase().into(),
            _ => value.clone(),
        };
        Some((key.clone(), value))
    };
    entries(schema).filter_map(kept).collect()
}
