//! Decoded values, written as JSON.

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// JSON has no NaN or infinity, so they become texts, which are not of the type `number`.
pub fn float(number: impl Into<f64> + ToString + Copy) -> String {
    match number.into().is_finite() {
        true => number.to_string(),
        false => quoted(&number.to_string()),
    }
}

pub fn base64(bytes: &[u8]) -> String {
    quoted(&base64::Engine::encode(
        &base64::prelude::BASE64_STANDARD,
        bytes,
    ))
}

pub fn array(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(","))
}

pub fn object(entries: impl Iterator<Item = (impl AsRef<str>, String)>) -> String {
    let entries = entries.map(|(key, json)| format!("{}:{json}", quoted(key.as_ref())));
    format!("{{{}}}", entries.collect::<Vec<_>>().join(","))
}
