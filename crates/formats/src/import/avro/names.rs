//! The named types of a schema.

use std::collections::HashMap;

use crate::import::json::{Json, list, texts};

pub(super) fn is_record(schema: &Json) -> bool {
    schema["type"] == "record" || schema["type"] == "error"
}

/// The namespace and the short name of a record, enum or fixed.
pub(super) fn name_of<'a>(schema: &'a Json, enclosing: &'a str) -> (&'a str, &'a str) {
    let name = schema["name"].as_str().unwrap_or("");
    name.rsplit_once('.')
        .unwrap_or((schema["namespace"].as_str().unwrap_or(enclosing), name))
}

pub(super) type Named<'a> = HashMap<(&'a str, &'a str), &'a Json>;

pub(super) fn collect_names<'a>(schema: &'a Json, enclosing: &'a str, named: &mut Named<'a>) {
    let mut namespace = enclosing;
    if is_record(schema) || schema["type"] == "enum" || schema["type"] == "fixed" {
        let name = name_of(schema, enclosing);
        namespace = name.0;
        named.entry(name).or_insert(schema);
    }
    let own = ["type", "items", "values"]
        .into_iter()
        .filter_map(|key| schema.get(key));
    let of_fields = list(&schema["fields"]).iter().map(|field| &field["type"]);
    for inner in own.chain(of_fields).chain(list(schema)) {
        collect_names(inner, namespace, named);
    }
}

pub(super) fn aliases(schema: &Json) -> Vec<String> {
    let short = |alias: String| alias.rsplit('.').next().map(str::to_owned);
    texts(&schema["aliases"])
        .into_iter()
        .filter_map(short)
        .collect()
}
