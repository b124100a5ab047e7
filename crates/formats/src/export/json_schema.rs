//! JSON Schema 2020-12. One object is the root, and several stand under `$defs`.

use contract::types::Physical;
use contract::{Contract, Field, LogicalType, Object, Problem, Value};
use serde_json::json;

use super::left_out::LIMITS;
use super::rules::typed_value;
use super::shape::{Shape, allowed, shape, stored_name};
use super::{non_empty, pretty, set};
use crate::import::json::{Json, from_value};
use crate::import::notes::Notes;

const TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "object", "array"];

pub(super) fn write(contract: &Contract, notes: &mut Notes) -> Result<String, Problem> {
    let mut root = json!({"$schema": "https://json-schema.org/draft/2020-12/schema"});
    if let [only] = &contract.objects[..] {
        describe_object(&mut root, only, notes);
        return Ok(pretty(&root));
    }
    root["title"] = contract.title().into();
    for object in &contract.objects {
        describe_object(&mut root["$defs"][&object.name], object, notes);
    }
    notes.add(
        "each object stands under `$defs`, and the root checks nothing; refer to the one you need",
        &contract.id,
    );
    Ok(pretty(&root))
}

fn describe_object(schema: &mut Json, object: &Object, notes: &mut Notes) {
    schema["title"] = object.name.as_str().into();
    set(schema, "description", object.description.as_deref());
    schema["type"] = "object".into();
    add_properties(schema, &object.fields, &object.name, notes);
}

fn add_properties(schema: &mut Json, fields: &[Field], parent: &str, notes: &mut Notes) {
    let property = |field| {
        (
            stored_name(field),
            describe(field, &format!("{parent}.{}", field.name), notes),
        )
    };
    schema["properties"] = fields.iter().map(property).collect();
    set(
        schema,
        "required",
        non_empty(
            fields
                .iter()
                .filter(|field| field.required)
                .map(stored_name)
                .collect(),
        ),
    );
}

fn describe(field: &Field, path: &str, notes: &mut Notes) -> Json {
    let mut schema = json!({});
    let mut types = types(field);
    types.extend((!field.required && !types.is_empty()).then_some("null"));
    set(
        &mut schema,
        "type",
        if let [only] = types[..] {
            Some(Json::from(only))
        } else {
            non_empty(types).map(Json::from)
        },
    );
    set(
        &mut schema,
        "title",
        field.extra.get("businessName").and_then(Value::as_str),
    );
    set(&mut schema, "description", field.description.as_deref());
    set(&mut schema, "deprecated", field.deprecated.then_some(true));
    let constraints = &field.constraints;
    let mut max_length = constraints.max_length;
    match shape(field) {
        Shape::Struct(fields) => add_properties(&mut schema, fields, path, notes),
        Shape::Array(items) => schema["items"] = describe(items, &format!("{path}[]"), notes),
        Shape::Map(values) => {
            schema["additionalProperties"] = describe(values, &format!("{path}[]"), notes)
        }
        Shape::Scalar(Physical::Date) => schema["format"] = "date".into(),
        Shape::Scalar(Physical::Timestamp { .. }) => schema["format"] = "date-time".into(),
        Shape::Scalar(Physical::Time { .. }) => schema["format"] = "time".into(),
        Shape::Scalar(Physical::Binary { .. }) => schema["contentEncoding"] = "base64".into(),
        Shape::Scalar(Physical::Special(name)) if name == "uuid" => schema["format"] = name.into(),
        Shape::Scalar(Physical::Text { length, .. }) => {
            max_length = max_length.or(length);
            set(&mut schema, "format", constraints.format.as_deref());
        }
        Shape::Scalar(_) => {}
    }
    for (bound, keywords) in [
        (&constraints.minimum, ["minimum", "exclusiveMinimum"]),
        (&constraints.maximum, ["maximum", "exclusiveMaximum"]),
    ] {
        match bound
            .as_ref()
            .map(|bound| (typed_value(&bound.value, field), bound.exclusive))
        {
            Some((limit, exclusive)) if limit.is_number() => {
                schema[keywords[usize::from(exclusive)]] = limit
            }
            Some(_) => notes.add(LIMITS, path),
            None => {}
        }
    }
    let step = constraints
        .multiple_of
        .clone()
        .map(|step| from_value(&Value::Number(step)));
    set(
        &mut schema,
        "multipleOf",
        step.filter(|step| step.as_f64().is_some_and(|step| step > 0.0)),
    );
    set(&mut schema, "minLength", constraints.min_length);
    set(&mut schema, "maxLength", max_length);
    set(&mut schema, "pattern", constraints.pattern.as_deref());
    set(
        &mut schema,
        "minItems",
        constraints.min_items.or(constraints.dimensions),
    );
    set(
        &mut schema,
        "maxItems",
        constraints.max_items.or(constraints.dimensions),
    );
    set(
        &mut schema,
        "uniqueItems",
        constraints.unique_items.then_some(true),
    );
    let listed = |values: Vec<&Value>| {
        values
            .into_iter()
            .map(|value| typed_value(value, field))
            .chain((!field.required).then_some(Json::Null))
            .collect::<Json>()
    };
    set(&mut schema, "enum", allowed(field).map(listed));
    set(
        &mut schema,
        "examples",
        non_empty(
            field
                .examples
                .iter()
                .map(|example| typed_value(example, field))
                .collect(),
        ),
    );
    schema
}

fn types(field: &Field) -> Vec<&str> {
    let written = field.physical_type.as_deref().unwrap_or("");
    match field.logical_type {
        None if written.split('|').all(|name| TYPES.contains(&name)) => {
            written.split('|').collect()
        }
        None => Vec::new(),
        // A JSON column holds any JSON value.
        Some(LogicalType::Object)
            if field.fields.is_empty() && Physical::parse(written) == Physical::Json =>
        {
            Vec::new()
        }
        Some(LogicalType::Date | LogicalType::Time | LogicalType::Timestamp) => vec!["string"],
        Some(LogicalType::Map) => vec!["object"],
        Some(LogicalType::Vector) => vec!["array"],
        Some(other) => vec![other.as_str()],
    }
}
