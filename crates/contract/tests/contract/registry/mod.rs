//! Schemas as a registry holds them, and their compatibility.

mod stories;

use contract::registry::{Compatibility, Referenced, Schema, SchemaType, conflicts};

fn references(named: &[(&str, &str)]) -> Vec<Referenced> {
    let reference = |(name, text): &(&str, &str)| Referenced {
        name: (*name).into(),
        text: (*text).into(),
    };
    named.iter().map(reference).collect()
}

fn parsed_with(kind: SchemaType, text: &str, named: &[(&str, &str)]) -> Schema {
    Schema::parse(kind, text, &references(named))
        .unwrap_or_else(|problem| panic!("{problem}\n{text}"))
}

fn parsed(kind: SchemaType, text: &str) -> Schema {
    parsed_with(kind, text, &[])
}

/// Each conflict as `rule path`, with commas between.
fn verdict(old: &Schema, new: &Schema, mode: Compatibility) -> String {
    let found = conflicts(old, new, mode).into_iter();
    let lines = found.map(|conflict| format!("{} {}", conflict.rule, conflict.path));
    lines
        .map(|line| line.trim_end().to_owned())
        .collect::<Vec<_>>()
        .join(", ")
}

fn record(fields: &str) -> Schema {
    let text = format!(r#"{{"type": "record", "name": "R", "fields": [{fields}]}}"#);
    parsed(SchemaType::Avro, &text)
}
