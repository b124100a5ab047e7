//! The results that a set of thresholds lets pass.

use std::fmt;

use crate::Threshold;

/// A number, and -1, 0 or 1 for just below it, on it or just above it.
type Edge = (f64, i8);

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Passing {
    low: Edge,
    high: Edge,
    /// Stretches inside that fail, both edges included.
    holes: Vec<(Edge, Edge)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scale {
    Count,
    Percent,
    Any,
}

impl Passing {
    pub(super) fn of(thresholds: impl Iterator<Item = Threshold>, scale: Scale) -> Self {
        // For counts, above 0 is at least 1.
        let from = |n: f64, open: bool| match (scale, open) {
            (Scale::Count, true) => (n.floor() + 1.0, 0),
            (Scale::Count, false) => (n.ceil(), 0),
            _ => (n, i8::from(open)),
        };
        let until = |n: f64, open: bool| {
            let (mirrored, side) = from(-n, open);
            (0.0 - mirrored, -side)
        };
        let mut low = (
            if scale == Scale::Any {
                f64::NEG_INFINITY
            } else {
                0.0
            },
            0,
        );
        let mut high = (
            if scale == Scale::Percent {
                100.0
            } else {
                f64::INFINITY
            },
            0,
        );
        let mut holes = Vec::new();
        for threshold in thresholds {
            let (above, below) = match threshold {
                Threshold::Equal(n) => (from(n, false), until(n, false)),
                Threshold::Above(n) => (from(n, true), high),
                Threshold::AtLeast(n) => (from(n, false), high),
                Threshold::Below(n) => (low, until(n, true)),
                Threshold::AtMost(n) => (low, until(n, false)),
                Threshold::Between(a, b) => (from(a, true), until(b, true)),
                Threshold::NotEqual(n) if (n, 0) == low => (from(n, true), high),
                Threshold::NotEqual(n) => {
                    holes.push(((n, 0), (n, 0)));
                    continue;
                }
                Threshold::NotBetween(a, b) => {
                    holes.push((from(a, true), until(b, true)));
                    continue;
                }
            };
            low = if above > low { above } else { low };
            high = if below < high { below } else { high };
        }
        holes.retain(|(start, end)| *end >= low && *start <= high);
        holes.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        holes.dedup();
        Self { low, high, holes }
    }

    /// Whether everything that passes here passes `other` too.
    pub(super) fn is_within(&self, other: &Self) -> bool {
        let avoids = |(start, end): &(Edge, Edge)| {
            let before = self.holes.partition_point(|(own, _)| own <= start);
            *end < self.low
                || *start > self.high
                || self.holes[..before]
                    .last()
                    .is_some_and(|(_, own)| own >= end)
        };
        self.low >= other.low && self.high <= other.high && other.holes.iter().all(avoids)
    }
}

impl fmt::Display for Passing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        if self.low == self.high {
            parts.push(format!("= {}", self.low.0));
        } else {
            if self.low.0.is_finite() && (self.low != (0.0, 0) || self.high.0.is_infinite()) {
                parts.push(format!(
                    "{} {}",
                    if self.low.1 == 0 { "≥" } else { ">" },
                    self.low.0
                ));
            }
            if self.high.0.is_finite() {
                parts.push(format!(
                    "{} {}",
                    if self.high.1 == 0 { "≤" } else { "<" },
                    self.high.0
                ));
            }
        }
        parts.extend(self.holes.iter().map(|(start, end)| match start == end {
            true => format!("≠ {}", start.0),
            false => format!("not {} to {}", start.0, end.0),
        }));
        f.write_str(&if parts.is_empty() {
            "any result".to_owned()
        } else {
            parts.join(" and ")
        })
    }
}
