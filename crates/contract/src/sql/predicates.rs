//! Whether every row that one condition holds for also satisfies another.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::DateTime;

use super::spelling::{AND, Shape, Term};
use super::values::Type;

/// What takes more steps to show is taken not to follow.
const MAX_STEPS: usize = 20_000;

/// A set of rows. Its values are in the one spelling of a [`Term`].
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Predicate {
    All(BTreeSet<Predicate>),
    Any(BTreeSet<Predicate>),
    Compares(Comparison),
    Null(String),
    NotNull(String),
    Is(String, bool),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Comparison {
    left: String,
    /// `=`, `<>`, `<` or `<=`.
    sign: String,
    right: String,
    /// Whether both sides are numbers, or both are moments.
    is_ordered: bool,
}

impl Predicate {
    /// The rows for which `term` is true, or else false. A null is neither.
    pub fn of(term: &Term, truth: bool) -> Self {
        let plain = || Self::Is(term.text.clone(), truth);
        let (operator, operands) = match &term.shape {
            Shape::Joined(word, parts) => {
                let parts = parts.values().map(|part| Self::of(part, truth)).collect();
                return match (*word == AND) == truth {
                    true => Self::All(parts),
                    false => Self::Any(parts),
                };
            }
            Shape::Applied(operator, operands) => (operator.as_str(), &operands[..]),
            _ => return plain(),
        };
        match (operator, operands) {
            ("NOT", [inner]) => Self::of(inner, !truth),
            ("is true" | "is false", [inner]) if truth => Self::of(inner, operator == "is true"),
            ("is null" | "is not null", [inner]) => match (operator == "is null") == truth {
                true => Self::Null(inner.text.clone()),
                false => Self::NotNull(inner.text.clone()),
            },
            ("=" | "<>", [flag, value])
                if flag.of == Type::Boolean && matches!(&*value.text, "true" | "false") =>
            {
                let is_set = (operator == "=") == (value.text == "true");
                Self::Is(flag.text.clone(), is_set == truth)
            }
            ("=" | "<>" | "<" | "<=", [left, right]) => {
                let (left, sign, right) = match operator {
                    _ if truth => (left, operator, right),
                    "=" => (left, "<>", right),
                    "<>" => (left, "=", right),
                    "<" => (right, "<=", left),
                    _ => (right, "<", left),
                };
                Self::Compares(Comparison {
                    left: left.text.clone(),
                    sign: sign.to_owned(),
                    right: right.text.clone(),
                    is_ordered: (left.of.is_number() && right.of.is_number())
                        || (left.of.is_moment() && right.of.is_moment()),
                })
            }
            _ => plain(),
        }
    }

    /// The parts that `AND` joins.
    pub fn conjuncts(self) -> BTreeSet<Self> {
        match self {
            Self::All(parts) => parts.into_iter().flat_map(Self::conjuncts).collect(),
            other => BTreeSet::from([other]),
        }
    }

    /// False where that cannot be shown.
    pub fn implies(&self, other: &Self) -> bool {
        self.implies_within(other, &Cell::new(MAX_STEPS))
    }

    fn implies_within(&self, other: &Self, steps: &Cell<usize>) -> bool {
        if steps.replace(steps.get().saturating_sub(1)) == 0 {
            return false;
        }
        let follows = |part: &Self| self.implies_within(part, steps);
        let suffices = |part: &Self| part.implies_within(other, steps);
        match (self, other) {
            _ if self == other => true,
            (_, Self::All(parts)) => parts.iter().all(follows),
            (Self::Any(parts), _) => parts.iter().all(suffices),
            (Self::All(parts), _) if parts.contains(other) || parts.iter().any(suffices) => true,
            (_, Self::Any(parts)) => parts.contains(self) || parts.iter().any(follows),
            (Self::Compares(own), Self::Compares(other)) => own.implies(other),
            (Self::Compares(own), Self::NotNull(value)) => [&own.left, &own.right].contains(&value),
            (Self::Is(own, _), Self::NotNull(value)) => own == value,
            _ => false,
        }
    }
}

/// `None` unless both are literals of this type.
fn precedes<T: FromStr + PartialOrd>(a: &str, b: &str) -> Option<bool> {
    Some(a.parse::<T>().ok()? < b.parse::<T>().ok()?)
}

impl Comparison {
    fn implies(&self, other: &Self) -> bool {
        let (low, high) = (&*other.left, &*other.right);
        let orders = |low, high, is_strict| self.orders(low, high, is_strict, other.is_ordered);
        match other.sign.as_str() {
            "<" => orders(low, high, true),
            "<=" => orders(low, high, false),
            "<>" => orders(low, high, true) || orders(high, low, true),
            _ => false,
        }
    }

    /// Whether it puts `low` before `high`.
    fn orders(&self, low: &str, high: &str, is_strict: bool, is_ordered: bool) -> bool {
        let is_less = |a: &str, b: &str| {
            let found = precedes::<f64>(a, b)
                .or_else(|| precedes::<Timestamp>(a, b))
                .or_else(|| precedes::<DateTime>(a, b));
            is_ordered && self.is_ordered && found == Some(true)
        };
        let spans = |left: &str, right: &str| {
            let (below, above) = (is_less(low, left), is_less(right, high));
            (below || low == left)
                && (above || right == high)
                && (!is_strict || below || above || self.sign == "<")
        };
        (self.sign != "<>" && spans(&self.left, &self.right))
            || (self.sign == "=" && spans(&self.right, &self.left))
    }
}
