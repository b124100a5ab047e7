//! How much a service level promises.

use std::cmp::Ordering;
use std::time::Duration;

use super::canonical;
use crate::quantity::{parse_duration, parse_percentage};
use crate::{Promise, Value, words};

/// A promise as an amount, of which more is better.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Strength {
    Amount(f64),
    Rows(f64, Option<Duration>),
    Until(Value),
    /// It cannot be ranked.
    Words(String),
}

impl Strength {
    pub(super) fn of(promise: &Promise, name: &str) -> Self {
        let (value, unit) = match promise {
            Promise::Freshness(age) => return Self::Amount(-age.as_secs_f64()),
            Promise::Retention(period) => return Self::Amount(period.as_secs_f64()),
            Promise::Availability(share) | Promise::Completeness(share) => {
                return Self::Amount(*share);
            }
            Promise::Volume { rows, per } => return Self::Rows(*rows, *per),
            Promise::Other { value, unit, .. } => (value, unit.as_deref().unwrap_or("")),
        };
        let text = format!("{} {unit}", canonical::value(value))
            .trim()
            .to_owned();
        let amount = match name {
            "retention" if matches!(words::squash(&text).as_str(), "unlimited" | "forever") => {
                Some(f64::INFINITY)
            }
            "frequency" | "timetodetect" | "timetonotify" | "timetorepair"
            | "processinglatency" => parse_duration(&text).map(|wait| -wait.as_secs_f64()),
            "errorrate" => parse_percentage(&text).map(|share| -share),
            "throughput" => {
                return crate::quantity::parse_volume(&text)
                    .map_or(Self::Words(text), |(n, per)| Self::Rows(n, per));
            }
            "endofsupport" | "endoflife" => return Self::Until(value.clone()),
            _ => None,
        };
        let words = || parse_duration(&text).map_or(text.clone(), crate::quantity::format_duration);
        amount.map_or_else(|| Self::Words(words()), Self::Amount)
    }

    /// `Greater` if this promises all that `other` does and more, `None` if neither is sure to.
    pub(super) fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            _ if self == other => Some(Ordering::Equal),
            (Self::Amount(a), Self::Amount(b)) => a.partial_cmp(b),
            (Self::Until(a), Self::Until(b)) => canonical::compare_bounds(a, b),
            (Self::Rows(a, None), Self::Rows(b, None)) => a.partial_cmp(b),
            (Self::Rows(a, Some(short)), Self::Rows(b, Some(long))) => {
                let implies = |a: f64, short: &Duration, b: f64, long: &Duration| {
                    a * long.div_duration_f64(*short).floor() >= b
                };
                match (implies(*a, short, *b, long), implies(*b, long, *a, short)) {
                    (true, _) => Some(Ordering::Greater),
                    (_, true) => Some(Ordering::Less),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
