//! What a field demands of its values. Each limit is a check of its own, as in `countersign check`.

use contract::types::Physical;
use contract::{Bound, Field, LogicalType};
use serde_json::json;

use super::Checks;
use super::site::Site;
use crate::export::left_out::LIMITS;
use crate::export::rules::{is_date, typed_value};
use crate::export::shape::{Shape, allowed, shape, stored_name};
use crate::import::json::Json;
use crate::import::notes::Notes;
use crate::patterns::format_pattern;

const UNTYPED: &str =
    "Soda compares only a database's own plain types, so the types of these are not checked";

pub(super) fn column(field: &Field, site: &Site, path: &str, notes: &mut Notes) -> Json {
    let mut column = json!({"name": site.name(stored_name(field))});
    match data_type(field, &site.platform) {
        Some(name) => column["data_type"] = name.into(),
        None if field.logical_type.is_some() => notes.add(UNTYPED, path),
        None => {}
    }
    column
}

/// Soda compares the name with that in the database's catalog, and knows only some of its synonyms.
fn data_type(field: &Field, platform: &str) -> Option<String> {
    let written = field.physical_type.as_deref()?.to_lowercase();
    let name = written.split('(').next()?.trim();
    let is_plain = name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || " _".contains(c))
        && (!written.contains('(') || written.ends_with(')'))
        && matches!(shape(field), Shape::Scalar(_))
        && !matches!(Physical::parse(&written), Physical::Unknown(_));
    let listed = match (platform, name) {
        _ if !is_plain => return None,
        ("", _)
        | ("postgres" | "redshift", "string" | "long" | "double" | "number" | "datetime") => {
            return None;
        }
        ("postgres" | "redshift" | "duckdb", "timestamptz") => "timestamp with time zone",
        ("postgres" | "redshift" | "duckdb", "timetz") => "time with time zone",
        ("postgres" | "redshift", "time") => "time without time zone",
        ("postgres" | "redshift", "float") => "double precision",
        ("postgres" | "redshift", "bpchar") => "character",
        ("postgres" | "redshift" | "duckdb", "bool") => "boolean",
        ("postgres" | "duckdb", "smallserial" | "int2") => "smallint",
        ("postgres" | "duckdb", "serial" | "int4") => "integer",
        ("postgres" | "duckdb", "bigserial" | "int8" | "long") => "bigint",
        ("duckdb", "char" | "character varying") => "varchar",
        ("snowflake", "timestamptz") => "timestamp_tz",
        _ => name,
    };
    Some(listed.to_owned())
}

pub(super) fn regex(name: &str, pattern: &str) -> Json {
    json!({"name": name, "regex": pattern})
}

pub(super) fn checks(field: &Field, site: &Site, path: &str, notes: &mut Notes) -> Checks {
    let (given, column) = (&field.constraints, site.quoted(stored_name(field)));
    let is_number = matches!(
        field.logical_type,
        Some(LogicalType::Integer | LogicalType::Number)
    );
    let is_text = matches!(field.logical_type, None | Some(LogicalType::String));
    let invalid = |key: &str, value: Json| Some(("invalid", json!({key: value})));
    let of_text = |key: &str, value: Json| invalid(key, value).filter(|_| is_text);
    let bound = |bound: &Bound, key: &str, sign: &str| match typed_value(&bound.value, field) {
        limit @ Json::Number(_) if bound.exclusive => {
            Some(("invalid", json!({key: limit, "invalid_values": [limit]})))
        }
        limit @ Json::Number(_) => invalid(key, limit),
        // Trino and Athena compare no time with a text.
        Json::String(time) if is_date(&time) && !["trino", "athena"].contains(&&*site.platform) => {
            let or_equal = if bound.exclusive { "=" } else { "" };
            let expression = format!("{column} {sign}{or_equal} '{}'", time.replace('\'', "''"));
            Some(("failed_rows", json!({"expression": expression})))
        }
        _ => None,
    };
    let multiple = |step: f64| {
        // The margin is for what binary fractions cannot hold, such as 0.1.
        let is_short = matches!(shape(field), Shape::Scalar(Physical::Float { bits: ..64 }));
        let (steps, error) = (
            format!("({column} / {step:e})"),
            if is_short { "2e-7" } else { "1e-15" },
        );
        let digits = if site.platform == "sqlserver" {
            ", 0"
        } else {
            ""
        };
        let expression =
            format!("abs({steps} - round({steps}{digits})) > 1e-9 + abs({steps}) * {error}");
        (is_number && step > 0.0).then(|| ("failed_rows", json!({"expression": expression})))
    };
    let digits = |precision: u32| {
        let power =
            10_f64.powi(precision.min(300) as i32 - given.scale.unwrap_or(0).min(300) as i32);
        let expression = format!("abs({column}) >= {power:e}");
        Some(("failed_rows", json!({"expression": expression})))
    };
    let values = allowed(field).map(|all| all.into_iter().map(|value| typed_value(value, field)));
    let format = |name: &String| of_text("valid_format", regex(name, &format_pattern(name)?));
    let decimals = |scale: u32| multiple(1.0 / 10_f64.powi(scale.min(300) as i32));
    let has_items = [given.min_items, given.max_items, given.dimensions]
        .iter()
        .any(Option::is_some);
    // Each is None unless it is promised, and holds None if Soda cannot check it.
    let promised = [
        (
            "required",
            field.required.then(|| Some(("missing", json!({})))),
        ),
        (
            "unique",
            field.unique.then(|| Some(("duplicate", json!({})))),
        ),
        (
            "minimum",
            (given.minimum.as_ref()).map(|own| bound(own, "valid_min", "<")),
        ),
        (
            "maximum",
            (given.maximum.as_ref()).map(|own| bound(own, "valid_max", ">")),
        ),
        (
            "multiple of",
            (given.multiple_of.as_ref()).map(|step| multiple(step.parse().ok()?)),
        ),
        (
            "precision",
            given.precision.filter(|_| is_number).map(digits),
        ),
        ("scale", given.scale.filter(|_| is_number).map(decimals)),
        (
            "minimum length",
            (given.min_length).map(|n| of_text("valid_min_length", n.into())),
        ),
        (
            "maximum length",
            (given.max_length).map(|n| of_text("valid_max_length", n.into())),
        ),
        (
            "pattern",
            (given.pattern.as_ref()).map(|own| of_text("valid_format", regex("pattern", own))),
        ),
        (
            "format",
            given.format.as_ref().filter(|_| is_text).map(format),
        ),
        (
            "allowed values",
            values.map(|all| invalid("valid_values", all.collect())),
        ),
        ("items", (has_items || given.unique_items).then_some(None)),
    ];
    let mut checks = Checks::default();
    for (name, check) in promised {
        if check.is_some_and(|check| {
            !check.is_some_and(|(kind, settings)| checks.add(kind, name, settings))
        }) {
            notes.add(LIMITS, format!("{path} ({name})"));
        }
    }
    checks
}
