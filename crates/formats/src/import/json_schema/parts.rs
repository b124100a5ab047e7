//! What a JSON Schema says, and a contract has no words for.

use std::collections::{HashMap, HashSet, VecDeque};

use contract::{Extra, Field, LogicalType, SchemaParts};

use super::Parts;
use super::keywords::{element_schema, first};
use super::references::References;
use crate::import::json::{Json, entries, list, text};

/// Keywords that promise nothing.
const ANNOTATIONS: [&str; 23] = [
    "title",
    "description",
    "$comment",
    "examples",
    "example",
    "default",
    "deprecated",
    "readOnly",
    "writeOnly",
    "$schema",
    "$id",
    "id",
    "$anchor",
    "$dynamicAnchor",
    "$vocabulary",
    "$defs",
    "definitions",
    "self",
    "javaType",
    "existingJavaType",
    "connect.index",
    "connect.doc",
    "connect.version",
];
const STEPS_PER_BYTE: usize = 8;

pub(super) struct Unread<'a> {
    references: &'a References<'a>,
    digests: HashMap<*const Json, String>,
    /// Many keywords may lead to one large definition, so the work on digests is bounded.
    steps_left: usize,
}

impl<'a> Unread<'a> {
    pub fn new(references: &'a References<'a>, bytes: usize) -> Self {
        Self {
            references,
            digests: HashMap::new(),
            steps_left: 100_000 + STEPS_PER_BYTE * bytes,
        }
    }

    /// Keeps each keyword that `field` and its children will not show.
    pub fn of_value(&mut self, parts: &Parts<'a>, field: &mut Field) {
        use LogicalType::{Array, Date, Integer, Map, Number, Object, Time, Timestamp};
        let (kind, extra) = (field.logical_type, &mut field.extra);
        let is_text = kind == Some(LogicalType::String);
        let is_number = matches!(kind, Some(Integer | Number));
        let element = parts.all.iter().find_map(|part| element_schema(part));
        let element = element.filter(|one| matches!(kind, Some(Array | Map)) && !one.is_array());
        let is_element = |value: &Json| element.is_some_and(|one| std::ptr::eq(one, value));
        let properties = parts
            .all
            .iter()
            .flat_map(|part| entries(&part["properties"]));
        let listed: HashSet<&str> = properties
            .filter(|_| kind == Some(Object))
            .map(|(name, _)| name.as_str())
            .collect();
        let deciding: HashMap<&str, &Json> =
            ["type", "enum", "const", "pattern", "format", "multipleOf"]
                .map(|keyword| (keyword, first(&parts.all, keyword)))
                .into();
        let further: HashSet<_> = parts
            .further_choices
            .iter()
            .map(|one| std::ptr::from_ref(*one))
            .collect();
        for &part in &parts.all {
            for (keyword, value) in entries(part) {
                let decides = || deciding.get(keyword.as_str()) == Some(&value);
                let is_shown = match keyword.as_str() {
                    "allOf" | "nullable" => true,
                    "$ref" => matches!(
                        value.as_str().map(|name| self.references.resolve(name)),
                        Some(Ok(Some(_)))
                    ),
                    // One of the two is read as the choice, but both must hold.
                    "oneOf" if part.get("anyOf").is_some() => false,
                    "oneOf" | "anyOf" => !further.contains(&std::ptr::from_ref(part)),
                    "type" => decides() && value != "null",
                    "enum" | "const" => decides(),
                    "pattern" => is_text && decides(),
                    "format" => {
                        let is_time = matches!(kind, Some(Date | Time | Timestamp));
                        (is_text || is_number || is_time) && decides()
                    }
                    "multipleOf" => is_number && decides(),
                    "minLength" | "maxLength" => is_text,
                    "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => is_number,
                    "minItems" | "maxItems" | "uniqueItems" => kind == Some(Array),
                    // Whether more fields may come is a matter of the compatibility level.
                    "additionalProperties" | "unevaluatedProperties" if value.is_boolean() => true,
                    "required" => {
                        let names = list(value).iter().filter_map(Json::as_str);
                        for name in names.filter(|name| !listed.contains(name)) {
                            extra.add_part(format!("that `{name}` is required"), "");
                        }
                        true
                    }
                    "properties" => {
                        for (name, schema) in entries(value) {
                            if !listed.contains(name.as_str()) || name.trim().is_empty() {
                                extra.add_part(
                                    format!("the property `{name}`"),
                                    self.digest(schema),
                                );
                            }
                        }
                        true
                    }
                    "patternProperties" => {
                        for (pattern, schema) in entries(value) {
                            let digest = match is_element(schema) {
                                true => String::new(),
                                false => self.digest(schema),
                            };
                            extra.add_part(format!("the properties like `{pattern}`"), digest);
                        }
                        true
                    }
                    // They lead to schemas that no digest follows.
                    "$dynamicRef" | "$recursiveRef" => {
                        extra.add_part(format!("`{keyword}`"), SchemaParts::UNREAD);
                        true
                    }
                    other => ANNOTATIONS.contains(&other) || is_element(value),
                };
                if !is_shown {
                    extra.add_part(format!("`{keyword}`"), self.digest_of(keyword, value));
                }
            }
        }
    }

    /// For a value that is not written out. If it `repeats` a schema that it is in, `others` are
    /// those that it must satisfy too.
    pub fn of_repetition(&mut self, repeats: bool, others: &[&'a Json], extra: &mut Extra) {
        if !repeats {
            return extra.add_unread_part();
        }
        for (keyword, value) in others.iter().flat_map(|other| entries(other)) {
            match keyword.as_str() {
                "$ref" => extra.add_part("the type that it repeats", value.to_string()),
                "allOf" | "anyOf" | "oneOf" if leads_only_on(value) => {}
                other if ANNOTATIONS.contains(&other) => {}
                _ => extra.add_part(format!("`{keyword}`"), self.digest_of(keyword, value)),
            }
        }
    }

    fn digest(&mut self, schema: &'a Json) -> String {
        self.digest_of("not", schema)
    }

    /// Of a keyword's value and all that it refers to, without annotations and the order of keys.
    fn digest_of(&mut self, keyword: &'a str, value: &'a Json) -> String {
        // So the keywords that lead to one definition share its digest.
        let is_reference = Holds::under(keyword) == Holds::Schemas && entries(value).count() == 1;
        let reference = value["$ref"].as_str().filter(|_| is_reference);
        let target = reference.and_then(|name| self.references.resolve(name).ok()?);
        let value = target.unwrap_or(value);
        if let Some(known) = self.digests.get(&std::ptr::from_ref(value)) {
            return known.clone();
        }
        let (mut spelt, mut targets) = (String::new(), HashMap::new());
        let mut waiting = VecDeque::from([(Holds::under(keyword), value)]);
        while let Some((holds, value)) = waiting.pop_front() {
            let before = spelt.len();
            match value {
                Json::Object(all) => {
                    let mut all: Vec<_> = all.iter().collect();
                    all.sort_by_key(|(key, _)| *key);
                    for (key, inner) in all {
                        let target = inner
                            .as_str()
                            .filter(|_| holds == Holds::Schemas && key == "$ref");
                        let target = target.and_then(|name| self.references.resolve(name).ok()?);
                        if let Some(target) = target {
                            let count = targets.len();
                            let place = *targets.entry(std::ptr::from_ref(target)).or_insert(count);
                            waiting.extend((place == count).then_some((Holds::Schemas, target)));
                            spelt.push_str(&format!("#{place},"));
                        } else if holds != Holds::Schemas || !ANNOTATIONS.contains(&key.as_str()) {
                            spelt.push_str(&format!("{},", Json::from(key.as_str())));
                            waiting.push_back((holds.inside(key), inner));
                        }
                    }
                }
                Json::Array(items) => {
                    spelt.push_str(&format!("[{}", items.len()));
                    waiting.extend(items.iter().map(|item| (holds, item)));
                }
                scalar => spelt.push_str(&scalar.to_string()),
            }
            spelt.push(';');
            self.steps_left = self.steps_left.saturating_sub(spelt.len() - before);
            if self.steps_left == 0 {
                break;
            }
        }
        let digest = match self.steps_left {
            0 => SchemaParts::UNREAD.to_owned(),
            _ => SchemaParts::digest(&spelt),
        };
        self.digests
            .insert(std::ptr::from_ref(value), digest.clone());
        digest
    }
}

/// Whether its members are among a value's schemas already, as with `allOf` or "this or null".
fn leads_only_on(members: &Json) -> bool {
    list(members)
        .iter()
        .filter(|one| one["type"] != "null")
        .count()
        <= 1
}

/// What the keys of an object are: a property may well be named `description`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Schemas,
    Names,
    Data,
}

impl Holds {
    fn under(keyword: &str) -> Self {
        match keyword {
            "properties" | "patternProperties" | "dependencies" | "dependentSchemas"
            | "dependentRequired" => Self::Names,
            "allOf"
            | "anyOf"
            | "oneOf"
            | "not"
            | "if"
            | "then"
            | "else"
            | "items"
            | "prefixItems"
            | "additionalItems"
            | "unevaluatedItems"
            | "contains"
            | "additionalProperties"
            | "unevaluatedProperties"
            | "propertyNames"
            | "contentSchema" => Self::Schemas,
            _ => Self::Data,
        }
    }

    fn inside(self, key: &str) -> Self {
        match self {
            Self::Schemas => Self::under(key),
            Self::Names => Self::Schemas,
            Self::Data => Self::Data,
        }
    }
}

/// Copies of the alternatives, each under a name that outlives a change of their order. The
/// originals lose their parts, and so merge as they do in a draft.
pub(super) fn set_aside(alternatives: &[&Json], choices: &mut [Field]) -> Vec<(String, Field)> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    let named = |(schema, choice): (&&Json, &mut Field)| {
        let constant = |field: &Field| match field.constraints.allowed_values.as_deref()? {
            [only] => Some(only.value.to_string()),
            _ => None,
        };
        let target = || {
            schema["$ref"]
                .as_str()?
                .rsplit('/')
                .next()
                .map(str::to_owned)
        };
        let name = (choice.fields.iter().find_map(constant))
            .or_else(target)
            .or_else(|| text(&schema["title"]))
            .unwrap_or_else(|| {
                choice
                    .logical_type
                    .map_or("alternative", LogicalType::as_str)
                    .to_owned()
            });
        let count = counts.entry(name.clone()).or_default();
        *count += 1;
        let copy = choice.clone();
        choice.visit_mut(&mut |field| field.extra.schema_parts = None);
        match *count {
            1 => (name, copy),
            count => (format!("{name} {count}"), copy),
        }
    };
    alternatives.iter().zip(choices).map(named).collect()
}
