//! dbt's data tests as promises. A test that must always pass on every row becomes part of its
//! field. One that only warns becomes a quality rule, and any other a custom rule for dbt.

use contract::{Bound, Check, Field, LogicalType, Metric, QualityRule, Value, allowed_values};

use super::columns::Columns;
use super::model_id;
use crate::import::json::{Json, entries, list, text, texts, to_value};
use crate::import::notes::Notes;
use crate::import::{metric_rule, relate, unique_together};

pub(super) struct Test {
    /// With its package: `dbt_utils.accepted_range`.
    pub name: String,
    /// A SQL file of its own, not a test with arguments.
    pub is_singular: bool,
    pub column: Option<String>,
    pub arguments: Json,
    pub config: Json,
    /// The contract that a `relationships` test leads to, where a manifest has resolved it.
    pub target: Option<String>,
}

/// The id behind the first `ref('orders')` or `source('shop', 'orders')` in some Jinja.
pub(super) fn target_of(jinja: &str) -> Option<String> {
    let (is_source, call) = match jinja.split_once("source(") {
        Some((_, call)) => (true, call),
        None => (false, jinja.split_once("ref(")?.1),
    };
    let unquoted = |argument: &str| argument.trim().trim_matches(['\'', '"']).to_owned();
    let (named, names): (Vec<&str>, Vec<&str>) = call
        .split(')')
        .next()?
        .split(',')
        .partition(|argument| argument.contains('='));
    let version = named
        .first()
        .and_then(|argument| argument.split('=').nth(1))
        .map(unquoted);
    Some(match is_source {
        true => names
            .into_iter()
            .map(unquoted)
            .collect::<Vec<_>>()
            .join("_"),
        false => model_id(&unquoted(names.last()?), &Json::from(version)),
    })
}

impl Test {
    pub fn apply(&self, columns: &mut Columns<'_>, notes: &mut Notes) {
        let place = self
            .column
            .as_deref()
            .and_then(|column| columns.find(column));
        let object = &mut *columns.object;
        let only_warns = text(&self.config["severity"])
            .is_some_and(|severity| severity.eq_ignore_ascii_case("warn"));
        let mut rule = match (self.name.as_str(), place) {
            _ if self.is_singular || self.exceptions().next().is_some() => self.custom(place),
            ("dbt_utils.unique_combination_of_columns", _) => {
                unique_together(texts(&self.arguments["combination_of_columns"]))
            }
            ("relationships", Some(place)) if !only_warns => {
                let table = self
                    .target
                    .clone()
                    .or_else(|| target_of(self.arguments["to"].as_str()?));
                relate(
                    object,
                    &[place],
                    &table.unwrap_or_default(),
                    &texts(&self.arguments["field"]),
                    notes,
                );
                return;
            }
            (_, Some(place)) if !only_warns && self.promise(&mut object.fields[place]) => return,
            ("not_null", Some(_)) => metric_rule(Metric::NullValues, Vec::new()),
            ("unique", Some(_)) => metric_rule(Metric::DuplicateValues, Vec::new()),
            ("accepted_values", Some(_)) if self.arguments["values"].is_array() => metric_rule(
                Metric::InvalidValues,
                vec![("validValues".into(), Value::List(self.accepted_values()))],
            ),
            _ => self.custom(place),
        };
        rule.severity = only_warns.then(|| "warning".into());
        match place {
            Some(place) => object.fields[place].quality.push(rule),
            None => object.quality.push(rule),
        }
    }

    /// dbt pastes each value between quotes, so a quote in one is written twice.
    fn accepted_values(&self) -> Vec<Value> {
        let value = |value: &Json| {
            value.as_str().map_or_else(
                || to_value(value),
                |text| Value::Text(text.replace("''", "'")),
            )
        };
        list(&self.arguments["values"]).iter().map(value).collect()
    }

    /// Settings under which some rows may fail.
    fn exceptions(&self) -> impl Iterator<Item = (&String, &Json)> {
        entries(&self.config).filter(|(key, value)| {
            matches!(key.as_str(), "where" | "error_if" | "warn_if")
                && !value.is_null()
                && **value != "!= 0"
        })
    }

    /// Returns whether the field itself can say what the test does.
    fn promise(&self, field: &mut Field) -> bool {
        let is_number = matches!(
            field.logical_type,
            Some(LogicalType::Integer | LogicalType::Number)
        );
        let limits = ["min_value", "max_value"].map(|key| &self.arguments[key]);
        match self.name.as_str() {
            "not_null" => field.required = true,
            "unique" => field.unique = true,
            "accepted_values" if self.arguments["values"].is_array() => {
                field.constraints.allowed_values = allowed_values(self.accepted_values());
            }
            "dbt_utils.accepted_range"
                if is_number
                    && limits
                        .iter()
                        .all(|limit| limit.is_number() || limit.is_null()) =>
            {
                let exclusive = self.arguments["inclusive"] == false;
                let [minimum, maximum] = limits.map(|limit| {
                    limit.is_number().then(|| Bound {
                        value: to_value(limit),
                        exclusive,
                    })
                });
                field.constraints.minimum = minimum.or(field.constraints.minimum.take());
                field.constraints.maximum = maximum.or(field.constraints.maximum.take());
            }
            _ => return false,
        }
        true
    }

    fn custom(&self, place: Option<usize>) -> QualityRule {
        let mut arguments: Vec<_> = entries(&self.arguments)
            .map(|(key, value)| (key.clone(), to_value(value)))
            .collect();
        arguments.extend(
            self.column
                .clone()
                .filter(|_| place.is_none())
                .map(|column| ("column_name".into(), Value::Text(column))),
        );
        let config: Vec<_> = self
            .exceptions()
            .map(|(key, value)| (key.clone(), to_value(value)))
            .collect();
        let mut implementation = vec![(
            if self.is_singular { "singular" } else { "test" }.to_owned(),
            Value::Text(self.name.clone()),
        )];
        for (key, entries) in [("arguments", arguments), ("config", config)] {
            implementation
                .extend((!entries.is_empty()).then(|| (key.to_owned(), Value::Map(entries))));
        }
        QualityRule {
            check: Check::Custom {
                engine: "dbt".into(),
                implementation: Value::Map(implementation),
            },
            ..QualityRule::default()
        }
    }
}
