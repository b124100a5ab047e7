//! A run as the rows that it adds, which are worked out before the write lock is taken.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use api::{CheckOutcome, HealthState, NewRun, Percent, Run};
use formats::results::{BUILD_CHECK, Measured, Reading, part};
use jiff::Timestamp;
use serde::Serialize;

use super::CheckResult;
use super::evidence::judge_files;
use super::filing::File;
use super::layout::Layout;
use super::observations::{Kind, NO_TIME, Observation, Sighting, UNREADABLE_TIME};
use crate::base::{Error, Result, clock, secrets};

/// What one tool found on one server at one time.
#[derive(Serialize)]
pub(super) struct Report {
    pub(super) source: String,
    pub(super) server: Option<String>,
    pub(super) is_production: bool,
    /// The time that the tool wrote, by which a repeat is known.
    pub(super) stated_at: Timestamp,
    #[serde(skip)]
    pub(super) checked_at: Timestamp,
    pub(super) parts: Vec<Part>,
}

#[derive(Serialize)]
pub(super) struct Part {
    pub(super) scope: Scope,
    pub(super) origin: String,
    /// The tool behind the report's source, where that carries the results of several.
    pub(super) source: Option<String>,
    /// Its measures, error and checks. The rest of it is not read.
    pub(super) found: NewRun,
    pub(super) readings: Vec<Reading>,
    /// Whether the tool has no other checks for the object.
    pub(super) is_complete: bool,
    /// The [`part`] of the object that was checked, unless that was all of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) extent: Option<String>,
    /// One failure for each unannounced change, if the table was compared with its contract.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) drift: Option<Vec<CheckOutcome>>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
pub(super) enum Scope {
    All,
    Object(usize),
    /// Some of the contract's data. Its failures count, and its passes show no object to be well.
    Unknown,
}

pub(super) struct Prepared {
    pub(super) digest: String,
    /// It has no id yet.
    pub(super) run: Run,
    pub(super) check_count: usize,
    pub(super) observations: Vec<Observation>,
    pub(super) checks: Vec<CheckResult>,
    /// The objects that the tool has no other checks for, each with the origin and the part.
    pub(super) complete: HashSet<(usize, String, Option<String>)>,
    /// The objects that were compared with their contract, each with the origin.
    pub(super) compared: Vec<(usize, String)>,
    /// The identities of the times that were the newest only in a part of the data.
    pub(super) lower_bounds: Vec<String>,
}

impl Part {
    fn objects(&self, layout: &Layout) -> Vec<Option<usize>> {
        match self.scope {
            Scope::All => {
                let NewRun {
                    data_updated_at,
                    rows,
                    rows_in_period,
                    completeness,
                    error,
                    checks,
                    ..
                } = &self.found;
                let has_only_checks = !checks.is_empty()
                    && (data_updated_at, rows, rows_in_period, completeness, error)
                        == (&None, &None, &None, &None, &None);
                // Checks that each name their object say nothing of any other.
                let named = checks
                    .iter()
                    .map(|check| layout.object_in_path(check.path.as_deref()));
                match named
                    .collect::<Option<BTreeSet<usize>>>()
                    .filter(|_| has_only_checks)
                {
                    Some(named) => named.into_iter().map(Some).collect(),
                    None => (0..layout.objects.len()).map(Some).collect(),
                }
            }
            Scope::Object(at) => vec![Some(at)],
            Scope::Unknown => vec![None],
        }
    }

    fn observe(&self, sighting: Sighting, is_covered: bool, all: &mut Vec<Observation>) {
        let found = &self.found;
        let extent = self.extent.as_deref();
        // Only the contract's own window stands for the object. Of any other part only bad news
        // counts, since its pass would vouch for older results about rows that it did not read.
        if extent.is_some_and(|own| own != part::WINDOW) && found.error.is_none() {
            return;
        }
        let of_window = format!("{} ({})", sighting.source, part::WINDOW);
        all.push(sighting.of(Kind::Seen, "", 1));
        all.push(Observation {
            note: found.error.clone(),
            ..sighting.of(Kind::Reached, "", found.error.is_none().into())
        });
        let values = [
            (Kind::Checked, is_covered.then_some(1)),
            (
                Kind::DataTime,
                found.data_updated_at.map(|at| at.as_millisecond()),
            ),
            (Kind::Rows, found.rows),
            (Kind::RowsInPeriod, found.rows_in_period),
            (
                Kind::Completeness,
                found.completeness.map(|share| Percent(share).millionths()),
            ),
        ];
        let values = values
            .into_iter()
            .filter_map(|(kind, value)| Some((kind, value?)));
        all.extend(values.map(|(kind, value)| sighting.of(kind, "", value)));
        all.extend(self.readings.iter().filter_map(|reading| {
            let (kind, value) = match reading.value {
                Measured::Time(at) => (Kind::DataTime, at.as_millisecond()),
                Measured::NoTime => (Kind::DataTime, NO_TIME),
                Measured::TimeUnreadable => (Kind::DataTime, UNREADABLE_TIME),
                Measured::RowsInPeriod(rows) => (Kind::RowsInPeriod, rows),
                Measured::Completeness(share) => (Kind::Completeness, Percent(share).millionths()),
            };
            // Beside a window, only completeness is measured on less than all the rows.
            let source = match (extent, kind) {
                (Some(part::WINDOW), Kind::Completeness) => &of_window,
                (None | Some(part::WINDOW), _) => sighting.source,
                _ => return None,
            };
            Some(Sighting { source, ..sighting }.of(kind, &reading.promise, value))
        }));
    }

    fn check_results(
        &self,
        layout: &Layout,
        sighting: Sighting,
    ) -> impl Iterator<Item = CheckResult> {
        let drift = self.drift.iter().flatten();
        let drift = drift.map(move |check| CheckResult::of(check, sighting, Some(part::DRIFT)));
        drift.chain(self.found.checks.iter().map(move |check| {
            let object = match self.scope {
                Scope::Object(at) => Some(at),
                _ => layout.object_of_path(check.path.as_deref()),
            };
            let allows_empty = match object {
                Some(at) => layout.objects[at].allows_empty,
                None => layout.objects.iter().all(|object| object.allows_empty),
            };
            let mut result = CheckResult::of(check, sighting, self.extent.as_deref());
            // A check on no rows has shown nothing, so it must not undo a failure.
            if self.found.rows == Some(0) && !allows_empty && check.name != BUILD_CHECK {
                result.passed = result.passed.filter(|passed| !passed);
            }
            result
        }))
    }
}

impl Report {
    pub(super) fn prepare(self, layout: &Layout, now: Timestamp) -> Result<Prepared> {
        let digest = secrets::hash(serde_json::to_vec(&self).map_err(Error::internal)?);
        let prepared = self.at(self.checked_at.min(now), digest, layout);
        // A clock that is ahead must not hide what comes next, so its run counts from its arrival.
        // Many tools stamp whole seconds: for them, good news counts from the start of that second.
        Ok(
            match self.checked_at > now && prepared.run.outcome == HealthState::Healthy {
                true => self.at(
                    clock::floor(now, Duration::from_secs(1)),
                    prepared.digest,
                    layout,
                ),
                false => prepared,
            },
        )
    }

    fn at(&self, at: Timestamp, digest: String, layout: &Layout) -> Prepared {
        let (mut observations, mut checks, mut complete) = (Vec::new(), Vec::new(), HashSet::new());
        let (mut compared, mut lower_bounds) = (Vec::new(), Vec::new());
        for part in &self.parts {
            let first = observations.len();
            let sighting = Sighting {
                object: "",
                server: self.server.as_deref().unwrap_or_default(),
                origin: &part.origin,
                source: part.source.as_ref().unwrap_or(&self.source),
                at,
            };
            let is_of_all = |check: &CheckOutcome| {
                check.passed.is_some() && layout.object_in_path(check.path.as_deref()).is_none()
            };
            let is_covered = part.scope == Scope::All && part.found.checks.iter().any(is_of_all);
            for position in part.objects(layout) {
                let object = position.map_or("", |at| layout.objects[at].name);
                part.observe(
                    Sighting { object, ..sighting },
                    is_covered,
                    &mut observations,
                );
                complete.extend(
                    position
                        .filter(|_| part.is_complete)
                        .map(|at| (at, part.origin.clone(), part.extent.clone())),
                );
                let position = position.filter(|_| part.drift.is_some());
                compared.extend(position.map(|at| (at, part.origin.clone())));
            }
            let times = (observations[first..].iter())
                .filter(|o| part.extent.is_some() && o.kind == Kind::DataTime)
                .filter(|o| o.value > UNREADABLE_TIME);
            lower_bounds.extend(times.map(|o| o.identity.clone()));
            checks.extend(part.check_results(layout, sighting));
        }
        let least = |kind| {
            let own = observations
                .iter()
                .filter(|o: &&Observation| o.kind == kind);
            own.map(|o| o.value)
                .filter(|value| *value > UNREADABLE_TIME)
                .min()
        };
        let count = |passed| checks.iter().filter(|c| c.passed == Some(passed)).count();
        let rows: Option<Vec<i64>> = self.parts.iter().map(|part| part.found.rows).collect();
        let scopes = self.parts.iter().map(|part| match part.scope {
            Scope::Object(at) if layout.objects.len() > 1 => Some(layout.objects[at].name),
            _ => None,
        });
        let scopes = BTreeSet::from_iter(scopes);
        let run = Run {
            id: 0,
            source: self.source.clone(),
            server: self.server.clone(),
            object: scopes
                .first()
                .filter(|_| scopes.len() == 1)
                .and_then(|name| name.map(str::to_owned)),
            production: self.is_production,
            outcome: outcome(layout, &observations, &checks, at),
            passed: count(true),
            failed: count(false),
            checked_at: at,
            data_updated_at: least(Kind::DataTime).map(store::from_millis),
            rows: rows.and_then(|rows| rows.into_iter().reduce(i64::saturating_add)),
            completeness: least(Kind::Completeness).map(Percent::from_millionths),
            error: self.parts.iter().find_map(|part| part.found.error.clone()),
            part: self.parts.iter().find_map(|part| part.extent.clone()),
        };
        Prepared {
            digest,
            run,
            check_count: checks.len(),
            observations,
            checks,
            complete,
            compared,
            lower_bounds,
        }
    }
}

/// The health that one run gives by itself, on what it looked at.
fn outcome(
    layout: &Layout,
    observations: &[Observation],
    checks: &[CheckResult],
    at: Timestamp,
) -> HealthState {
    let mut files = BTreeMap::<Option<usize>, File>::new();
    for observation in observations {
        let file = files.entry(layout.object_named(&observation.object));
        file.or_default().observations.push(observation);
    }
    for check in checks {
        let file = files.entry(layout.object_of_path(check.path.as_deref()));
        file.or_default().checks.push(check);
    }
    let files = Vec::from_iter(
        files
            .into_iter()
            .map(|(object, file)| File { object, ..file }),
    );
    let subjects = judge_files(layout, &files, at, Timestamp::MIN);
    let findings = subjects.iter().flat_map(|subject| &subject.findings);
    let errors = observations
        .iter()
        .filter(|o| o.kind == Kind::Reached && o.value == 0);
    let states = findings
        .map(|finding| finding.state)
        .chain(errors.map(|_| HealthState::Unknown));
    let well = match subjects.iter().any(|subject| subject.is_shown) {
        true => HealthState::Healthy,
        false => HealthState::Unknown,
    };
    states.min_by_key(|state| state.rank()).unwrap_or(well)
}
