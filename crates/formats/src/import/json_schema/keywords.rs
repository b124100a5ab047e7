//! What a schema's keywords say about one value, apart from its children.

use std::collections::{HashMap, HashSet};

use contract::problem::failure;
use contract::{Bound, Constraints, Field, LogicalType, Problem, Value};

use crate::import::json::{Json, count, entries, list, text, texts, to_value};

const TYPES: [&str; 7] = [
    "string", "integer", "number", "boolean", "object", "array", "null",
];

/// The first part that has a keyword decides, so a description beside a `$ref` wins.
pub(super) fn first<'a>(parts: &[&'a Json], keyword: &str) -> &'a Json {
    parts
        .iter()
        .find_map(|part| part.get(keyword))
        .unwrap_or(&Json::Null)
}

pub(super) fn describe(parts: &[&Json], path: &str) -> Result<Field, Problem> {
    parts.iter().try_for_each(|part| check_kinds(part, path))?;
    let get = |keyword| first(parts, keyword);
    let values: Vec<&Json> = list(get("enum"))
        .iter()
        .chain(parts.iter().find_map(|part| part.get("const")))
        .collect();
    let mut types = texts(get("type"));
    if let Some(unknown) = types.iter().find(|name| !TYPES.contains(&name.as_str())) {
        let problem = failure(
            "invalid-json-schema",
            format!("`{path}` has the type `{unknown}`, which JSON Schema does not know"),
        );
        return Err(problem.hint(format!("use one of {}", TYPES.join(", "))));
    }
    if types.is_empty() {
        types.extend(values.iter().map(|value| type_of(value).to_owned()));
        types.extend(get("properties").is_object().then(|| "object".to_owned()));
        types.extend(get("items").is_object().then(|| "array".to_owned()));
    }
    let nullable = types.iter().any(|name| name == "null") || *get("nullable") == true;
    let mut field = Field {
        required: !nullable,
        description: text(get("description")),
        deprecated: *get("deprecated") == true,
        examples: list(get("examples"))
            .iter()
            .chain([get("example")])
            .filter(|example| !example.is_null())
            .map(to_value)
            .collect(),
        ..Field::default()
    };
    if let Some(title) = text(get("title")) {
        field
            .extra
            .keys
            .push(("businessName".into(), Value::Text(title)));
    }
    set_type(&mut field, types);
    let is_map = parts
        .iter()
        .all(|part| entries(&part["properties"]).next().is_none())
        && parts.iter().any(|part| element_schema(part).is_some());
    field.logical_type = match (field.logical_type, get("format").as_str()) {
        (Some(LogicalType::String), Some("date-time")) => Some(LogicalType::Timestamp),
        (Some(LogicalType::String), Some("date")) => Some(LogicalType::Date),
        (Some(LogicalType::String), Some("time")) => Some(LogicalType::Time),
        (Some(LogicalType::Object), _) if is_map => Some(LogicalType::Map),
        (other, _) => other,
    };
    field.constraints = constraints(parts, field.logical_type);
    field.constraints.allowed_values = contract::allowed_values(values.into_iter().map(to_value));
    if matches!(
        field.logical_type,
        Some(LogicalType::Integer | LogicalType::Number)
    ) {
        field.physical_type = text(get("format"));
    }
    Ok(field)
}

/// A keyword with the wrong kind of value would otherwise be dropped without a word.
fn check_kinds(schema: &Json, path: &str) -> Result<(), Problem> {
    for (keyword, value) in entries(schema).filter(|(_, value)| !value.is_null()) {
        let (is_right, expected) = match keyword.as_str() {
            "minimum" | "maximum" | "multipleOf" => (value.is_number(), "a number"),
            "exclusiveMinimum" | "exclusiveMaximum" => {
                (value.is_number() || value.is_boolean(), "a number")
            }
            "minLength" | "maxLength" | "minItems" | "maxItems" => {
                (count(value).is_some(), "a whole number")
            }
            "required" => (value.is_array() || value.is_boolean(), "a list"),
            "enum" | "allOf" | "anyOf" | "oneOf" => (value.is_array(), "a list"),
            "properties" => (value.is_object(), "an object"),
            "pattern" | "$ref" => (value.is_string(), "text"),
            _ => continue,
        };
        if !is_right {
            let shown: String = value.to_string().chars().take(40).collect();
            return Err(failure(
                "invalid-json-schema",
                format!("`{keyword}` of `{path}` must be {expected}, but it is `{shown}`"),
            ));
        }
    }
    Ok(())
}

/// The schema of an array's items or of a map's values.
pub(super) fn element_schema(schema: &Json) -> Option<&Json> {
    let by_pattern = schema["patternProperties"]
        .as_object()
        .filter(|patterns| patterns.len() == 1);
    ["items", "prefixItems", "additionalProperties"]
        .into_iter()
        .filter_map(|keyword| schema.get(keyword))
        .chain(by_pattern.and_then(|patterns| patterns.values().next()))
        .find(|element| element.is_array() || entries(element).next().is_some())
}

fn type_of(value: &Json) -> &'static str {
    match value {
        Json::Null => "null",
        Json::Bool(_) => "boolean",
        Json::Number(number) if number.is_f64() => "number",
        Json::Number(_) => "integer",
        Json::String(_) => "string",
        Json::Array(_) => "array",
        Json::Object(_) => "object",
    }
}

/// Several types have no logical type. They are kept as the physical type `integer|string`.
fn set_type(field: &mut Field, mut types: Vec<String>) {
    let has_number = types.iter().any(|name| name == "number");
    types.retain(|name| name != "null" && !(has_number && name == "integer"));
    types.sort();
    types.dedup();
    match &types[..] {
        [] => {}
        [only] => {
            use LogicalType::*;
            let known = [
                String, Integer, Number, Boolean, Object, Array, Map, Date, Time, Timestamp,
            ];
            field.logical_type = known.into_iter().find(|known| known.as_str() == only);
        }
        _ => field.physical_type = Some(types.join("|")),
    }
}

/// Each keyword applies to one type only. Where several parts give a limit, the tightest holds.
fn constraints(parts: &[&Json], logical_type: Option<LogicalType>) -> Constraints {
    let counts = |keyword: &'static str| parts.iter().filter_map(move |part| count(&part[keyword]));
    let mut found = Constraints::default();
    match logical_type {
        Some(LogicalType::String) => {
            found.min_length = counts("minLength").max();
            found.max_length = counts("maxLength").min();
            found.pattern = first(parts, "pattern").as_str().map(str::to_owned);
            found.format = text(first(parts, "format"));
        }
        Some(LogicalType::Integer | LogicalType::Number) => {
            found.minimum = bound(parts, "minimum", "exclusiveMinimum", 1.0);
            found.maximum = bound(parts, "maximum", "exclusiveMaximum", -1.0);
            let step = first(parts, "multipleOf");
            found.multiple_of = step
                .as_f64()
                .filter(|step| *step > 0.0)
                .map(|_| step.to_string());
        }
        Some(LogicalType::Array) => {
            found.min_items = counts("minItems").max();
            found.max_items = counts("maxItems").min();
            found.unique_items = *first(parts, "uniqueItems") == true;
        }
        _ => {}
    }
    found
}

/// In draft 4 the exclusive keyword is a flag; later it is the bound itself.
fn bound(parts: &[&Json], inclusive: &str, exclusive: &str, tighter: f64) -> Option<Bound> {
    parts
        .iter()
        .flat_map(|part| {
            [
                (&part[inclusive], part[exclusive] == true),
                (&part[exclusive], true),
            ]
        })
        .filter_map(|(limit, exclusive)| Some((limit.as_f64()? * tighter, exclusive, limit)))
        .max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
        .map(|(_, exclusive, limit)| Bound {
            value: to_value(limit),
            exclusive,
        })
}

/// Adds what holds whichever alternative a value takes. Returns whether anything was lost.
pub(super) fn add_choices(field: &mut Field, choices: Vec<Field>) -> bool {
    let merged = merge(choices);
    let is_list_of_values = merged.constraints.allowed_values.is_some();
    field.required &= merged.required;
    if field.logical_type.is_none() && field.physical_type.is_none() {
        field.logical_type = merged.logical_type;
        field.physical_type = merged.physical_type;
    }
    if field.constraints.allowed_values.is_none() {
        field.constraints.allowed_values = merged.constraints.allowed_values;
    }
    if field.logical_type == merged.logical_type {
        let own: HashSet<String> = field
            .fields
            .iter()
            .map(|child| child.name.clone())
            .collect();
        field.fields.extend(
            merged
                .fields
                .into_iter()
                .filter(|child| !own.contains(&child.name)),
        );
        field.items = field.items.take().or(merged.items);
        field.keys = field.keys.take().or(merged.keys);
    }
    !is_list_of_values
}

fn merge(mut choices: Vec<Field>) -> Field {
    if choices.iter().all(|choice| *choice == choices[0]) {
        return choices.pop().unwrap_or_default();
    }
    let mut merged = Field {
        name: choices[0].name.clone(),
        description: choices.iter().find_map(|choice| choice.description.clone()),
        required: choices.iter().all(|choice| choice.required),
        ..Field::default()
    };
    let types = choices.iter().map(|choice| {
        choice
            .logical_type
            .map(LogicalType::as_str)
            .or(choice.physical_type.as_deref())
    });
    if let Some(types) = types.collect::<Option<Vec<_>>>() {
        set_type(
            &mut merged,
            types
                .iter()
                .flat_map(|names| names.split('|'))
                .map(str::to_owned)
                .collect(),
        );
    }
    if let Some(lists) = choices
        .iter()
        .map(|choice| choice.constraints.allowed_values.as_ref())
        .collect::<Option<Vec<_>>>()
    {
        merged.constraints.allowed_values = contract::allowed_values(
            lists
                .into_iter()
                .flatten()
                .map(|allowed| allowed.value.clone()),
        );
    }
    if merged.logical_type.is_none() {
        return merged;
    }
    let count = choices.len();
    let (mut children, mut index, mut items) =
        (Vec::<Vec<Field>>::new(), HashMap::new(), Vec::new());
    for choice in choices {
        items.extend(choice.items.map(|items| *items));
        merged.keys = choice.keys;
        for child in choice.fields {
            let at = *index.entry(child.name.clone()).or_insert(children.len());
            children.resize_with(children.len().max(at + 1), Vec::new);
            children[at].push(child);
        }
    }
    merged.items = (items.len() == count).then(|| Box::new(merge(items)));
    for variants in children {
        let is_in_all = variants.len() == count;
        let mut child = merge(variants);
        child.required &= is_in_all;
        merged.fields.push(child);
    }
    merged
}
