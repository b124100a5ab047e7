//! A run: find the tables, scan each once, then ask what a scan cannot answer.

pub mod in_memory;
mod judge;
mod measures;
mod samples;
mod separate;

use contract::Contract;

use crate::database::Database;
use crate::engine::{Engine, Found};
use crate::files::Files;
use crate::outcome::cause;
use crate::plan::{Planned, TablePlan, Test, choose, plan};
use crate::sql::Compiler;
use crate::{Checked, Error, Options, Outcome, Source, Verdict};

/// DataFusion plans by recursion, and a wide table goes deep.
const STACK_BYTES: usize = 64 << 20;

/// Runs a contract's promises on data. `progress` is told what is being done.
pub fn check(
    contract: &Contract,
    source: &Source,
    options: &Options,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Outcome, Error> {
    on_large_stack(|runtime| run(contract, source, options, progress, runtime))
}

fn on_large_stack(
    run: impl FnOnce(&tokio::runtime::Handle) -> Result<Outcome, Error> + Send,
) -> Result<Outcome, Error> {
    let cannot_start = |error| Error::Unreachable(format!("cannot start: {}", cause(&error)));
    let work = || {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .thread_stack_size(STACK_BYTES)
            .enable_all()
            .build()
            .map_err(cannot_start)?;
        let outcome = run(runtime.handle());
        runtime.shutdown_background();
        outcome
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let joined = thread
            .spawn_scoped(scope, work)
            .map_err(cannot_start)?
            .join();
        joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn run(
    contract: &Contract,
    source: &Source,
    options: &Options,
    progress: &dyn Fn(&str),
    runtime: &tokio::runtime::Handle,
) -> Result<Outcome, Error> {
    let plans = plan(contract);
    let chosen = choose(&plans, &options.objects)?;
    progress("Looking for the data");
    let mut engine: Box<dyn Engine> = match source {
        Source::Files(location) => {
            Box::new(Files::new(location, &plans, &chosen, options, runtime)?)
        }
        _ => Box::new(Database::connect(source, options, runtime)?),
    };
    run_on(engine.as_mut(), &plans, chosen, options, progress)
}

fn run_on(
    engine: &mut dyn Engine,
    plans: &[TablePlan],
    chosen: Vec<usize>,
    options: &Options,
    progress: &dyn Fn(&str),
) -> Result<Outcome, Error> {
    let is_referred_to = |index: usize| {
        let mut checks = chosen.iter().flat_map(|chosen| &plans[*chosen].checks);
        checks.any(|check| match check.test {
            Test::Reference { table, .. } => table == index,
            Test::Sql(..) => true,
            _ => false,
        })
    };
    let mut found = Vec::new();
    for (index, plan) in plans.iter().enumerate() {
        let is_needed = chosen.contains(&index) || is_referred_to(index);
        found.push(if is_needed {
            engine.open(plan)?
        } else {
            Found::NotGiven
        });
    }
    let mut run = Run {
        engine,
        plans,
        found: &found,
        options,
        progress,
        outcome: Outcome::default(),
        newest_times: Vec::new(),
    };
    for index in chosen {
        run.check_table(index)?;
    }
    // One field whose age is unknown makes the data's age unknown.
    let newest_times: Option<Vec<_>> = run.newest_times.into_iter().collect();
    run.outcome.data_updated_at =
        newest_times.and_then(|newest_times| newest_times.into_iter().min());
    Ok(run.outcome)
}

struct Run<'a> {
    engine: &'a mut dyn Engine,
    plans: &'a [TablePlan<'a>],
    found: &'a [Found],
    options: &'a Options,
    progress: &'a dyn Fn(&str),
    outcome: Outcome,
    /// The newest time of each field with a promise of freshness.
    newest_times: Vec<Option<jiff::Timestamp>>,
}

/// What became of one check.
struct Finding {
    verdict: Verdict,
    failed_rows: Option<u64>,
    message: String,
}

impl Finding {
    fn new(verdict: Verdict, message: impl Into<String>) -> Self {
        Self {
            verdict,
            failed_rows: None,
            message: message.into(),
        }
    }

    fn judged(passed: bool, message: impl Into<String>) -> Self {
        Self::new(
            if passed {
                Verdict::Passed
            } else {
                Verdict::Failed
            },
            message,
        )
    }

    fn blocked(why: impl Into<String>) -> Self {
        Self::new(Verdict::Blocked, why)
    }

    fn of(self, planned: &Planned) -> Checked {
        Checked {
            name: planned.name.clone(),
            path: planned.path.clone(),
            warning: planned.warning,
            is_freshness: matches!(planned.test, Test::Fresh(..)),
            verdict: self.verdict,
            failed_rows: self.failed_rows,
            message: self.message,
            samples: Vec::new(),
        }
    }
}

impl<'a> Run<'a> {
    fn compiler(&self, index: usize) -> Option<Compiler<'a>> {
        let Found::Table(table) = &self.found[index] else {
            return None;
        };
        Some(Compiler {
            dialect: self.engine.dialect(),
            plan: &self.plans[index],
            table,
        })
    }

    fn check_table(&mut self, index: usize) -> Result<(), Error> {
        let plan = &self.plans[index];
        let Some(compiler) = self.compiler(index) else {
            self.pass_over(index);
            return Ok(());
        };
        (self.progress)(&format!("Scanning {}", plan.object.name));
        let mut measures = measures::Measures::default();
        let rows = measures.rows(None);
        let asked: Vec<_> = (plan.checks.iter())
            .map(|planned| judge::ask(&compiler, planned, self.options.now, &mut measures))
            .collect();
        let answers = measures.take(self.engine, &compiler)?;
        let scan = judge::Scan {
            rows: answers.count(rows).map_err(Error::Unreachable)?,
            malformed: self.engine.malformed(compiler.table),
            answers,
        };
        self.outcome.rows += scan.rows + scan.malformed.count;
        let mut checks = Vec::new();
        for (planned, asked) in plan.checks.iter().zip(asked) {
            let finding = match asked {
                Ok(asked) => self.judge(&compiler, planned, &asked, &scan)?,
                Err(why) => Finding::blocked(why),
            };
            if matches!(planned.test, Test::Fresh(..)) && finding.verdict == Verdict::Blocked {
                self.newest_times.push(None);
            }
            checks.push(finding.of(planned));
        }
        if self.options.samples > 0 {
            (self.progress)(&format!("Finding failed rows of {}", plan.object.name));
            self.add_samples(&compiler, &scan, &mut checks);
        }
        self.outcome.checks.extend(checks);
        Ok(())
    }

    fn pass_over(&mut self, index: usize) {
        for planned in &self.plans[index].checks {
            let finding = match (&self.found[index], &planned.test) {
                (_, Test::Skipped(why)) => Finding::new(Verdict::Skipped, why),
                (Found::Missing(why), Test::Readable) => Finding::judged(false, why),
                (Found::Missing(why), _) => Finding::blocked(why),
                _ => Finding::new(Verdict::Skipped, "its object's data was not given"),
            };
            if matches!(planned.test, Test::Fresh(..)) {
                self.newest_times.push(None);
            }
            self.outcome.checks.push(finding.of(planned));
        }
    }
}
