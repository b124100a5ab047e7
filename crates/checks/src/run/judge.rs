//! What each check asks of the scan, and what it makes of the answer.

use std::time::Duration;

use contract::Threshold;
use contract::quantity::format_duration;
use formats::results::Measured;
use jiff::Timestamp;
use sources::Malformed;
use sources::text::{counted, grouped};

use super::empty::NO_ROWS;
use super::measures::{Answers, Measure, Measures};
use super::{Finding, Run, zones};
use crate::Verdict;
use crate::plan::{Fault, Planned, Test};
use crate::sql::Compiler;

/// How far another machine's clock may be ahead, in seconds. A later time says nothing of freshness.
pub const CLOCK_SKEW: i64 = 300;

pub struct Scan {
    pub rows: u64,
    pub malformed: Malformed,
    pub answers: Answers,
}

/// The error says why the check cannot run.
pub fn ask(
    compiler: &Compiler,
    planned: &Planned,
    now: Timestamp,
    measures: &mut Measures,
) -> Result<Vec<Measure>, String> {
    let (plan, dialect) = (compiler.plan, compiler.dialect);
    let epoch = |node: usize| compiler.epoch(node, zones::of_field(plan.nodes[node].field, now)?);
    let latest = now.as_second() + CLOCK_SKEW;
    let mut with_rows =
        |scope, aggregate| vec![measures.add(scope, aggregate), measures.rows(scope)];
    Ok(match &planned.test {
        Test::Values(node, Fault::WrongType) if !compiler.slot(*node)?.fallible => Vec::new(),
        Test::Values(node, fault) => {
            with_rows(plan.scope(*node), compiler.count(*node, fault)?.rows)
        }
        Test::Duplicates(nodes) => {
            let scope = compiler.shared_scope(nodes)?;
            with_rows(scope, dialect.count_repeats(&compiler.keys(nodes)?))
        }
        Test::Reference { from, .. } => {
            compiler.keys(from)?;
            vec![measures.rows(compiler.shared_scope(from)?)]
        }
        Test::Fresh(node, _) => {
            let at = epoch(*node)?;
            let newest = format!("MAX(CASE WHEN {at} <= {latest} THEN {at} END)");
            with_rows(plan.scope(*node), newest)
        }
        Test::RecentRows(node, period) => {
            let (at, since) = (epoch(*node)?, now.as_second() as f64 - period.as_secs_f64());
            let recent = dialect.count_where(&format!("{at} BETWEEN {since} AND {latest}"));
            with_rows(plan.scope(*node), recent)
        }
        Test::Complete(nodes) => {
            let mut all = Vec::new();
            for node in nodes {
                // A column that is missing has no values.
                let raw = compiler.slot(*node).map_or("NULL".into(), |slot| slot.raw);
                all.extend(with_rows(plan.scope(*node), format!("COUNT({raw})")));
            }
            all
        }
        Test::Faulty(why) => return Err(why.clone()),
        Test::Readable | Test::Present(_) | Test::RowCount | Test::Sql(..) | Test::Skipped(_) => {
            Vec::new()
        }
    })
}

impl Run<'_> {
    pub(super) fn judge(
        &mut self,
        compiler: &Compiler,
        planned: &Planned,
        asked: &[Measure],
        scan: &Scan,
    ) -> Result<Finding, String> {
        match &planned.test {
            Test::Sql(query, node) => self.run_sql(compiler, planned, query, *node),
            Test::Reference { from, table, to } => {
                let rows = scan.answers.count(asked[0])?;
                self.follow_reference(compiler, planned, (from, *table, to), rows)
            }
            _ => self.read_scan(compiler, planned, asked, scan),
        }
    }

    fn read_scan(
        &mut self,
        compiler: &Compiler,
        planned: &Planned,
        asked: &[Measure],
        scan: &Scan,
    ) -> Result<Finding, String> {
        let plan = compiler.plan;
        let count = |index: usize| scan.answers.count(asked[index]);
        let noun = |node: usize| {
            if plan.scope(node).is_some() {
                "item"
            } else {
                "row"
            }
        };
        let all_rows = scan.rows + scan.malformed.count;
        let measured = |number: f64, words: String| {
            Finding::judged(planned.allows(number), words + &demand(planned, number))
        };
        Ok(match &planned.test {
            Test::Readable => bad_rows(planned, scan.malformed.count, all_rows, "row", "malformed"),
            Test::Present(node) => match compiler.stored_name(*node) {
                Ok(_) => Finding::judged(true, "the column is there"),
                Err(why) => Finding::judged(false, why),
            },
            Test::Values(node, fault @ Fault::WrongType) if asked.is_empty() => {
                let at = &plan.nodes[*node];
                match compiler.slot(*node)?.mismatch {
                    Some(found) => Finding::judged(
                        false,
                        format!("the column is {found}, {}", fault.describe(at)),
                    ),
                    None => bad_rows(planned, 0, scan.rows, "row", &fault.describe(at)),
                }
            }
            Test::Values(node, fault) => {
                let what = fault.describe(&plan.nodes[*node]);
                bad_rows(planned, count(0)?, count(1)?, noun(*node), &what)
            }
            Test::Duplicates(nodes) => {
                let names: Vec<_> = nodes.iter().map(|node| plan.label(*node)).collect();
                let what = format!("repeating another's {}", names.join(", "));
                bad_rows(planned, count(0)?, count(1)?, noun(nodes[0]), &what)
            }
            Test::RowCount => measured(all_rows as f64, counted(all_rows, "row")),
            Test::RecentRows(_, period) => {
                let (rows, period) = (count(0)?, format_duration(*period));
                let fewest = self
                    .outcome
                    .rows_in_period
                    .map_or(rows, |other| other.min(rows));
                self.outcome.rows_in_period = Some(fewest);
                measured(
                    rows as f64,
                    format!("{} in the last {period}", counted(rows, "row")),
                )
                .measuring(Measured::RowsInPeriod(rows as i64))
            }
            Test::Fresh(_, limit) => {
                let newest = scan.answers.number(asked[0])?;
                let newest = newest.and_then(|seconds| Timestamp::from_second(seconds as i64).ok());
                let newest = newest.map(|newest| newest.min(self.options.now));
                freshness(newest, all_rows, self.options.now, *limit)
            }
            Test::Complete(_) => {
                let sum = |first: usize| {
                    (first..asked.len())
                        .step_by(2)
                        .map(count)
                        .sum::<Result<u64, _>>()
                };
                let (given, all) = (sum(0)?, sum(1)?);
                if all == 0 {
                    return Ok(Finding::judged(false, NO_ROWS));
                }
                let share = given as f64 * 100.0 / all as f64;
                let lowest = self
                    .outcome
                    .completeness
                    .map_or(share, |other| other.min(share));
                self.outcome.completeness = Some(lowest);
                measured(
                    share,
                    format!("{}% of the values are there", rounded(share)),
                )
                .measuring(Measured::Completeness(share))
            }
            Test::Skipped(why) => Finding::new(Verdict::Skipped, why),
            Test::Faulty(_) | Test::Sql(..) | Test::Reference { .. } => {
                return Err("a scan cannot answer it".into());
            }
        })
    }
}

pub fn bad_rows(planned: &Planned, bad: u64, all: u64, noun: &str, what: &str) -> Finding {
    let share = bad as f64 * 100.0 / all.max(1) as f64;
    let measured = if planned.percent { share } else { bad as f64 };
    let mut message = format!("{} of {} {what}", grouped(bad), counted(all, noun));
    if planned.percent {
        message += &format!(" ({}%)", rounded(share));
    }
    if !planned.tolerates_nothing() {
        message += &demand(planned, measured);
    }
    Finding {
        failed_rows: Some(bad),
        ..Finding::judged(planned.allows(measured), message)
    }
}

pub fn freshness(newest: Option<Timestamp>, rows: u64, now: Timestamp, limit: Duration) -> Finding {
    let Some(newest) = newest else {
        return match rows {
            0 => Finding::judged(false, NO_ROWS),
            _ => Finding::judged(false, "no row has a time that is in the past")
                .measuring(Measured::NoTime),
        };
    };
    let age = now.duration_since(newest).unsigned_abs();
    let unit = match age.as_secs() {
        0..120 => 1,
        120..7200 => 60,
        7200..172_800 => 3600,
        _ => 86_400,
    };
    let about = format_duration(Duration::from_secs(age.as_secs() / unit * unit));
    let message = format!(
        "the newest row is {about} old ({newest:.0}); must be within {}",
        format_duration(limit)
    );
    Finding::judged(age <= limit, message).measuring(Measured::Time(newest))
}

fn rounded(share: f64) -> f64 {
    (share * 1e4).round() / 1e4
}

/// `; must be at most 2%`.
pub fn demand(planned: &Planned, measured: f64) -> String {
    let is_share = planned.percent || matches!(planned.test, Test::Complete(_));
    let unit = if is_share { "%" } else { "" };
    let words = |threshold: &Threshold| match *threshold {
        Threshold::Equal(n) if planned.is_boolean => (n == 1.0).to_string(),
        Threshold::Equal(n) => format!("{n}{unit}"),
        Threshold::NotEqual(n) => format!("other than {n}{unit}"),
        Threshold::Above(n) => format!("above {n}{unit}"),
        Threshold::AtLeast(n) => format!("at least {n}{unit}"),
        Threshold::Below(n) => format!("below {n}{unit}"),
        Threshold::AtMost(n) => format!("at most {n}{unit}"),
        Threshold::Between(low, high) => {
            let on_an_end = measured == low || measured == high;
            let note = if on_an_end {
                " (ODCS leaves both ends out of a range)"
            } else {
                ""
            };
            format!("above {low}{unit} and below {high}{unit}{note}")
        }
        Threshold::NotBetween(low, high) => format!("at most {low}{unit} or at least {high}{unit}"),
    };
    let all: Vec<_> = planned.thresholds.iter().map(words).collect();
    format!("; must be {}", all.join(" and "))
}
