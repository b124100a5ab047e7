//! The names of types.

use std::collections::HashSet;

use crate::import::json::{Json, list};

pub(super) const PRIMITIVES: [&str; 8] = [
    "null", "boolean", "int", "long", "float", "double", "bytes", "string",
];

pub(super) fn qualified(name: &str, namespace: &str) -> String {
    if name.contains('.') || namespace.is_empty() {
        name.trim_start_matches('.').into()
    } else {
        format!("{namespace}.{name}")
    }
}

/// The full names that a schema uses and does not define.
pub(in crate::registry) fn undefined_names(schema: &Json) -> Vec<String> {
    let (mut used, mut defined) = (Vec::new(), HashSet::new());
    let mut waiting = vec![(schema, String::new())];
    while let Some((schema, mut namespace)) = waiting.pop() {
        match schema.as_str().or(schema["type"].as_str()) {
            Some("record" | "error" | "enum" | "fixed") => {
                let name = schema["name"].as_str().unwrap_or("");
                let full = qualified(name, schema["namespace"].as_str().unwrap_or(&namespace));
                namespace = full.rsplit_once('.').map_or("", |(start, _)| start).into();
                defined.insert(full);
            }
            Some("array" | "map") | None => {}
            Some(name) if PRIMITIVES.contains(&name) => {}
            Some(name) => used.push(qualified(name, &namespace)),
        }
        let of_fields = list(&schema["fields"]).iter().map(|field| &field["type"]);
        let elements = ["items", "values"]
            .into_iter()
            .filter_map(|key| schema.get(key));
        let inner = of_fields.chain(elements).chain(list(schema));
        waiting.extend(inner.map(|inner| (inner, namespace.clone())));
    }
    used.retain(|name| !defined.contains(name));
    used
}
