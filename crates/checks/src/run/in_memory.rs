//! A run on records in memory, which may be only a part of the data.

use std::sync::Arc;

use contract::results::{Measured, Reading};
use contract::{Contract, Promise};
use jiff::Timestamp;

use super::judge::{CLOCK_SKEW, freshness};
use super::{empty, on_large_stack, run_on};
use crate::files::Files;
use crate::plan::{Planned, TablePlan, Test, plan};
use crate::{Error, Options, Outcome};

pub struct Records {
    /// Its place in the contract.
    pub object: usize,
    pub json_lines: Arc<[u8]>,
    /// Why a total cannot be judged, unless they are all of the data.
    pub why_partial: Option<&'static str>,
    /// When each was written, which serves a promise of freshness that names no field.
    pub arrivals: Vec<Option<Timestamp>>,
}

pub fn check(
    contract: &Contract,
    records: &Records,
    options: &Options,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Outcome, Error> {
    on_large_stack(|runtime| {
        let mut plans = plan(contract);
        let mut is_partial = false;
        for planned in &mut plans[records.object].checks {
            if let Some(why) = records.why_partial.filter(|_| needs_the_whole(planned)) {
                planned.test = Test::Skipped(why.into());
                is_partial = true;
            }
        }
        let lines = records.json_lines.clone();
        let mut engine = Files::in_memory(lines, &plans[records.object], options, runtime);
        let mut outcome = run_on(&mut engine, &plans, vec![records.object], options, progress);
        outcome.objects[0].is_partial |= is_partial;
        judge_by_arrival(&plans[records.object], records, options.now, &mut outcome);
        Ok(outcome)
    })
}

/// A sample shows a share, and any fault of which none is allowed. It shows no total.
fn needs_the_whole(planned: &Planned) -> bool {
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

fn judge_by_arrival(plan: &TablePlan, records: &Records, now: Timestamp, outcome: &mut Outcome) {
    let past = records.arrivals.iter().flatten();
    let past = past.filter(|time| time.as_second() <= now.as_second() + CLOCK_SKEW);
    let newest = past.max().map(|newest| now.min(*newest));
    let messages = records.arrivals.len() as u64;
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
