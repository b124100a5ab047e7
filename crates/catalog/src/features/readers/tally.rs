//! Counts from logs that may repeat, overlap or follow each other.

use serde::{Deserialize, Serialize};

/// From when to when, in milliseconds, and how many calls.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Span(i64, i64, u64);

/// In the order of their starts, one for each. The order in which they are added does not matter.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Tally(Vec<Span>);

impl Tally {
    /// A log that starts where an earlier one did is that log again, perhaps grown.
    pub(super) fn add(&mut self, from: i64, to: i64, calls: u64) {
        let new = Span(from, to.max(from), calls);
        match self.0.binary_search_by_key(&from, |span| span.0) {
            Ok(at) if (new.2, self.0[at].1) > (self.0[at].2, new.1) => self.0[at] = new,
            Ok(_) => {}
            Err(at) => self.0.insert(at, new),
        }
    }

    /// The most that spans which do not overlap add up to, so no call counts twice.
    pub(super) fn total(&self) -> u64 {
        let mut best = vec![0_u64; self.0.len() + 1];
        for (at, Span(_, to, calls)) in self.0.iter().enumerate().rev() {
            let next = self.0.partition_point(|span| span.0 < *to).max(at + 1);
            best[at] = best[at + 1].max(best[next].saturating_add(*calls));
        }
        best[0]
    }

    pub(super) fn starts(&self) -> impl Iterator<Item = i64> {
        self.0.iter().map(|span| span.0)
    }

    pub(super) fn forget_before(&mut self, time: i64) {
        self.0.retain(|span| span.1 >= time);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
