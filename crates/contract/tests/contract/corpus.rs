//! Public contracts and the standard's own JSON Schemas, from `../shared/corpus` if it is there.

use std::collections::HashMap;

use contract::{Diff, Format, Severity, Value, diff, lint, odcs, read, yaml};
use jsonschema::Validator;

use crate::shared::corpus;
use crate::support::rewritten;

fn contracts() -> Vec<(String, String)> {
    let Some(folder) = corpus("") else {
        return Vec::new();
    };
    let files = ["odcs", "dcs"]
        .iter()
        .flat_map(|kind| std::fs::read_dir(folder.join(kind)).unwrap());
    let named = files.map(|file| file.unwrap().path()).map(|path| {
        let name = path
            .strip_prefix(&folder)
            .unwrap()
            .to_string_lossy()
            .replace('\\', "/");
        (name, std::fs::read_to_string(path).unwrap())
    });
    let mut all: Vec<_> = named.collect();
    all.sort();
    assert!(all.len() >= 58);
    all
}

#[test]
fn redaction_changes_no_public_contract() {
    let mut changed = contracts();
    changed.retain(|(_, text)| contract::redact(text.as_bytes()).is_some());
    assert_eq!(
        Vec::from_iter(changed.iter().map(|(name, _)| name)),
        [""; 0]
    );
}

/// The official schemas, by minor version.
pub struct Schemas(HashMap<&'static str, Validator>);

impl Schemas {
    pub fn load() -> Option<Self> {
        let folder = corpus("")?.join("standards");
        let load = |(version, file): (&'static str, &str)| {
            let text =
                std::fs::read_to_string(folder.join(format!("odcs-{file}.schema.json"))).unwrap();
            let options = jsonschema::options().should_validate_formats(false);
            (
                version,
                options
                    .build(&serde_json::from_str(&text).unwrap())
                    .unwrap(),
            )
        };
        Some(Self(
            [
                ("v3.0", "3.0.2"),
                ("v3.1", "3.1.0"),
                ("v3.2", "3.2.0-draft"),
            ]
            .map(load)
            .into(),
        ))
    }

    pub fn faults(&self, document: &Value) -> Vec<String> {
        let version = document
            .get("apiVersion")
            .and_then(Value::as_str)
            .unwrap_or("v3.1");
        let json = serde_json::from_str(&yaml::to_json(document)).unwrap();
        let faults = self.0[&version[..4]].iter_errors(&json);
        faults
            .map(|fault| format!("{}: {:.200}", fault.instance_path(), fault.to_string()))
            .collect()
    }
}

/// The 3.2 schema in the corpus is a draft from before these files' features.
const NEWER_THAN_THE_DRAFT: [&str; 3] = ["v3.2-deprecated", "v3.2-vector", "v3.2-variables"];

#[test]
fn every_contract_is_read_in_its_format_and_passes_lint() {
    for (name, text) in contracts() {
        let document = read(text.as_bytes()).unwrap_or_else(|problem| panic!("{name}: {problem}"));
        let format = match &name[..7] {
            "odcs/v2" => Format::Odcs2,
            "odcs/v3" => Format::Odcs3,
            _ => Format::DataContractSpecification,
        };
        assert_eq!(document.format, format, "{name}");
        for text in [text, yaml::to_yaml(&odcs::to_value(&document.contract))] {
            let errors: Vec<_> = lint(text.as_bytes())
                .into_iter()
                .filter(|p| p.severity == Severity::Error)
                .collect();
            assert_eq!(errors, [], "{name}");
        }
    }
}

#[test]
fn every_contract_equals_itself_and_its_rewrite() {
    for (name, text) in contracts() {
        let original = read(text.as_bytes()).unwrap().contract;
        let written = odcs::to_value(&original);
        let from_json = read(yaml::to_json(&written).as_bytes()).unwrap().contract;
        assert_eq!(diff(&original, &original), Diff::default(), "{name}");
        assert_eq!(diff(&original, &from_json), Diff::default(), "{name}");
        assert_eq!(diff(&from_json, &original), Diff::default(), "{name}");
        assert_eq!(rewritten(&original), from_json, "{name}");
        assert_eq!(
            rewritten(&from_json),
            from_json,
            "{name}: a second rewrite changed it"
        );
    }
}

#[test]
fn a_rewrite_of_odcs_3_loses_no_text() {
    fn texts(value: &Value, key: &str, found: &mut Vec<String>) {
        // These are respelled, and judged by the diff instead.
        const RESPELLED: [&str; 8] = [
            "primaryKeyPosition",
            "apiVersion",
            "status",
            "type",
            "rule",
            "unit",
            "slaProperties",
            "password",
        ];
        match value {
            _ if RESPELLED.contains(&key) => {}
            Value::Text(text) | Value::Number(text) if !text.trim().is_empty() => {
                found.push(text.trim_end_matches(".0").to_owned())
            }
            Value::List(items) => items.iter().for_each(|item| texts(item, key, found)),
            Value::Map(entries) => entries
                .iter()
                .for_each(|(key, value)| texts(value, key, found)),
            _ => {}
        }
    }
    for (name, text) in contracts()
        .into_iter()
        .filter(|(name, _)| name.starts_with("odcs/v3"))
    {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        texts(&yaml::parse_value(&text).unwrap(), "", &mut before);
        texts(
            &odcs::to_value(&read(text.as_bytes()).unwrap().contract),
            "",
            &mut after,
        );
        // The custom property `owner` becomes the name of the team.
        before.retain(|text| !after.contains(text) && text != "owner");
        assert_eq!(before, [""; 0], "{name}");
    }
}

#[test]
fn what_is_written_passes_the_schema_and_lint_agrees_with_it() {
    const STRUCTURAL: [&str; 4] = [
        "unknown-key",
        "missing-key",
        "invalid-value",
        "unknown-type",
    ];
    let Some(schemas) = Schemas::load() else {
        return;
    };
    let mut disagreements = Vec::new();
    for (name, text) in contracts() {
        if NEWER_THAN_THE_DRAFT
            .iter()
            .any(|newer| name.contains(newer))
        {
            continue;
        }
        let document = read(text.as_bytes()).unwrap();
        let warnings: Vec<_> = document
            .warnings
            .iter()
            .filter(|w| STRUCTURAL.contains(&w.rule))
            .collect();
        let is_odcs_3 = document.format == Format::Odcs3;
        let faults = if is_odcs_3 {
            schemas.faults(&yaml::parse_value(&text).unwrap())
        } else {
            Vec::new()
        };
        // ODCS 3.0 allows any key in many places, where lint still points one out.
        let is_strict = is_odcs_3 && !name.contains("v3.0");
        if faults.is_empty() != warnings.is_empty() && (is_strict || !faults.is_empty()) {
            disagreements.push(format!(
                "{name}: the schema says {faults:?}, lint {warnings:?}"
            ));
        }
        let written = schemas.faults(&odcs::to_value(&document.contract));
        if faults.is_empty() && !written.is_empty() {
            disagreements.push(format!("{name}: the rewrite fails with {written:?}"));
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n\n"));
}
