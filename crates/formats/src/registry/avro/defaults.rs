//! Whether a default is a value of its field's type.

use super::{Type, TypeId};
use crate::import::json::Json;
use crate::registry::conflict::Findings;

/// The default of a union may be of any of its branches, as since Avro 1.12.
pub(super) fn suits(value: &Json, id: TypeId, types: &[Type], findings: &mut Findings) -> bool {
    if !findings.spend(1) {
        return false;
    }
    match (&types[id], value) {
        (Type::Union(branches), _) => branches
            .iter()
            .any(|branch| suits(value, *branch, types, findings)),
        (Type::Primitive(keyword, _), _) => match *keyword {
            "null" => value.is_null(),
            "boolean" => value.is_boolean(),
            "int" => value.as_i64().is_some_and(|n| i32::try_from(n).is_ok()),
            "long" => value.is_i64(),
            "float" | "double" => {
                value.is_number()
                    || matches!(value.as_str(), Some("NaN" | "Infinity" | "-Infinity"))
            }
            _ => value.is_string(),
        },
        (Type::Fixed(..), Json::String(_)) => true,
        (Type::Enum { symbols, .. }, Json::String(symbol)) => {
            findings.spend(symbols.len() / 64);
            symbols.contains(symbol)
        }
        (Type::Array(inner), Json::Array(items)) => items
            .iter()
            .all(|item| suits(item, *inner, types, findings)),
        (Type::Map(inner), Json::Object(entries)) => entries
            .values()
            .all(|item| suits(item, *inner, types, findings)),
        (Type::Record(_, fields), Json::Object(entries)) => {
            findings.spend(fields.len());
            fields.iter().all(|field| match entries.get(&field.name) {
                Some(inner) => suits(inner, field.kind, types, findings),
                None => field.default.is_some(),
            })
        }
        _ => false,
    }
}
