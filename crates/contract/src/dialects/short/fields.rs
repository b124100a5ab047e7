//! Fields, as `name: type` or as a map with `name` and `type`.

use std::collections::HashMap;

use super::keep_unknown;
use crate::dialects::draft::{Draft, flag, key, list, number, text};
use crate::lint::rules::{UNKNOWN_FIELD, UNREADABLE_QUANTITY};
use crate::odcs::shapes::FIELD;
use crate::quantity::parse_percentage;
use crate::yaml::{Entry, Kind, Node};
use crate::{Problem, words};

const KEYS: [&str; 22] = [
    "name",
    "type",
    "description",
    "required",
    "nullable",
    "unique",
    "primary_key",
    "pii",
    "classification",
    "min_value",
    "max_value",
    "min_length",
    "max_length",
    "max_null_rate",
    "pattern",
    "allowed_values",
    "examples",
    "unit",
    "fields",
    "deprecated",
    "renamed_from",
    "sunset",
];

#[derive(Default)]
pub(super) struct Table<'a> {
    fields: Vec<Node<'a>>,
    places: HashMap<String, usize>,
    /// Whether the document lists the fields. If not, mentioning one adds it.
    is_listed: bool,
    pub rules: Vec<Node<'a>>,
}

impl<'a> Table<'a> {
    pub(super) fn of(node: &Node<'a>, problems: &mut Vec<Problem>) -> Self {
        let fields = members(node, problems);
        let names = fields
            .iter()
            .map(|field| field.string_of("name").unwrap_or_default());
        Self {
            places: names.zip(0..).collect(),
            fields,
            is_listed: true,
            rules: Vec::new(),
        }
    }

    /// Adds what another part of the document says about the field called `name`.
    pub(super) fn amend<'e>(
        &mut self,
        name: &Node<'a>,
        entries: impl Iterator<Item = &'e Entry<'a>>,
        problems: &mut Vec<Problem>,
    ) where
        'a: 'e,
    {
        const SUGGESTIONS: usize = 10;
        let written = name.text().unwrap_or("");
        if !self.is_listed && !self.places.contains_key(written) {
            self.places.insert(written.to_owned(), self.fields.len());
            self.fields
                .push(Draft::at(name.span).with("name", name.clone()).finish());
        }
        let Some(node) = self.find(written) else {
            let names = self.fields.iter().filter_map(|field| field.text_of("name"));
            let suggestion = (problems.len() < SUGGESTIONS)
                .then(|| words::closest(written, names))
                .flatten();
            let problem = UNKNOWN_FIELD.at(
                name.span,
                format!("the schema has no field {}", name.shown()),
            );
            return problems.push(problem.did_you_mean(suggestion));
        };
        let mut field = Draft::reopen(node);
        entries.for_each(|entry| attribute(entry, &mut field, problems));
        *node = field.finish();
    }

    fn find(&mut self, path: &str) -> Option<&mut Node<'a>> {
        if let Some(place) = self.places.get(path) {
            return self.fields.get_mut(*place);
        }
        let mut steps = path.split('.').map(|step| step.trim_end_matches("[]"));
        let top = self.fields.get_mut(*self.places.get(steps.next()?)?)?;
        steps.try_fold(top, child)
    }

    pub(super) fn finish(self, name: Node<'a>) -> Option<Node<'a>> {
        let span = name.span;
        (!self.fields.is_empty() || !self.rules.is_empty()).then(|| {
            let object = Draft::at(span)
                .with("name", name)
                .with("properties", list(self.fields, span));
            object.with("quality", list(self.rules, span)).finish()
        })
    }
}

fn child<'n, 'a>(field: &'n mut Node<'a>, name: &str) -> Option<&'n mut Node<'a>> {
    let Kind::Map(entries) = &mut field.kind else {
        return None;
    };
    let inner = &mut entries
        .iter_mut()
        .find(|entry| matches!(&*entry.key, "properties" | "items"))?
        .value;
    if inner.is_map() {
        return child(inner, name);
    }
    let Kind::List(children) = &mut inner.kind else {
        return None;
    };
    children
        .iter_mut()
        .find(|child| child.text_of("name") == Some(name))
}

fn members<'a>(node: &Node<'a>, problems: &mut Vec<Problem>) -> Vec<Node<'a>> {
    let mut named = |entry: &Entry<'a>| {
        definition(&entry.value, problems)
            .with("name", key(entry))
            .finish()
    };
    if node.is_map() {
        return node.entries().iter().map(named).collect();
    }
    // `- order_id: string`
    let are_pairs = node.items().iter().all(|item| item.entries().len() == 1);
    if are_pairs && node.items().iter().any(|item| item.get("name").is_none()) {
        return node
            .items()
            .iter()
            .flat_map(Node::entries)
            .map(&mut named)
            .collect();
    }
    let listed = |item: &Node<'a>| {
        let mut field = Draft::at(item.span);
        match item.text() {
            Some(_) => field.put("name", item.clone()),
            None => item
                .stated()
                .for_each(|entry| attribute(entry, &mut field, problems)),
        }
        field.finish()
    };
    node.items()
        .iter()
        .filter(|item| !item.is_null())
        .map(listed)
        .collect()
}

/// What follows a name: a type, a map of attributes, a map of nested fields, or `[items]`.
fn definition<'a>(node: &Node<'a>, problems: &mut Vec<Problem>) -> Draft<'a> {
    let mut field = Draft::at(node.span);
    match &node.kind {
        Kind::Null => {}
        Kind::List(items) => {
            field.put("logicalType", text("array", node.span));
            items
                .first()
                .into_iter()
                .for_each(|item| field.put("items", definition(item, problems).finish()));
        }
        Kind::Map(_) if has_attributes(node) => node
            .stated()
            .for_each(|entry| attribute(entry, &mut field, problems)),
        Kind::Map(_) => {
            field.put("logicalType", text("object", node.span));
            field.put("properties", list(members(node, problems), node.span));
        }
        _ => field.put("logicalType", node.clone()),
    }
    field
}

/// `{type: string, required: true}` describes one field, and `{type: string, city: string}` two.
fn has_attributes(node: &Node) -> bool {
    let is_field = |entry: &Entry| {
        !matches!(
            words::squash(&entry.key).as_str(),
            "type" | "logicaltype" | "physicaltype" | "items" | "format"
        ) && entry
            .value
            .text()
            .and_then(crate::types::logical_type_of)
            .is_some()
    };
    let is_attribute = |entry: &Entry| {
        let name = words::squash(&entry.key);
        KEYS.iter().any(|known| words::squash(known) == name)
    };
    node.stated().any(is_attribute) && !node.stated().any(is_field)
}

fn attribute<'a>(entry: &Entry<'a>, field: &mut Draft<'a>, problems: &mut Vec<Problem>) {
    let value = entry.value.clone();
    let span = value.span;
    let name = match &*entry.key {
        "name" => return field.put("name", value),
        "type" => return field.put("logicalType", value),
        key => words::squash(key),
    };
    match (name.as_str(), value.flag()) {
        ("type" | "datatype", _) => field.put("logicalType", value),
        ("meaning" | "doc" | "comment", _) => field.put("description", value),
        ("nullable" | "optional", Some(is_optional)) => {
            field.put("required", flag(!is_optional, span))
        }
        ("notnull", _) => field.put("required", value),
        ("primary" | "pk", _) => field.put("primaryKey", value),
        ("allowedvalues" | "validvalues" | "values" | "enum", _) => field.put("enum", value),
        ("example", _) => field.push("examples", value),
        ("references", _) => {
            field.push("relationships", Draft::at(span).with("to", value).finish())
        }
        ("min" | "minvalue" | "minimum", _) => field.option("minimum", value),
        ("max" | "maxvalue" | "maximum", _) => field.option("maximum", value),
        ("minlength", _) => field.option("minLength", value),
        ("maxlength", _) => field.option("maxLength", value),
        ("pattern" | "regex", _) => field.option("pattern", value),
        ("format", _) => field.option("format", value),
        ("maxnullrate", _) => null_rate(&value, field, problems),
        ("fields" | "properties", _) => {
            field.put("properties", list(members(&value, problems), span))
        }
        ("items", _) => field.put("items", definition(&value, problems).finish()),
        ("quality", _) => value
            .items()
            .iter()
            .for_each(|rule| field.push("quality", rule.clone())),
        (
            "pii" | "unit" | "timezone" | "renamedfrom" | "sunset" | "precision" | "scale"
            | "customproperties",
            _,
        ) => {
            field.keep(entry);
        }
        _ => match FIELD
            .key_names()
            .find(|known| known.eq_ignore_ascii_case(&name))
        {
            Some(known) => field.put(known, value),
            None => keep_unknown(entry, &KEYS, field, problems),
        },
    }
}

fn null_rate<'a>(rate: &Node<'a>, field: &mut Draft<'a>, problems: &mut Vec<Problem>) {
    let span = rate.span;
    let Some(percentage) = rate.text().and_then(parse_percentage) else {
        let problem =
            UNREADABLE_QUANTITY.at(span, format!("a null rate cannot be {}", rate.shown()));
        return problems.push(problem.hint("write it like `0.01` or `1%`"));
    };
    let rule = Draft::at(span).with("metric", text("nullValues", span));
    let rule = match percentage {
        0.0 => rule.with("mustBe", number(0, span)),
        _ => rule
            .with("mustBeLessOrEqualTo", number(percentage, span))
            .with("unit", text("percent", span)),
    };
    field.push("quality", rule.finish());
}
