//! The JSON text of an Avro schema or a JSON Schema.

use std::collections::HashSet;

use contract::Problem;
use contract::problem::{failure, placed};

use crate::import::json::{Json, parse_as, without_comments};
use crate::import::with_line_feeds;

/// The value, and its text without white space and comments.
pub(super) fn read(text: &str) -> Result<(Json, String), Problem> {
    let text = with_line_feeds(text.into());
    let plain = without_comments(&text);
    let value = parse_as(&plain)?;
    Ok((value, compact(&plain)?))
}

/// Works on the text, because a parsed number loses digits. `text` is valid JSON.
fn compact(text: &str) -> Result<String, Problem> {
    let mut short = String::with_capacity(text.len());
    let mut keys: Vec<HashSet<String>> = Vec::new();
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        if next != '"' {
            match next {
                '{' => keys.push(HashSet::new()),
                '}' => drop(keys.pop()),
                _ => {}
            }
            short.extend(Some(next).filter(|c| !c.is_whitespace()));
            rest = &rest[next.len_utf8()..];
            continue;
        }
        let (quoted, after) = rest.split_at(string_length(rest));
        let string: String = parse_as(quoted)?;
        short.push_str(&Json::from(string.as_str()).to_string());
        if after.trim_start().starts_with(':')
            && let Some(key) = keys.last_mut().and_then(|keys| keys.replace(string))
        {
            let message = format!("the JSON cannot be read: the key `{key}` appears twice");
            let offset = text.len() - rest.len();
            return Err(placed(failure("invalid-json", message), text, offset));
        }
        rest = after;
    }
    Ok(short)
}

pub(super) fn string_length(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while at < bytes.len() && bytes[at] != b'"' {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

/// With the keys of every object in order, those in `first` before the others.
pub(super) fn sorted(json: &Json, first: &[&str]) -> Json {
    match json {
        Json::Array(items) => items.iter().map(|item| sorted(item, first)).collect(),
        Json::Object(entries) => {
            let rank = |key: &str| first.iter().position(|known| *known == key);
            let mut entries: Vec<_> = entries.iter().collect();
            entries.sort_by_key(|(key, _)| (rank(key).unwrap_or(first.len()), *key));
            let entries = entries.into_iter();
            entries
                .map(|(key, value)| (key.clone(), sorted(value, first)))
                .collect()
        }
        other => other.clone(),
    }
}

/// Where the value at a JSON pointer starts in a valid text, or else its nearest parent.
pub(super) fn placed_at(problem: Problem, text: &str, pointer: &str) -> Problem {
    let text = without_comments(text);
    let mut rest = text.trim_start();
    for step in pointer.split('/').skip(1) {
        match member(rest, &step.replace("~1", "/").replace("~0", "~")) {
            Some(inner) => rest = inner,
            None => break,
        }
    }
    placed(problem, &text, text.len() - rest.len())
}

/// The text from the start of one member of the object or array that `text` starts with.
fn member<'a>(text: &'a str, wanted: &str) -> Option<&'a str> {
    let is_object = text.starts_with('{');
    let mut rest = text.strip_prefix(['{', '['])?.trim_start();
    for index in 0usize.. {
        let mut name = index.to_string();
        if is_object {
            let (key, after) = rest.split_at_checked(string_length(rest))?;
            name = serde_json::from_str(key).ok()?;
            rest = after.trim_start().strip_prefix(':')?.trim_start();
        }
        if name == wanted {
            return Some(rest);
        }
        let mut values =
            serde_json::Deserializer::from_str(rest).into_iter::<serde::de::IgnoredAny>();
        values.next()?.ok()?;
        let after = rest[values.byte_offset()..].trim_start();
        rest = after.strip_prefix(',')?.trim_start();
    }
    None
}

/// One step further along a JSON pointer.
pub(super) fn below(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// A copy for a contract, which cannot hold the NUL character. A `default` is kept as JSON there.
pub(super) fn without_nul(json: &Json) -> Json {
    match json {
        Json::String(text) => text.replace('\0', "").into(),
        Json::Array(items) => items.iter().map(without_nul).collect(),
        Json::Object(entries) => entries
            .iter()
            .map(|(key, value)| match value {
                Json::String(_) if key == "default" => (key.clone(), value.clone()),
                _ => (key.replace('\0', ""), without_nul(value)),
            })
            .collect(),
        other => other.clone(),
    }
}
