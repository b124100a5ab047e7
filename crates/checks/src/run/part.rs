//! A run that keeps to a part of a table. It answers only what that part can show.

use contract::quantity::format_duration;
use formats::results::Measured;
use sources::Unread;

use super::empty::NO_ROWS;
use super::messages::needs_the_whole;
use super::{Finding, Run, zones};
use crate::plan::{Fault, Planned, TablePlan, Test, Window};
use crate::sql::{Compiler, custom};
use crate::{Extent, ObjectOutcome, Options, Verdict};

const NO_ROW_READ: &str = "it needs rows, and --schema-only reads none";
const NEEDS_ALL: &str = "it needs all the rows, and only some were read";

pub enum Part<'a> {
    Schema,
    Filter(&'a str),
    /// The error says what is wrong with it.
    Window(Result<Window, String>),
}

impl<'a> Part<'a> {
    /// `None` for the whole table.
    pub fn of(plan: &TablePlan, options: &'a Options) -> Option<Self> {
        match &options.condition {
            _ if options.schema_only => Some(Self::Schema),
            Some(condition) => Some(Self::Filter(condition)),
            None if options.whole => None,
            None => plan.window().map(Self::Window),
        }
    }

    pub fn extent(&self) -> Extent {
        match self {
            Self::Schema => Extent::Schema,
            Self::Filter(condition) => Extent::Filter((*condition).to_owned()),
            Self::Window(window) => Extent::Window(window.as_ref().ok().map(|own| own.period)),
        }
    }

    /// Why the check is not this run's to answer, whatever the data is.
    pub fn skips(&self, planned: &Planned) -> Option<&'static str> {
        match (self, &planned.test) {
            (_, Test::Skipped(_) | Test::Readable | Test::Present(_)) => None,
            (_, Test::Values(_, Fault::WrongType)) => None,
            (Self::Schema, _) => Some(NO_ROW_READ),
            (Self::Window(_), Test::RowCount | Test::RecentRows(..)) => None,
            (_, Test::Reference { .. }) if planned.tolerates_nothing() => None,
            (_, Test::Sql(query, _)) if !custom::names_its_table(query) => Some(NEEDS_ALL),
            _ => needs_the_whole(planned).then_some(NEEDS_ALL),
        }
    }
}

/// What the names and types of the columns show.
fn by_columns(compiler: &Compiler, planned: &Planned) -> Option<Finding> {
    Some(match &planned.test {
        Test::Readable => Finding::judged(true, "the table is there"),
        Test::Present(node) => match compiler.stored_name(*node) {
            Ok(_) => Finding::judged(true, "the column is there"),
            Err(why) => Finding::judged(false, why),
        },
        Test::Values(node, fault @ Fault::WrongType) => {
            let slot = compiler.slot(*node).ok().filter(|slot| !slot.fallible)?;
            let wrong = fault.describe(&compiler.plan.nodes[*node]);
            match slot.mismatch {
                Some(found) => Finding::judged(false, format!("the column is {found}, {wrong}")),
                None => Finding::judged(true, "the column has this type"),
            }
        }
        Test::Skipped(why) => Finding::new(Verdict::Skipped, why),
        _ => return None,
    })
}

fn without_rows(compiler: &Compiler, verdict: Verdict, why: &str) -> Vec<Finding> {
    let judge = |own| by_columns(compiler, own).unwrap_or_else(|| Finding::new(verdict, why));
    compiler.plan.checks.iter().map(judge).collect()
}

/// Whether the window cannot answer it, or cannot hold its failure against the table.
fn is_about_the_table(window: Window, planned: &Planned) -> bool {
    match planned.test {
        Test::RecentRows(node, period) => node != window.node || period > window.period,
        Test::RowCount => true,
        _ => false,
    }
}

impl Run<'_> {
    pub(super) fn check_part(
        &mut self,
        whole: &Compiler,
        part: &Part,
        object: &mut ObjectOutcome,
    ) -> Result<Vec<Finding>, Unread> {
        let plan = whole.plan;
        let (condition, window) = match part {
            Part::Schema => return Ok(without_rows(whole, Verdict::Skipped, NO_ROW_READ)),
            Part::Filter(written) => {
                let condition = whole.users_condition(written, &self.options.functions);
                (condition.map_err(Unread::because)?, None)
            }
            Part::Window(window) => match window.clone().and_then(|own| self.recent(whole, own)) {
                Ok(condition) => (condition, window.clone().ok()),
                // To read all of the table instead could cost a fortune.
                Err(why) => return Ok(without_rows(whole, Verdict::Blocked, &why)),
            },
        };
        let some = Compiler {
            condition: Some(&condition),
            ..*whole
        };
        let is_total = |planned| window.is_some_and(|own| is_about_the_table(own, planned));
        let is_asked = |planned| part.skips(planned).is_none() && !is_total(planned);
        let asked = Vec::from_iter(plan.checks.iter().map(is_asked));
        let mut findings = self.check_table(&some, &asked, object)?;
        object.rows = None;

        let nothing = match window {
            Some(own) => format!("no row is from the last {}", format_duration(own.period)),
            None => "no row meets the condition".to_owned(),
        };
        let mut again = Vec::new();
        for (planned, finding) in plan.checks.iter().zip(&mut findings) {
            let is_fresh = finding.verdict == Verdict::Passed
                && matches!(finding.measured, Some(Measured::Time(_)));
            let may_be_late = matches!(planned.test, Test::Fresh(..)) && !is_fresh;
            if may_be_late && window.is_none() {
                *finding = Finding::blocked("no fresh row meets the condition, and others may");
            } else if finding.verdict == Verdict::Blocked && finding.message.starts_with(NO_ROWS) {
                finding.message.clone_from(&nothing);
            }
            again.push(is_total(planned) || (may_be_late && window.is_some()));
        }
        if again.contains(&true) {
            let rows_read = self.outcome.rows;
            let totals = self.check_table(whole, &again, object)?;
            self.outcome.rows = rows_read;
            for (at, total) in totals.into_iter().enumerate().filter(|(at, _)| again[*at]) {
                findings[at] = total;
            }
        }
        Ok(findings)
    }

    fn recent(&self, compiler: &Compiler, window: Window) -> Result<String, String> {
        let now = self.options.now;
        let east = zones::of_field(compiler.plan.nodes[window.node].field, now)?;
        let length = i64::try_from(window.period.as_secs()).unwrap_or(i64::MAX);
        compiler.since(
            window.node,
            now.as_second().saturating_sub(length).max(0),
            east,
        )
    }
}
