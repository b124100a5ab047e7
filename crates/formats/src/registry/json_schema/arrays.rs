//! Items, in lists and in tuples.

use super::inclusion::{Goal, Inclusion};
use super::node::Node;
use super::scalars::most;
use super::shape::Shape;
use crate::registry::conflict::child;

/// With these, `unevaluatedItems` may apply to fewer items than the schema itself shows.
const EVALUATING: [&str; 8] = [
    "allOf",
    "anyOf",
    "oneOf",
    "if",
    "contains",
    "$ref",
    "$dynamicRef",
    "$recursiveRef",
];

/// The schemas of the first items, and that of the others.
struct Items<'a> {
    first: Vec<Node<'a>>,
    rest: Option<Node<'a>>,
}

impl<'a> Items<'a> {
    fn of(schema: Node<'a>, with_unevaluated: bool) -> Self {
        let (first, rest) = match schema.get("items") {
            Some(tuple) if tuple.json.is_array() => (Some(tuple), schema.get("additionalItems")),
            rest => (schema.get("prefixItems"), rest),
        };
        Self {
            first: first.into_iter().flat_map(Node::elements).collect(),
            rest: rest.or(schema.get("unevaluatedItems").filter(|_| with_unevaluated)),
        }
    }

    fn at(&self, index: usize) -> Option<Node<'a>> {
        self.first.get(index).copied().or(self.rest)
    }
}

impl<'a> Inclusion<'a, '_> {
    pub(super) fn array(&mut self, goal: &Goal<'a>) {
        let parts = goal.written.parts.iter();
        let written: Vec<_> = parts
            .map(|part| Items::of(*part, !part.has_any(&EVALUATING)))
            .collect();
        let read = Items::of(goal.read, true);
        let placed = written
            .iter()
            .chain([&read])
            .map(|items| items.first.len())
            .max()
            .unwrap_or(0);
        let longest = most(&goal.written, "maxItems");
        for index in (0..=placed).take_while(|index| (*index as f64) < longest) {
            let shape = Shape::of(written.iter().filter_map(|items| items.at(index)));
            if !self.goes_on(written.len() + 1) || shape.is_empty() {
                break;
            }
            let step = if index < placed {
                format!("[{index}]")
            } else {
                "[]".into()
            };
            if let Some(schema) = read.at(index) {
                self.require(shape, schema, &child(&goal.path, &step));
            }
        }
        let is_set = |flag: Node<'_>| *flag.json == true;
        if goal.read.get("uniqueItems").is_some_and(is_set)
            && longest > 1.0
            && !goal.written.all("uniqueItems").any(is_set)
        {
            self.unmet("limit-tightened", goal, "`uniqueItems`");
        }
    }
}
