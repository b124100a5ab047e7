//! Whether one value is valid. `None` where that cannot be told.

use super::node::Node;
use super::objects::names;
use super::patterns::Patterns;
use super::scalars::is_within_limits;
use super::shape::{Shape, Types, listed, text};
use crate::import::json::{Json, entries, list};
use crate::registry::conflict::Findings;

const MAX_DEPTH: usize = 40;
/// The keywords that are not evaluated, and the types that they apply to.
const UNKNOWN: [(&[&str], Option<Types>); 3] = [
    (&["if", "$dynamicRef", "$recursiveRef"], None),
    (
        &[
            "patternProperties",
            "unevaluatedProperties",
            "propertyNames",
            "dependencies",
            "dependentRequired",
            "dependentSchemas",
        ],
        Some(Types::OBJECT),
    ),
    (
        &["prefixItems", "unevaluatedItems", "contains"],
        Some(Types::ARRAY),
    ),
];

pub(super) struct Validator<'a> {
    /// Those of the search for a value.
    pub steps: Findings,
    patterns: Patterns<'a>,
}

/// For some text that matches these patterns, and no others.
pub(super) fn stand_in(patterns: &[&str]) -> Json {
    Json::String(format!("\0{}", patterns.join("\0")))
}

fn patterns_of_stand_in(value: &Json) -> Option<impl Iterator<Item = &str>> {
    Some(value.as_str()?.strip_prefix('\0')?.split('\0'))
}

pub(super) fn has_stand_in(value: &Json) -> bool {
    value.to_string().contains(r#""\u0000"#)
}

/// One "no" decides, even beside what cannot be told.
fn all(verdicts: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut whole = Some(true);
    for verdict in verdicts {
        match verdict {
            Some(true) => {}
            Some(false) => return verdict,
            None => whole = None,
        }
    }
    whole
}

impl<'a> Validator<'a> {
    pub fn new() -> Self {
        Self {
            steps: Findings::new(0),
            patterns: Patterns::default(),
        }
    }

    pub fn judge(&mut self, shape: &Shape<'a>, value: &Json) -> Option<bool> {
        all(shape.parts.iter().map(|part| self.accepts(*part, value, 0)))
    }

    fn accepts(&mut self, schema: Node<'a>, value: &Json, depth: usize) -> Option<bool> {
        let listing = schema
            .get("enum")
            .map_or(0, |values| list(values.json).len());
        if depth > MAX_DEPTH || !self.steps.spend(1 + listing / 4) {
            return None;
        }
        let kind = Types::of(value);
        if !Types::stated(schema).meets(kind)
            || !(is_within_limits(schema, value) || patterns_of_stand_in(value).is_some())
            || listed(schema).any(|allowed| !allowed.contains_key(&text(value)))
        {
            return Some(false);
        }
        let depth = depth + 1;
        let own = self.content(schema, value, depth);
        if own == Some(false) {
            return own;
        }
        let is_unknown = |(keywords, types): &(&[&str], Option<Types>)| {
            types.is_none_or(|types| types == kind) && schema.has_any(keywords)
        };
        let mut verdicts = vec![own, (!UNKNOWN.iter().any(is_unknown)).then_some(true)];
        verdicts.extend(
            schema
                .conjuncts()
                .map(|inner| self.accepts(inner, value, depth)),
        );
        if let Some(refused) = schema.get("not") {
            verdicts.push(self.accepts(refused, value, depth).map(|fits| !fits));
        }
        for (keyword, most) in [("anyOf", usize::MAX), ("oneOf", 1)] {
            if let Some(branches) = schema.get(keyword) {
                let each = branches
                    .elements()
                    .map(|branch| self.accepts(branch, value, depth));
                let fitting: Option<usize> = each.map(|fits| fits.map(usize::from)).sum();
                verdicts.push(fitting.map(|count| (1..=most).contains(&count)));
            }
        }
        all(verdicts)
    }

    /// The letters of a string, the items of an array or the properties of an object.
    fn content(&mut self, schema: Node<'a>, value: &Json, depth: usize) -> Option<bool> {
        match value {
            Json::String(text) => match schema.get("pattern") {
                Some(pattern) => match patterns_of_stand_in(value) {
                    Some(mut matched) => Some(matched.any(|one| pattern.json == one)),
                    None => (self.patterns).matches(pattern.json.as_str()?, text, &mut self.steps),
                },
                None => Some(true),
            },
            Json::Array(items) if items.len() > 1 && schema.has_any(&["uniqueItems"]) => None,
            Json::Array(items) => match schema.get("items") {
                Some(each) if each.json.is_array() || schema.has_any(&["prefixItems"]) => None,
                Some(each) => all(items.iter().map(|item| self.accepts(each, item, depth))),
                None => Some(true),
            },
            Json::Object(present) => {
                let mut required = schema.get("required").into_iter().flat_map(names);
                if !required.all(|name| present.contains_key(name)) {
                    return Some(false);
                }
                let rest = schema.get("additionalProperties");
                let rest = rest.filter(|_| !schema.has_any(&["patternProperties"]));
                all(entries(value).filter_map(|(name, inner)| {
                    let applying = schema.named("properties", name).or(rest)?;
                    Some(self.accepts(applying, inner, depth))
                }))
            }
            _ => Some(true),
        }
    }
}
