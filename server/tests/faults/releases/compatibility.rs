//! Finds what in a new OpenAPI document would break a client that was written for an old one.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

const UPPER_BOUNDS: [&str; 4] = ["maximum", "exclusiveMaximum", "maxLength", "maxItems"];
const LOWER_BOUNDS: [&str; 4] = ["minimum", "exclusiveMinimum", "minLength", "minItems"];

/// A request may come to take more, and an answer to promise more. Neither may do less.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Request,
    Answer,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// One of the things that a schema allows, with references followed and `allOf` merged.
#[derive(Clone, Default)]
struct Shape<'a> {
    /// `None` is any type.
    kind: Option<&'a str>,
    keywords: BTreeMap<&'a str, &'a Value>,
    properties: BTreeMap<&'a str, &'a Value>,
    required: BTreeSet<&'a str>,
}

impl<'a> Shape<'a> {
    fn all_of(schema: &'a Value, document: &'a Value) -> Vec<Self> {
        let own = Self {
            kind: schema["type"].as_str(),
            keywords: entries(schema).map(|(k, v)| (k.as_str(), v)).collect(),
            properties: entries(&schema["properties"])
                .map(|(k, v)| (k.as_str(), v))
                .collect(),
            required: list(&schema["required"])
                .iter()
                .filter_map(Value::as_str)
                .collect(),
        };
        let of = |schema| Self::all_of(schema, document);
        let kinds = list(&schema["type"]).iter().map(|kind| Self {
            kind: kind.as_str(),
            ..Self::default()
        });
        let choices = list(&schema["oneOf"]).iter().chain(list(&schema["anyOf"]));
        let target = schema["$ref"]
            .as_str()
            .map(|to| document.pointer(&to[1..]).expect(to));
        let parts = list(&schema["allOf"]).iter().chain(target).map(of);
        let factors = parts.chain([kinds.collect(), choices.flat_map(of).collect()]);
        factors
            .filter(|factor| !factor.is_empty())
            .fold(vec![own], |shapes, factor| {
                let products = shapes
                    .iter()
                    .flat_map(|a| factor.iter().map(move |b| a.and(b)));
                products.collect()
            })
    }

    fn and(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.kind = other.kind.or(self.kind);
        both.keywords.extend(&other.keywords);
        both.properties.extend(&other.properties);
        both.required.extend(&other.required);
        both
    }

    fn get(&self, keyword: &str) -> &'a Value {
        self.keywords.get(keyword).copied().unwrap_or(&Value::Null)
    }

    fn fits_into(&self, wider: &Self) -> bool {
        wider.kind.is_none()
            || wider.kind == self.kind
            || (self.kind, wider.kind) == (Some("integer"), Some("number"))
    }
}

struct Comparison<'a> {
    old: &'a Value,
    new: &'a Value,
    /// The pairs of schemas that are being compared, since a schema may hold itself.
    under_way: Vec<(*const Value, *const Value)>,
}

pub fn breaks(old: &Value, new: &Value) -> Vec<String> {
    let under_way = Vec::new();
    let mut comparison = Comparison {
        old,
        new,
        under_way,
    };
    let mut found = Vec::new();
    for (path, item) in entries(&old["paths"]) {
        for (method, operation) in entries(item) {
            let faults = match new["paths"][path].get(method) {
                Some(successor) => comparison.operations(operation, successor),
                None => vec!["is gone".to_owned()],
            };
            found.extend(within(&format!("{method} {path}"), faults));
        }
    }
    found
}

fn within(place: &str, faults: Vec<String>) -> Vec<String> {
    faults
        .iter()
        .map(|fault| format!("{place}: {fault}"))
        .collect()
}

impl<'a> Comparison<'a> {
    fn operations(&mut self, old: &'a Value, new: &'a Value) -> Vec<String> {
        let mut faults = Vec::new();
        let is_open = |operation: &Value, document: &Value| {
            let ways = list(operation.get("security").unwrap_or(&document["security"]));
            ways.is_empty() || ways.iter().any(|way| entries(way).next().is_none())
        };
        if is_open(old, self.old) && !is_open(new, self.new) {
            faults.push("now needs a token".to_owned());
        }
        if old["operationId"] != new["operationId"] {
            faults.push("has another operationId".to_owned());
        }
        let namesake = |parameter: &Value, operation: &'a Value| {
            let is_same = |p: &&Value| p["name"] == parameter["name"] && p["in"] == parameter["in"];
            list(&operation["parameters"]).iter().find(is_same)
        };
        for parameter in list(&old["parameters"]) {
            let found = match namesake(parameter, new) {
                Some(successor) => {
                    self.schemas(&parameter["schema"], &successor["schema"], Side::Request)
                }
                None => vec!["is gone".to_owned()],
            };
            faults.extend(within(&format!("parameter {}", parameter["name"]), found));
        }
        for parameter in list(&new["parameters"])
            .iter()
            .filter(|p| p["required"] == true)
        {
            if namesake(parameter, old).is_none_or(|earlier| earlier["required"] != true) {
                faults.push(format!("parameter {} is now required", parameter["name"]));
            }
        }
        let (old_body, new_body) = (&old["requestBody"], &new["requestBody"]);
        if new_body["required"] == true && old_body["required"] != true {
            faults.push("a body is now required".to_owned());
        }
        faults.extend(within(
            "body",
            self.contents(old_body, new_body, Side::Request),
        ));
        for (status, answer) in entries(&old["responses"]) {
            let found = match new["responses"].get(status) {
                Some(successor) => self.contents(answer, successor, Side::Answer),
                None if status.starts_with('2') => vec!["is gone".to_owned()],
                None => Vec::new(),
            };
            faults.extend(within(&format!("answer {status}"), found));
        }
        faults
    }

    fn contents(&mut self, old: &'a Value, new: &'a Value, side: Side) -> Vec<String> {
        let compare = |(media_type, old): (&String, &'a Value)| match new["content"].get(media_type)
        {
            Some(new) => self.schemas(&old["schema"], &new["schema"], side),
            None => vec![format!("{media_type} is gone")],
        };
        entries(&old["content"]).flat_map(compare).collect()
    }

    /// Whatever the sender may send must be one of the things that the receiver takes.
    fn schemas(&mut self, old: &'a Value, new: &'a Value, side: Side) -> Vec<String> {
        let pair = (std::ptr::from_ref(old), std::ptr::from_ref(new));
        if self.under_way.contains(&pair) {
            return Vec::new();
        }
        self.under_way.push(pair);
        let (old, new) = (Shape::all_of(old, self.old), Shape::all_of(new, self.new));
        let (sent, taken, verdict) = match side {
            Side::Request => (&old, &new, "no longer takes"),
            Side::Answer => (&new, &old, "may now be"),
        };
        let mut faults = Vec::new();
        for sent in sent {
            let candidates = taken.iter().filter(|taken| sent.fits_into(taken));
            let outcomes = candidates.map(|taken| match side {
                Side::Request => self.shapes(sent, taken, side),
                Side::Answer => self.shapes(taken, sent, side),
            });
            let misfit = || vec![format!("{verdict} {}", sent.kind.unwrap_or("anything"))];
            faults.extend(outcomes.min_by_key(Vec::len).unwrap_or_else(misfit));
        }
        self.under_way.pop();
        faults
    }

    fn shapes(&mut self, old: &Shape<'a>, new: &Shape<'a>, side: Side) -> Vec<String> {
        let mut faults = Vec::new();
        if old.kind == Some("null") {
            return faults;
        }
        for (name, schema) in &old.properties {
            let found = match new.properties.get(name) {
                Some(successor) => self.schemas(schema, successor, side),
                None => vec!["is gone".to_owned()],
            };
            faults.extend(within(name, found));
        }
        for inner in ["items", "additionalProperties"] {
            if old.get(inner).is_object() {
                faults.extend(within(
                    "[]",
                    self.schemas(old.get(inner), new.get(inner), side),
                ));
            }
        }
        // A new word is an addition: clients are told to expect those.
        if let Some(words) = new.get("enum").as_array() {
            let gone = list(old.get("enum"))
                .iter()
                .filter(|word| !words.contains(word));
            faults.extend(gone.map(|word| format!("the word {word} is gone")));
        }
        let (sent, taken) = match side {
            Side::Request => (old, new),
            Side::Answer => (new, old),
        };
        let lacking = taken.required.difference(&sent.required);
        faults.extend(lacking.map(|name| match side {
            Side::Request => format!("{name} is now required"),
            Side::Answer => format!("{name} may now be missing"),
        }));
        let is_stricter = |keyword: &&str| {
            let (given, wanted) = (sent.get(keyword), taken.get(keyword));
            match (*keyword, given.as_f64(), wanted.as_f64()) {
                _ if wanted.is_null() => false,
                ("enum", ..) => given.is_null(),
                (_, Some(given), Some(wanted)) if UPPER_BOUNDS.contains(keyword) => wanted < given,
                (_, Some(given), Some(wanted)) => wanted > given,
                _ => given != wanted,
            }
        };
        let keywords = UPPER_BOUNDS.into_iter().chain(LOWER_BOUNDS);
        let keywords = keywords.chain(["enum", "pattern", "format"]);
        faults.extend(
            keywords
                .filter(is_stricter)
                .map(|keyword| format!("its {keyword} changed")),
        );
        faults
    }
}
