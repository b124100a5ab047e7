//! Models and their fields, with `$ref`s to `definitions` filled in.

use std::collections::{HashMap, HashSet};

use super::{links, quality};
use crate::dialects::draft::{Draft, flag, key, list, number, text, warn_if_misspelt};
use crate::limits::{self, MAX_COPIED_VALUES, MAX_FIELDS, MAX_NESTING};
use crate::lint::rules::{ALIAS_EXPANSION, UNKNOWN_FIELD, UNKNOWN_REFERENCE};
use crate::yaml::{Entry, Node};
use crate::{Problem, words};

const SHARED: [&str; 8] = [
    "description",
    "required",
    "unique",
    "primaryKey",
    "classification",
    "tags",
    "examples",
    "deprecated",
];
const RENAMED: [(&str, &str); 2] = [("title", "businessName"), ("primary", "primaryKey")];
const OPTIONS: [&str; 10] = [
    "minLength",
    "maxLength",
    "format",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "precision",
    "scale",
];
const OTHER_KEYS: [&str; 9] = [
    "type",
    "fields",
    "items",
    "enum",
    "references",
    "quality",
    "links",
    "pii",
    "lineage",
];
/// The `config` keys that give a field's type in one database.
const DATABASE_TYPES: [&str; 8] = [
    "postgresType",
    "snowflakeType",
    "bigqueryType",
    "redshiftType",
    "sqlserverType",
    "databricksType",
    "oracleType",
    "trinoType",
];

pub(super) fn translate<'a>(
    root: &Node<'a>,
    models: &Node<'a>,
    problems: &mut Vec<Problem>,
) -> Node<'a> {
    let definitions = root.get("definitions").into_iter().flat_map(Node::entries);
    let mut translator = Translator {
        definitions: definitions
            .map(|entry| (&*entry.key, &entry.value))
            .collect(),
        expanding: Vec::new(),
        copied: 0,
        fields: 0,
        problems,
    };
    // Before 1.1, one block held the rules of all models.
    let mut shared_rules = root.get("quality");
    let objects = models
        .entries()
        .iter()
        .map(|model| translator.model(model, shared_rules.take()));
    list(objects, models.span)
}

struct Translator<'n, 'a, 'p> {
    definitions: HashMap<&'n str, &'n Node<'a>>,
    /// The definitions being filled in, so that a recursive one stops.
    expanding: Vec<&'n str>,
    copied: usize,
    fields: usize,
    problems: &'p mut Vec<Problem>,
}

impl<'n, 'a> Translator<'n, 'a, '_> {
    fn model(&mut self, model: &'n Entry<'a>, shared_rules: Option<&Node<'a>>) -> Node<'a> {
        let node = &model.value;
        let mut object = Draft::at(model.key_span).with("name", key(model));
        let primary_key = node.get("primaryKey").map_or(&[][..], Node::items);
        for entry in node.stated() {
            match &*entry.key {
                "primaryKey" => self.check_key(model, primary_key),
                "fields" => object.put("properties", self.fields(&entry.value, primary_key, 1)),
                "quality" => quality::translate(&entry.value, &mut object),
                "config" => entry
                    .value
                    .stated()
                    .for_each(|setting| object.keep(setting)),
                _ if object.rename(
                    entry,
                    &[("type", "physicalType"), ("title", "businessName")],
                ) => {}
                _ if object.copy(entry, ["description", "tags", "deprecated"]) => {}
                _ => {
                    warn_if_misspelt(
                        entry,
                        ["fields", "description", "primaryKey", "quality"],
                        self.problems,
                    );
                    object.keep(entry);
                }
            }
        }
        shared_rules
            .into_iter()
            .for_each(|rules| quality::translate(rules, &mut object));
        object.finish()
    }

    fn check_key(&mut self, model: &Entry, key: &[Node]) {
        let fields = model
            .value
            .get("fields")
            .into_iter()
            .flat_map(Node::entries);
        let names: HashSet<&str> = fields.map(|entry| &*entry.key).collect();
        if let Some(unknown) = key
            .iter()
            .find(|name| !names.contains(name.text().unwrap_or("")))
        {
            let message = format!(
                "the primary key names {}, which is not a field of `{}`",
                unknown.shown(),
                model.key
            );
            let suggestion = words::closest(unknown.text().unwrap_or(""), names.iter().copied());
            self.problems.push(
                UNKNOWN_FIELD
                    .at(unknown.span, message)
                    .did_you_mean(suggestion),
            );
        }
    }

    fn fields(&mut self, node: &'n Node<'a>, primary_key: &[Node], depth: usize) -> Node<'a> {
        let places: HashMap<&str, usize> =
            primary_key.iter().filter_map(Node::text).zip(1..).collect();
        let named = node
            .entries()
            .iter()
            .map(|entry| (key(entry), &entry.value));
        let listed = node.items().iter().filter(|_| node.is_list());
        let listed = listed.map(|item| {
            (
                item.get("name").cloned().unwrap_or(text("", item.span)),
                item,
            )
        });
        let mut fields = Vec::new();
        for (name, definition) in named.chain(listed) {
            // The reader refuses the one field too many.
            self.fields += 1;
            if self.fields > MAX_FIELDS + 1 {
                break;
            }
            let mut field = self.field(definition, depth);
            if let Some(place) = name.text().and_then(|name| places.get(name)) {
                field.put("primaryKey", flag(true, name.span));
                field.put("primaryKeyPosition", number(place, name.span));
            }
            fields.push(field.with("name", name).finish());
        }
        list(fields, node.span)
    }

    fn field(&mut self, node: &'n Node<'a>, depth: usize) -> Draft<'a> {
        let mut field = Draft::at(node.span);
        if depth > MAX_NESTING {
            self.problems.push(limits::too_deep(node.span));
            return field;
        }
        if node.text().is_some() {
            set_type(node, &mut field);
        }
        let outer = self.expanding.len();
        let mut seen = HashSet::new();
        let mut layer = Some(node);
        // The field's own keys win over those of its definition.
        while let Some(current) = layer {
            for entry in current.stated().filter(|entry| seen.insert(&*entry.key)) {
                self.entry(entry, &mut field, depth);
            }
            layer = current
                .get("$ref")
                .and_then(|target| self.definition(target, &mut field));
        }
        self.expanding.truncate(outer);
        field
    }

    fn definition(&mut self, target: &'n Node<'a>, field: &mut Draft<'a>) -> Option<&'n Node<'a>> {
        let name = target
            .text()
            .and_then(|path| path.strip_prefix("#/definitions/"));
        let Some((name, definition)) =
            name.and_then(|name| Some((name, *self.definitions.get(name)?)))
        else {
            let problem = match name {
                Some(_) => UNKNOWN_REFERENCE.at(
                    target.span,
                    format!("there is no definition {}", target.shown()),
                ),
                None => UNKNOWN_REFERENCE
                    .at(
                        target.span,
                        format!(
                            "{} is outside this document, and is not followed",
                            target.shown()
                        ),
                    )
                    .hint("copy it into `definitions`"),
            };
            self.problems.push(problem);
            field.custom("$ref", target.clone());
            return None;
        };
        if self.copied > MAX_COPIED_VALUES
            || self.expanding.len() > 2 * MAX_NESTING
            || self.expanding.contains(&name)
        {
            field.custom("$ref", target.clone());
            return None;
        }
        self.copied += definition.measure().0;
        if self.copied > MAX_COPIED_VALUES {
            let message = "the `$ref`s expand to more than 600,000 values, which is the limit";
            self.problems.push(ALIAS_EXPANSION.at(target.span, message));
        }
        self.expanding.push(name);
        Some(definition)
    }

    fn entry(&mut self, entry: &'n Entry<'a>, field: &mut Draft<'a>, depth: usize) {
        let value = &entry.value;
        match &*entry.key {
            "$ref" | "name" => {}
            "type" => set_type(value, field),
            "fields" => field.put("properties", self.fields(value, &[], depth + 1)),
            "items" => field.put("items", self.field(value, depth + 1).finish()),
            "keys" => field.put_in("map", "key", self.field(value, depth + 1).finish()),
            "values" => field.put_in("map", "value", self.field(value, depth + 1).finish()),
            "enum" => field.put("enum", list(value.items().iter().cloned(), value.span)),
            "example" => field.push("examples", value.clone()),
            "references" => field.push(
                "relationships",
                Draft::at(value.span).with("to", value.clone()).finish(),
            ),
            "quality" => quality::translate(value, field),
            "links" => links(value, field),
            "config" => {
                for setting in value.stated() {
                    if DATABASE_TYPES.contains(&&*setting.key) && !field.has("physicalType") {
                        field.put("physicalType", setting.value.clone());
                    }
                    field.keep(setting);
                }
            }
            _ if field.rename(entry, &RENAMED) || field.copy(entry, SHARED) => {}
            name => match OPTIONS.into_iter().find(|option| *option == name) {
                Some(option) => field.option(option, value.clone()),
                None => {
                    if !matches!(name, "pii" | "lineage") {
                        warn_if_misspelt(
                            entry,
                            SHARED.into_iter().chain(OPTIONS).chain(OTHER_KEYS),
                            self.problems,
                        );
                    }
                    field.keep(entry);
                }
            },
        }
    }
}

fn set_type<'a>(written: &Node<'a>, field: &mut Draft<'a>) {
    match written.text().unwrap_or("").to_lowercase().as_str() {
        "null" => field.put("physicalType", written.clone()),
        // Here a plain timestamp has a time zone.
        name @ ("timestamp" | "timestamp_tz" | "timestamp_ntz") => {
            field.put("logicalType", text("timestamp", written.span));
            field.option("timezone", flag(name != "timestamp_ntz", written.span));
        }
        _ => field.put("logicalType", written.clone()),
    }
}
