//! SodaCL checks, as Soda Core 3 runs them.

use contract::{
    Check, Contract, Field, Metric, Object, Problem, Promise, QualityRule, Threshold, Value, yaml,
};
use serde_json::json;

use super::left_out::{KEYS, LIMITS, RULES};
use super::names::is_identifier;
use super::rules::{
    argument, compared_fields, fill_query, find_field, foreign_keys, primary_key, table_name,
    typed_value,
};
use super::shape::{allowed, stored_name};
use super::sql::quoted;
use super::{non_empty, set};
use crate::import::json::{Json, from_value, to_value};
use crate::import::notes::Notes;

const UNNAMEABLE: &str = "SodaCL cannot name these, so their checks are left out";
/// Words of SodaCL's grammar, and of SQL that are common as names.
const KEYWORDS: &str = "for and between not in warn fail pass change last avg min max percent d h m x order group select table user from to end";

pub(super) fn write(contract: &Contract, notes: &mut Notes) -> Result<String, Problem> {
    let mut root = json!({});
    for object in &contract.objects {
        match name(table_name(object)) {
            Some(table) => {
                root[format!("checks for {table}")] = checks(contract, object, notes).into()
            }
            None => notes.add(UNNAMEABLE, &object.name),
        }
    }
    Ok(yaml::to_yaml(&to_value(&root)))
}

/// Soda pastes a name into SQL as it stands, and fills in `${...}` first.
fn name(name: &str) -> Option<String> {
    if is_identifier(name)
        && !KEYWORDS
            .split(' ')
            .any(|word| name.eq_ignore_ascii_case(word))
    {
        return Some(name.into());
    }
    (!name.contains(|c: char| c.is_control() || "\"\\{}".contains(c))).then(|| quoted(name))
}

fn names<'a>(columns: impl IntoIterator<Item = &'a str>) -> Option<String> {
    Some(
        columns
            .into_iter()
            .map(name)
            .collect::<Option<Vec<_>>>()?
            .join(", "),
    )
}

fn stored<'a>(fields: &[&'a Field]) -> Vec<&'a str> {
    fields.iter().map(|field| stored_name(field)).collect()
}

/// Soda puts values and patterns between quotes without escaping them, and runs texts as templates.
/// `None` for settings that cannot be made safe from both.
fn escaped(mut settings: Json) -> Option<Json> {
    if ["${", "{%", "{#"]
        .iter()
        .any(|opening| settings.to_string().contains(opening))
    {
        return None;
    }
    for (key, setting) in settings.as_object_mut().into_iter().flatten() {
        let (values, unsafe_part) = match setting {
            Json::Array(values) => (values.as_mut_slice(), "\\"),
            pattern if key == "valid regex" => (std::slice::from_mut(pattern), "\\'"),
            _ => continue,
        };
        for value in values {
            if let Json::String(text) = value {
                *text = (!text.contains(unsafe_part)).then(|| text.replace('\'', "''"))?;
            }
        }
    }
    Some(settings)
}

fn checks(contract: &Contract, object: &Object, notes: &mut Notes) -> Vec<Json> {
    let columns = non_empty(
        object
            .fields
            .iter()
            .map(stored_name)
            .filter(|column| name(column).is_some())
            .collect(),
    );
    let mut checks: Vec<Json> = columns
        .map(|columns| json!({"schema": {"fail": {"when required column missing": columns}}}))
        .into_iter()
        .collect();
    let key =
        non_empty(primary_key(object)).filter(|key| !matches!(key[..], [only] if only.unique));
    checks.extend(
        key.and_then(|key| Some(format!("duplicate_count({}) = 0", names(stored(&key))?).into())),
    );
    for field in &object.fields {
        let path = format!("{}.{}", object.name, field.name);
        match name(stored_name(field)) {
            Some(column) => checks.extend(field_checks(field, &column, &path, notes)),
            None => notes.add(UNNAMEABLE, path),
        }
    }
    let of_fields = object
        .fields
        .iter()
        .flat_map(|field| field.quality.iter().map(move |rule| (rule, Some(field))));
    for (number, (rule, field)) in (1..).zip(
        object
            .quality
            .iter()
            .map(|rule| (rule, None))
            .chain(of_fields),
    ) {
        match rule_checks(rule, object, field, number) {
            Some(found) => checks.extend(found),
            None => notes.add(RULES, rule.describe()),
        }
    }
    for key in foreign_keys(object) {
        let check = key.and_then(|key| {
            let (table, columns) = key.stored_target(contract);
            Some(format!(
                "values in ({}) must exist in {} ({})",
                names(stored(&key.from))?,
                name(table)?,
                names(columns)?
            ))
        });
        match check {
            Some(check) => checks.push(check.into()),
            None => notes.add(KEYS, &object.name),
        }
    }
    checks.extend(freshness(contract, object, notes));
    // Soda refuses two checks that say the same.
    let mut seen = std::collections::HashSet::new();
    checks.retain(|check| seen.insert(check.to_string()));
    checks
}

fn field_checks(field: &Field, column: &str, path: &str, notes: &mut Notes) -> Vec<Json> {
    let constraints = &field.constraints;
    let mut checks = Vec::new();
    checks.extend(
        field
            .required
            .then(|| Json::from(format!("missing_count({column}) = 0"))),
    );
    checks.extend(
        field
            .unique
            .then(|| Json::from(format!("duplicate_count({column}) = 0"))),
    );
    let mut valid = Json::Null;
    set(
        &mut valid,
        "valid values",
        allowed(field).map(|values| {
            values
                .into_iter()
                .map(|value| typed_value(value, field))
                .collect::<Json>()
        }),
    );
    set(&mut valid, "valid min length", constraints.min_length);
    set(&mut valid, "valid max length", constraints.max_length);

    set(&mut valid, "valid regex", constraints.pattern.as_deref());
    let mut is_complete = constraints.multiple_of.is_none()
        && constraints.min_items.is_none()
        && constraints.max_items.is_none();
    for (bound, extreme, sign) in [
        (&constraints.minimum, "min", ">"),
        (&constraints.maximum, "max", "<"),
    ] {
        match bound
            .as_ref()
            .map(|bound| (typed_value(&bound.value, field), bound.exclusive))
        {
            Some((limit, _)) if !limit.is_number() => is_complete = false,
            Some((limit, true)) => checks.push(
                format!(
                    "{extreme}({column}) {sign} {}",
                    limit.as_f64().unwrap_or(0.0)
                )
                .into(),
            ),
            Some((limit, false)) => valid[format!("valid {extreme}")] = limit,
            None => {}
        }
    }
    let valid = escaped(valid);
    if !is_complete || valid.is_none() {
        notes.add(LIMITS, path);
    }
    checks.extend(
        valid
            .filter(|valid| !valid.is_null())
            .map(|valid| json!({format!("invalid_count({column}) = 0"): valid})),
    );
    checks
}

/// One check for each threshold.
fn rule_checks(
    rule: &QualityRule,
    object: &Object,
    field: Option<&Field>,
    number: usize,
) -> Option<Vec<Json>> {
    let mut settings = json!({});
    let column = field.map(|field| name(stored_name(field)));
    let measure = |kind: &str, columns: Option<String>| {
        Some(format!(
            "{kind}_{}({})",
            if rule.percent { "percent" } else { "count" },
            columns?
        ))
    };
    let listed = |key| argument(rule, key).map(from_value);
    let metric = match &rule.check {
        Check::Custom {
            engine,
            implementation,
        } if engine.starts_with("soda") => return native(implementation),
        Check::Metric {
            metric: Metric::RowCount,
            ..
        } => "row_count".into(),
        Check::Metric {
            metric: Metric::NullValues,
            ..
        } => measure("missing", column?)?,
        Check::Metric {
            metric: Metric::MissingValues,
            ..
        } => {
            let values = listed("missingValues").and_then(|values| {
                non_empty(
                    values
                        .as_array()?
                        .iter()
                        .filter(|value| !value.is_null())
                        .cloned()
                        .collect(),
                )
            });
            set(&mut settings, "missing values", values);
            measure("missing", column?)?
        }
        Check::Metric {
            metric: Metric::InvalidValues,
            ..
        } => {
            set(&mut settings, "valid values", listed("validValues"));
            set(
                &mut settings,
                "valid regex",
                argument(rule, "pattern").map(Value::to_string),
            );
            measure("invalid", column?).filter(|_| settings != json!({}))?
        }
        Check::Metric {
            metric: Metric::DuplicateValues,
            ..
        } => measure(
            "duplicate",
            column.unwrap_or_else(|| names(stored(&compared_fields(rule, object)?))),
        )?,
        Check::Sql { query } => {
            let metric = format!("rule_{number}");
            settings[format!("{metric} query")] = fill_query(
                query,
                &name(table_name(object))?,
                column.flatten().as_deref(),
            )
            .into();
            metric
        }
        _ => return None,
    };
    set(
        &mut settings,
        "name",
        rule.name
            .as_deref()
            .or(rule.description.as_deref())
            .map(str::trim),
    );
    let settings = escaped(settings)?;
    let check = |threshold: &Threshold| {
        let (holds, fails) = conditions(*threshold);
        let mut settings = settings.clone();
        set(
            &mut settings,
            "warn",
            rule.is_warning().then(|| format!("when {fails}")),
        );
        let line = if rule.is_warning() {
            metric.clone()
        } else {
            format!("{metric} {holds}")
        };
        if settings == json!({}) {
            line.into()
        } else {
            json!({line: settings})
        }
    };
    non_empty(rule.thresholds.iter().map(check).collect())
}

/// When a threshold holds, and when it does not. Round brackets leave an end out.
fn conditions(threshold: Threshold) -> (String, String) {
    let signs = |holds: &str, fails: &str, limit: f64| {
        (format!("{holds} {limit}"), format!("{fails} {limit}"))
    };
    let range = |low: f64, high: f64| format!("between ({low} and {high})");
    match threshold {
        Threshold::Equal(limit) => signs("=", "!=", limit),
        Threshold::NotEqual(limit) => signs("!=", "=", limit),
        Threshold::Above(limit) => signs(">", "<=", limit),
        Threshold::AtLeast(limit) => signs(">=", "<", limit),
        Threshold::Below(limit) => signs("<", ">=", limit),
        Threshold::AtMost(limit) => signs("<=", ">", limit),
        Threshold::Between(low, high) => (range(low, high), format!("not {}", range(low, high))),
        Threshold::NotBetween(low, high) => (format!("not {}", range(low, high)), range(low, high)),
    }
}

/// A rule that was written in SodaCL: one check or a list of them, perhaps as YAML in a text.
fn native(implementation: &Value) -> Option<Vec<Json>> {
    let parsed = match implementation {
        Value::Text(text) => from_value(&yaml::parse_value(text).ok()?),
        other => from_value(other),
    };
    match parsed {
        Json::Array(checks) => Some(checks),
        check => (check.is_string() || check.as_object().is_some_and(|keys| keys.len() == 1))
            .then(|| vec![check]),
    }
}

fn freshness(contract: &Contract, object: &Object, notes: &mut Notes) -> Vec<Json> {
    let mut checks = Vec::new();
    for level in &contract.service_levels {
        let Promise::Freshness(age) = level.promise else {
            continue;
        };
        let is_only = contract.objects.len() == 1;
        let field = |element: &String| {
            find_field(
                object,
                element
                    .strip_prefix(&format!("{}.", object.name))
                    .or(is_only.then_some(element))?,
            )
        };
        let columns: Vec<String> = level
            .elements
            .iter()
            .filter_map(field)
            .filter_map(|field| name(stored_name(field)))
            .collect();
        if columns.is_empty()
            && (level.elements.is_empty() || is_only || level.elements.contains(&object.name))
        {
            notes.add(
                "freshness is left out, since its `element` names no field",
                &object.name,
            );
        }
        let minutes = age.as_secs().div_ceil(60);
        let limit = if minutes % 60 == 0 {
            format!("{}h", minutes / 60)
        } else {
            format!("{minutes}m")
        };
        checks.extend(
            columns
                .into_iter()
                .map(|column| Json::from(format!("freshness({column}) < {limit}"))),
        );
    }
    checks
}
