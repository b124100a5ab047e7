//! What was measured for each service level.

use std::collections::HashSet;
use std::mem::discriminant;

use contract::ServiceLevel;
use formats::results::{Measured, Reading};

use super::Finding;
use crate::Verdict;
use crate::plan::{Planned, Test};

/// Of a promise with several fields in one object, the worst is kept.
pub fn of(planned: &[Planned], findings: &[Finding]) -> Vec<Reading> {
    let mut all = Vec::new();
    for (planned, finding) in planned.iter().zip(findings) {
        let value = match (&planned.test, finding.verdict) {
            (Test::Fresh(..), Verdict::Blocked) => Some(Measured::TimeUnreadable),
            _ => finding.measured,
        };
        if let (Some(level), Some(value)) = (&planned.level, value) {
            all.push((finding.verdict != Verdict::Failed, level, value));
        }
    }
    all.sort_by_key(|(is_kept, _, value)| match value {
        Measured::Time(time) => (*is_kept, Some(*time)),
        _ => (*is_kept, None),
    });
    // A key tells promises apart only within their kind.
    let mut seen = HashSet::new();
    all.retain(|(_, level, _)| seen.insert((discriminant(&level.promise), level.key())));
    let reading = |(_, level, value): (_, &ServiceLevel, _)| Reading {
        promise: level.key(),
        value,
    };
    all.into_iter().map(reading).collect()
}
