//! Trino casts only some types to JSON or to text. The others are converted one member at a time.

use contract::sql::types::parse_type;
use contract::{Field, LogicalType};

use super::dialect::TrinoSql;
use crate::warehouse::catalog::Attribute;
use crate::{Dialect, Storage};

const CAST_AS_THEY_ARE: [&str; 11] = [
    "boolean", "tinyint", "smallint", "integer", "bigint", "real", "double", "decimal", "varchar",
    "json", "date",
];

/// `None` if the column can be read as it is.
pub fn readable(column: &Attribute) -> Option<String> {
    let name = TrinoSql.name(&column.name);
    match column.storage {
        Storage::Nested => {
            let field = parse_type(&column.kind);
            (!is_plain(&field)).then(|| json(&name, &field, 0))
        }
        _ if column.kind.starts_with("char(") => Some(unpadded(&name)),
        _ => (column.kind == "varbinary").then(|| format!("to_base64({name})")),
    }
}

/// The spaces that fill up a `char` are no part of its value, as on other platforms.
fn unpadded(value: &str) -> String {
    format!("rtrim(CAST({value} AS varchar), ' ')")
}

fn word(field: &Field) -> &str {
    let kind = field.physical_type.as_deref().unwrap_or("");
    kind.split(['(', ' ']).next().unwrap_or("")
}

fn is_plain(field: &Field) -> bool {
    match field.logical_type {
        Some(LogicalType::Array | LogicalType::Map | LogicalType::Object) => {
            let mut inner = field.fields.iter().chain(field.items.as_deref());
            inner.all(is_plain)
                && field
                    .keys
                    .as_deref()
                    .is_none_or(|keys| word(keys) == "varchar")
        }
        _ => CAST_AS_THEY_ARE.contains(&word(field)),
    }
}

/// `depth` tells the lambdas' arguments apart.
fn json(value: &str, field: &Field, depth: usize) -> String {
    let item = |items| json(&format!("v{depth}"), items, depth + 1);
    let castable = match (word(field), field.items.as_deref()) {
        _ if is_plain(field) => value.to_owned(),
        ("array", Some(items)) => format!("transform({value}, v{depth} -> {})", item(items)),
        ("map", Some(items)) => format!(
            "transform_values(transform_keys({value}, (k, v) -> CAST(k AS varchar)), (k{depth}, v{depth}) -> {})",
            item(items)
        ),
        ("row", _) => {
            let names = field.fields.iter().map(|own| TrinoSql.string(&own.name));
            let members = (1..).zip(&field.fields);
            let values = members.map(|(at, own)| json(&format!("{value}[{at}]"), own, depth));
            format!(
                "IF({value} IS NOT NULL, map(ARRAY[{}], ARRAY[{}]))",
                Vec::from_iter(names).join(", "),
                Vec::from_iter(values).join(", ")
            )
        }
        ("char", _) => unpadded(value),
        ("timestamp", _) => format!("to_iso8601({value})"),
        ("varbinary", _) => format!("to_base64({value})"),
        _ => format!("CAST({value} AS varchar)"),
    };
    format!("CAST({castable} AS json)")
}
