//! Schemas as a registry holds them, and their compatibility.

mod annotations;
mod avro;
mod bad_input;
mod binding;
mod corpus;
mod json_schema;
mod protobuf;
mod random;
mod secrets;
mod stories;
mod texts;

use formats::registry::{Compatibility, Referenced, Schema, SchemaType, conflicts};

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

/// Each case is the old schema, the new one, and the conflicts backward and forward.
fn check_verdicts(parse: impl Fn(&str) -> Schema, cases: &[(&str, &str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|(old, new, backward, forward)| {
        let (before, after) = (parse(old), parse(new));
        let found = [Compatibility::Backward, Compatibility::Forward]
            .map(|mode| verdict(&before, &after, mode));
        let is_full = conflicts(&before, &after, Compatibility::Full).is_empty();
        (found != [*backward, *forward] || is_full != found.concat().is_empty())
            .then(|| format!("{old}\n{new}\n  gives {found:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

/// JSON that a test writes as YAML, which needs fewer quotes.
fn json(yaml: &str) -> String {
    contract::yaml::to_json(&contract::yaml::parse_value(yaml).unwrap())
}

fn record(fields: &str) -> Schema {
    let text = format!(r#"{{"type": "record", "name": "R", "fields": [{fields}]}}"#);
    parsed(SchemaType::Avro, &text)
}
