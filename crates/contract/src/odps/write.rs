//! Writes a data product as ODPS 1.0.

use super::{Port, Product};
use crate::{Value, yaml};

/// Without the keys that have no value, or an empty list or map.
fn map<const N: usize>(entries: [(&str, Value); N]) -> Value {
    let is_stated = |value: &Value| match value {
        Value::Null => false,
        Value::List(items) => !items.is_empty(),
        Value::Map(entries) => !entries.is_empty(),
        _ => true,
    };
    let stated = entries.into_iter().filter(|(_, value)| is_stated(value));
    Value::Map(stated.map(|(key, value)| (key.to_owned(), value)).collect())
}

fn text(text: &str) -> Value {
    Value::Text(text.to_owned())
}

fn optional(value: &Option<String>) -> Value {
    value.as_deref().map_or(Value::Null, text)
}

fn list<T>(items: &[T], write: impl Fn(&T) -> Value) -> Value {
    Value::List(items.iter().map(write).collect())
}

fn port(port: &Port) -> Value {
    map([
        ("name", text(&port.name)),
        ("version", optional(&port.version)),
        ("contractId", optional(&port.contract)),
        ("description", optional(&port.description)),
        (
            "deprecated",
            if port.deprecated {
                Value::Bool(true)
            } else {
                Value::Null
            },
        ),
        (
            "inputContracts",
            list(&port.made_from, |(id, version)| {
                map([("id", text(id)), ("version", optional(version))])
            }),
        ),
    ])
}

/// As YAML. A deprecated port makes it ODPS 1.1, which added that key.
pub fn write(product: &Product) -> String {
    let deprecates = product
        .inputs
        .iter()
        .chain(&product.outputs)
        .any(|port| port.deprecated);
    let description = map([
        ("purpose", optional(&product.purpose)),
        ("usage", optional(&product.usage)),
        ("limitations", optional(&product.limitations)),
    ]);
    let support = list(&product.contacts, |contact| {
        map([
            ("channel", text(&contact.channel)),
            ("url", optional(&contact.url)),
            ("tool", optional(&contact.tool)),
        ])
    });
    yaml::to_yaml(&map([
        (
            "apiVersion",
            text(if deprecates { "v1.1.0" } else { "v1.0.0" }),
        ),
        ("kind", text("DataProduct")),
        ("id", text(&product.id)),
        ("name", optional(&product.name)),
        ("version", optional(&product.version)),
        ("status", text(&product.status)),
        ("domain", optional(&product.domain)),
        ("description", description),
        ("tags", list(&product.tags, |tag| text(tag))),
        ("team", map([("name", optional(&product.team))])),
        ("support", support),
        ("inputPorts", list(&product.inputs, port)),
        ("outputPorts", list(&product.outputs, port)),
    ]))
}
