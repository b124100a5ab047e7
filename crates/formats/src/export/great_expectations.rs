//! An expectation suite of Great Expectations 1.x for each object. Several make a list.

use contract::{
    Check, Contract, Field, Metric, Object, Problem, QualityRule, Threshold, Value, yaml,
};
use serde_json::json;

use super::left_out::{LIMITS, RULES};
use super::rules::{argument, compared_fields, foreign_keys, is_date, primary_key, typed_value};
use super::shape::{allowed, stored_name};
use super::{non_empty, pretty, set};
use crate::import::json::{Json, from_value};
use crate::import::notes::Notes;

pub(super) fn write(contract: &Contract, notes: &mut Notes) -> Result<String, Problem> {
    let suite = |object: &Object| {
        let name = if contract.objects.len() == 1 {
            contract.id.clone()
        } else {
            format!("{}.{}", contract.id, object.name)
        };
        json!({"name": name, "expectations": expectations(object, notes), "meta": {"contract": contract.id, "version": contract.version}})
    };
    let mut suites: Vec<Json> = contract.objects.iter().map(suite).collect();
    Ok(pretty(&if suites.len() == 1 {
        suites.remove(0)
    } else {
        suites.into()
    }))
}

fn expect(what: &str, arguments: Json) -> Json {
    json!({"type": format!("expect_{what}"), "kwargs": arguments, "meta": {}})
}

fn of_column(what: &str, field: &Field, mut arguments: Json) -> Json {
    arguments["column"] = stored_name(field).into();
    expect(&format!("column_{what}"), arguments)
}

fn unique(fields: &[&Field]) -> Json {
    match fields {
        [only] => of_column("values_to_be_unique", only, json!({})),
        _ => expect(
            "compound_columns_to_be_unique",
            json!({"column_list": fields.iter().map(|field| stored_name(field)).collect::<Json>()}),
        ),
    }
}

fn expectations(object: &Object, notes: &mut Notes) -> Vec<Json> {
    let columns = non_empty(object.fields.iter().map(stored_name).collect());
    let mut found = Vec::from_iter(columns.map(|columns| {
        expect(
            "table_columns_to_match_set",
            json!({"column_set": columns, "exact_match": false}),
        )
    }));
    let key = primary_key(object);
    found.extend(
        (!key.is_empty() && !matches!(key[..], [only] if only.unique)).then(|| unique(&key)),
    );
    for field in &object.fields {
        found.extend(of_field(
            field,
            &format!("{}.{}", object.name, field.name),
            notes,
        ));
    }
    let of_fields = object
        .fields
        .iter()
        .flat_map(|field| field.quality.iter().map(move |rule| (rule, Some(field))));
    for (rule, field) in object
        .quality
        .iter()
        .map(|rule| (rule, None))
        .chain(of_fields)
    {
        match of_rule(rule, object, field) {
            Some(mut expectation) => {
                set(
                    &mut expectation,
                    "severity",
                    rule.is_warning().then_some("warning"),
                );
                found.push(expectation);
            }
            None => notes.add(RULES, rule.describe()),
        }
    }
    if !foreign_keys(object).is_empty() {
        notes.add("foreign keys are left out", &object.name);
    }
    found
}

fn of_field(field: &Field, path: &str, notes: &mut Notes) -> Vec<Json> {
    let constraints = &field.constraints;
    let mut found = Vec::new();
    found.extend(
        field
            .required
            .then(|| of_column("values_to_not_be_null", field, json!({}))),
    );
    found.extend(field.unique.then(|| unique(&[field])));
    found.extend(allowed(field).map(|values| in_set(values, field)));
    found.extend(
        constraints
            .pattern
            .iter()
            .map(|pattern| of_column("values_to_match_regex", field, json!({"regex": pattern}))),
    );
    let (mut range, mut lengths) = (Json::Null, Json::Null);
    for (bound, length, end) in [
        (&constraints.minimum, constraints.min_length, "min"),
        (&constraints.maximum, constraints.max_length, "max"),
    ] {
        let limit = bound.as_ref().map(|bound| typed_value(&bound.value, field));
        let is_comparable = |limit: &Json| limit.is_number() || limit.as_str().is_some_and(is_date);
        if limit.as_ref().is_some_and(|limit| !is_comparable(limit)) {
            notes.add(LIMITS, path);
        } else {
            set(&mut range, &format!("{end}_value"), limit);
            set(
                &mut range,
                &format!("strict_{end}"),
                bound
                    .as_ref()
                    .and_then(|bound| bound.exclusive.then_some(true)),
            );
        }
        set(&mut lengths, &format!("{end}_value"), length);
    }
    for (what, limits) in [
        ("values_to_be_between", range),
        ("value_lengths_to_be_between", lengths),
    ] {
        found.extend((!limits.is_null()).then(|| of_column(what, field, limits)));
    }
    if constraints.multiple_of.is_some()
        || constraints.min_items.is_some()
        || constraints.max_items.is_some()
    {
        notes.add(LIMITS, path);
    }
    found
}

fn in_set(values: Vec<&Value>, field: &Field) -> Json {
    of_column(
        "values_to_be_in_set",
        field,
        json!({"value_set": values.into_iter().map(|value| typed_value(value, field)).collect::<Json>()}),
    )
}

fn of_rule(rule: &QualityRule, object: &Object, field: Option<&Field>) -> Option<Json> {
    let (metric, arguments) = match &rule.check {
        Check::Custom {
            engine,
            implementation,
        } if engine.to_lowercase().replace(['-', '_'], "") == "greatexpectations" => {
            return native(implementation, field);
        }
        Check::Metric {
            metric: Metric::RowCount,
            ..
        } => return row_count(&rule.thresholds),
        Check::Metric { metric, arguments } => (metric, arguments),
        _ => return None,
    };
    let mut expectation = match (
        metric,
        argument(rule, "validValues"),
        argument(rule, "pattern"),
    ) {
        _ if arguments.len() > 1 => return None,
        (Metric::NullValues, ..) => of_column("values_to_not_be_null", field?, json!({})),
        (Metric::DuplicateValues, ..) => unique(
            &field
                .map(|field| vec![field])
                .or_else(|| compared_fields(rule, object))?,
        ),
        (Metric::InvalidValues, Some(Value::List(values)), _) => {
            in_set(values.iter().collect(), field?)
        }
        (Metric::InvalidValues, _, Some(pattern)) => of_column(
            "values_to_match_regex",
            field?,
            json!({"regex": pattern.to_string()}),
        ),
        _ => return None,
    };
    // `mostly` is the least share of rows that must pass. There is no such thing for a count.
    match rule.thresholds[..] {
        [Threshold::Equal(0.0) | Threshold::AtMost(0.0)] => {}
        [Threshold::AtMost(share) | Threshold::Below(share)]
            if rule.percent && (0.0..=100.0).contains(&share) =>
        {
            expectation["kwargs"]["mostly"] = ((100.0 - share) / 100.0).into()
        }
        _ => return None,
    }
    Some(expectation)
}

fn row_count(thresholds: &[Threshold]) -> Option<Json> {
    let mut limits = Json::Null;
    for threshold in thresholds {
        let (least, most) = match *threshold {
            Threshold::Equal(rows) => (Some(rows), Some(rows)),
            Threshold::Above(rows) => (Some(rows.floor() + 1.0), None),
            Threshold::AtLeast(rows) => (Some(rows.ceil()), None),
            Threshold::Below(rows) => (None, Some(rows.ceil() - 1.0)),
            Threshold::AtMost(rows) => (None, Some(rows)),
            Threshold::Between(low, high) => (Some(low.floor() + 1.0), Some(high.ceil() - 1.0)),
            Threshold::NotEqual(0.0) => (Some(1.0), None),
            Threshold::NotEqual(_) | Threshold::NotBetween(..) => return None,
        };
        set(&mut limits, "min_value", least.map(|rows| rows as u64));
        set(&mut limits, "max_value", most.map(|rows| rows as u64));
    }
    (!limits.is_null()).then(|| expect("table_row_count_to_be_between", limits))
}

/// A rule that was written as an expectation, in the words of 1.x or of earlier versions.
fn native(implementation: &Value, field: Option<&Field>) -> Option<Json> {
    let written = match implementation {
        Value::Text(text) => from_value(&yaml::parse_value(text).ok()?),
        other => from_value(other),
    };
    let what = written["type"]
        .as_str()
        .or(written["expectation_type"].as_str())?
        .strip_prefix("expect_")?;
    let mut arguments = written["kwargs"].as_object().cloned().unwrap_or_default();
    if let Some(field) = field.filter(|_| what.starts_with("column_")) {
        arguments
            .entry("column")
            .or_insert(stored_name(field).into());
    }
    Some(expect(what, arguments.into()))
}
