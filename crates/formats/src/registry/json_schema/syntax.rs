//! Which keywords hold schemas, and what the others may hold, in drafts 4 to 2020-12.

use contract::Problem;
use contract::problem::failure;
use contract::words::excerpt;

use super::shape::Types;
use crate::import::json::{Json, entries, list};
use crate::registry::json_text::below;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// It applies to the value that its parent applies to.
    SameValue,
    Elsewhere,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holds {
    Schema,
    List,
    SchemaOrList,
    ByName,
}

pub(super) fn holds(keyword: &str) -> Option<(Holds, Place)> {
    Some(match keyword {
        "not" | "if" | "then" | "else" => (Holds::Schema, Place::SameValue),
        "allOf" | "anyOf" | "oneOf" => (Holds::List, Place::SameValue),
        "dependencies" | "dependentSchemas" => (Holds::ByName, Place::SameValue),
        "additionalProperties"
        | "additionalItems"
        | "unevaluatedProperties"
        | "unevaluatedItems"
        | "contains"
        | "propertyNames" => (Holds::Schema, Place::Elsewhere),
        "items" => (Holds::SchemaOrList, Place::Elsewhere),
        "prefixItems" => (Holds::List, Place::Elsewhere),
        "properties" | "patternProperties" | "definitions" | "$defs" => {
            (Holds::ByName, Place::Elsewhere)
        }
        _ => return None,
    })
}

/// Each with the steps of a JSON pointer that lead to it.
pub(super) fn subschemas(schema: &Json) -> Vec<(String, &Json, Place)> {
    let mut found = Vec::new();
    for (keyword, value) in entries(schema) {
        let Some((holds, place)) = holds(keyword) else {
            continue;
        };
        let steps = below("", keyword);
        if holds == Holds::ByName {
            let named =
                entries(value).filter(|(_, inner)| keyword != "dependencies" || !inner.is_array());
            found.extend(named.map(|(name, inner)| (below(&steps, name), inner, place)));
        } else if value.is_array() {
            let numbered = list(value).iter().enumerate();
            found.extend(numbered.map(|(index, inner)| (format!("{steps}/{index}"), inner, place)));
        } else {
            found.push((steps, value, place));
        }
    }
    found
}

/// Checks one schema, without those inside it. A fault comes with its keyword.
pub(super) fn check(schema: &Json) -> Result<(), (Problem, &str)> {
    let invalid = |message: String| failure("invalid-json-schema", message);
    let shown = |json: &Json| excerpt(&json.to_string(), 60);
    if !is_schema(schema) {
        let message = format!(
            "a schema is an object or a boolean, not `{}`",
            shown(schema)
        );
        return Err((invalid(message), ""));
    }
    for (keyword, value) in entries(schema) {
        if let Some(expected) = expectation(keyword, value) {
            let message = format!("`{keyword}` must be {expected}, not `{}`", shown(value));
            return Err((invalid(message), keyword));
        }
    }
    Ok(())
}

fn is_schema(json: &Json) -> bool {
    json.is_object() || json.is_boolean()
}

/// What the keyword should hold, if it does not.
fn expectation(keyword: &str, value: &Json) -> Option<&'static str> {
    let is_names = |json: &Json| json.is_array() && list(json).iter().all(Json::is_string);
    let is_type = |json: &Json| json.as_str().and_then(Types::named).is_some();
    let (is_right, expected) = match (keyword, holds(keyword)) {
        (_, Some((Holds::Schema, _))) => (is_schema(value), "a schema"),
        (_, Some((Holds::List, _))) => (value.is_array(), "a list of schemas"),
        (_, Some((Holds::ByName, _))) => (value.is_object(), "an object of schemas"),
        ("type", _) => (
            is_type(value) || (value.is_array() && list(value).iter().all(is_type)),
            "null, boolean, integer, number, string, array or object, or a list of these",
        ),
        ("required", _) => (is_names(value), "a list of names"),
        ("dependentRequired", _) => (
            value.is_object() && entries(value).all(|(_, names)| is_names(names)),
            "an object of lists of names",
        ),
        ("enum", _) => (value.is_array(), "a list"),
        ("$ref" | "pattern", _) => (value.is_string(), "a string"),
        ("uniqueItems", _) => (value.is_boolean(), "true or false"),
        ("minimum" | "maximum", _) => (value.is_number(), "a number"),
        ("exclusiveMinimum" | "exclusiveMaximum", _) => {
            (value.is_number() || value.is_boolean(), "a number")
        }
        ("multipleOf", _) => (
            value.as_f64().is_some_and(|step| step > 0.0),
            "a number above 0",
        ),
        (
            "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties"
            | "minContains" | "maxContains",
            _,
        ) => (
            value
                .as_f64()
                .is_some_and(|count| count >= 0.0 && count.fract() == 0.0),
            "a whole number from 0",
        ),
        _ => return None,
    };
    (!is_right).then_some(expected)
}
