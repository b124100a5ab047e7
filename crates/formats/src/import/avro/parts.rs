//! What an Avro schema says, and a contract has no words for.

use contract::{Extra, Field, SchemaParts};

use super::names::is_record;
use super::{Place, Reader, STRUCTURE};
use crate::import::expansion::Stop;
use crate::import::json::{Json, entries};

/// Further attributes that the contract has, or that no reader of a message depends on.
const UNDERSTOOD: [&str; 15] = [
    "aliases",
    "default",
    "order",
    "doc",
    "description",
    "example",
    "examples",
    "avro.java.string",
    "java-class",
    "java-key-class",
    "java-element-class",
    "connect.doc",
    "connect.default",
    "connect.version",
    "connect.internal.type",
];

/// Any other attribute may give values their meaning, as Debezium's `connect.name` does.
pub(super) fn of_attributes(schema: &Json, also_understood: &[&str], extra: &mut Extra) {
    for (key, value) in entries(schema) {
        let mut understood = STRUCTURE.iter().chain(&UNDERSTOOD).chain(also_understood);
        if !understood.any(|known| *known == key.as_str()) {
            let mut value = value.clone();
            value.sort_all_objects();
            extra.add_part(format!("`{key}`"), SchemaParts::digest(&value.to_string()));
        }
    }
}

pub(super) fn of_unnamed_type(schema: &Json, field: &mut Field) {
    let annotation = schema["logicalType"].as_str();
    let is_read = annotation.is_some_and(|annotation| field.type_label().starts_with(annotation));
    let read: &[&str] = match is_read {
        true => &["logicalType", "precision", "scale"],
        false => &[],
    };
    of_attributes(schema, read, &mut field.extra);
}

/// A reader with the old schema looks for the old name, whatever aliases the new one has. A
/// generated class is found by its namespace too.
pub(super) fn of_named_type(schema: &Json, (namespace, name): (&str, &str), extra: &mut Extra) {
    let full_name = match namespace {
        "" => name.to_owned(),
        _ => format!("{namespace}.{name}"),
    };
    extra.add_part(SchemaParts::TYPE_NAME, full_name);
    let read: &[&str] = match schema["logicalType"] == "decimal" {
        true => &["precision", "scale"],
        false => &[],
    };
    of_attributes(schema, read, extra);
}

impl<'a> Reader<'a, '_> {
    /// What a message can be besides one of the records.
    pub(super) fn top_parts(
        &mut self,
        root: &Json,
        tops: &[&'a Json],
        extra: &mut Extra,
    ) -> Result<(), Stop> {
        let is_array = root["type"] == "array";
        extra.add_part("whether a message is an array", is_array.to_string());
        for top in tops.iter().filter(|top| !is_record(top)) {
            let name = [top, &top["name"], &top["type"]]
                .into_iter()
                .find_map(Json::as_str);
            let path = name.unwrap_or("union");
            let at = Place {
                namespace: "",
                path,
                depth: 0,
            };
            extra.add_field_as_parts(&self.typed(top, at)?, path);
        }
        Ok(())
    }
}
