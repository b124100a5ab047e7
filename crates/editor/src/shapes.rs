//! Where ODCS keeps what the form edits.

use contract::edit::Step;
use contract::{Field, Value, yaml};

use crate::{below, text};

pub(crate) fn items(value: Option<&Value>) -> &[Value] {
    match value {
        Some(Value::List(items)) => items,
        _ => &[],
    }
}

pub(crate) fn written(value: Option<&Value>) -> String {
    match value {
        Some(scalar @ (Value::Text(_) | Value::Number(_) | Value::Bool(_))) => scalar.to_string(),
        _ => String::new(),
    }
}

/// The index of the first entry whose `property` is one of these words, however it is spelled.
pub(crate) fn property_index(list: Option<&Value>, names: &[&str]) -> Option<usize> {
    items(list).iter().position(|entry| {
        let mut name = written(entry.get("property")).to_lowercase();
        name.retain(char::is_alphanumeric);
        names.contains(&name.as_str())
    })
}

pub(crate) const NOTICE: &[&str] = &["noticeperiod"];
pub(crate) const FRESHNESS: &[&str] = &["latency", "ly", "freshness", "freshnesssla"];

pub(crate) fn property<'a>(list: Option<&'a Value>, names: &[&str]) -> Option<&'a Value> {
    items(list).get(property_index(list, names)?)
}

/// It goes by the keys and not by the reader, so that the form lasts through faults.
fn is_odcs_3(root: &Value) -> bool {
    let has = |key: &str| root.get(key).is_some();
    let is_older = !has("schema") && ["dataset", "uuid", "quantumName"].into_iter().any(has);
    let says_so = written(root.get("kind")).eq_ignore_ascii_case("DataContract")
        || written(root.get("apiVersion")).starts_with("v3.");
    says_so && !is_older && !has("dataContractSpecification")
}

/// Whether the parts that the form edits have the standard's shapes.
pub(crate) fn fits(root: &Value) -> bool {
    let is_list_of_maps = |list: Option<&Value>| match list {
        None | Some(Value::Null) => true,
        Some(Value::List(items)) => items.iter().all(|item| matches!(item, Value::Map(_))),
        Some(_) => false,
    };
    let mut lists = ["support", "slaProperties", "customProperties", "schema"].into_iter();
    if !is_odcs_3(root) || !lists.all(|key| is_list_of_maps(root.get(key))) {
        return false;
    }
    let mut parents: Vec<&Value> = items(root.get("schema")).iter().collect();
    while let Some(parent) = parents.pop() {
        if ["fields", "columns"]
            .iter()
            .any(|k| parent.get(k).is_some())
            || !is_list_of_maps(parent.get("properties"))
            || !is_list_of_maps(parent.get("customProperties"))
        {
            return false;
        }
        parents.extend(items(parent.get("properties")));
        parents.extend(parent.get("items"));
    }
    true
}

/// The field as the reader understands it, without what is nested in it.
pub(crate) fn read_field(value: &Value) -> Field {
    read_fields(&[value], false).pop().unwrap_or_default()
}

/// The same for many, in one reading. One that cannot be read has only its name.
pub(crate) fn read_fields(values: &[&Value], with_items: bool) -> Vec<Field> {
    let named = |name: String, rest: Vec<(String, Value)>| {
        Value::Map([vec![("name".to_owned(), text(&name))], rest].concat())
    };
    let list = |key: &str, items| (key.to_owned(), Value::List(items));
    let fields = (values.iter().enumerate())
        .map(|(index, value)| named(format!("x{index}"), own_entries(value, with_items)));
    let object = named("x".to_owned(), vec![list("properties", fields.collect())]);
    let kind = ("kind".to_owned(), text("DataContract"));
    let root = named("x".to_owned(), vec![kind, list("schema", vec![object])]);
    let read = contract::read(yaml::to_json(&root).as_bytes()).ok();
    let read = read.and_then(|mut read| Some(read.contract.objects.pop()?.fields));
    let mut fields = match read.filter(|fields| fields.len() == values.len()) {
        Some(fields) => fields,
        None if values.len() < 2 => vec![Field::default(); values.len()],
        None => (values.chunks(values.len().div_ceil(2)))
            .flat_map(|half| read_fields(half, with_items))
            .collect(),
    };
    for (field, value) in fields.iter_mut().zip(values) {
        field.name = written(value.get("name"));
    }
    fields
}

fn own_entries(value: &Value, with_items: bool) -> Vec<(String, Value)> {
    let Value::Map(entries) = value else {
        return Vec::new();
    };
    let own = entries
        .iter()
        .filter_map(|(key, inner)| match key.as_str() {
            "items" if with_items => Some((key.clone(), Value::Map(own_entries(inner, true)))),
            "name" | "properties" | "items" => None,
            _ => Some((key.clone(), inner.clone())),
        });
    own.collect()
}

/// The value that lists a field's nested fields: the field, or the items of its array.
pub(crate) fn holder<'a>(mut value: &'a Value, at: &[Step]) -> (&'a Value, Vec<Step>) {
    let mut at = at.to_vec();
    while let Some(inner @ Value::Map(_)) = value.get("items") {
        at.push("items".into());
        value = inner;
    }
    (value, at)
}

/// Before ODCS 3.1, `team` lists people, and the team's name can only be a custom property.
pub(crate) fn owner_path(root: &Value) -> Vec<Step> {
    let properties = root.get("customProperties");
    match root.get("team") {
        Some(Value::List(_)) => {
            let index = property_index(properties, &["owner"]).unwrap_or(items(properties).len());
            vec!["customProperties".into(), index.into(), "value".into()]
        }
        Some(Value::Text(_)) => below(&[], ["team"]),
        _ => below(&[], ["team", "name"]),
    }
}
