//! One spelling for each value, so that only real differences remain.

use std::cmp::Ordering;

use crate::number::{Decimal, ungrouped};
use crate::redact::comparing::{blanked, rule_blanked};
use crate::redact::is_credential;
use crate::{Value, words};

/// Keys in order, numbers in their shortest form, text on one line.
pub(super) fn value(value: &Value) -> String {
    match value {
        Value::Null | Value::Bool(_) => value.to_string(),
        Value::Number(text) => number(text),
        Value::Text(text) => words::one_line(&blanked(text)),
        Value::List(items) => format!(
            "[{}]",
            items.iter().map(self::value).collect::<Vec<_>>().join(", ")
        ),
        Value::Map(all) => format!("{{{}}}", entries(all.iter())),
    }
}

/// The same within a quality rule, where `password='x'` is a comparison.
pub(super) fn rule(part: &Value) -> String {
    match part {
        Value::Text(text) => words::one_line(&rule_blanked(text)),
        Value::List(items) => format!("[{}]", Vec::from_iter(items.iter().map(rule)).join(", ")),
        Value::Map(all) => {
            let stated =
                (all.iter()).filter(|(key, item)| !is_empty(item) && !is_credential(key, item));
            let stated = set(stated.map(|(key, item)| format!("{key}: {}", rule(item))));
            format!("{{{}}}", stated.join(", "))
        }
        _ => value(part),
    }
}

pub(super) fn entries<'a>(all: impl Iterator<Item = &'a (String, Value)>) -> String {
    let stated = all.filter(|(key, item)| !is_empty(item) && !is_credential(key, item));
    set(stated.map(|(key, item)| format!("{key}: {}", value(item)))).join(", ")
}

fn is_empty(value: &Value) -> bool {
    matches!(value, Value::Null) || matches!(value, Value::List(items) if items.is_empty())
}

/// A value of the data itself, in which white space counts.
pub(super) fn datum(datum: &Value) -> String {
    match datum {
        Value::Text(text) => text.clone(),
        other => value(other),
    }
}

pub(super) fn number(text: &str) -> String {
    Decimal::parse(&ungrouped(text)).map_or(text.trim().to_owned(), |number| number.to_string())
}

/// Sorted, and each once.
pub(super) fn set(items: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut items: Vec<String> = items.into_iter().collect();
    items.sort();
    items.dedup();
    items
}

pub(super) fn prose(text: &Option<String>) -> Option<String> {
    text.as_deref()
        .map(|text| words::one_line(&blanked(text)))
        .filter(|text| !text.is_empty())
}

/// Cuts a long value, and keeps two long values apart by a hash that no release may change.
pub(super) fn short(text: &str) -> String {
    const MAX_LENGTH: usize = 120;
    if text.chars().nth(MAX_LENGTH).is_none() {
        return text.to_owned();
    }
    let fnv1a = text.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    format!(
        "{}… #{fnv1a:016x}",
        text.chars().take(MAX_LENGTH - 20).collect::<String>()
    )
}

/// A bound as something that can be ordered.
#[derive(PartialEq, PartialOrd)]
enum Point {
    Number(Decimal),
    Instant(jiff::Timestamp),
    Time(jiff::civil::Time),
}

fn point(bound: &Value) -> Option<Point> {
    let text = bound.as_str()?.trim();
    if let Some(number) = Decimal::parse(&ungrouped(text)) {
        return Some(Point::Number(number));
    }
    let civil = || {
        let time: jiff::civil::DateTime = text.parse().ok()?;
        jiff::tz::Offset::UTC.to_timestamp(time).ok()
    };
    let instant = text.parse().ok().or_else(civil);
    instant
        .map(Point::Instant)
        .or_else(|| text.parse().ok().map(Point::Time))
}

/// The order of two numbers, dates or times. `None` if they have none.
pub(crate) fn compare_bounds(a: &Value, b: &Value) -> Option<Ordering> {
    match (point(a), point(b)) {
        (Some(a), Some(b)) if std::mem::discriminant(&a) == std::mem::discriminant(&b) => {
            a.partial_cmp(&b)
        }
        _ => (value(a) == value(b)).then_some(Ordering::Equal),
    }
}

pub(super) fn bound(bound: &Value) -> String {
    match point(bound) {
        Some(Point::Number(number)) => number.to_string(),
        Some(Point::Instant(instant)) => instant.to_string().replace("T00:00:00Z", ""),
        Some(Point::Time(time)) => time.to_string(),
        None => value(bound),
    }
}

/// A query without its comments, spacing, keyword case and choice of placeholder.
pub(super) fn sql(query: &str) -> String {
    let mut tokens: Vec<String> = Vec::new();
    let mut rest = query.trim();
    while let Some(first) = rest.chars().next() {
        let until = |end: &str, from: usize| {
            rest[from..]
                .find(end)
                .map_or(rest.len(), |at| from + at + end.len())
        };
        let is_word = |c: char| c.is_alphanumeric() || "_${}.".contains(c);
        let length = match first {
            '-' if rest.starts_with("--") => until("\n", 2),
            '/' if rest.starts_with("/*") => until("*/", 2),
            '\'' | '"' | '`' => until(&rest[..1], 1),
            c if is_word(c) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            c if "<>=!".contains(c) => rest.find(|c| !"<>=!".contains(c)).unwrap_or(rest.len()),
            c => c.len_utf8(),
        };
        let (token, tail) = rest.split_at(length);
        match first {
            '-' | '/' if length > 1 => {}
            '\'' | '"' | '`' => tokens.push(token.to_owned()),
            _ if token == "!=" => tokens.push("<>".to_owned()),
            _ if token.contains('{') => tokens.push(placeholders(&token.to_lowercase())),
            _ => tokens.push(token.to_lowercase()),
        }
        rest = tail.trim_start();
    }
    tokens.pop_if(|last| last == ";");
    tokens.join(" ")
}

fn placeholders(word: &str) -> String {
    let synonyms = [
        ("${", "{"),
        ("{table}", "{object}"),
        ("{model}", "{object}"),
        ("{column}", "{property}"),
        ("{field}", "{property}"),
    ];
    synonyms
        .iter()
        .fold(word.to_owned(), |word, (from, to)| word.replace(from, to))
}
