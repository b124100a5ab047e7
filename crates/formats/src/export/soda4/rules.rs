//! Quality rules, with one check for each threshold.

use contract::{Check, Field, Metric, QualityRule, Threshold, Value, yaml};
use serde_json::json;

use super::fields::regex;
use super::{Checks, Dataset, number};
use crate::export::left_out::RULES;
use crate::export::rules::{argument, compared_fields, fill_query, table_name, typed_value};
use crate::export::shape::stored_name;
use crate::export::{non_empty, set};
use crate::import::json::{Json, from_value};
use crate::import::notes::Notes;

/// The checks that a rule for Soda may hold. Those of SodaCL have other names or keys.
const NATIVE: [&str; 8] = [
    "missing",
    "invalid",
    "duplicate",
    "aggregate",
    "metric",
    "failed_rows",
    "row_count",
    "freshness",
];

pub(super) fn add(
    dataset: &Dataset,
    checks: &mut Checks,
    rule: &QualityRule,
    field: Option<&Field>,
    notes: &mut Notes,
) {
    if try_add(dataset, checks, rule, field).is_none() {
        notes.add(RULES, rule.describe());
    }
}

fn try_add(
    dataset: &Dataset,
    checks: &mut Checks,
    rule: &QualityRule,
    field: Option<&Field>,
) -> Option<()> {
    let site = &dataset.site;
    let (kind, label, mut settings) = match &rule.check {
        Check::Custom {
            engine,
            implementation,
        } if engine.starts_with("soda") => {
            return native(checks, rule, implementation);
        }
        Check::Metric { metric, .. } => measure(dataset, rule, metric, field)?,
        Check::Sql { query } => {
            if fill_query(query, "", field.map(|_| "")).contains("${") {
                return None;
            }
            let table = site.table(None, table_name(dataset.object));
            let column = field.map(|field| site.quoted(stored_name(field)));
            let query = fill_query(query, &table, column.as_deref());
            ("metric", "SQL rule", json!({"query": query}))
        }
        _ => return None,
    };
    let name = name(rule).unwrap_or_else(|| label.to_owned());
    let is_query = kind == "metric";
    if name.contains("${") || (!is_query && settings.to_string().contains("${")) {
        return None;
    }
    let counts_faults = !is_query && kind != "row_count";
    let thresholds = match rule.thresholds.as_slice() {
        [] if counts_faults => &[Threshold::Equal(0.0)],
        stated => stated,
    };
    let thresholds: Vec<Json> = thresholds
        .iter()
        .map(|own| threshold(*own))
        .collect::<Option<_>>()?;
    for mut threshold in non_empty(thresholds)? {
        set(
            &mut threshold,
            "metric",
            (rule.percent && counts_faults).then_some("percent"),
        );
        set(&mut threshold, "level", rule.is_warning().then_some("warn"));
        settings["threshold"] = threshold;
        checks.add_with_variables(kind, &name, settings.clone());
    }
    Some(())
}

fn name(rule: &QualityRule) -> Option<String> {
    let written = rule.name.as_deref().or(rule.description.as_deref())?;
    let words = non_empty(Vec::from_iter(written.split_whitespace()))?;
    Some(words.join(" ").chars().take(80).collect())
}

/// Soda's kind of check, a name for it, and its settings.
fn measure(
    dataset: &Dataset,
    rule: &QualityRule,
    metric: &Metric,
    field: Option<&Field>,
) -> Option<(&'static str, &'static str, Json)> {
    let listed = |key: &str, field: &Field| match argument(rule, key)? {
        Value::List(values) => {
            let values = values.iter().filter(|value| **value != Value::Null);
            Some(Vec::from_iter(
                values.map(|value| typed_value(value, field)),
            ))
        }
        _ => None,
    };
    let mut settings = json!({});
    Some(match (metric, field) {
        (Metric::RowCount, _) => ("row_count", "row count", settings),
        (Metric::NullValues, Some(_)) => ("missing", "null values", settings),
        (Metric::MissingValues, Some(field)) => {
            let is_text = matches!(
                field.logical_type,
                None | Some(contract::LogicalType::String)
            );
            let mut values = listed("missingValues", field).unwrap_or_else(|| vec!["".into()]);
            // No number or time is an empty text, and a database refuses to compare the two.
            values.retain(|value| is_text || !value.is_string());
            set(&mut settings, "missing_values", non_empty(values));
            ("missing", "missing values", settings)
        }
        (Metric::InvalidValues, Some(field)) => {
            set(&mut settings, "valid_values", listed("validValues", field));
            let pattern = argument(rule, "pattern").map(|own| regex("pattern", &own.to_string()));
            set(&mut settings, "valid_format", pattern);
            (
                "invalid",
                "invalid values",
                Some(settings).filter(|own| *own != json!({}))?,
            )
        }
        (Metric::DuplicateValues, Some(_)) if argument(rule, "properties").is_none() => {
            ("duplicate", "duplicate values", settings)
        }
        (Metric::DuplicateValues, None) => {
            let fields = match argument(rule, "properties") {
                Some(_) => compared_fields(rule, dataset.object)?,
                None => dataset.object.fields.iter().collect(),
            };
            let columns = Vec::from_iter(fields.into_iter().map(stored_name));
            ("duplicate", "duplicate rows", dataset.repeats(&columns)?)
        }
        _ => return None,
    })
}

/// None for a range that is empty, which Soda refuses.
pub(super) fn threshold(threshold: Threshold) -> Option<Json> {
    let (key, limit) = match threshold {
        Threshold::Equal(limit) => ("must_be", number(limit)),
        Threshold::NotEqual(limit) => ("must_not_be", number(limit)),
        Threshold::Above(limit) => ("must_be_greater_than", number(limit)),
        Threshold::AtLeast(limit) => ("must_be_greater_than_or_equal", number(limit)),
        Threshold::Below(limit) => ("must_be_less_than", number(limit)),
        Threshold::AtMost(limit) => ("must_be_less_than_or_equal", number(limit)),
        Threshold::Between(low, high) | Threshold::NotBetween(low, high) if low >= high => {
            return None;
        }
        Threshold::Between(low, high) => (
            "must_be_between",
            json!({"greater_than": number(low), "less_than": number(high)}),
        ),
        Threshold::NotBetween(low, high) => (
            "must_be_not_between",
            json!({"less_than_or_equal": number(low), "greater_than_or_equal": number(high)}),
        ),
    };
    Some(json!({key: limit}))
}

/// A rule that was written for Soda 4: one check or a list of them, perhaps as YAML in a text.
fn native(checks: &mut Checks, rule: &QualityRule, implementation: &Value) -> Option<()> {
    let parsed = match implementation {
        Value::Text(text) => from_value(&yaml::parse_value(text).ok()?),
        other => from_value(other),
    };
    let written = parsed
        .as_array()
        .map_or(std::slice::from_ref(&parsed), Vec::as_slice);
    let mut is_whole = true;
    for check in written {
        let only = check.as_object().filter(|keys| keys.len() == 1);
        let only = only.and_then(|keys| keys.iter().next());
        is_whole &= only.is_some_and(|(kind, settings)| {
            NATIVE.contains(&kind.as_str())
                && ["warn", "fail"]
                    .iter()
                    .all(|key| settings.get(key).is_none())
                && checks.add(
                    kind,
                    &name(rule).unwrap_or_else(|| kind.clone()),
                    settings.clone(),
                )
        });
    }
    is_whole.then_some(())
}
