//! What a run found.

use formats::results::Reading;
use sources::{Error, Sample, Unread};

#[derive(Debug, Clone, Default)]
pub struct Outcome {
    pub checks: Vec<Checked>,
    /// Each chosen object for which there should have been data.
    pub objects: Vec<ObjectOutcome>,
    /// In all the objects that were read.
    pub rows: u64,
    /// Whether the data has more rows than were read.
    pub is_sample: bool,
    /// In the last period of a promise such as `1000 rows per day`; of several, the fewest.
    pub rows_in_period: Option<u64>,
    /// The newest value of a field with a promise of freshness; of several, the oldest of those.
    pub data_updated_at: Option<jiff::Timestamp>,
    /// The percentage of values that are not null, where completeness is promised.
    pub completeness: Option<f64>,
    /// With [`Options::explain`](crate::Options), the SQL that would have run.
    pub queries: Vec<String>,
}

/// The part of an object that was checked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Extent {
    /// Its columns and their types.
    Schema,
    /// The rows that meet this condition.
    Filter(String),
    /// The rows of this last period. `None` if the contract's cannot be read.
    Window(Option<std::time::Duration>),
}

#[derive(Debug, Clone, Default)]
pub struct ObjectOutcome {
    pub name: String,
    /// The schema in which it was found, where a database has several.
    pub schema: Option<String>,
    /// `None` unless all of them were counted.
    pub rows: Option<u64>,
    /// One for each of its service levels that was measured.
    pub readings: Vec<Reading>,
    /// The time of the newest message, if a promise of freshness goes by that.
    pub arrived_at: Option<jiff::Timestamp>,
    /// Whether a check was skipped that a run on more of the data would answer.
    pub is_partial: bool,
    /// `None` if the run was not kept to a part of it.
    pub extent: Option<Extent>,
    pub unread: Option<Unread>,
}

impl Outcome {
    /// Whether the run was kept to a part of some object.
    pub fn is_partial(&self) -> bool {
        self.objects.iter().any(|object| object.extent.is_some())
    }

    /// The first error, if no object at all could be checked.
    pub fn error(&self) -> Option<&Error> {
        let first = self.objects.first()?.unread.as_ref()?;
        let is_total = self.objects.iter().all(|object| object.unread.is_some());
        is_total.then_some(&first.error)
    }

    /// `None` if nothing failed, but a check could not run or there was none to run.
    pub fn passed(&self) -> Option<bool> {
        let any = |verdict| {
            let counts = |check: &Checked| !check.warning && check.verdict == verdict;
            self.checks.iter().any(counts)
        };
        if any(Verdict::Failed) {
            return Some(false);
        }
        (any(Verdict::Passed) && !any(Verdict::Blocked)).then_some(true)
    }
}

#[derive(Debug, Clone)]
pub struct Checked {
    /// Unique in the contract. It holds no limit, so it outlives a change of one.
    pub name: String,
    /// The name of its object.
    pub object: String,
    pub path: String,
    /// Whether a failure is only a warning.
    pub warning: bool,
    /// Whether it judges the data's age, which goes on growing after the run.
    pub is_freshness: bool,
    /// Whether it found a table or a column missing, or a column of another type.
    pub is_structural_fault: bool,
    pub verdict: Verdict,
    /// For a check that counts bad rows. Inside an array, each item is a row.
    pub failed_rows: Option<u64>,
    /// What was found, or why the check did not run.
    pub message: String,
    pub samples: Vec<Sample>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
    /// It should have run and could not: its column is missing, its SQL is refused, or there are no rows.
    Blocked,
    /// It is not this run's to answer: a rule in words, or one for another engine.
    Skipped,
}

impl Checked {
    pub fn passed(&self) -> Option<bool> {
        match self.verdict {
            Verdict::Passed => Some(true),
            Verdict::Failed => Some(false),
            Verdict::Blocked | Verdict::Skipped => None,
        }
    }
}
