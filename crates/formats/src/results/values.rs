//! JSON, times and counts as the tools write them.

use contract::Problem;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::{invalid, text};
use crate::import::json::{self, Json};

#[derive(Clone, Copy)]
pub(super) struct Time {
    pub(super) at: Timestamp,
    pub(super) zoneless: bool,
}

/// One JSON document, or one on each line.
pub(crate) fn documents(source: &str) -> Result<Vec<Json>, Problem> {
    let parse = |source: &str| {
        let documents = serde_json::Deserializer::from_str(source).into_iter::<Json>();
        documents.collect::<Result<Vec<Json>, _>>().ok()
    };
    if let Some(documents) = parse(source) {
        return Ok(documents);
    }
    let source = without_python_numbers(source);
    // Once more as one document, for the message that names the place.
    parse(&source).map_or_else(|| Ok(vec![json::parse_as(&source)?]), Ok)
}

/// Python writes `NaN` and `Infinity`, which JSON does not have.
fn without_python_numbers(source: &str) -> String {
    let mut cleaned = String::with_capacity(source.len());
    let (mut rest, mut in_string, mut escaped) = (source, false, false);
    while let Some(next) = rest.chars().next() {
        let words = ["NaN", "-Infinity", "Infinity"];
        if let Some(word) = words
            .iter()
            .find(|word| !in_string && rest.starts_with(**word))
        {
            cleaned.push_str("null");
            rest = &rest[word.len()..];
            continue;
        }
        in_string ^= next == '"' && !escaped;
        escaped = in_string && next == '\\' && !escaped;
        cleaned.push(next);
        rest = &rest[next.len_utf8()..];
    }
    cleaned
}

/// `key` names the place in the message.
pub(super) fn parse_time(written: &str, key: &str) -> Result<Time, Problem> {
    let written = written.trim();
    if let Ok(at) = written.parse() {
        return Ok(Time {
            at,
            zoneless: false,
        });
    }
    let local = written.parse::<DateTime>().ok();
    let at = local.and_then(|local| Offset::UTC.to_timestamp(local).ok());
    at.map(|at| Time { at, zoneless: true }).ok_or_else(|| {
        let shown: String = written.chars().take(60).collect();
        invalid(format!(
            "`{key}` is `{shown}`, not a time such as 2027-03-01T09:00:00Z"
        ))
    })
}

pub(super) fn time(parent: &Json, key: &str) -> Result<Option<Time>, Problem> {
    text(&parent[key])
        .map(|written| parse_time(&written, key))
        .transpose()
}

pub(super) fn count(value: &Json) -> Option<i64> {
    let number = value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok())?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as i64)
}

/// A missing list must not pass for a run in which nothing failed.
pub(super) fn required_list<'a>(parent: &'a Json, key: &str) -> Result<&'a [Json], Problem> {
    let list = parent[key].as_array().map(Vec::as_slice);
    list.ok_or_else(|| invalid(format!("the list `{key}` is missing")))
}

/// `a.b.c` of the parts that are there, if the last one is.
pub(super) fn qualified(parts: &[&Json]) -> Option<String> {
    text(parts.last()?)?;
    let parts: Vec<String> = parts.iter().filter_map(|part| text(part)).collect();
    Some(parts.join("."))
}
