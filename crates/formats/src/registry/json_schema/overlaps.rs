//! A value that the writer allows and two alternatives of the reader's `oneOf` accept.
//!
//! Open records nearly always share some value that nobody writes. So an overlap is not ruled out,
//! as other conflicts are, but looked for, among values with only the properties that the writer names.

use std::collections::{BTreeSet, HashSet};

use contract::words::excerpt;
use serde_json::{Map, json};

use super::inclusion::{Goal, Inclusion};
use super::node::Node;
use super::objects::names;
use super::patterns::are_disjoint;
use super::shape::{Shape, Types};
use super::validation::Validator;
use crate::import::json::Json;

pub(super) const OVERLAP: &str = "alternatives-overlap";
const MAX_DEPTH: usize = 12;
/// Below this depth a sample has only the properties that it must have.
const MAX_OPTIONAL_DEPTH: usize = 2;
const MAX_SAMPLE_LENGTH: u64 = 1000;

impl<'a> Inclusion<'a, '_> {
    /// All that is written fits one alternative, so none of it may fit the `others`.
    pub(super) fn overlaps(&mut self, goal: &Goal<'a>, others: &[Node<'a>]) {
        let written = &goal.written;
        let marks = Marks::of(written);
        let is_record = usual_types(written) == Types::OBJECT;
        for other in others {
            let shape = self.shape(*other);
            if !self.validator.steps.spend(1) {
                return;
            } else if is_record && marks.tell_from(&shape) {
                continue;
            }
            self.validator.has_doubt = false;
            let what = match self.validator.shared(written, &shape, 0) {
                Some(value) => format!("`{}`, which fits", excerpt(&value.to_string(), 60)),
                None if self.trial(goal.against(*other)).is_none() && !self.is_void(goal) => {
                    format!("{}, which fits", written.types.describe())
                }
                None if self.validator.has_doubt && !self.was_there(goal, &shape) => {
                    "a value that, for all that its `pattern` shows, fits".to_owned()
                }
                None => continue,
            };
            let (writer, reader) = (self.direction.writer(), self.direction.reader());
            let message = format!(
                "{writer} allows {what} two alternatives of a `oneOf` in {reader} and so is invalid there"
            );
            let fix = self.direction.pick(
                "use `anyOf`, or tell the alternatives apart by a `const` or a required property",
                "keep the old alternatives",
            );
            return self.fail(OVERLAP, &goal.path, message, fix);
        }
    }

    /// Whether the writer has this alternative too, so that an overlap with it is nothing new.
    fn was_there(&mut self, goal: &Goal<'a>, alternative: &Shape<'a>) -> bool {
        let theirs = goal.narrowed(alternative.clone());
        let mut branches = goal.written.all("oneOf").flat_map(Node::elements);
        branches.any(|branch| self.trial(theirs.against(branch)).is_none())
    }

    /// Whether a `oneOf` of the writer refuses these values for the same reason.
    fn is_void(&mut self, goal: &Goal<'a>) -> bool {
        goal.written.all("oneOf").any(|branches| {
            let fitting = |branch: &Node<'a>| self.trial(goal.against(*branch)).is_none();
            branches.elements().filter(fitting).nth(1).is_some()
        })
    }
}

/// A record's schema often omits its `type`, and is not meant for other values.
fn usual_types(shape: &Shape<'_>) -> Types {
    let is_record = |part: &Node<'_>| part.has_any(&["properties", "required"]);
    match shape.all("type").next().is_none() && shape.parts.iter().any(is_record) {
        true => shape.types & Types::OBJECT,
        false => shape.types,
    }
}

/// Samples do not follow a pattern, so only fixed starts and lengths tell such texts apart.
fn may_share_a_text<'a>(own: &Shape<'a>, other: &Shape<'a>) -> bool {
    let stated = |keyword| own.all(keyword).chain(other.all(keyword));
    let lengths = |keyword| stated(keyword).filter_map(|length| length.json.as_u64());
    let patterns = Vec::from_iter(stated("pattern").filter_map(|text| text.json.as_str()));
    let is_apart = |one: &&str| patterns.iter().any(|another| are_disjoint(one, another));
    !patterns.is_empty()
        && !patterns.iter().any(is_apart)
        && lengths("minLength").max() <= lengths("maxLength").min().or(Some(u64::MAX))
}

fn property<'a>(shape: &Shape<'a>, name: &str) -> Shape<'a> {
    Shape::of(
        shape
            .parts
            .iter()
            .filter_map(|part| part.named("properties", name)),
    )
}

/// What tells one kind of record from the others.
struct Marks<'a> {
    declared: BTreeSet<&'a str>,
    required: HashSet<&'a str>,
    /// The properties whose values are listed.
    tags: Vec<(&'a str, Shape<'a>)>,
}

impl<'a> Marks<'a> {
    fn of(shape: &Shape<'a>) -> Self {
        let required: HashSet<&str> = shape.all("required").flat_map(names).collect();
        let named = shape
            .parts
            .iter()
            .flat_map(|part| part.all_named("properties"));
        let declared: BTreeSet<&str> = named
            .map(|(name, _)| name)
            .chain(required.iter().copied())
            .collect();
        let shapes = declared.iter().map(|name| (*name, property(shape, name)));
        Self {
            tags: shapes
                .filter(|(_, own)| own.values.is_some() && !own.is_empty())
                .collect(),
            declared,
            required,
        }
    }

    fn tell_from(&self, other: &Shape<'a>) -> bool {
        (other.all("required").flat_map(names)).any(|name| !self.required.contains(name))
            || (self.tags.iter()).any(|(name, own)| !own.meets(&property(other, name)))
    }
}

impl<'a> Validator<'a> {
    /// A value that is valid for both.
    fn shared(&mut self, own: &Shape<'a>, other: &Shape<'a>, depth: usize) -> Option<Json> {
        if depth > MAX_DEPTH || !self.steps.spend(own.weight() + other.weight()) {
            return None;
        }
        let mut rest = own.clone();
        if let Some(branches) = rest.choices.pop() {
            let mut narrowed = branches.elements().map(|branch| rest.clone().and([branch]));
            return narrowed.find_map(|one| self.shared(&one, other, depth + 1));
        }
        let types = usual_types(own) & other.types;
        let listed = own.values.as_ref().or(other.values.as_ref());
        let samples = match listed {
            Some(listed) => listed.values().map(|value| (*value).clone()).collect(),
            None => self.samples(own, other, types, depth),
        };
        let found = samples.into_iter().find(|value| {
            types.meets(Types::of(value))
                && self.surely_accepts(other, value)
                && self.surely_accepts(own, value)
        });
        self.has_doubt |= found.is_none()
            && listed.is_none()
            && types.meets(Types::STRING)
            && may_share_a_text(own, other);
        found
    }

    /// Plain values, and those at the limits that either side states.
    fn samples(
        &mut self,
        own: &Shape<'a>,
        other: &Shape<'a>,
        types: Types,
        depth: usize,
    ) -> Vec<Json> {
        let stated = |keyword| {
            own.all(keyword)
                .chain(other.all(keyword))
                .map(|limit| limit.json)
        };
        let mut samples = vec![
            json!(1),
            json!(0),
            json!(0.5),
            json!("a"),
            json!(""),
            json!(true),
            json!([]),
        ];
        let limits = [
            "minimum",
            "maximum",
            "exclusiveMinimum",
            "exclusiveMaximum",
            "multipleOf",
        ];
        for limit in limits.into_iter().flat_map(stated) {
            samples.push(limit.clone());
            let near = limit.as_f64().into_iter();
            samples.extend(near.flat_map(|at| [1.0, -1.0, 0.5, -0.5].map(|step| json!(at + step))));
        }
        let lengths = stated("minLength").filter_map(Json::as_u64);
        samples.extend(
            lengths.map(|length| json!("a".repeat(length.min(MAX_SAMPLE_LENGTH) as usize))),
        );
        if types.meets(Types::ARRAY) && stated("minItems").next().is_some() {
            let [own, other] = [own, other].map(|shape| Shape::of(shape.all("items")));
            samples.extend(
                self.shared(&own, &other, depth + 1)
                    .map(|item| json!([item])),
            );
        }
        if types.meets(Types::OBJECT) {
            samples.extend(self.records(own, other, depth).into_iter().flatten());
        }
        samples.push(Json::Null);
        samples
    }

    /// One with only the required properties, unless that is empty, and one with all.
    fn records(&mut self, own: &Shape<'a>, other: &Shape<'a>, depth: usize) -> Option<Vec<Json>> {
        let marks = Marks::of(own);
        if !self.steps.spend(marks.declared.len()) || marks.tell_from(other) {
            return None;
        }
        let (mut least, mut most) = (Map::new(), Map::new());
        for name in &marks.declared {
            let (own, other) = (property(own, name), property(other, name));
            if marks.required.contains(name) {
                least.insert((*name).to_owned(), self.shared(&own, &other, depth + 1)?);
            } else if depth < MAX_OPTIONAL_DEPTH {
                let value = self.shared(&own, &other, depth + 1);
                most.extend(value.map(|value| ((*name).to_owned(), value)));
            }
        }
        most.extend(least.clone());
        let is_worth_trying =
            |record: &Map<String, Json>| !record.is_empty() || marks.declared.is_empty();
        Some(
            [least, most]
                .into_iter()
                .filter(is_worth_trying)
                .map(Json::Object)
                .collect(),
        )
    }
}
