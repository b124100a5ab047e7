//! A run: find the tables, scan each once, then ask what a scan cannot answer.

mod commits;
mod empty;
mod explain;
mod judge;
mod measures;
mod messages;
mod part;
mod readings;
mod samples;
mod separate;
mod zones;

use contract::Contract;
use formats::results::Measured;
use sources::{Connection, Data, Error, Found, Request, Sample, Source, Unread, Wanted, cause};

use crate::plan::{Fault, Planned, TablePlan, Test, choose, outside_targets, plan_with};
use crate::sql::Compiler;
use crate::{Checked, ObjectOutcome, Options, Outcome, Verdict};
use part::Part;

/// An engine in this process plans by recursion, and a wide table goes deep.
const STACK_BYTES: usize = 64 << 20;

/// Runs a contract's promises on data. `progress` is told what is being done. The error is for
/// what stops all objects alike; one that cannot be read has [`ObjectOutcome::unread`].
pub fn check(
    contract: &Contract,
    source: &dyn Source,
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
    source: &dyn Source,
    options: &Options,
    progress: &dyn Fn(&str),
    runtime: &tokio::runtime::Handle,
) -> Result<Outcome, Error> {
    let targets = match source.has_other_tables() {
        true => outside_targets(contract),
        false => Vec::new(),
    };
    let mut plans = plan_with(contract, &targets);
    let chosen = choose(&plans[..contract.objects.len()], &options.objects)?;
    let tables = Vec::from_iter(plans.iter().map(|plan| plan.wanted(contract)));
    progress("Looking for the data");
    let data = source.open(&Request {
        tables: &tables,
        chosen: &chosen,
        options: &options.source,
        samples: options.samples,
        runtime,
        progress,
    })?;
    Ok(match data {
        Data::Tables(mut connection) if options.explain => {
            let mut dry = explain::DryRun {
                connection: connection.as_mut(),
                queries: Vec::new(),
            };
            let options = Options {
                samples: 0,
                ..options.clone()
            };
            let outcome = run_on(&mut dry, &mut plans, &tables, chosen, &options, progress);
            Outcome {
                queries: dry.queries,
                ..outcome
            }
        }
        Data::Tables(mut connection) => run_on(
            connection.as_mut(),
            &mut plans,
            &tables,
            chosen,
            options,
            progress,
        ),
        Data::Messages(mut connection, sample) => {
            // The newest messages are a window already.
            let options = &Options {
                whole: true,
                ..options.clone()
            };
            let at = sample.table;
            let is_partial = messages::skip_totals(&mut plans[at], &sample);
            let mut outcome = run_on(
                connection.as_mut(),
                &mut plans,
                &tables,
                vec![at],
                options,
                progress,
            );
            outcome.objects[0].is_partial |= is_partial;
            messages::complete(&mut outcome, &plans[at], &sample, options.now);
            outcome
        }
    })
}

fn run_on(
    connection: &mut dyn Connection,
    plans: &mut [TablePlan],
    tables: &[Wanted],
    chosen: Vec<usize>,
    options: &Options,
    progress: &dyn Fn(&str),
) -> Outcome {
    let is_referred_to = |index: usize| {
        let mut checks = chosen.iter().flat_map(|chosen| &plans[*chosen].checks);
        checks.any(|check| match check.test {
            Test::Reference { table, .. } => table == index,
            Test::Sql(..) => true,
            _ => false,
        })
    };
    let mut found = Vec::new();
    for (index, wanted) in tables.iter().enumerate() {
        let is_needed = chosen.contains(&index) || is_referred_to(index);
        found.push(if is_needed {
            (connection.find(wanted)).unwrap_or_else(|error| Found::Unreadable(error.into()))
        } else {
            Found::NotGiven
        });
    }
    for (plan, found) in plans.iter_mut().zip(&found) {
        if let Found::Table(table) = found {
            let compiler = Compiler {
                dialect: connection.dialect(),
                plan,
                table,
                condition: None,
            };
            let members = (0..plan.nodes.len()).filter(|node| compiler.struct_of(*node).is_some());
            for node in Vec::from_iter(members) {
                plan.expect_member(node);
            }
        }
    }
    let mut run = Run {
        connection,
        plans,
        found: &found,
        options,
        progress,
        outcome: Outcome::default(),
        newest_times: Vec::new(),
    };
    for index in chosen {
        run.check_object(index);
    }
    // One field whose age is unknown makes the data's age unknown.
    let newest_times: Option<Vec<_>> = run.newest_times.into_iter().collect();
    run.outcome.data_updated_at =
        newest_times.and_then(|newest_times| newest_times.into_iter().min());
    run.outcome
}

struct Run<'a> {
    connection: &'a mut dyn Connection,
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
    samples: Vec<Sample>,
    /// For a service level.
    measured: Option<Measured>,
}

impl Finding {
    fn new(verdict: Verdict, message: impl Into<String>) -> Self {
        Self {
            verdict,
            failed_rows: None,
            message: message.into(),
            samples: Vec::new(),
            measured: None,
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

    fn measuring(mut self, measured: Measured) -> Self {
        self.measured = Some(measured);
        self
    }

    fn of(self, plan: &TablePlan, planned: &Planned) -> Checked {
        Checked {
            name: planned.name.clone(),
            object: plan.object.name.clone(),
            path: planned.path.clone(),
            warning: planned.warning,
            is_freshness: commits::tells_age(planned, &self),
            is_structural_fault: (self.verdict, self.failed_rows) == (Verdict::Failed, None)
                && matches!(
                    planned.test,
                    Test::Readable | Test::Present(_) | Test::Values(_, Fault::WrongType)
                ),
            verdict: self.verdict,
            failed_rows: self.failed_rows,
            message: self.message,
            samples: self.samples,
        }
    }
}

impl<'a> Run<'a> {
    fn compiler(&self, index: usize) -> Option<Compiler<'a>> {
        let Found::Table(table) = &self.found[index] else {
            return None;
        };
        Some(Compiler {
            dialect: self.connection.dialect(),
            plan: &self.plans[index],
            table,
            condition: None,
        })
    }

    /// An object that cannot be read costs only its own checks.
    fn check_object(&mut self, index: usize) {
        let (plan, found) = (&self.plans[index], &self.found[index]);
        let part = Part::of(plan, self.options);
        let mut object = ObjectOutcome {
            name: plan.object.name.clone(),
            extent: part.as_ref().map(Part::extent),
            ..ObjectOutcome::default()
        };
        if let Found::Table(table) = found {
            object.schema.clone_from(&table.schema);
        }
        let checked = match (self.compiler(index), found) {
            (Some(compiler), _) => match &part {
                Some(part) => self.check_part(&compiler, part, &mut object),
                None => self.check_table(&compiler, &vec![true; plan.checks.len()], &mut object),
            },
            (_, Found::Unreadable(unread)) => Err(unread.clone()),
            (_, Found::Missing(why)) => Ok(unscanned(plan, |test| match test {
                Test::Readable => Finding::judged(false, why),
                _ => Finding::blocked(why),
            })),
            _ => Ok(unscanned(plan, |_| {
                Finding::new(Verdict::Skipped, "its object's data was not given")
            })),
        };
        let mut findings = checked.unwrap_or_else(|unread| {
            let unread = object.unread.insert(unread);
            unscanned(plan, |_| Finding::blocked(&unread.reason))
        });
        for (planned, finding) in plan.checks.iter().zip(&mut findings) {
            if let Some(why) = part.as_ref().and_then(|part| part.skips(planned)) {
                *finding = Finding::new(Verdict::Skipped, why);
            }
        }
        if object.unread.is_none() && object.rows != Some(0) {
            self.date_by_commits(index, &mut findings);
        }
        object.readings = readings::of(&plan.checks, &findings);
        for (planned, finding) in plan.checks.iter().zip(findings) {
            if commits::tells_age(planned, &finding) {
                self.newest_times.push(match finding.measured {
                    Some(Measured::Time(newest)) => Some(newest),
                    _ => None,
                });
            }
            object.is_partial |= finding.verdict == Verdict::Skipped
                && !matches!(planned.test, Test::Skipped(_))
                && part
                    .as_ref()
                    .is_none_or(|part| part.skips(planned).is_none());
            self.outcome.checks.push(finding.of(plan, planned));
        }
        if !matches!(found, Found::NotGiven) {
            self.outcome.objects.push(object);
        }
    }

    /// `wanted` says of each check whether to run it.
    fn check_table(
        &mut self,
        compiler: &Compiler,
        wanted: &[bool],
        object: &mut ObjectOutcome,
    ) -> Result<Vec<Finding>, Unread> {
        let plan = compiler.plan;
        (self.progress)(&format!("Scanning {}", plan.object.name));
        let mut measures = measures::Measures::default();
        let rows = measures.rows(None);
        let asked: Vec<_> = (plan.checks.iter().zip(wanted))
            .map(|(planned, wanted)| match wanted {
                true => judge::ask(compiler, planned, self.options.now, &mut measures),
                false => Err("it was not asked for".to_owned()),
            })
            .collect();
        let answers = measures.take(self.connection, compiler)?;
        let scan = judge::Scan {
            rows: answers.count(rows).map_err(Error::Unreachable)?,
            malformed: self.connection.malformed(compiler.table),
            answers,
        };
        let rows = scan.rows + scan.malformed.count;
        object.rows = Some(rows);
        self.outcome.rows += rows;
        let mut findings = Vec::new();
        for (planned, asked) in plan.checks.iter().zip(&asked) {
            let finding =
                (asked.clone()).and_then(|own| self.judge(compiler, planned, &own, &scan));
            let finding = finding.unwrap_or_else(Finding::blocked);
            findings.push(match rows {
                0 => empty::revise(plan, planned, finding),
                _ => finding,
            });
        }
        if self.options.samples > 0 {
            (self.progress)(&format!("Finding failed rows of {}", plan.object.name));
            self.add_samples(compiler, &asked, &scan, &mut findings);
        }
        Ok(findings)
    }
}

/// The findings of an object that was not scanned.
fn unscanned(plan: &TablePlan, finding: impl Fn(&Test) -> Finding) -> Vec<Finding> {
    let each = |planned: &Planned| match &planned.test {
        Test::Skipped(why) => Finding::new(Verdict::Skipped, why),
        test => finding(test),
    };
    plan.checks.iter().map(each).collect()
}
