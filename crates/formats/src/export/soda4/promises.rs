//! The service levels that data can show: freshness, volume and completeness.

use contract::{Field, Promise, ServiceLevel};
use serde_json::json;

use super::{COMPLETENESS_CHECK, Dataset, VOLUME_CHECK, is_nameable, number};
use crate::export::rules::find_field;
use crate::export::shape::stored_name;
use crate::import::notes::Notes;

const NO_FIELD: &str =
    "these service levels are left out, since their `element` names no column that Soda can read";

pub(super) fn add(dataset: &mut Dataset, notes: &mut Notes) {
    let (contract, object) = (dataset.contract, dataset.object);
    let position = contract
        .objects
        .iter()
        .position(|own| std::ptr::eq(own, object));
    let levels = contract.service_levels.iter().zip(contract.coverage());
    let levels = levels.filter(|(_, covered)| position.is_some_and(|at| covered.contains(&at)));
    let levels = Vec::from_iter(levels.map(|(level, _)| level));
    let named = |level: &ServiceLevel| {
        let field = |element: &String| {
            let own = element.strip_prefix(&format!("{}.", object.name));
            find_field(object, own.unwrap_or(element))
        };
        let names = level.elements.iter().filter_map(field).map(stored_name);
        Vec::from_iter(names.filter(|name| is_nameable(name)))
    };
    let is_freshness = |level: &&&ServiceLevel| matches!(level.promise, Promise::Freshness(_));
    let clock = levels
        .iter()
        .filter(is_freshness)
        .flat_map(|level| named(level))
        .next();
    for level in &levels {
        let columns = named(level);
        let name = |kind: &str| match level.key().trim() {
            "" => kind.to_owned(),
            _ => format!("{kind} of {}", level.key()),
        };
        let is_carried = match level.promise {
            Promise::Freshness(age) => {
                let minutes = number(age.as_secs_f64() / 60.0);
                let threshold = json!({"unit": "minute", "must_be_less_than_or_equal": minutes});
                for column in &columns {
                    let settings =
                        json!({"column": dataset.site.name(column), "threshold": threshold});
                    dataset
                        .own
                        .add("freshness", &format!("freshness of {column}"), settings);
                }
                !columns.is_empty()
            }
            Promise::Volume { rows, per } => {
                let mut settings =
                    json!({"threshold": {"must_be_greater_than_or_equal": number(rows)}});
                match (per, columns.first().copied().or(clock)) {
                    (None, _) => dataset
                        .own
                        .add("row_count", "least number of rows", settings),
                    (Some(period), Some(column)) => {
                        let (column, since) = (
                            dataset.site.quoted(column),
                            dataset.site.ago(period.as_secs()),
                        );
                        settings["filter"] = format!("{column} >= {since}").into();
                        dataset.own.add("row_count", &name(VOLUME_CHECK), settings)
                    }
                    _ => false,
                }
            }
            Promise::Completeness(share) => {
                let names_a_field = level.elements.iter().any(|element| {
                    element
                        .strip_prefix(&object.name)
                        .is_some_and(|rest| rest.starts_with('.'))
                });
                (!columns.is_empty() || !names_a_field)
                    && add_completeness(dataset, &name(COMPLETENESS_CHECK), columns, share)
            }
            _ => continue,
        };
        if !is_carried {
            let promise = level.promise.describe().0.to_lowercase();
            notes.add(NO_FIELD, format!("{promise} of {}", object.name));
        }
    }
}

/// The share of values in the named columns, else in the required ones, else in all.
fn add_completeness<'a>(
    dataset: &mut Dataset<'a>,
    name: &str,
    named: Vec<&'a str>,
    share: f64,
) -> bool {
    let fields = &dataset.object.fields;
    let those = |is_taken: fn(&&Field) -> bool| {
        Vec::from_iter(fields.iter().filter(is_taken).map(stored_name))
    };
    let choices = [named, those(|field| field.required), those(|_| true)];
    let columns = choices
        .into_iter()
        .find(|own| !own.is_empty())
        .unwrap_or_default();
    if !columns.iter().all(|column| is_nameable(column)) {
        return false;
    }
    // Soda does not print what a metric came to, so each column's gaps are counted beside it.
    let counted = json!({"threshold": {"must_be_greater_than_or_equal": 0}});
    for column in &columns {
        if let Some(checks) = dataset.column(column) {
            checks.add("missing", name, counted.clone());
        }
    }
    let counts = columns
        .iter()
        .map(|column| format!("COUNT({})", dataset.site.quoted(column)));
    let expression = format!(
        "COALESCE(100.0 * ({}) / NULLIF({}.0 * COUNT(*), 0), 100)",
        Vec::from_iter(counts).join(" + "),
        columns.len()
    );
    let threshold = json!({"must_be_greater_than_or_equal": number(share)});
    dataset.own.add(
        "metric",
        name,
        json!({"expression": expression, "threshold": threshold}),
    )
}
