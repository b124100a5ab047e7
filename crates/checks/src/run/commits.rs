//! Freshness that names no field, where the platform knows when a table's rows last changed.

use contract::{Promise, ServiceLevel};
use formats::results::Measured;
use sources::{Found, QueryError};

use super::judge::freshness;
use super::{Finding, Run};
use crate::plan::{Planned, Test};

/// Whether the finding is about the data's age.
pub fn tells_age(planned: &Planned, finding: &Finding) -> bool {
    let is_dated = matches!(
        finding.measured,
        Some(Measured::Time(_) | Measured::TimeUnreadable)
    );
    is_dated || matches!(planned.test, Test::Fresh(..))
}

impl Run<'_> {
    /// Not for an empty table, whose last commit may be the one that emptied it.
    pub(super) fn date_by_commits(&mut self, index: usize, findings: &mut [Finding]) {
        let Found::Table(table) = &self.found[index] else {
            return;
        };
        let (now, mut changed) = (self.options.now, None);
        for (planned, finding) in self.plans[index].checks.iter().zip(findings) {
            let (
                Test::Skipped(_),
                Some(ServiceLevel {
                    promise: Promise::Freshness(limit),
                    ..
                }),
            ) = (&planned.test, &planned.level)
            else {
                continue;
            };
            if planned.path != self.plans[index].object.name {
                continue;
            }
            let unreadable = |why: &str| Finding::blocked(why).measuring(Measured::TimeUnreadable);
            *finding = match changed.get_or_insert_with(|| self.connection.last_change(table)) {
                Ok(None) => continue,
                Ok(Some(time)) => {
                    let mut found = freshness(Some(now.min(*time)), 1, now, *limit);
                    found.message =
                        found
                            .message
                            .replacen("newest row", "last change of its rows", 1);
                    found
                }
                Err(QueryError::Refused(why) | QueryError::Stopped(why)) => unreadable(why),
                Err(QueryError::Fatal(error)) => unreadable(&error.to_string()),
            };
        }
    }
}
