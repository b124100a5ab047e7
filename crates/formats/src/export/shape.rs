//! What a field holds, in the terms that every target starts from.

use contract::sql::types::parse_type;
use contract::types::Physical;
use contract::{AllowedValue, Contract, Extra, Field, LogicalType, Metric, Value};

pub(super) enum Shape<'a> {
    /// `Physical::Json` for an object, array or map whose inside is not described.
    Scalar(Physical),
    Struct(&'a [Field]),
    Array(&'a Field),
    Map(&'a Field),
}

/// A copy in which each field says all that is known about it: the children that only its physical
/// type names, and what its rules and its key imply. Rules that say no more than that are gone.
pub(super) fn spelled_out(contract: &Contract) -> Contract {
    let mut contract = contract.clone();
    for object in &mut contract.objects {
        object.fields.iter_mut().for_each(spell_out);
    }
    contract
}

fn spell_out(field: &mut Field) {
    if field.fields.is_empty() && field.items.is_none() {
        let written = field
            .physical_type
            .as_deref()
            .filter(|written| written.contains(['<', '[', '(']))
            .map(parse_type)
            .unwrap_or_default();
        if field.logical_type.is_none_or(|stated| {
            Some(stated) == written.logical_type || stated == LogicalType::Object
        }) {
            (field.fields, field.items, field.keys) = (written.fields, written.items, written.keys);
            field.logical_type = written.logical_type.or(field.logical_type);
        }
    }
    field.logical_type = field.effective_type();
    if field.logical_type == Some(LogicalType::Vector) && field.items.is_none() {
        let number = Field {
            logical_type: Some(LogicalType::Number),
            physical_type: Some("real".into()),
            required: true,
            ..Field::default()
        };
        field.items = Some(Box::new(number));
    }
    field.required |= field.primary_key;
    field.quality.retain(|rule| {
        match (rule.forbids(), rule.allowed_values()) {
            (Some((Metric::NullValues, [])), _) => field.required = true,
            (Some((Metric::DuplicateValues, [])), _) => field.unique = true,
            (_, Some(values)) => {
                let listed = values.iter().map(|value| AllowedValue {
                    value: value.clone(),
                    extra: Extra::default(),
                });
                field
                    .constraints
                    .allowed_values
                    .get_or_insert_with(|| listed.collect());
            }
            _ => return true,
        }
        false
    });
    field
        .fields
        .iter_mut()
        .chain(field.items.as_deref_mut())
        .for_each(spell_out);
}

pub(super) fn shape(field: &Field) -> Shape<'_> {
    match (field.logical_type, field.items.as_deref()) {
        (Some(LogicalType::Array | LogicalType::Vector), Some(items)) => Shape::Array(items),
        (Some(LogicalType::Map), Some(values)) => Shape::Map(values),
        (Some(LogicalType::Object), _) if !field.fields.is_empty() => Shape::Struct(&field.fields),
        _ => Shape::Scalar(scalar(field)),
    }
}

/// The physical type where it agrees with the logical one, else the widest type of that kind.
fn scalar(field: &Field) -> Physical {
    let constraints = &field.constraints;
    let spellings = [&field.physical_type, &constraints.format]
        .into_iter()
        .flatten();
    let stated = spellings
        .map(|spelling| Physical::parse(spelling))
        .find(|physical| physical.logical_type() == field.logical_type);
    let decimal = Physical::Decimal {
        precision: constraints.precision,
        scale: constraints.scale,
    };
    match (field.logical_type, stated) {
        (
            Some(LogicalType::Object | LogicalType::Array | LogicalType::Map | LogicalType::Vector),
            _,
        ) => Physical::Json,
        (
            Some(LogicalType::Number),
            None
            | Some(Physical::Decimal {
                precision: None, ..
            }),
        ) if constraints.precision.is_some() => decimal,
        // In a warehouse's DDL, FLOAT is a double.
        (_, Some(Physical::Float { .. })) if field.physical_type.as_deref() == Some("FLOAT") => {
            Physical::Float { bits: 64 }
        }
        (Some(_), Some(physical)) => physical,
        (Some(LogicalType::Integer), _) => Physical::Integer {
            bits: 64,
            unsigned: false,
        },
        (Some(LogicalType::Number), _) => Physical::Float { bits: 64 },
        (Some(LogicalType::Boolean), _) => Physical::Boolean,
        (Some(LogicalType::Date), _) => Physical::Date,
        (Some(LogicalType::Timestamp), _) => Physical::Timestamp {
            zoned: true,
            digits: 6,
        },
        (Some(LogicalType::Time), _) => Physical::Time {
            zoned: false,
            digits: 6,
        },
        (Some(LogicalType::String), _) => Physical::Text {
            length: None,
            padded: false,
        },
        (None, _) => Physical::Unknown(String::new()),
    }
}

/// The name that the data itself has.
pub(super) fn stored_name(field: &Field) -> &str {
    field
        .physical_name
        .as_deref()
        .filter(|name| !name.trim().is_empty())
        .unwrap_or(&field.name)
}

pub(super) fn allowed(field: &Field) -> Option<Vec<&Value>> {
    let values = field
        .constraints
        .allowed_values
        .iter()
        .flatten()
        .map(|allowed| &allowed.value);
    super::non_empty(values.filter(|value| **value != Value::Null).collect())
}

/// The value of a custom property, such as those that an import keeps for the way back.
pub(super) fn property<'a>(extra: &'a Extra, name: &str) -> Option<&'a Value> {
    let is_named = |entry: &&Value| entry.get("property").and_then(Value::as_str) == Some(name);
    extra.custom_properties.iter().find(is_named)?.get("value")
}
