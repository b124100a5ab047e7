//! Primitive and logical types.

use contract::{Field, LogicalType};

use crate::import::json::{self, Json};

pub(super) fn of_type(logical_type: LogicalType, physical_type: &str) -> Field {
    Field {
        logical_type: Some(logical_type),
        physical_type: Some(physical_type.into()),
        ..Field::default()
    }
}

/// As in Avro, a logical type that does not suit its underlying type is ignored.
pub(super) fn scalar(kind: &str, schema: &Json) -> Field {
    let annotation = schema["logicalType"].as_str().unwrap_or("");
    let digits = |key: &str| {
        json::count(&schema[key])
            .or_else(|| schema[key].as_str()?.parse().ok())
            .and_then(|digits| u32::try_from(digits).ok())
    };
    match (kind, annotation, digits("precision")) {
        ("bytes" | "fixed", "decimal", Some(precision)) => {
            let scale = digits("scale").unwrap_or(0);
            let mut field = of_type(
                LogicalType::Number,
                &format!("decimal({precision},{scale})"),
            );
            field.constraints.precision = Some(precision);
            field.constraints.scale = Some(scale);
            field
        }
        ("bytes", "big-decimal", _) => of_type(LogicalType::Number, annotation),
        ("string", "uuid", _) => of_type(LogicalType::String, annotation),
        ("int", "date", _) => of_type(LogicalType::Date, annotation),
        ("int", "time-millis", _) | ("long", "time-micros", _) => {
            of_type(LogicalType::Time, annotation)
        }
        ("long", ..)
            if matches!(
                annotation.trim_start_matches("local-"),
                "timestamp-millis" | "timestamp-micros" | "timestamp-nanos"
            ) =>
        {
            of_type(LogicalType::Timestamp, annotation)
        }
        ("boolean", ..) => of_type(LogicalType::Boolean, kind),
        ("int" | "long", ..) => of_type(LogicalType::Integer, kind),
        ("float" | "double", ..) => of_type(LogicalType::Number, kind),
        ("fixed", ..) => of_type(
            LogicalType::String,
            &format!("fixed({})", digits("size").unwrap_or(0)),
        ),

        _ => of_type(LogicalType::String, kind),
    }
}
