//! Short ways to write a contract in a test.

use contract::{Contract, Diff, Problem, Value, odcs, read, yaml};

pub const HEAD: &str = "apiVersion: v3.2.0\nkind: DataContract\nid: shop\nversion: 1.0.0\n";

pub fn contract(text: &str) -> Contract {
    match read(text.as_bytes()) {
        Ok(document) => document.contract,
        Err(problem) => panic!("{problem}\n{text}"),
    }
}

/// An ODCS contract with these keys besides the required ones.
pub fn with_keys(keys: &str) -> Contract {
    contract(&format!("{HEAD}{keys}"))
}

/// A contract whose one object, `t`, has these fields.
pub fn with_fields(fields: &str) -> Contract {
    with_keys(&format!("schema: [{{name: t, properties: [{fields}]}}]"))
}

pub fn refusal(text: impl AsRef<[u8]>) -> Problem {
    read(text.as_ref())
        .map(|document| document.format)
        .unwrap_err()
}

pub fn rewritten(original: &Contract) -> Contract {
    contract(&yaml::to_yaml(&odcs::to_value(original)))
}

/// Each change as `rule path`.
pub fn summary(diff: &Diff) -> Vec<String> {
    let lines = diff
        .changes
        .iter()
        .map(|change| format!("{} {}", change.rule, change.path));
    lines.map(|line| line.trim_end().to_owned()).collect()
}

pub fn entries(value: &Value) -> &[(String, Value)] {
    match value {
        Value::Map(entries) => entries,
        other => panic!("not a map: {other}"),
    }
}

/// The ids in one part of the rule reference.
pub fn rule_ids(part: &str) -> Vec<String> {
    let reference = contract::rule_reference();
    let part = reference
        .split("\n## ")
        .find(|text| text.starts_with(part))
        .unwrap();
    let rows = part
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('`').next());
    let mut ids: Vec<String> = rows.map(str::to_owned).collect();
    ids.sort();
    ids
}
