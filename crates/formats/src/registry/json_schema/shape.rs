//! What is known of the values that a schema allows. A shape may allow more, but never less.

use std::collections::{BTreeMap, HashSet};
use std::ops::{BitAnd, BitOr, Sub};

use super::node::{Address, Node};
use crate::import::json::{Json, list};
use crate::registry::json_text::sorted;

/// A set of JSON's types, in which a number is an integer or a fraction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Types(u8);

impl Types {
    pub const NONE: Self = Self(0);
    const NULL: Self = Self(1);
    const BOOLEAN: Self = Self(2);
    pub const INTEGER: Self = Self(4);
    pub const FRACTION: Self = Self(8);
    pub const NUMBER: Self = Self(12);
    pub const STRING: Self = Self(16);
    pub const ARRAY: Self = Self(32);
    pub const OBJECT: Self = Self(64);
    const ALL: Self = Self(127);
    const NAMES: [(&str, Self); 7] = [
        ("null", Self::NULL),
        ("boolean", Self::BOOLEAN),
        ("number", Self::NUMBER),
        ("integer", Self::INTEGER),
        ("string", Self::STRING),
        ("array", Self::ARRAY),
        ("object", Self::OBJECT),
    ];

    pub fn named(name: &str) -> Option<Self> {
        let found = Self::NAMES.into_iter().find(|(known, _)| *known == name);
        found.map(|(_, types)| types)
    }

    /// What the keyword `type` of one schema allows.
    pub fn stated(schema: Node<'_>) -> Self {
        match schema.get("type") {
            _ if *schema.json == false => Self::NONE,
            None => Self::ALL,
            Some(Node { json, .. }) => {
                let names = list(json).iter().chain([json]).filter_map(Json::as_str);
                names.filter_map(Self::named).fold(Self::NONE, Self::bitor)
            }
        }
    }

    pub fn of(value: &Json) -> Self {
        match value {
            Json::Null => Self::NULL,
            Json::Bool(_) => Self::BOOLEAN,
            Json::Number(number) if number.as_f64().is_some_and(|n| n.fract() == 0.0) => {
                Self::INTEGER
            }
            Json::Number(_) => Self::FRACTION,
            Json::String(_) => Self::STRING,
            Json::Array(_) => Self::ARRAY,
            Json::Object(_) => Self::OBJECT,
        }
    }

    pub fn meets(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    pub fn each(self) -> impl Iterator<Item = Self> {
        (0..7)
            .map(|bit| Self(1 << bit))
            .filter(move |one| self.meets(*one))
    }

    /// Like "`null` or `number`".
    pub fn describe(self) -> String {
        let (mut names, mut rest) = (Vec::new(), self);
        for (name, types) in Self::NAMES {
            if rest.meets(if types == Self::NUMBER {
                Self::FRACTION
            } else {
                types
            }) {
                names.push(format!("`{name}`"));
                rest = rest - types;
            }
        }
        names.join(" or ")
    }
}

impl BitAnd for Types {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Types {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Sub for Types {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// By their text, in which `1.0` is `1` and keys are in order.
pub(super) type Values<'a> = BTreeMap<String, &'a Json>;

pub(super) fn text(value: &Json) -> String {
    match value.as_f64() {
        Some(number) if value.is_f64() => number.to_string(),
        _ => sorted(value, &[]).to_string(),
    }
}

fn values<'a>(all: impl IntoIterator<Item = &'a Json>) -> Values<'a> {
    all.into_iter().map(|value| (text(value), value)).collect()
}

/// What the keywords `enum` and `const` of one schema allow.
pub(super) fn listed(schema: Node<'_>) -> impl Iterator<Item = Values<'_>> {
    let of_enum = schema.get("enum").map(|node| values(list(node.json)));
    of_enum
        .into_iter()
        .chain(schema.get("const").map(|node| values([node.json])))
}

#[derive(Clone)]
pub(super) struct Shape<'a> {
    /// A value satisfies all of these.
    pub parts: Vec<Node<'a>>,
    /// The lists of `anyOf` and `oneOf` among the parts, until one branch of each is taken.
    pub choices: Vec<Node<'a>>,
    pub types: Types,
    pub values: Option<Values<'a>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Identity(Vec<Address>, Vec<Address>, Types, Option<Address>);

impl<'a> Shape<'a> {
    pub fn of(schemas: impl IntoIterator<Item = Node<'a>>) -> Self {
        let anything = Self {
            parts: Vec::new(),
            choices: Vec::new(),
            types: Types::ALL,
            values: None,
        };
        anything.and(schemas)
    }

    pub fn and(mut self, schemas: impl IntoIterator<Item = Node<'a>>) -> Self {
        let mut seen: HashSet<Address> = self.parts.iter().map(|part| part.address()).collect();
        let mut waiting: Vec<Node<'a>> = schemas.into_iter().collect();
        while let Some(part) = waiting.pop() {
            if !seen.insert(part.address()) {
                continue;
            }
            waiting.extend(part.conjuncts());
            self.choices
                .extend(["anyOf", "oneOf"].iter().filter_map(|key| part.get(key)));
            self.types = self.types & Types::stated(part);
            for mut allowed in listed(part) {
                if let Some(known) = &self.values {
                    allowed.retain(|text, _| known.contains_key(text));
                }
                self.values = Some(allowed);
            }
            self.parts.push(part);
        }
        let types = self.types;
        self.only(types)
    }

    pub fn only(mut self, types: Types) -> Self {
        let types = self.types & types;
        self.types = types;
        if self.values.is_none() && types - Types::NULL - Types::BOOLEAN == Types::NONE {
            self.values = Some(values([&Json::Null, &Json::Bool(false), &Json::Bool(true)]));
        }
        if let Some(values) = &mut self.values {
            values.retain(|_, value| types.meets(Types::of(value)));
            let each = values.values().map(|value| Types::of(value));
            self.types = each.fold(Types::NONE, Types::bitor);
        }
        self
    }

    /// Smaller shapes that together allow the same, or none if there are none.
    pub fn pieces(&self) -> Vec<Self> {
        match &self.values {
            Some(all) if all.len() > 1 => all
                .values()
                .map(|value| Self {
                    parts: self.parts.clone(),
                    choices: self.choices.clone(),
                    types: Types::of(value),
                    values: Some(values([*value])),
                })
                .collect(),
            None if self.types.each().count() > 1 => self
                .types
                .each()
                .map(|one| self.clone().only(one))
                .collect(),
            _ => Vec::new(),
        }
    }

    pub fn has(&self, schema: Node<'a>) -> bool {
        (self.parts.iter()).any(|part| part.address() == schema.address())
    }

    pub fn is_empty(&self) -> bool {
        self.types == Types::NONE
    }

    /// Whether a value may have both shapes.
    pub fn meets(&self, other: &Self) -> bool {
        match (&self.values, &other.values) {
            (Some(own), Some(other)) => own.keys().any(|text| other.contains_key(text)),
            _ => self.types.meets(other.types),
        }
    }

    /// What each part says under a keyword.
    pub fn all(&self, keyword: &'static str) -> impl Iterator<Item = Node<'a>> {
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    /// Whether the values are listed, and all those of these types pass.
    pub fn all_values(&self, types: Types, passes: impl Fn(&Json) -> bool) -> bool {
        let passes = |value: &&Json| !types.meets(Types::of(value)) || passes(value);
        self.values
            .as_ref()
            .is_some_and(|values| values.values().all(passes))
    }

    /// About the work of going through it once.
    pub fn weight(&self) -> usize {
        1 + self.parts.len() + self.values.as_ref().map_or(0, Values::len)
    }

    pub fn identity(&self) -> Identity {
        let addresses = |nodes: &[Node<'_>]| nodes.iter().map(|node| node.address()).collect();
        let single = self.values.as_ref().filter(|values| values.len() == 1);
        let single = single.and_then(|values| values.values().next());
        let single = single.map(|value| std::ptr::from_ref(*value));
        Identity(
            addresses(&self.parts),
            addresses(&self.choices),
            self.types,
            single,
        )
    }
}
