//! A question that is written in SQL, and what its tags stand for.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::discovery::bi::{items, text};

pub fn query_of(stage: &Value) -> Option<&str> {
    stage["native"].as_str().or(stage["query"].as_str())
}

/// Up to Metabase 62 they are listed by name.
pub fn tags_of(stage: &Value) -> Vec<&Value> {
    match &stage["template-tags"] {
        Value::Object(by_name) => by_name.values().collect(),
        list => items(list).iter().collect(),
    }
}

pub fn snippet_name(tag: &str) -> Option<&str> {
    let (word, name) = tag.split_once(':')?;
    (word.trim().eq_ignore_ascii_case("snippet")).then(|| name.trim())
}

/// That of `#12` or `#12-paid-orders`.
pub fn card_id(tag: &str) -> Option<u64> {
    let rest = tag.strip_prefix('#')?.trim_start();
    rest.split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

/// The SQL that stands for a variable or a field filter. The latter's field is counted by its id.
pub fn stand_in(name: &str, tags: &[&Value]) -> Option<&'static str> {
    let tag = tags.iter().find(|tag| tag["name"] == name);
    match tag.and_then(|tag| text(&tag["type"])) {
        Some("dimension") => Some("1 = 1"),
        Some("table") => Some("metabase_table"),
        Some("text" | "number" | "date" | "boolean" | "temporal-unit") | None => Some("0"),
        Some(_) => None,
    }
}

/// Whatever may be a column's name: each word, and each text in double quotes, backticks or brackets.
pub fn words(query: &str) -> BTreeSet<String> {
    let plain = query.split(|c: char| !c.is_alphanumeric() && c != '_');
    let quoted = query.split(['"', '`', '[', ']']);
    let all = plain.chain(quoted).filter(|word| !word.is_empty());
    all.filter(|word| !word.contains('\n'))
        .map(str::to_owned)
        .collect()
}

/// Whether it may select every column of something, as opposed to counting or multiplying.
pub fn has_star(query: &str) -> bool {
    const ENDS: [&str; 11] = [
        ",", "--", "/*", "[[", "{{", "from", "except", "exclude", "replace", "rename", "ilike",
    ];
    let query = query.to_lowercase();
    let mut rests = query.match_indices('*').map(|(at, _)| &query[at + 1..]);
    rests
        .any(|rest| rest.trim().is_empty() || ENDS.iter().any(|e| rest.trim_start().starts_with(e)))
}
