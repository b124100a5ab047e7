//! JSON as the schema formats use it.

use std::borrow::Cow;
use std::collections::HashSet;

use serde::de::{
    Deserialize, DeserializeOwned, Deserializer, Error, MapAccess, SeqAccess, Visitor,
};
pub(crate) use serde_json::Value as Json;

use contract::problem::{failure, placed};
use contract::{Extra, Problem, Value, yaml};

/// Reads JSON, or the same structure written as YAML.
pub(super) fn parse(text: &str) -> Result<Json, Problem> {
    let plain = without_comments(text);
    if plain.trim_start().starts_with(['{', '[']) {
        parse_as::<DistinctKeys>(&plain)?;
        parse_as(&plain)
    } else {
        yaml::parse_value(text).map(|value| from_value(&value))
    }
}

pub(crate) fn parse_as<T: DeserializeOwned>(text: &str) -> Result<T, Problem> {
    serde_json::from_str(text).map_err(|error| {
        let described = error.to_string();
        let cause = match described.rsplit_once(" at line ") {
            Some(("recursion limit exceeded", _)) => "it is nested more than 128 levels deep",
            Some(_) if error.is_eof() => "it ends too early; is the file cut off?",
            Some((cause, _)) => cause,
            None => &described,
        };
        let earlier_lines = text
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1));
        let offset = earlier_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        placed(
            failure("invalid-json", format!("the JSON cannot be read: {cause}")),
            text,
            offset,
        )
    })
}

/// Blanks `//` and `/* */` comments, which Avro's own parser allows. Every position stays the same.
pub(crate) fn without_comments(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let (mut plain, mut copied, mut at) = (String::new(), 0, 0);
    while at < bytes.len() {
        let end = match (bytes[at], bytes.get(at + 1)) {
            (b'"', _) => {
                at += 1;
                while at < bytes.len() && bytes[at] != b'"' {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                at += 1;
                continue;
            }
            (b'/', Some(b'/')) => text[at..].find('\n').map_or(text.len(), |end| at + end),
            (b'/', Some(b'*')) => text[at + 2..]
                .find("*/")
                .map_or(text.len(), |end| at + end + 4),
            _ => {
                at += 1;
                continue;
            }
        };
        plain.push_str(&text[copied..at]);
        plain.extend(
            text[at..end]
                .chars()
                .map(|c| if c == '\n' { c } else { ' ' }),
        );
        (copied, at) = (end, end);
    }
    if copied == 0 {
        return Cow::Borrowed(text);
    }
    Cow::Owned(plain + &text[copied..])
}

/// Any JSON in which no object repeats a key. serde_json alone would keep the last one silently.
struct DistinctKeys;

impl<'de> Deserialize<'de> for DistinctKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($method:ident($($kind:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $kind)?) -> Result<Self, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for DistinctKeys {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("JSON")
    }

    accept!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64)
    );

    fn visit_str<E: Error>(self, text: &str) -> Result<Self, E> {
        if text.contains('\0') {
            Err(E::custom(
                "this text holds a NUL character, which no contract can",
            ))
        } else {
            Ok(self)
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        let mut keys = HashSet::new();
        while let Some(key) = entries.next_key::<String>()? {
            if let Some(key) = keys.replace(key) {
                return Err(A::Error::custom(format!("the key `{key}` appears twice")));
            }
            entries.next_value::<Self>()?;
        }
        Ok(self)
    }
}

pub(crate) fn from_value(value: &Value) -> Json {
    match value {
        Value::Null => Json::Null,
        Value::Bool(flag) => Json::Bool(*flag),
        Value::Number(spelling) => spelling
            .parse()
            .map_or_else(|_| Json::from(spelling.as_str()), Json::Number),
        Value::Text(text) => Json::from(text.as_str()),
        Value::List(items) => items.iter().map(from_value).collect(),
        Value::Map(entries) => entries
            .iter()
            .map(|(key, value)| (key.clone(), from_value(value)))
            .collect(),
    }
}

pub(crate) fn to_value(json: &Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => Value::Number(number.to_string()),
        Json::String(text) => Value::Text(text.clone()),
        Json::Array(items) => Value::List(items.iter().map(to_value).collect()),
        Json::Object(entries) => Value::Map(
            entries
                .iter()
                .map(|(key, value)| (key.clone(), to_value(value)))
                .collect(),
        ),
    }
}

/// A name or a sentence, unless it is blank. A name such as `2024` may have been read as a number.
pub(crate) fn text(json: &Json) -> Option<String> {
    match json {
        Json::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Json::Number(_) | Json::Bool(_) => Some(json.to_string()),
        _ => None,
    }
}

/// A whole number, also when it is written `12.0`.
pub(super) fn count(json: &Json) -> Option<u64> {
    json.as_u64().or_else(|| {
        json.as_f64()
            .filter(|number| *number >= 0.0 && number.fract() == 0.0)
            .map(|number| number as u64)
    })
}

pub(crate) fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// A list of names, or a single one.
pub(super) fn texts(json: &Json) -> Vec<String> {
    list(json).iter().chain([json]).filter_map(text).collect()
}

pub(crate) fn entries(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flatten()
}

pub(super) fn set_property(extra: &mut Extra, property: &str, value: Value) {
    extra.custom_properties.push(Value::Map(vec![
        ("property".into(), Value::Text(property.into())),
        ("value".into(), value),
    ]));
}

/// Points a problem at the first place where `word` stands in quotes.
pub(super) fn placed_at_word(problem: Problem, text: &str, word: &str) -> Problem {
    match text.find(&format!("\"{word}\"")) {
        Some(offset) => placed(problem, text, offset),
        None => problem,
    }
}
