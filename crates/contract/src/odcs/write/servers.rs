//! Servers.

use super::Standard;
use super::builder::{Builder, number, text};
use crate::odcs::shapes::SERVER;
use crate::odcs::vocabulary::{ServerKind, default_port};
use crate::{Server, Value};

/// A platform that ODCS does not know, or one without the keys that ODCS requires for it, is
/// written as `custom` with its name in the custom property `customType`.
pub(super) fn server(server: &Server, standard: Standard) -> Value {
    let is_3_2 = standard == Standard::V3_2;
    let mut settings = server.location.clone();
    let has =
        |settings: &[(String, Value)], key: &str| settings.iter().any(|(known, _)| known == key);
    let named = ServerKind::named(&server.kind).filter(|kind| is_3_2 || !kind.is_recent);
    if named.is_some_and(|kind| kind.required(is_3_2).any(|key| key == "port"))
        && !has(&settings, "port")
    {
        settings.extend(default_port(&server.kind).map(|port| ("port".to_owned(), number(port))));
    }
    let is_complete = |kind: &&ServerKind| {
        kind.required(is_3_2)
            .all(|key| has(&settings, key) || has(&server.extra.keys, key))
    };
    let kind = named.filter(is_complete).or(ServerKind::named("custom"));
    let allows = |key: &str| kind.is_some_and(|kind| kind.keys(is_3_2).any(|known| known == key));
    let name = kind.map_or("custom", |kind| kind.name);
    let mut map = Builder::default();
    map.put("server", text(&server.name));
    map.put("type", text(name));
    map.text("environment", &server.environment);
    map.text("description", &server.description);
    if name != server.kind {
        map.custom("customType", text(&server.kind));
    }
    for (key, value) in settings {
        let value = match value.as_str() {
            Some(port) if key == "port" && port.parse::<u16>().is_ok() => number(port),
            Some(written) => text(written),
            None => value,
        };
        if allows(&key) {
            map.put(&key, value);
        } else {
            map.custom(&key, value);
        }
    }
    map.finish_within(&server.extra, |key| {
        allows(key) || SERVER.expects(key).is_some()
    })
}
