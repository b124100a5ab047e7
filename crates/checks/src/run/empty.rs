//! An object without rows. No check on it has shown anything, unless the contract allows it.

use super::Finding;
use super::separate::NO_VALUE;
use crate::Verdict;
use crate::plan::{Planned, TablePlan, Test};

pub const NO_ROWS: &str = "there are no rows";

/// What stands for each check that would have passed.
pub fn nothing_shown(plan: &TablePlan) -> Finding {
    if plan.allows_empty {
        return Finding::judged(true, format!("{NO_ROWS}, which the contract allows"));
    }
    Finding::blocked(format!(
        "{NO_ROWS} to check; if {} may be empty, give it the custom property `allowEmpty: true`",
        plan.object.name
    ))
}

/// What a check found on no rows, as it counts.
pub fn revise(plan: &TablePlan, planned: &Planned, found: Finding) -> Finding {
    let says_nothing = match (&planned.test, found.verdict) {
        (_, Verdict::Skipped) => false,
        (_, Verdict::Blocked) => found.message == NO_VALUE,
        (_, Verdict::Passed) => !plan.allows_empty,
        (Test::Fresh(..), Verdict::Failed) => plan.allows_empty,
        (Test::Complete(_), Verdict::Failed) => true,
        // A count of bad rows, unlike a missing column or too few rows.
        (_, Verdict::Failed) => found.failed_rows.is_some(),
    };
    if !says_nothing {
        return found;
    }
    Finding {
        measured: found.measured,
        ..nothing_shown(plan)
    }
}
