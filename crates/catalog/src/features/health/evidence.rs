//! The health that follows from the evidence and the clock. Nothing is green without evidence.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use api::HealthState;
use contract::Promise;
use jiff::Timestamp;
use store::{Answers, Asked, Reads};

use super::filing::{self, File};
use super::layout::Layout;
use super::observations::{self, Kind, Observation};
use super::subjects::{self, Circumstances};
use super::{
    CheckResult, Coverage, Finding, HealthSettings, Keeping, PromiseKind, PromiseStanding, Subject,
    checks,
};
use crate::base::db::Store;
use crate::base::{Result, clock};

/// All that is stored about a contract's health.
pub(super) struct Evidence {
    pub(super) observations: Vec<Observation>,
    pub(super) checks: Vec<CheckResult>,
    pub(super) settings: HealthSettings,
    /// The servers on which it has lost its last monitor, and when.
    unwatched: Vec<(String, Timestamp)>,
}

/// What the evidence comes to at one moment.
pub(super) struct Assessment {
    pub(super) subjects: Vec<Subject>,
    /// The state that an earlier release had stored, until something reports.
    pub(super) carried: Option<Finding>,
    /// When the clock alone could next change it.
    pub(super) next_change: Option<Timestamp>,
}

pub(super) struct AskedEvidence {
    observations: Asked<Observation>,
    checks: Asked<CheckResult>,
    settings: Asked<HealthSettings>,
    unwatched: Asked<(String, Timestamp)>,
}

impl AskedEvidence {
    pub(super) fn new(reads: &mut Reads, id: &str) -> Self {
        Self {
            observations: reads.add(observations::query(id)),
            checks: reads.add(checks::query(id)),
            settings: reads.add(HealthSettings::query(id)),
            unwatched: reads.add(sql!(
                "SELECT server, unwatched_at FROM monitor_tasks
                 WHERE contract = $1 AND unwatched_at IS NOT NULL",
                id
            )),
        }
    }

    pub(super) fn read(self, answers: &Answers) -> Result<Evidence> {
        Ok(Evidence {
            observations: answers.all(self.observations)?,
            checks: answers.all(self.checks)?,
            settings: answers.optional(self.settings)?.unwrap_or_default(),
            unwatched: answers.all(self.unwatched)?,
        })
    }
}

impl Evidence {
    pub(super) async fn load(store: &mut Store, id: &str) -> Result<Self> {
        let mut reads = Reads::default();
        let asked = AskedEvidence::new(&mut reads, id);
        asked.read(&reads.send(store).await?)
    }

    pub(super) fn files<'a>(&'a self, layout: &'a Layout) -> Vec<File<'a>> {
        filing::sort(layout, &self.observations, &self.checks)
    }

    /// The subjects are in the order of [`Self::files`].
    pub(super) fn assess(&self, layout: &Layout, now: Timestamp) -> Assessment {
        let life = self.settings.life();
        let expired_at = clock::before(now, life);
        let mut subjects = judge_files(layout, &self.files(layout), now, expired_at);
        for (server, since) in &self.unwatched {
            let left = subjects.iter_mut().filter(|subject| {
                subject.coverage == Coverage::Required
                    && subject.server.as_deref().unwrap_or_default() == layout.server(server)
                    && subject.checked_at.is_some_and(|at| at <= *since)
            });
            left.for_each(Subject::lose_monitor);
        }

        let promises = subjects.iter().flat_map(|subject| &subject.promises);
        let stale_times = promises.filter_map(|promise| {
            let Promise::Freshness(limit) = layout.model.service_levels[promise.level].promise
            else {
                return None;
            };
            Some(clock::after(
                promise.data_updated_at?,
                limit.saturating_add(Duration::from_millis(1)),
            ))
        });
        let times = self.observations.iter().map(|o| o.checked_at);
        let times = times.chain(self.checks.iter().map(|check| check.checked_at));
        let changes = times.map(|at| clock::after(at, life)).chain(stale_times);
        let mut carried = self.observations.iter().filter(|o| o.kind == Kind::Carried);
        Assessment {
            next_change: changes.filter(|at| *at > now).min(),
            carried: carried
                .find(|o| o.checked_at > expired_at)
                .and_then(carried_finding),
            subjects,
        }
    }
}

pub(super) fn judge_files(
    layout: &Layout,
    files: &[File],
    now: Timestamp,
    expired_at: Timestamp,
) -> Vec<Subject> {
    let checks = Vec::from_iter(
        files
            .iter()
            .map(|file| subjects::current_checks(layout, file, expired_at)),
    );
    let (mut checking, mut unattributed) =
        (HashSet::new(), HashMap::<&str, Vec<&Observation>>::new());
    for (file, checks) in files.iter().zip(&checks) {
        let counted = checks
            .iter()
            .filter(|check| !check.expired && check.has_run());
        checking.extend(counted.map(|check| (file.server, check.source.clone())));
        if file.object.is_none() {
            unattributed
                .entry(file.server)
                .or_default()
                .extend(&file.observations);
        }
    }
    let judge = |(file, checks): (&File, Vec<CheckResult>)| {
        let mut others = Vec::new();
        // What names no server is about any of those that count.
        for server in HashSet::from([file.server, ""]) {
            others.extend(
                unattributed
                    .get(server)
                    .into_iter()
                    .flatten()
                    .filter(|_| file.is_required),
            );
        }
        let given = Circumstances {
            now,
            expired_at,
            unattributed: &others,
            has_checks: &|source| checking.contains(&(file.server, source.to_owned())),
        };
        Subject::judge(layout, file, checks, &given)
    };
    files.iter().zip(checks).map(judge).collect()
}

fn carried_finding(carried: &Observation) -> Option<Finding> {
    let state = HealthState::parse(carried.note.as_deref()?)?;
    Some(Finding {
        state,
        object: None,
        server: None,
        promise: None,
        check: None,
        source: None,
        message: format!(
            "It was {} before the upgrade, and nothing has reported since.",
            state.as_str()
        ),
        error: None,
        path: None,
        identity: None,
    })
}

impl Assessment {
    pub(super) fn findings(&self) -> impl Iterator<Item = &Finding> {
        let found = self.subjects.iter().flat_map(|subject| &subject.findings);
        found.chain(&self.carried)
    }

    /// The first of the worst.
    pub(super) fn worst(&self) -> Option<&Finding> {
        self.findings().min_by_key(|finding| finding.state.rank())
    }

    pub(super) fn state(&self) -> HealthState {
        self.worst()
            .map_or(HealthState::Healthy, |finding| finding.state)
    }

    /// Whether everything has been seen, and none of it calls for an incident.
    pub(super) fn is_shown_well(&self) -> bool {
        self.findings()
            .all(|finding| finding.state == HealthState::Degraded)
            && (self.subjects.iter())
                .all(|subject| subject.rows != Some(0) || subject.state == HealthState::Healthy)
    }

    fn required(&self) -> impl Iterator<Item = &Subject> {
        self.subjects
            .iter()
            .filter(|subject| subject.coverage == Coverage::Required)
    }

    /// Failed checks first.
    pub(super) fn checks(&self) -> Vec<CheckResult> {
        let mut all = Vec::from_iter(
            self.subjects
                .iter()
                .flat_map(|subject| subject.checks.clone()),
        );
        all.retain(CheckResult::is_listed);
        let rank = |check: &CheckResult| std::cmp::Reverse(check.badness().max(1));
        all.sort_by(|a, b| (rank(a), &a.name, &a.id).cmp(&(rank(b), &b.name, &b.id)));
        all
    }

    /// Each promise as it stands where it is worst, with freshness first. Availability is a share
    /// of time, so only the history can fill it in.
    pub(super) fn promises(&self, layout: &Layout) -> Vec<PromiseStanding> {
        let mut worst = HashMap::<usize, &PromiseStanding>::new();
        let rank = |promise: &PromiseStanding| (promise.keeping.rank(), promise.value);
        for subject in &self.subjects {
            let counts = |promise: &&PromiseStanding| {
                subject.coverage == Coverage::Required || promise.keeping != Keeping::NotMeasured
            };
            for promise in subject.promises.iter().filter(counts) {
                let known = worst.entry(promise.level).or_insert(promise);
                if rank(promise) < rank(known) {
                    *known = promise;
                }
            }
        }
        let levels = layout.model.service_levels.iter().enumerate();
        let standing = |(at, level)| {
            worst
                .get(&at)
                .copied()
                .cloned()
                .or_else(|| PromiseStanding::unmeasured(at, level))
        };
        let mut all = Vec::from_iter(levels.filter_map(standing));
        all.sort_by_key(|promise| promise.kind != PromiseKind::Freshness);
        all
    }

    /// Whether every tool reached the data, if any tried.
    pub(super) fn reached(&self) -> Option<bool> {
        self.subjects
            .iter()
            .filter_map(|subject| subject.reached)
            .min()
    }

    /// Of the object whose data is oldest.
    pub(super) fn data_updated_at(&self) -> Option<Timestamp> {
        let places = self
            .subjects
            .iter()
            .filter(|subject| subject.place.is_some());
        let all = self.required().chain(places);
        all.filter_map(|subject| subject.data_updated_at).min()
    }

    /// The objects' rows together, each on the server where it has the fewest.
    pub(super) fn rows(&self) -> Option<i64> {
        let mut fewest = HashMap::<&Option<String>, Option<i64>>::new();
        for subject in self.required() {
            let known = fewest.entry(&subject.object).or_default();
            *known = known.iter().chain(&subject.rows).min().copied();
        }
        let counts: Option<Vec<i64>> = fewest.into_values().collect();
        counts?.into_iter().reduce(i64::saturating_add)
    }
}
