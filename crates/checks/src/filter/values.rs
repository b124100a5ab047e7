//! The constraints on one value, tested here as `sql::faults` tests them in a query.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::HashSet;

use contract::LogicalType as Kind;
use regex::Regex;
use sources::text;

use crate::plan::{Constraint, Literal, precision};

#[derive(Clone, Copy)]
pub enum Seen<'a> {
    Boolean(bool),
    Integer(i64),
    Number(f64),
    Text(&'a str),
    Moment(i64),
    Time(&'a str),
    /// With its length.
    Array(u64),
    Object,
}

impl<'a> Seen<'a> {
    /// `None` if it is not of this type.
    #[inline]
    pub fn as_kind(self, kind: Option<Kind>) -> Option<Self> {
        match (kind, self) {
            (None, _)
            | (Some(Kind::String), Self::Text(_))
            | (Some(Kind::Boolean), Self::Boolean(_))
            | (Some(Kind::Integer | Kind::Number), Self::Integer(_))
            | (Some(Kind::Number), Self::Number(_))
            | (Some(Kind::Array | Kind::Vector), Self::Array(_))
            | (Some(Kind::Object | Kind::Map), Self::Object) => Some(self),
            (Some(Kind::Integer), Self::Number(number)) => text::whole(number).map(Self::Integer),
            (Some(Kind::Date | Kind::Timestamp), Self::Text(written)) => {
                text::moment(written).map(Self::Moment)
            }
            (Some(Kind::Time), Self::Text(written)) => {
                text::time(written).map(|_| Self::Time(written))
            }
            _ => None,
        }
    }

    fn text(self) -> Option<Cow<'a, str>> {
        Some(match self {
            Self::Text(text) => text.into(),
            Self::Boolean(value) => value.to_string().into(),
            Self::Integer(number) => number.to_string().into(),
            Self::Number(number) => number.to_string().into(),
            _ => return None,
        })
    }

    fn number(self) -> Option<f64> {
        match self {
            Self::Integer(number) => Some(number as f64),
            Self::Number(number) => Some(number),
            _ => None,
        }
    }

    fn compare(self, literal: &Literal) -> Option<Ordering> {
        match (self, literal) {
            (Self::Integer(own), Literal::Integer(other))
            | (Self::Moment(own), Literal::Moment(other)) => Some(own.cmp(other)),
            (_, Literal::Integer(other)) => self.number()?.partial_cmp(&(*other as f64)),
            (_, Literal::Number(other)) => self.number()?.partial_cmp(other),
            (Self::Boolean(own), Literal::Boolean(other)) => Some(own.cmp(other)),
            (Self::Time(own), Literal::Text(other)) => Some(text::time(own)?.cmp(other)),
            (_, Literal::Text(other)) => Some(self.text()?.as_ref().cmp(other.as_str())),
            _ => None,
        }
    }
}

pub enum ValueRule {
    Plain(Constraint),
    Matches(Regex),
    /// A long list of allowed texts.
    Among(HashSet<String>),
    NoneOf(Vec<String>),
}

impl ValueRule {
    pub fn new(constraint: Constraint) -> Result<Self, String> {
        let as_text = |literal: &Literal| match literal {
            Literal::Text(text) if text::time(text).is_none() => Some(text.clone()),
            _ => None,
        };
        Ok(match &constraint {
            Constraint::Pattern(pattern) => Self::Matches(text::pattern(pattern)?),
            Constraint::Format(_, pattern) => Self::Matches(text::pattern(pattern)?),
            Constraint::OneOf(allowed) if allowed.len() > 8 => {
                match allowed.iter().map(as_text).collect() {
                    Some(texts) => Self::Among(texts),
                    None => Self::Plain(constraint),
                }
            }
            _ => Self::Plain(constraint),
        })
    }

    /// `written` is the value as JSON has it, and `value` the same in the field's type.
    #[inline]
    pub fn is_broken_by(&self, written: Seen, value: Seen) -> bool {
        let length = || written.text().map(|text| text.chars().count() as u64);
        let constraint = match self {
            Self::Matches(regex) => {
                return written.text().is_some_and(|text| !regex.is_match(&text));
            }
            Self::Among(texts) => {
                return !written
                    .text()
                    .is_some_and(|text| texts.contains(text.as_ref()));
            }
            Self::NoneOf(texts) => {
                return written
                    .text()
                    .is_some_and(|own| texts.iter().any(|text| *text == own));
            }
            Self::Plain(constraint) => constraint,
        };
        let is_beyond = |limit: &Literal, side, exclusive| {
            value
                .compare(limit)
                .is_some_and(|order| order == side || (exclusive && order.is_eq()))
        };
        match (constraint, value) {
            (Constraint::Minimum(limit), _) => {
                is_beyond(&limit.value, Ordering::Less, limit.exclusive)
            }
            (Constraint::Maximum(limit), _) => {
                is_beyond(&limit.value, Ordering::Greater, limit.exclusive)
            }
            (Constraint::MultipleOf(step, precision), _) => value.number().is_some_and(|number| {
                let steps = number / step;
                (steps - steps.round()).abs() > 1e-9 + steps.abs() * precision::error(*precision)
            }),
            (Constraint::MinLength(least), _) => length().is_some_and(|length| length < *least),
            (Constraint::MaxLength(most), _) => length().is_some_and(|length| length > *most),
            (Constraint::MinItems(least), Seen::Array(length)) => length < *least,
            (Constraint::MaxItems(most), Seen::Array(length)) => length > *most,
            (Constraint::OneOf(allowed), _) => !allowed
                .iter()
                .any(|one| value.compare(one) == Some(Ordering::Equal)),
            _ => false,
        }
    }
}
