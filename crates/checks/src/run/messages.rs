//! What differs for a stream: its messages may be only a part of it, and may not all be rows.

use contract::Promise;
use formats::results::{Measured, Reading};
use jiff::Timestamp;
use sources::text::{counted, grouped};
use sources::{MessageSample, Rejected};

use super::empty;
use super::judge::{CLOCK_SKEW, freshness};
use crate::plan::{Planned, TablePlan, Test};
use crate::{Checked, Outcome, Verdict};

/// Skips the checks that need every message, unless all are rows. Returns whether it skipped any.
pub fn skip_totals(plan: &mut TablePlan, sample: &MessageSample) -> bool {
    let why = match (sample.is_whole, rejected_in_all(sample)) {
        (true, 0) => return false,
        (true, _) => "it needs every message, and some could not be read",
        (false, _) => "a sample of the messages cannot answer it",
    };
    let mut has_skipped = false;
    for planned in plan
        .checks
        .iter_mut()
        .filter(|planned| needs_the_whole(planned))
    {
        planned.test = Test::Skipped(why.into());
        has_skipped = true;
    }
    has_skipped
}

/// Adds what the messages show beside their rows: when they came, and which were rejected.
pub fn complete(outcome: &mut Outcome, plan: &TablePlan, sample: &MessageSample, now: Timestamp) {
    judge_by_arrival(plan, sample, now, outcome);
    let all = sample.arrivals.len() as u64;
    let check = |rejected| rejection_check(&plan.object.name, rejected, all);
    let mut checks = Vec::from_iter(sample.rejected.iter().map(check));
    // Every record is a row by now, so the checks above take the place of this one.
    let is_readable = |planned: &Planned| matches!(planned.test, Test::Readable);
    if let Some(place) = plan.checks.iter().position(is_readable) {
        let readable = outcome.checks.remove(place);
        // Without a message they have shown as little as it has.
        for check in checks.iter_mut().filter(|_| all == 0) {
            check.verdict = readable.verdict;
            check.failed_rows = readable.failed_rows;
            check.message.clone_from(&readable.message);
        }
    }
    outcome.checks.splice(0..0, checks);
    outcome.rows += rejected_in_all(sample);
    outcome.is_sample = !sample.is_whole;
    outcome.objects[0].rows = sample.is_whole.then_some(outcome.rows);
}

fn rejected_in_all(sample: &MessageSample) -> u64 {
    sample.rejected.iter().map(|rejected| rejected.count).sum()
}

fn rejection_check(object: &str, rejected: &Rejected, all: u64) -> Checked {
    let Rejected {
        label,
        what,
        count,
        samples,
    } = rejected;
    Checked {
        name: format!("{object}: {label}").replace(char::is_control, " "),
        object: object.to_owned(),
        path: object.to_owned(),
        warning: false,
        is_freshness: false,
        is_structural_fault: false,
        verdict: match count {
            0 => Verdict::Passed,
            _ => Verdict::Failed,
        },
        failed_rows: Some(*count),
        message: format!("{} of {} {what}", grouped(*count), counted(all, "message")),
        samples: samples.clone(),
    }
}

/// A sample shows a share, and any fault of which none is allowed. It shows no total.
pub fn needs_the_whole(planned: &Planned) -> bool {
    match &planned.test {
        Test::RowCount | Test::RecentRows(..) | Test::Reference { .. } => true,
        Test::Values(..) => !planned.percent && !planned.tolerates_nothing(),
        Test::Duplicates(_) => !planned.tolerates_nothing(),
        Test::Sql(query, _) => !(planned.tolerates_nothing() && counts_single_rows(query)),
        _ => false,
    }
}

/// `SELECT COUNT(*) FROM t WHERE ...`, in which no row's fate depends on another row.
fn counts_single_rows(query: &str) -> bool {
    let query = query.to_lowercase();
    let words = query.split(|c: char| c.is_whitespace() || "()".contains(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let combines = |word: &&str| ["select", "group", "having", "join", "over"].contains(word);
    match &words[..] {
        ["select", "count", _, "from", rest @ ..]
        | ["select", "count", _, "as", _, "from", rest @ ..] => !rest.iter().any(combines),
        _ => false,
    }
}

/// For a promise of freshness that names no field.
fn judge_by_arrival(
    plan: &TablePlan,
    sample: &MessageSample,
    now: Timestamp,
    outcome: &mut Outcome,
) {
    let past = sample.arrivals.iter().flatten();
    let past = past.filter(|time| time.as_second() <= now.as_second() + CLOCK_SKEW);
    let newest = past.max().map(|newest| now.min(*newest));
    let messages = sample.arrivals.len() as u64;
    for (place, planned) in plan.checks.iter().enumerate() {
        let (Some(level), Test::Skipped(_)) = (&planned.level, &planned.test) else {
            continue;
        };
        let Promise::Freshness(limit) = level.promise else {
            continue;
        };
        let mut finding = freshness(newest, messages, now, limit);
        if messages == 0 && plan.allows_empty {
            finding = empty::nothing_shown(plan);
        }
        let object = &mut outcome.objects[0];
        object.arrived_at = newest;
        if finding.measured == Some(Measured::NoTime) {
            object.readings.push(Reading {
                promise: level.key(),
                value: Measured::NoTime,
            });
        }
        // `None` sorts first, so an unknown age stays unknown.
        let has_clock = outcome.checks.iter().any(|check| check.is_freshness);
        outcome.data_updated_at = if has_clock {
            outcome.data_updated_at.min(newest)
        } else {
            newest
        };
        outcome.checks[place] = finding.of(plan, planned);
        outcome.checks[place].is_freshness = true;
    }
}
