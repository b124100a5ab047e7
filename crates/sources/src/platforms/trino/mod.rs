//! Trino, by its HTTP protocol.

mod catalog;
mod client;
mod dialect;
mod nested;

use contract::Value;

use crate::Platform;
use crate::warehouse::{Address, Warehouse};

const SETTINGS: &str = "user password token tls ca history_days";

pub const PLATFORM: &dyn Platform = &&Warehouse {
    kind: "trino",
    prefix: "trino://",
    dialect: &dialect::TrinoSql,
    default_schema: None,
    has_history: true,
    parse: |address| Address::parse(address, "trino", SETTINGS),
    location: |address| {
        vec![
            ("host", Value::Text(address.host.clone())),
            ("port", Value::Number(port(address).to_string())),
        ]
    },
    levels: ["catalog", "schema"],
    connect: client::connect,
};

/// A credential travels in the clear only if the user says so.
fn has_tls(address: &Address) -> bool {
    let has_secret = ["password", "token"]
        .iter()
        .any(|key| address.setting(key).is_some());
    let stated = address.switch("tls").ok().flatten();
    stated.unwrap_or(has_secret || matches!(address.port, Some(443 | 8443)))
}

fn port(address: &Address) -> u16 {
    address
        .port
        .unwrap_or(if has_tls(address) { 443 } else { 8080 })
}
