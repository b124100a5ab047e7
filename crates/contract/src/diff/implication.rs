//! Quality rules that cannot fail while other promises hold, so that removing them takes nothing away.

use std::collections::HashMap;

use super::canonical;
use super::indexes::Index;
use crate::sql::conditions::implied_keys;
use crate::sql::rules::enforcement_of;
use crate::{Check, Metric, Object, QualityRule, Value};

/// What the new side promises about a field or an object.
#[derive(Default)]
pub(super) struct Guarantees<'a> {
    pub required: bool,
    pub unique: bool,
    pub allowed: Option<&'a [String]>,
    /// The sets of fields that are unique together.
    pub keys: Vec<Vec<String>>,
    /// The fields that are unique alone. Only their own readers are asked when that ends, so in a
    /// contract they stand for no wider key, about which all readers of the object would be.
    pub unique_fields: Vec<String>,
    /// By their SQL, the old side's unique indexes that only words state.
    pub indexes: HashMap<&'a str, Index>,
}

/// The field of an object's rule on the duplicates of one field.
pub(super) fn sole_field(rule: &QualityRule) -> Option<String> {
    let Check::Metric { metric, arguments } = &rule.check else {
        return None;
    };
    match (metric, &arguments[..]) {
        (Metric::DuplicateValues, [(key, names)]) if key == "properties" => {
            let mut names = canonical::set(items(names));
            names.pop().filter(|_| names.is_empty())
        }
        _ => None,
    }
}

impl Guarantees<'_> {
    pub(super) fn of_object(object: &Object, between_schemas: bool) -> Self {
        let fields = || object.fields.iter();
        let forbids_duplicates =
            |rule: &QualityRule| matches!(rule.forbids(), Some((Metric::DuplicateValues, [])));
        let mut unique_fields: Vec<String> = fields()
            .filter(|field| field.unique || field.quality.iter().any(forbids_duplicates))
            .map(|field| field.name.clone())
            .collect();
        let primary_key = fields().filter(|field| field.primary_key);
        let mut keys = vec![Vec::from_iter(primary_key.map(|field| field.name.clone()))];
        for rule in &object.quality {
            if let Some((Metric::DuplicateValues, [(_, names)])) = rule.forbids() {
                match sole_field(rule) {
                    Some(name) => unique_fields.push(name),
                    None => keys.push(items(names)),
                }
            }
        }
        for key in implied_keys(object) {
            match key.len() {
                1 => unique_fields.extend(key),
                _ => keys.push(key),
            }
        }
        if between_schemas {
            keys.extend(unique_fields.drain(..).map(|name| vec![name]));
        }
        keys.retain(|key| !key.is_empty());
        Self {
            keys,
            unique_fields,
            ..Self::default()
        }
    }

    pub(super) fn index(&self, rule: &QualityRule) -> Option<&Index> {
        self.indexes.get(enforcement_of(rule)?)
    }

    /// Whether the rule lists values, and the field now allows only a list of its own.
    pub(super) fn list_values_for(&self, rule: &QualityRule) -> bool {
        let any_list = Self {
            allowed: Some(&[]),
            ..Self::default()
        };
        self.allowed.is_some() && any_list.leave_nothing_for(rule, &str::to_owned)
    }

    /// Whether the rule would find no bad row. `rename` gives a field's new name.
    pub(super) fn leave_nothing_for(
        &self,
        rule: &QualityRule,
        rename: &dyn Fn(&str) -> String,
    ) -> bool {
        let allows_only = |values: &Value| {
            let values = canonical::set(items(values));
            self.allowed
                .is_some_and(|own| own.iter().all(|value| values.binary_search(value).is_ok()))
        };
        match &rule.check {
            Check::Metric { metric, arguments } => match (metric, &arguments[..]) {
                (Metric::NullValues, []) => self.required,
                (Metric::DuplicateValues, []) => self.unique,
                (Metric::DuplicateValues, [(key, names)]) if key == "properties" => {
                    let names: Vec<String> = items(names).iter().map(|name| rename(name)).collect();
                    let is_within = |key: &Vec<String>| key.iter().all(|name| names.contains(name));
                    self.keys.iter().any(is_within)
                        || sole_field(rule)
                            .is_some_and(|name| self.unique_fields.contains(&rename(&name)))
                }
                (Metric::InvalidValues, [(key, values)]) if key == "validValues" => {
                    allows_only(values)
                }
                _ => false,
            },
            Check::Text => self.index(rule).is_some_and(|index| index.is_kept),
            // A dbt test with a `where` or a tolerance.
            Check::Custom {
                engine,
                implementation,
            } if engine == "dbt" => {
                let arguments = implementation.get("arguments");
                match (
                    implementation.get("test").and_then(Value::as_str),
                    arguments,
                ) {
                    (Some("not_null"), None) => self.required,
                    (Some("unique"), None) => self.unique,
                    (Some("accepted_values"), Some(arguments)) => {
                        arguments.get("values").is_some_and(allows_only)
                    }
                    _ => false,
                }
            }
            _ => false,
        }
    }
}

fn items(list: &Value) -> Vec<String> {
    match list {
        Value::List(items) => items.iter().map(canonical::datum).collect(),
        _ => Vec::new(),
    }
}
