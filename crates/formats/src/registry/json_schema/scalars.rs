//! Types, listed values, and the limits of numbers, strings and sizes.

use contract::words::{excerpt, some_of};

use super::inclusion::{Goal, Inclusion};
use super::node::Node;
use super::shape::{Shape, Types, listed};
use crate::import::json::Json;

const SIZES: [(Types, &str, &str); 3] = [
    (Types::STRING, "minLength", "maxLength"),
    (Types::ARRAY, "minItems", "maxItems"),
    (Types::OBJECT, "minProperties", "maxProperties"),
];
/// With the sign that turns a lower bound into an upper one.
const ENDS: [(f64, &str, &str); 2] = [
    (-1.0, "minimum", "exclusiveMinimum"),
    (1.0, "maximum", "exclusiveMaximum"),
];

/// An upper bound, and whether it is itself allowed. The smaller of two is the tighter.
type Bound = (f64, bool);

fn number(schema: Node<'_>, keyword: &str) -> Option<f64> {
    schema.get(keyword)?.json.as_f64()
}

/// In draft 4 the exclusive keyword is a flag on the other.
fn bounds(
    schema: Node<'_>,
    (sign, inclusive, exclusive): (f64, &str, &str),
) -> impl Iterator<Item = Bound> + use<> {
    let is_flagged = schema.get(exclusive).is_some_and(|flag| *flag.json == true);
    let plain = number(schema, inclusive).map(|limit| (sign * limit, !is_flagged));
    plain
        .into_iter()
        .chain(number(schema, exclusive).map(|limit| (sign * limit, false)))
}

fn for_integers((limit, is_allowed): Bound) -> Bound {
    match is_allowed {
        true => (limit.floor(), true),
        // Beyond 2^53, taking 1 away changes nothing.
        false if limit.ceil() - 1.0 < limit => (limit.ceil() - 1.0, true),
        false => (limit, false),
    }
}

fn is_multiple(number: f64, step: f64) -> bool {
    let times = number / step;
    (times - times.round()).abs() <= 4.0 * f64::EPSILON * times.abs()
}

fn size(value: &Json) -> f64 {
    let size = match value {
        Json::String(text) => text.chars().count(),
        Json::Array(items) => items.len(),
        other => other.as_object().map_or(0, serde_json::Map::len),
    };
    size as f64
}

/// Whether a value keeps to the bounds, the step and the sizes that one schema states.
pub(super) fn is_within_limits(schema: Node<'_>, value: &Json) -> bool {
    if let Some(value) = value.as_f64() {
        let keeps_to = |end @ (sign, ..): (f64, &str, &str)| {
            bounds(schema, end).all(|limit| (sign * value, true) <= limit)
        };
        return ENDS.into_iter().all(keeps_to)
            && number(schema, "multipleOf").is_none_or(|step| is_multiple(value, step));
    }
    SIZES.into_iter().all(|(types, lower, upper)| {
        types != Types::of(value)
            || (number(schema, lower).is_none_or(|limit| size(value) >= limit)
                && number(schema, upper).is_none_or(|limit| size(value) <= limit))
    })
}

pub(super) fn most(written: &Shape<'_>, keyword: &'static str) -> f64 {
    let limits = written.all(keyword).filter_map(|limit| limit.json.as_f64());
    limits.fold(f64::INFINITY, f64::min)
}

impl<'a> Inclusion<'a, '_> {
    /// Tells whether the types pass. If not, the other keywords would only repeat that.
    pub(super) fn types(&mut self, goal: &Goal<'a>) -> bool {
        let allowed = Types::stated(goal.read);
        let extra = goal.written.types - allowed;
        if extra != Types::NONE {
            let (writer, reader) = (self.direction.writer(), self.direction.reader());
            let extra = extra.describe();
            let allowed = match allowed {
                Types::NONE => "nothing".into(),
                _ => format!("only {}", allowed.describe()),
            };
            let message = format!("{writer} allows {extra}, and {reader} allows {allowed}");
            let fix = self.direction.pick(
                format!("allow {extra} too"),
                "keep the type, and use a new property for the other".into(),
            );
            self.fail("type-changed", &goal.path, message, fix);
        }
        extra == Types::NONE
    }

    pub(super) fn scalars(&mut self, goal: &Goal<'a>) {
        self.listed_values(goal);
        self.sizes(goal);
        if goal.written.types.meets(Types::NUMBER) {
            self.numbers(goal);
        }
        if goal.written.types.meets(Types::STRING) {
            self.pattern(goal);
        }
    }

    fn listed_values(&mut self, goal: &Goal<'a>) {
        for allowed in listed(goal.read) {
            self.findings.spend(allowed.len() + goal.written.weight());
            let Some(written) = &goal.written.values else {
                return self.unmet("enum-value-missing", goal, "one of a list of values");
            };
            let missing = written.keys().filter(|text| !allowed.contains_key(*text));
            let missing: Vec<_> = missing
                .map(|text| format!("`{}`", excerpt(text, 60)))
                .collect();
            if !missing.is_empty() {
                let (writer, reader) = (self.direction.writer(), self.direction.reader());
                let missing = some_of(&missing);
                let message = format!("{writer} allows {missing}, and {reader} does not");
                let fix = self.direction.pick(
                    format!("keep {missing}"),
                    format!("leave out {missing}, or use the mode BACKWARD"),
                );
                self.fail("enum-value-missing", &goal.path, message, fix);
            }
        }
    }

    fn sizes(&mut self, goal: &Goal<'a>) {
        let written = &goal.written;
        for (types, lower, upper) in SIZES
            .into_iter()
            .filter(|(types, ..)| written.types.meets(*types))
        {
            if let Some(limit) = number(goal.read, lower).filter(|limit| *limit > 0.0)
                && !written
                    .all(lower)
                    .any(|own| own.json.as_f64() >= Some(limit))
                && !written.all_values(types, |value| size(value) >= limit)
            {
                self.unmet("limit-tightened", goal, &format!("`{lower}` {limit}"));
            }
            if let Some(limit) = number(goal.read, upper)
                && most(written, upper) > limit
                && !written.all_values(types, |value| size(value) <= limit)
            {
                self.unmet("limit-tightened", goal, &format!("`{upper}` {limit}"));
            }
        }
    }

    fn numbers(&mut self, goal: &Goal<'a>) {
        let written = &goal.written;
        let is_whole = !written.types.meets(Types::FRACTION);
        let all_numbers = |passes: &dyn Fn(f64) -> bool| {
            written.all_values(Types::NUMBER, |value| value.as_f64().is_some_and(passes))
        };
        for end @ (sign, inclusive, exclusive) in ENDS {
            for limit in bounds(goal.read, end) {
                let mut own = written.parts.iter().flat_map(|part| bounds(*part, end));
                if !own.any(|own| own <= limit || (is_whole && for_integers(own) <= limit))
                    && !all_numbers(&|value| (sign * value, true) <= limit)
                {
                    let keyword = if limit.1 { inclusive } else { exclusive };
                    self.unmet(
                        "limit-tightened",
                        goal,
                        &format!("`{keyword}` {}", sign * limit.0),
                    );
                }
            }
        }
        if let Some(step) = number(goal.read, "multipleOf") {
            let own = written
                .all("multipleOf")
                .filter_map(|own| own.json.as_f64());
            if !own
                .chain(is_whole.then_some(1.0))
                .any(|own| is_multiple(own, step))
                && !all_numbers(&|value| is_multiple(value, step))
            {
                self.unmet("limit-tightened", goal, &format!("`multipleOf` {step}"));
            }
        }
    }

    fn pattern(&mut self, goal: &Goal<'a>) {
        let Some(pattern) = goal.read.get("pattern").and_then(|node| node.json.as_str()) else {
            return;
        };
        let is_kept = goal.written.all("pattern").any(|own| *own.json == pattern)
            || goal.written.values.as_ref().is_some_and(|values| {
                let mut texts = values.values().filter_map(|value| value.as_str());
                texts.all(|text| self.patterns.matches(pattern, text, self.findings) == Some(true))
            });
        if !is_kept {
            self.unmet(
                "pattern-changed",
                goal,
                &format!("the pattern `{}`", excerpt(pattern, 60)),
            );
        }
    }
}
