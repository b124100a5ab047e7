//! A column's type and checks.

use contract::types::Physical;
use contract::{Field, Value};

use super::literal;
use crate::export::rules::{is_date, typed_value};
use crate::export::shape::{Shape, allowed, shape};

/// `None` for a limit that does not suit the column's type.
pub(super) fn conditions(field: &Field, column: &str) -> Vec<Option<String>> {
    let constraints = &field.constraints;
    let kind = comparable_type(field);
    let value = |value: &Value| {
        let text = value.to_string();
        match kind.as_str() {
            "integer" | "numeric" | "real" | "double precision" => Some(typed_value(value, field))
                .filter(|number| number.is_number())
                .map(|number| number.to_string()),
            "date" | "timestamp" | "timestamptz" => is_date(&text).then(|| literal(&text)),
            "text" => Some(literal(&text)),
            _ => None,
        }
    };
    let mut found = Vec::new();
    found.extend(allowed(field).map(|values| {
        Some(format!(
            "{column} IN ({})",
            values
                .into_iter()
                .map(value)
                .collect::<Option<Vec<_>>>()?
                .join(", ")
        ))
    }));
    for (bound, signs) in [
        (&constraints.minimum, [">=", ">"]),
        (&constraints.maximum, ["<=", "<"]),
    ] {
        found.extend(bound.iter().map(|bound| {
            Some(format!(
                "{column} {} {}",
                signs[usize::from(bound.exclusive)],
                value(&bound.value)?
            ))
        }));
    }
    let (is_text, is_array) = (kind == "text", kind.ends_with("[]"));
    let counts = [
        (
            "char_length",
            is_text,
            constraints.min_length,
            constraints.max_length,
        ),
        (
            "cardinality",
            is_array,
            constraints.min_items,
            constraints.max_items,
        ),
    ];
    for (function, applies, least, most) in counts {
        for (sign, limit) in [(">=", least), ("<=", most)] {
            found.extend(
                limit.map(|limit| applies.then(|| format!("{function}({column}) {sign} {limit}"))),
            );
        }
    }
    // PostgreSQL reads these parts of a pattern differently or not at all.
    let is_portable = |pattern: &str| {
        !["\\p", "\\P", "\\b", "\\B", "\\z", "(?<", "(?P"]
            .iter()
            .any(|part| pattern.contains(part))
    };
    found.extend(constraints.pattern.iter().map(|pattern| {
        (is_text && is_portable(pattern)).then(|| format!("{column} ~ {}", literal(pattern)))
    }));
    let is_exact = kind == "integer" || kind == "numeric";
    found.extend(constraints.multiple_of.iter().map(|step| {
        Some(format!(
            "{column} % {} = 0",
            value(&Value::Number(step.clone())).filter(|_| is_exact)?
        ))
    }));
    found
}

/// Without sizes, which do not matter when two columns are compared.
pub(super) fn comparable_type(field: &Field) -> String {
    let full = column_type(field);
    match full.split('(').next().unwrap_or("") {
        _ if full.ends_with("[]") => full,
        "varchar" | "char" => "text".into(),
        "smallint" | "bigint" => "integer".into(),
        other => other.into(),
    }
}

pub(in crate::export) fn column_type(field: &Field) -> String {
    let physical = match shape(field) {
        Shape::Array(items) => {
            return Some(column_type(items))
                .filter(|items| items != "jsonb")
                .map_or("jsonb".into(), |items| items + "[]");
        }
        Shape::Scalar(physical) => physical,
        _ => Physical::Json,
    };
    let clock = |name: &str, zoned: bool, digits: u64| {
        format!(
            "{name}{}{}",
            if zoned { "tz" } else { "" },
            if digits < 6 {
                format!("({digits})")
            } else {
                String::new()
            }
        )
    };
    match physical {
        Physical::Text {
            length: Some(length @ 1..=10_485_760),
            padded,
        } => format!("{}({length})", if padded { "char" } else { "varchar" }),
        Physical::Binary { .. } => "bytea".into(),
        Physical::Integer { bits, unsigned } => match bits + u32::from(unsigned) {
            ..=16 => "smallint",
            17..=32 => "integer",
            33..=64 => "bigint",
            65 => "numeric(20,0)",
            _ => "numeric(39,0)",
        }
        .into(),
        Physical::Decimal {
            precision: Some(precision @ 1..=1000),
            scale,
        } => format!("numeric({precision},{})", scale.unwrap_or(0).min(precision)),
        Physical::Decimal { .. } => "numeric".into(),
        // A bare `float` is a double in PostgreSQL.
        Physical::Float { bits: ..=32 } if field.physical_type.as_deref() != Some("float") => {
            "real".into()
        }
        Physical::Float { .. } => "double precision".into(),
        Physical::Boolean => "boolean".into(),
        Physical::Date => "date".into(),
        Physical::Timestamp { zoned, digits } => clock("timestamp", zoned, digits),
        Physical::Time { zoned, digits } => clock("time", zoned, digits),
        Physical::Special(name)
            if matches!(
                name.as_str(),
                "uuid" | "inet" | "cidr" | "macaddr" | "interval"
            ) =>
        {
            name
        }
        Physical::Json => "jsonb".into(),
        _ => "text".into(),
    }
}
