//! Objects and fields.

use super::builder::{Builder, number, text, texts};
use super::{Standard, links, quality};
use crate::number::is_number;
use crate::odcs::vocabulary::{formats_of, is_reference, options_of};
use crate::{AllowedValue, Bound, Extra, Field, LogicalType, Object, Pii, Relationship, Value};

pub(super) fn object(object: &Object, standard: Standard) -> Value {
    let mut map = Builder::default();
    map.put("name", text(&object.name));
    map.text("id", &object.id);
    map.text("physicalName", &object.physical_name);
    map.text("physicalType", &object.physical_type);
    map.text("description", &object.description);
    deprecated(object.deprecated, standard, &mut map);
    map.list("tags", texts(&object.tags));
    map.list("authoritativeDefinitions", links(&object.links));
    map.list(
        "properties",
        object.fields.iter().map(|child| field(child, standard)),
    );
    relationships(&object.relationships, standard, &mut map);
    map.list("quality", object.quality.iter().flat_map(quality::rule));
    map.custom_text("registrySubject", &object.registry_subject);
    former_names(&object.former_names, &mut map);
    map.finish(&object.extra)
}

/// ODCS requires a map to describe its values.
pub(super) fn is_described_map(field: &Field) -> bool {
    field.effective_type() == Some(LogicalType::Map)
        && (field.items.is_some() || field.keys.is_some())
}

fn field(field: &Field, standard: Standard) -> Value {
    let mut map = Builder::default();
    if !field.name.is_empty() {
        map.put("name", text(&field.name));
    }
    map.text("id", &field.id);
    map.text("physicalName", &field.physical_name);
    let kind = logical_type(field, &mut map);
    map.text("physicalType", &field.physical_type);
    map.text("description", &field.description);
    map.flag("required", field.required);
    map.flag("unique", field.unique);
    map.flag("primaryKey", field.primary_key);
    field
        .primary_key_position
        .iter()
        .for_each(|place| map.put("primaryKeyPosition", number(place)));
    deprecated(field.deprecated, standard, &mut map);
    map.text("classification", &field.classification);
    options(field, kind, &mut map);
    let listed_as_rule = allowed_values(field, standard, &mut map);
    map.list("examples", field.examples.iter().cloned());
    map.list("tags", texts(&field.tags));
    map.list("authoritativeDefinitions", links(&field.links));
    relationships(&field.relationships, standard, &mut map);
    map.list(
        "quality",
        listed_as_rule
            .into_iter()
            .chain(field.quality.iter().flat_map(quality::rule)),
    );
    children(field, standard, &mut map);
    match &field.pii {
        Some(Pii { category }) => {
            map.custom("pii", category.as_deref().map_or(Value::Bool(true), text))
        }
        None if Pii::implied_by(field.classification.as_deref(), &field.tags).is_some() => {
            map.custom("pii", Value::Bool(false));
        }
        None => map.custom_if_present("pii", Value::Bool(false)),
    }
    map.custom_text("unit", &field.unit);
    map.custom_text("sunset", &field.sunset.map(|date| date.to_string()));
    former_names(&field.former_names, &mut map);
    map.finish(&field.extra)
}

/// Writes the logical type, and returns the one that was written.
fn logical_type(field: &Field, map: &mut Builder) -> Option<LogicalType> {
    let kind = match field.effective_type()? {
        LogicalType::Map if !is_described_map(field) => {
            map.custom("logicalType", text("map"));
            LogicalType::Object
        }
        kind => kind,
    };
    map.put("logicalType", text(kind.as_str()));
    Some(kind)
}

fn children(parent: &Field, standard: Standard, map: &mut Builder) {
    map.list(
        "properties",
        parent.fields.iter().map(|child| field(child, standard)),
    );
    let element =
        |element: &Option<Box<Field>>| element.as_deref().map(|element| field(element, standard));
    if is_described_map(parent) {
        let text_keys = Value::Map(vec![("logicalType".into(), text("string"))]);
        let key = element(&parent.keys).unwrap_or(text_keys);
        let value = element(&parent.items).unwrap_or(Value::Map(Vec::new()));
        map.put(
            "map",
            Value::Map(vec![("key".into(), key), ("value".into(), value)]),
        );
    } else if let Some(items) = element(&parent.items) {
        map.put("items", items);
    }
}

fn options(field: &Field, kind: Option<LogicalType>, map: &mut Builder) {
    let limits = &field.constraints;
    let is_numeric = formats_of(kind).is_some();
    let bound = |bound: &Option<Bound>, [inclusive, exclusive]: [&'static str; 2]| {
        let value = bound.as_ref().map(|bound| match bound.value.as_str() {
            Some(written) if is_numeric && is_number(written) => number(written),
            Some(written) if options_of(kind).contains(&inclusive) => text(written),
            _ => bound.value.clone(),
        });
        (
            if bound.as_ref().is_some_and(|bound| bound.exclusive) {
                exclusive
            } else {
                inclusive
            },
            value,
        )
    };
    let has_zone = options_of(kind).contains(&"defaultTimezone");
    let modelled = [
        ("format", limits.format.as_deref().map(text)),
        bound(&limits.minimum, ["minimum", "exclusiveMinimum"]),
        bound(&limits.maximum, ["maximum", "exclusiveMaximum"]),
        ("multipleOf", limits.multiple_of.as_ref().map(number)),
        ("minLength", limits.min_length.map(number)),
        ("maxLength", limits.max_length.map(number)),
        ("pattern", limits.pattern.as_deref().map(text)),
        ("minItems", limits.min_items.map(number)),
        ("maxItems", limits.max_items.map(number)),
        (
            "uniqueItems",
            limits.unique_items.then_some(Value::Bool(true)),
        ),
        ("dimensions", limits.dimensions.map(number)),
        (
            "defaultTimezone",
            field.timezone.as_deref().filter(|_| has_zone).map(text),
        ),
    ];
    let mut all: Vec<(String, Value)> = modelled
        .into_iter()
        .filter_map(|(key, value)| Some((key.to_owned(), value?)))
        .collect();
    let others = limits
        .other
        .iter()
        .filter(|(key, _)| all.iter().all(|(known, _)| known != key));
    all.extend(others.cloned().collect::<Vec<_>>());
    let (standard, spilled): (Vec<_>, Vec<_>) = all.into_iter().partition(|(key, value)| {
        let fits = match (key.as_str(), formats_of(kind)) {
            ("format", Some(formats)) => formats.contains(&value.as_str().unwrap_or("")),
            (_, Some(_)) => matches!(value, Value::Number(_)),
            _ => true,
        };
        fits && options_of(kind).contains(&key.as_str())
    });
    map.map("logicalTypeOptions", Value::Map(standard));
    limits
        .precision
        .iter()
        .for_each(|digits| map.custom("precision", number(digits)));
    limits
        .scale
        .iter()
        .for_each(|digits| map.custom("scale", number(digits)));
    map.custom_text("timezone", &field.timezone.clone().filter(|_| !has_zone));
    if !spilled.is_empty() {
        map.custom("logicalTypeOptions", Value::Map(spilled));
    }
}

/// Writes an `enum`, or returns the quality rule that says the same before 3.2.
fn allowed_values(field: &Field, standard: Standard, map: &mut Builder) -> Option<Value> {
    let allowed = field
        .constraints
        .allowed_values
        .as_ref()
        .filter(|all| !all.is_empty())?;
    let values: Vec<Value> = allowed.iter().map(|one| one.value.clone()).collect();
    let is_plain = allowed.iter().all(|one| one.extra == Extra::default());
    if is_plain && field.quality.iter().find_map(|rule| rule.allowed_values()) == Some(&values) {
        return None;
    }
    if standard == Standard::V3_1 {
        return Some(Value::Map(vec![
            ("metric".into(), text("invalidValues")),
            (
                "arguments".into(),
                Value::Map(vec![("validValues".into(), Value::List(values))]),
            ),
            ("mustBe".into(), number(0)),
        ]));
    }
    let entry = |one: &AllowedValue| {
        let mut entry = Builder::default();
        entry.put("value", one.value.clone());
        entry.finish(&one.extra)
    };
    map.list("enum", allowed.iter().map(entry));
    None
}

fn deprecated(is_deprecated: bool, standard: Standard, map: &mut Builder) {
    match standard {
        Standard::V3_1 if is_deprecated => map.custom("deprecated", Value::Bool(true)),
        _ => map.flag("deprecated", is_deprecated),
    }
}

fn former_names(names: &[String], map: &mut Builder) {
    match names {
        [only] => map.custom("renamedFrom", text(only)),
        _ => map.custom_list("renamedFrom", names),
    }
}

fn relationships(all: &[Relationship], standard: Standard, map: &mut Builder) {
    let mut ends = all.iter().flat_map(|one| one.from.iter().chain(&one.to));
    let written = all.iter().map(relationship);
    if ends.all(|end| is_reference(end, standard == Standard::V3_2)) {
        map.list("relationships", written);
    } else {
        map.custom("relationships", Value::List(written.collect()));
    }
}

fn relationship(relationship: &Relationship) -> Value {
    let mut map = Builder::default();
    for (key, ends) in [("from", &relationship.from), ("to", &relationship.to)] {
        match ends.as_slice() {
            [only] => map.put(key, text(only)),
            _ => map.list(key, texts(ends)),
        }
    }
    map.finish(&relationship.extra)
}
