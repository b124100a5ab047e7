//! Servers. Their credentials never reach the model.

use super::{custom, named_members};
use crate::odcs::vocabulary::LOCATION_KEYS;
use crate::redact::{
    is_placeholder, is_secret_key, name_without_secrets, without_certain_secrets, without_secrets,
};
use crate::yaml::Node;
use crate::{Server, Value};

pub(super) fn read(list: &Node) -> Vec<Server> {
    let members = named_members(list, "server").into_iter();
    members
        .map(|(entry, node)| server(entry.map(|entry| &*entry.key), node))
        .collect()
}

fn server(name: Option<&str>, node: &Node) -> Server {
    let mut server = Server {
        name: name.unwrap_or("").to_owned(),
        ..Server::default()
    };
    for entry in node.stated() {
        let value = &entry.value;
        match &*entry.key {
            "customProperties" => {}
            "server" => server.name = value.string().unwrap_or_default(),
            "type" => server.kind = value.text().unwrap_or("").trim().to_lowercase(),
            "environment" => server.environment = value.string(),
            "description" => server.description = value.string(),
            key if LOCATION_KEYS.contains(&key) => {
                server.location.push((key.to_owned(), value.to_value()))
            }
            _ => server.extra.keys.push(entry.to_pair()),
        }
    }
    custom::sort_out(
        node.get("customProperties"),
        &mut server.extra,
        |name, value| {
            let is_set = |key| server.location.iter().any(|(known, _)| known == key);
            match (name.text().unwrap_or(""), value.text()) {
                ("customType", Some(kind)) if server.kind == "custom" => {
                    server.kind = kind.to_lowercase()
                }
                (key, _) if LOCATION_KEYS.contains(&key) && !value.is_null() && !is_set(key) => {
                    server.location.push((key.to_owned(), value.to_value()));
                }
                _ => return false,
            }
            true
        },
    );
    server
        .location
        .retain(|(key, value)| !is_secret(key, value));
    for (_, value) in &mut server.location {
        match value {
            Value::Text(text) => *text = without_certain_secrets(text),
            value => remove_secrets(value),
        }
    }
    remove_secrets_from_entries(&mut server.extra.keys);
    server.extra.custom_properties.retain(|entry| {
        let name = entry.get("property").and_then(Value::as_str).unwrap_or("");
        !entry
            .get("value")
            .is_some_and(|value| is_secret(name, value))
    });
    server
        .extra
        .custom_properties
        .iter_mut()
        .for_each(remove_secrets);
    server
}

/// [`read`] leaves what is only suspected in an address, since the owner may have allowed it.
pub(crate) fn hide_suspects(servers: &mut [Server]) {
    for server in servers {
        remove_secrets_from_entries(&mut server.location);
    }
}

/// A variable's name is worth keeping; a password, redacted or not, is not.
fn is_secret(key: &str, value: &Value) -> bool {
    let is_variable = |text: &str| text.contains('{') && is_placeholder(text);
    is_secret_key(key) && value.as_str().is_some_and(|text| !is_variable(text))
}

fn remove_secrets_from_entries(entries: &mut Vec<(String, Value)>) {
    entries.retain(|(key, value)| !is_secret(key, value));
    for (key, value) in entries {
        match (key.as_str(), value) {
            ("path" | "topic", Value::Text(text)) => *text = name_without_secrets(text),
            (_, value) => remove_secrets(value),
        }
    }
}

fn remove_secrets(value: &mut Value) {
    match value {
        Value::Text(text) => *text = without_secrets(text),
        Value::List(items) => items.iter_mut().for_each(remove_secrets),
        Value::Map(entries) => remove_secrets_from_entries(entries),
        _ => {}
    }
}
