//! One task: check a contract, compare its tables with it, and report.

use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use api::{FinishedTask, Lease, TaskOutcome};
use contract::quantity::format_duration;

use super::coverage::{self, Coverage};
use super::schedule::{self, Intervals, Last, Pace};
use super::{Shared, drift, log, readers};
use crate::checking::{Attempt, guarded};
use crate::failure::Failure;
use crate::remote::runs::Runs;
use crate::report::checks::summary;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const DAILY: Intervals = Intervals {
    shortest: Duration::from_secs(30 * 60),
    longest: DAY,
};

struct Done {
    outcome: TaskOutcome,
    pace: Pace,
    /// For the log.
    gist: String,
    fresh_for: Vec<(Duration, Duration)>,
    memo: Option<String>,
}

impl Done {
    fn new(outcome: TaskOutcome, pace: Pace, gist: String) -> Self {
        Self {
            outcome,
            pace,
            gist,
            fresh_for: Vec::new(),
            memo: None,
        }
    }
}

pub(super) fn perform(shared: &Shared, coverage: &Coverage, lease: Lease) -> FinishedTask {
    let (started, task) = (Instant::now(), &lease.task);
    let is_discovery = task.contract.is_empty();
    let intervals = if is_discovery {
        DAILY
    } else {
        shared.setup.intervals
    };
    let mut period = intervals.longest;
    let done = guarded(|| match is_discovery {
        true => (readers::find(&shared.setup, &coverage.sources))
            .map(|gist| Done::new(TaskOutcome::Passed, Pace::Well, gist)),
        false => check(shared, &lease, &mut period),
    });
    let done = done.unwrap_or_else(|failure| {
        let gist = format!("could not check: {}", failure.in_one_line());
        Done::new(TaskOutcome::Error, Pace::Unreachable, gist)
    });
    let last = Last {
        pace: done.pace,
        repeats: match lease.outcome == Some(done.outcome) {
            true => lease.repeats.saturating_add(1),
            false => 0,
        },
        took: started.elapsed(),
        fresh_for: done.fresh_for,
    };
    let wait = intervals.wait(period, &last, schedule::random());
    if !shared.is_stopping.load(SeqCst) {
        let name = match (is_discovery, task.server.as_str()) {
            (true, _) => "readers".to_owned(),
            (_, "") => task.contract.clone(),
            (_, server) => format!("{} on {server}", task.contract),
        };
        let unit = match wait.as_secs() {
            0..120 => 1,
            120..7200 => 60,
            _ => 3600,
        };
        let next = format_duration(Duration::from_secs(wait.as_secs() / unit * unit));
        log(&format!("{name}: {}; next in {next}", done.gist));
        shared
            .metrics
            .note_task(is_discovery, done.outcome, last.took);
    }
    FinishedTask {
        task: lease.task,
        outcome: done.outcome,
        next_in_millis: wait.as_millis() as u64,
        memo: done.memo,
    }
}

fn found_no_table(outcome: &checks::Outcome) -> bool {
    let faults = outcome.checks.iter().filter(|own| own.is_structural_fault);
    faults.filter(|own| own.path == own.object).count() == outcome.objects.len()
}

/// `period` becomes the contract's own as soon as that is read.
fn check(shared: &Shared, lease: &Lease, period: &mut Duration) -> Result<Done, Failure> {
    let (setup, id, started) = (&shared.setup, &lease.task.contract, Instant::now());
    let text = coverage::fetch(setup, id)?;
    let contract = coverage::read(id, text.clone())?;
    *period = setup.intervals.period(&contract);
    let mut targets = setup.connections.in_production(&contract)?.into_iter();
    let target = targets.find(|own| own.server.as_deref().unwrap_or("") == lease.task.server);
    let target = target.ok_or_else(|| Failure::new("it no longer has this server"))?;

    let attempt = Attempt::of(&contract, &target, &setup.options, &|_| {});
    let outcome = attempt.result.as_ref().ok();
    // Without a server, only finding its table shows that this is where it lives.
    if contract.servers.is_empty()
        && lease.memo.is_none()
        && outcome.is_some_and(|own| found_no_table(own))
    {
        let failure = Failure::new("it lists no server, and its tables are not at the connection");
        return Err(failure.hint("give it its `servers`"));
    }
    let drift = outcome.map_or_else(drift::Found::default, |outcome| {
        let sighting = drift::Sighting {
            contract: &contract,
            text: &text,
            target: &target,
            memo: lease.memo.as_deref(),
            period: *period,
            started,
            outcome,
        };
        shared.schemas.compare(&sighting)
    });
    let changes = drift.changes.values().flatten();
    let changes =
        Vec::from_iter(changes.map(|own| format!("; unannounced change: {}", own.message)));
    let passed = outcome.and_then(|own| own.passed());
    let passed = if changes.is_empty() {
        passed
    } else {
        Some(false)
    };
    if shared.is_stopping.load(SeqCst) {
        return Err(Failure::new("the monitor was stopped"));
    }
    // The table may have followed a release that came while it was read. That one is due already.
    if passed != Some(true) && coverage::fetch(setup, id)? != text {
        return Err(Failure::new("a new version came while it was checked"));
    }
    let sent = attempt.send(&Runs::of(id)?, drift.changes);
    let outcome = attempt.into_outcome()?;
    sent?;
    let (result, pace) = match passed {
        Some(true) => (TaskOutcome::Passed, Pace::Well),
        Some(false) => (TaskOutcome::Failed, Pace::Unwell),
        None => (TaskOutcome::Error, Pace::Unwell),
    };
    let unread = outcome.objects.iter().filter_map(|own| own.unread.as_ref());
    let unread = String::from_iter(unread.map(|own| format!("; {}", own.error)));
    let notes = String::from_iter(outcome.notes().iter().map(|own| format!("; {own}")));
    Ok(Done {
        fresh_for: schedule::fresh_for(&contract, &outcome),
        memo: drift.memo,
        ..Done::new(
            result,
            pace,
            summary(&outcome) + &unread + &notes + &changes.concat(),
        )
    })
}
