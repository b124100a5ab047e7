//! The loop of `monitor`. It only talks to the server: all that may take long has a thread of its
//! own, so that no slow query makes a heartbeat late.

mod coverage;
mod drift;
mod metrics;
mod readers;
mod schedule;
mod work;

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use api::{Assignment, FinishedTask, Heartbeat, Lease, MonitorTask, TaskOutcome};
use reqwest::Method;

pub use schedule::Intervals;

use crate::checking::{Connections, guarded};
use crate::commands::Answer;
use crate::estate::project::Project;
use crate::failure::Failure;
use crate::remote::{Call, Reply, Server};
use crate::report::{counted, one_line};
use crate::{interruption, output};
use coverage::Coverage;
use metrics::Metrics;

const HEARTBEATS_IN_A_LEASE: u32 = 6;
const LONGEST_SILENCE: Duration = Duration::from_secs(20);
const RETRY: Duration = Duration::from_secs(5);
/// So that a burst of results is handed in with one heartbeat.
const GATHER: Duration = Duration::from_millis(50);
/// The server's revision misses a swap of owners, and a contract that could not be fetched.
const LIST_EVERY: Duration = Duration::from_secs(600);
const ATTEMPTS_OF_ONE_RUN: u32 = 4;

pub struct Setup {
    pub server: Server,
    pub project: Project,
    pub connections: Connections,
    pub options: checks::Options,
    pub intervals: Intervals,
    pub discovers: bool,
    pub jobs: usize,
    pub listen: Option<SocketAddr>,
}

/// What the loop and its threads share.
struct Shared {
    setup: Setup,
    schemas: drift::Schemas,
    metrics: Metrics,
    /// From now on, what a thread finds may be the work of its interruption.
    is_stopping: AtomicBool,
}

enum Event {
    Finished(FinishedTask),
    Listed(Result<Coverage, Failure>),
    Stop,
}

struct Monitor {
    shared: Arc<Shared>,
    id: String,
    /// The next heartbeat. What the server has not acknowledged stays in it.
    beat: Heartbeat,
    events: Sender<Event>,
    coverage: Option<Arc<Coverage>>,
    /// The revision of the contracts that were last asked for, and when.
    listed: Option<(String, Instant)>,
    is_listing: bool,
    running: BTreeSet<MonitorTask>,
    outcomes: Vec<TaskOutcome>,
}

fn log(line: &str) {
    output::tell(&format!("{:.0} {}", jiff::Timestamp::now(), one_line(line)));
}

pub fn run(setup: Setup, identity: Heartbeat) -> Result<Answer, Failure> {
    let shared = Arc::new(Shared {
        setup,
        schemas: drift::Schemas::default(),
        metrics: Metrics::default(),
        is_stopping: AtomicBool::new(false),
    });
    let (events, inbox) = mpsc::channel();
    let signals = events.clone();
    interruption::hand_to(move || drop(signals.send(Event::Stop)));
    if shared.setup.listen.is_some() || !identity.once {
        let lease = Duration::from_secs(identity.lease_seconds.into());
        metrics::serve(shared.clone(), lease)?;
    }
    shared
        .setup
        .connections
        .unusable
        .iter()
        .for_each(|why| log(why));
    let mut monitor = Monitor {
        id: format!("{:016x}{:016x}", schedule::random(), schedule::random()),
        beat: identity,
        coverage: None,
        listed: None,
        is_listing: false,
        running: BTreeSet::new(),
        outcomes: Vec::new(),
        shared,
        events,
    };
    // What is wrong now is most likely the setup, and should be seen at once.
    let first = monitor.send()??;
    let (name, teams) = (&monitor.beat.name, first.teams.join(", "));
    log(&format!("{name} monitors the contracts of {teams}"));
    let ending = monitor.work(first, &inbox);
    monitor.stop(&inbox);
    match (ending?, monitor.beat.once) {
        (Ending::Signal, true) => Err(Failure::new(
            "it was stopped before it had checked everything",
        )),
        (Ending::Signal, false) => Ok(Answer::Yes),
        (Ending::Done, _) => monitor.conclude(),
    }
}

enum Ending {
    Signal,
    /// A single run has nothing left to do.
    Done,
}

impl Monitor {
    fn send(&mut self) -> Result<Reply<Assignment>, Failure> {
        self.beat.holding = self.running.iter().cloned().collect();
        self.beat.wants = self.shared.setup.jobs.saturating_sub(self.running.len()) as u32;
        let call = Call::new(Method::PUT, &["monitors", &self.id]).json(&self.beat);
        let reply = self.shared.setup.server.ask(call);
        let is_heard = matches!(reply, Ok(Ok(_)));
        if is_heard {
            self.beat.covers = None;
            self.beat.finished.clear();
        }
        self.shared.metrics.note_heartbeat(is_heard);
        reply
    }

    fn work(&mut self, first: Assignment, inbox: &Receiver<Event>) -> Result<Ending, Failure> {
        let lease = Duration::from_secs(self.beat.lease_seconds.into());
        let silence = (lease / HEARTBEATS_IN_A_LEASE).min(LONGEST_SILENCE);
        let (mut answer, mut failures) = (Ok(first), 0);
        loop {
            let wait = match answer {
                Ok(assignment) => {
                    if std::mem::take(&mut failures) > 0 {
                        log("the server answers again");
                    }
                    let next = assignment.next_in_millis.map(Duration::from_millis);
                    self.follow(assignment);
                    let is_busy = self.is_listing || self.beat.covers.is_some();
                    if self.beat.once && !is_busy && self.running.is_empty() {
                        return Ok(Ending::Done);
                    }
                    let has_room = self.running.len() < self.shared.setup.jobs;
                    next.filter(|_| has_room).unwrap_or(silence).min(silence)
                }
                Err(failure) if self.beat.once && failures == ATTEMPTS_OF_ONE_RUN => {
                    return Err(failure);
                }
                Err(failure) => {
                    if failures == 0 {
                        log(&format!("{}; trying again", Failure::in_one_line(&failure)));
                    }
                    failures += 1;
                    silence.min(RETRY)
                }
            };
            let woken_by = inbox.recv_timeout(wait).ok();
            std::thread::sleep(GATHER);
            for event in woken_by.into_iter().chain(inbox.try_iter()) {
                match event {
                    Event::Finished(finished) => self.finish(finished),
                    Event::Listed(listed) => self.cover(listed)?,
                    Event::Stop => return Ok(Ending::Signal),
                }
            }
            answer = match self.send() {
                Ok(reply) => Ok(reply?),
                Err(failure) => Err(failure),
            };
        }
    }

    fn follow(&mut self, assignment: Assignment) {
        if assignment.is_new {
            self.beat.covers = self.coverage.as_ref().map(|own| own.tasks());
        }
        let is_current = self.listed.as_ref().is_some_and(|(revision, at)| {
            self.beat.once || (*revision == assignment.revision && at.elapsed() < LIST_EVERY)
        });
        if !is_current && !self.is_listing {
            (self.listed, self.is_listing) = (Some((assignment.revision, Instant::now())), true);
            let before = self.coverage.clone().unwrap_or_default();
            self.spawn(move |shared| {
                let listed = guarded(|| before.renewed(&shared.setup, &assignment.teams));
                if listed.is_err() {
                    // The next attempt follows at once.
                    std::thread::sleep(RETRY);
                }
                Event::Listed(listed)
            });
        }
        assignment
            .leases
            .into_iter()
            .for_each(|lease| self.start(lease));
    }

    fn start(&mut self, lease: Lease) {
        self.running.insert(lease.task.clone());
        self.shared.metrics.note_running(self.running.len());
        let coverage = self.coverage.clone().unwrap_or_default();
        self.spawn(move |shared| Event::Finished(work::perform(shared, &coverage, lease)));
    }

    fn spawn(&self, work: impl FnOnce(&Shared) -> Event + Send + 'static) {
        let (shared, events) = (self.shared.clone(), self.events.clone());
        // As on the main thread, since a contract is read by recursion.
        let thread = std::thread::Builder::new().stack_size(8 << 20);
        let spawned = thread.spawn(move || drop(events.send(work(&shared))));
        spawned.expect("a few threads can be started");
    }

    fn finish(&mut self, finished: FinishedTask) {
        self.running.remove(&finished.task);
        self.shared.metrics.note_running(self.running.len());
        self.outcomes
            .extend(self.beat.once.then_some(finished.outcome));
        self.beat.finished.push(finished);
    }

    fn cover(&mut self, listed: Result<Coverage, Failure>) -> Result<(), Failure> {
        self.is_listing = false;
        let coverage = match listed {
            Ok(coverage) => coverage,
            Err(failure) if self.beat.once => return Err(failure),
            Err(failure) => {
                log(&format!(
                    "cannot list the contracts: {}",
                    failure.in_one_line()
                ));
                self.listed = None;
                return Ok(());
            }
        };
        let (covered, without) = coverage.counts();
        let before = self
            .coverage
            .as_ref()
            .map(|own| (own.tasks(), own.counts()));
        if before != Some((coverage.tasks(), (covered, without))) {
            let covers = counted(covered, "contract");
            log(&format!(
                "it covers {covers}, and lacks a connection for {without}"
            ));
            self.beat.covers = Some(coverage.tasks());
        }
        self.beat.without_connection = without as u32;
        self.shared.metrics.note_coverage(covered, without);
        self.coverage = Some(Arc::new(coverage));
        Ok(())
    }

    /// Ends the queries that are under way, and hands their tasks back.
    fn stop(&mut self, inbox: &Receiver<Event>) {
        for event in inbox.try_iter() {
            if let Event::Finished(finished) = event {
                self.finish(finished);
            }
        }
        self.shared.is_stopping.store(true, SeqCst);
        sources::running::cancel_all();
        self.beat.stopping = true;
        match self.send().and_then(|reply| Ok(reply?)) {
            Ok(_) if self.beat.once => {}
            Ok(_) => log("stopped"),
            Err(failure) => log(&format!(
                "stopped without telling the server: {}",
                failure.in_one_line()
            )),
        }
    }

    fn conclude(&self) -> Result<Answer, Failure> {
        let count = |wanted| self.outcomes.iter().filter(|own| **own == wanted).count();
        let [failed, errors, passed] =
            [TaskOutcome::Failed, TaskOutcome::Error, TaskOutcome::Passed].map(count);
        let tasks = counted(self.outcomes.len(), "task");
        let coverage = self.coverage.clone().unwrap_or_default();
        let gap = match coverage.counts().1 {
            0 => String::new(),
            count => format!(
                "; a connection is missing for {}",
                counted(count, "contract")
            ),
        };
        output::print(&format!(
            "{tasks}: {failed} failed, {errors} could not be done, {passed} passed{gap}\n"
        ))?;
        match (failed, errors, coverage.is_empty()) {
            (1.., ..) => Ok(Answer::No),
            (_, 1.., _) => Err(Failure::new(
                "no check failed, but some work could not be done",
            )),
            (.., true) => Err(Failure::new(
                "it covers no contract, so nothing was checked",
            )),
            _ => Ok(Answer::Yes),
        }
    }
}
