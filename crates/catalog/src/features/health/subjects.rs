//! The health of one object on one server.

use std::collections::HashMap;

use api::HealthState;
use jiff::Timestamp;
use serde::Serialize;

use super::filing::{File, place_of};
use super::layout::{Layout, Promised};
use super::observations::{Kind, NO_TIME, Observation};
use super::promises::{Facts, Keeping, PromiseKind, PromiseStanding};
use super::{CheckResult, Severity};
use crate::base::{secrets, words};

words! {
    pub enum Coverage {
        /// The contract is healthy only when this is.
        Required = "required",
        /// It counts only for what it has reported, such as a replica.
        Reported = "reported",
        /// Its server has never reported, so it does not count.
        NotChecked = "not_checked",
        Retired = "retired",
    }
}

/// One object on one server.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
#[schema(as = HealthSubject)]
pub struct Subject {
    /// Null for results that are not known to be about any one object.
    pub object: Option<String>,
    /// Null for results that name no server, where the contract does not have exactly one.
    pub server: Option<String>,
    /// The reported place, where results came from several that the contract does not tell apart.
    pub place: Option<String>,
    pub coverage: Coverage,
    pub state: HealthState,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub checked_at: Option<Timestamp>,
    /// The time of the newest data.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub data_updated_at: Option<Timestamp>,
    pub rows: Option<i64>,
    pub promises: Vec<PromiseStanding>,
    /// How many checks pass, of how many that count.
    pub checks_passed: usize,
    pub checks_counted: usize,
    /// What keeps it from being healthy, the worst first.
    #[serde(skip)]
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub(super) checks: Vec<CheckResult>,
    /// Whether every tool reached the data, if any tried.
    #[serde(skip)]
    pub(super) reached: Option<bool>,
    /// Whether a check ran on it or a promise was measured.
    #[serde(skip)]
    pub(super) is_shown: bool,
    #[serde(skip)]
    is_empty: bool,
    /// It stands for several places together, and tells only what none of them has shown.
    #[serde(skip)]
    pub(super) is_union: bool,
}

/// One reason why a contract is not healthy.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
#[schema(as = HealthFinding)]
pub struct Finding {
    pub state: HealthState,
    pub object: Option<String>,
    pub server: Option<String>,
    pub promise: Option<PromiseKind>,
    /// The name of the check.
    pub check: Option<String>,
    /// The tool, where the finding stands until that tool says otherwise.
    pub source: Option<String>,
    pub message: String,
    /// A driver's message, which may name hosts and users.
    #[serde(skip)]
    pub error: Option<String>,
    /// The field or object whose readers it concerns.
    #[serde(skip)]
    pub(super) path: Option<String>,
    /// The same for as long as it is about the same check or promise.
    #[serde(skip)]
    pub(super) identity: Option<String>,
}

/// How the message of a table's drift from its contract begins.
pub(super) const UNANNOUNCED: &str = "Unannounced change: ";

/// What a subject is judged with beside its own file.
pub(super) struct Circumstances<'a> {
    pub(super) now: Timestamp,
    pub(super) expired_at: Timestamp,
    /// What was seen on its server, of no one object in particular. Only its bad news counts.
    pub(super) unattributed: &'a [&'a Observation],
    /// Whether a source has a check on its server that counts.
    pub(super) has_checks: &'a dyn Fn(&str) -> bool,
}

/// The newest result of each check. A result that has expired stays only if it is outstanding.
pub(super) fn current_checks(
    layout: &Layout,
    file: &File,
    expired_at: Timestamp,
) -> Vec<CheckResult> {
    let object = file.object.map(|at| layout.objects[at].name);
    let mut all = file.checks.clone();
    all.sort_by_key(|check| check.precedence());
    let key = |check: &'_ CheckResult| {
        (
            check.source.clone(),
            check.name.clone(),
            own_path(check, object).to_owned(),
        )
    };
    let whole = all.iter().filter(|check| check.part.is_none());
    let whole = whole.filter(|check| check.passed.is_some());
    let whole = HashMap::<_, _>::from_iter(whole.map(|check| (key(check), check.checked_at)));
    all.retain(|check| {
        check.part.is_none() || (whole.get(&key(check))).is_none_or(|at| *at <= check.checked_at)
    });
    let mut newest = HashMap::<_, &CheckResult>::new();
    for check in all {
        let known = newest.entry((key(check), &check.part)).or_insert(check);
        if !(check.is_skipped() && known.is_outstanding()) {
            *known = check;
        }
    }
    let counted = newest.into_values().filter_map(|check| {
        let expired = check.checked_at <= expired_at;
        let counts = !check.retired && (!expired || check.is_outstanding());
        counts.then(|| CheckResult {
            expired,
            ..check.clone()
        })
    });
    let mut counted = Vec::from_iter(counted);
    counted.sort_by(|a, b| (&a.name, &a.id).cmp(&(&b.name, &b.id)));
    counted
}

/// A check on the whole object may name it or not.
fn own_path<'a>(check: &'a CheckResult, object: Option<&str>) -> &'a str {
    let path = check.path.as_deref();
    path.filter(|_| path != object).unwrap_or_default()
}

impl Subject {
    pub(super) fn judge(
        layout: &Layout,
        file: &File,
        checks: Vec<CheckResult>,
        given: &Circumstances,
    ) -> Self {
        let promised = file.object.map(|at| &layout.objects[at]);
        let named = |name: &str| (!name.is_empty()).then(|| name.to_owned());
        let own = Facts {
            all: &file.observations,
            expired_at: given.expired_at,
        };
        let with_others = [&file.observations, given.unattributed].concat();
        let both = Facts {
            all: &with_others,
            ..own
        };
        let promises = promised.map_or(Vec::new(), |promised| {
            standings(promised, &own, &both, given)
        });
        let allows_empty = promised.is_some_and(|promised| promised.allows_empty);
        let reaches = |facts: &Facts<'_>| -> Vec<Observation> {
            let newest = facts.by_source(Kind::Reached, None).into_iter();
            newest.filter(|o| facts.is_live(o)).cloned().collect()
        };
        // A failure to reach the whole contract is shown on each object, until that tool reaches it.
        let mut errors = promised.map_or(Vec::new(), |_| reaches(&both));
        errors.retain(|reach| reach.value == 0);
        let seen = own.newest(Kind::Seen, None);
        let is_covered = |o: &&Observation| {
            o.kind == Kind::Checked && own.is_live(o) && (given.has_checks)(&o.source)
        };
        let is_shown = seen.is_some_and(|seen| own.is_live(seen))
            && (checks.iter().any(|check| !check.expired && check.has_run())
                || file.observations.iter().any(is_covered)
                || promises
                    .iter()
                    .any(|promise| promise.keeping != Keeping::NotMeasured)
                || (allows_empty && own.is_empty()));
        let any_time = own.time(None).filter(|time| time.value != NO_TIME);
        let promised_times = promises
            .iter()
            .filter_map(|promise| promise.data_updated_at);
        let mut subject = Self {
            object: promised.and_then(|promised| named(promised.name)),
            server: named(file.server),
            place: file.origin.map(|origin| place_of(origin).to_string()),
            coverage: match (file.is_retired, file.is_required, file.has_evidence()) {
                (true, ..) => Coverage::Retired,
                (_, true, _) => Coverage::Required,
                (_, _, true) => Coverage::Reported,
                _ => Coverage::NotChecked,
            },
            state: HealthState::Unknown,
            checked_at: seen.map(|seen| seen.checked_at),
            data_updated_at: (promised_times.min())
                .or(any_time.map(|time| store::from_millis(time.value))),
            rows: own.rows().map(|rows| rows.value),
            checks_passed: (checks.iter())
                .filter(|check| check.passed == Some(true) && check.is_listed())
                .count(),
            checks_counted: checks.iter().filter(|check| check.is_listed()).count(),
            reached: (!errors.is_empty() || !reaches(&own).is_empty()).then_some(errors.is_empty()),
            is_empty: promised.is_some() && !allows_empty && both.is_empty(),
            findings: Vec::new(),
            promises,
            checks,
            is_shown,
            is_union: file.is_union,
        };
        if file.is_union {
            subject.checks.clear();
        }
        subject.findings = subject.find(layout, &errors, file.is_required);
        if file.is_union {
            let is_gap = |f: &Finding| f.state == HealthState::Unknown && f.source.is_none();
            subject.findings.retain(is_gap);
        }
        subject.findings.sort_by_key(|finding| finding.state.rank());
        let well = if is_shown {
            HealthState::Healthy
        } else {
            HealthState::Unknown
        };
        subject.state = subject
            .findings
            .first()
            .map_or(well, |finding| finding.state);
        subject
    }

    /// Its monitor is gone, and what that saw is soon out of date.
    pub(super) fn lose_monitor(&mut self) {
        self.findings.push(Finding {
            state: HealthState::Unknown,
            object: self.object.clone(),
            server: self.place_name(),
            promise: None,
            check: None,
            source: None,
            message: "Its monitor has stopped, and nothing has checked it since.".into(),
            error: None,
            path: None,
            identity: None,
        });
        self.findings.sort_by_key(|finding| finding.state.rank());
        self.state = self.findings[0].state;
    }

    fn find(&self, layout: &Layout, errors: &[Observation], is_required: bool) -> Vec<Finding> {
        let finding = |state, message: String| Finding {
            state,
            object: self.object.clone(),
            server: self.place_name(),
            promise: None,
            check: None,
            source: None,
            message,
            error: None,
            // In a contract of one object, every subscriber reads it.
            path: self.object.clone().filter(|_| layout.objects.len() > 1),
            identity: None,
        };
        let mut findings = Vec::new();
        if self.is_empty {
            findings.push(finding(
                HealthState::Degraded,
                "The data has no rows, so no check has shown anything.".into(),
            ));
        }
        findings.extend(errors.iter().map(|reach| Finding {
            source: Some(reach.source.clone()),
            error: reach.note.clone(),
            ..finding(
                HealthState::Unknown,
                format!("The last run of {} could not reach the data.", reach.source),
            )
        }));
        for check in &self.checks {
            let name = words::one_line(&check.name, 200);
            let (state, message) = match (check.passed, check.severity) {
                (Some(true), _) | (None, Severity::Warning) => continue,
                _ if check.expired => (
                    HealthState::Unknown,
                    format!(
                        "`{name}` did not pass, and {} has stopped reporting it.",
                        check.source
                    ),
                ),
                _ if check.is_drift() => (
                    HealthState::Failing,
                    format!(
                        "{UNANNOUNCED}{}.",
                        name.trim_end_matches('.').replace('`', "")
                    ),
                ),
                (None, _) => (HealthState::Unknown, format!("`{name}` could not run.")),
                (_, Severity::Warning) => (
                    HealthState::Degraded,
                    format!("Warning: {}.", name.trim_end_matches('.')),
                ),
                (_, Severity::Error) => (
                    HealthState::Failing,
                    format!("Failed: {}.", name.trim_end_matches('.')),
                ),
            };
            let whole = finding(state, message);
            findings.push(Finding {
                check: (!check.is_drift()).then_some(name),
                source: (!check.is_drift()).then(|| check.source.clone()),
                path: check.path.clone().or(whole.path.clone()),
                identity: Some(self.check_identity(check)),
                ..whole
            });
        }
        if is_required && !self.is_shown && errors.is_empty() {
            let message = match self.checked_at {
                None => "It has not been checked.",
                Some(_) => "No recent result shows that it is well.",
            };
            findings.push(finding(HealthState::Unknown, message.into()));
        }
        for promise in &self.promises {
            let state = match (promise.keeping, promise.kind) {
                (Keeping::Kept, _) => continue,
                (Keeping::NotMeasured, _) if !is_required && promise.measured.is_none() => continue,
                (Keeping::NotMeasured, _) => HealthState::Unknown,
                (Keeping::NearLimit, _) => HealthState::Degraded,
                (Keeping::Broken, PromiseKind::Freshness) => HealthState::Stale,
                (Keeping::Broken, _) => HealthState::Failing,
            };
            findings.push(Finding {
                promise: Some(promise.kind),
                source: promise
                    .source
                    .clone()
                    .filter(|_| promise.kind == PromiseKind::Completeness),
                identity: Some(self.promise_identity(layout, promise)),
                ..finding(state, promise.complaint())
            });
        }
        findings
    }

    /// The server, and the place on it where there are several.
    pub fn place_name(&self) -> Option<String> {
        match (
            &self.server,
            self.place.as_deref().filter(|place| !place.is_empty()),
        ) {
            (Some(server), Some(place)) => Some(format!("{server} ({place})")),
            (server, place) => server.clone().or(place.map(str::to_owned)),
        }
    }

    /// The places on one server share it, since a second may turn up while the first is failing.
    fn identity(&self, of: [&str; 3]) -> String {
        let [object, server] =
            [&self.object, &self.server].map(|name| name.as_deref().unwrap_or_default());
        secrets::hash_parts([object, server, of[0], of[1], of[2]])
    }

    fn check_identity(&self, check: &CheckResult) -> String {
        self.identity([
            &check.source,
            &check.name,
            own_path(check, self.object.as_deref()),
        ])
    }

    fn promise_identity(&self, layout: &Layout, promise: &PromiseStanding) -> String {
        let key = layout.model.service_levels[promise.level].key();
        self.identity(["", promise.kind.as_str(), &key])
    }

    /// The identity of each check and promise, and whether it has been seen to be in order.
    pub(super) fn outcomes<'a>(
        &'a self,
        layout: &'a Layout,
    ) -> impl Iterator<Item = (String, bool)> + 'a {
        let checks = self.checks.iter().map(|check| {
            let is_in_order = check.passed.is_some() && !check.is_outstanding();
            let mut errors = self
                .findings
                .iter()
                .filter(|finding| finding.error.is_some());
            let is_doubtful = self.is_empty
                || (self.reached == Some(false)
                    && errors.any(|e| e.source.as_ref() == Some(&check.source)));
            (self.check_identity(check), is_in_order && !is_doubtful)
        });
        let promises = self.promises.iter().filter(|promise| {
            promise.measured_at.is_some()
                || (self.coverage == Coverage::Required && self.checked_at.is_some())
        });
        checks.chain(promises.map(|promise| {
            let is_in_order = matches!(promise.keeping, Keeping::Kept | Keeping::NearLimit);
            (self.promise_identity(layout, promise), is_in_order)
        }))
    }
}

fn standings(
    promised: &Promised,
    own: &Facts,
    both: &Facts,
    given: &Circumstances,
) -> Vec<PromiseStanding> {
    // Data of no one object is late only if it was when it was seen, since nothing will renew its age.
    let times = given
        .unattributed
        .iter()
        .filter(|o| o.kind == Kind::DataTime);
    let then = times.map(|time| time.checked_at).max().unwrap_or(given.now);
    let judge = |level| {
        let standing = PromiseStanding::judge(level, own, promised.allows_empty, given.now)?;
        let other = (!given.unattributed.is_empty())
            .then(|| PromiseStanding::judge(level, both, promised.allows_empty, then))
            .flatten();
        let worst = standing.keeping.rank().min(Keeping::NotMeasured.rank());
        Some(
            other
                .filter(|other| other.keeping.rank() < worst)
                .unwrap_or(standing),
        )
    };
    promised.levels.iter().copied().filter_map(judge).collect()
}

impl Finding {
    /// The message, after the object and the server that it is about.
    pub fn describe(&self) -> String {
        describe(
            self.object.as_deref(),
            self.server.as_deref(),
            &self.message,
        )
    }
}

pub(super) fn describe(object: Option<&str>, server: Option<&str>, message: &str) -> String {
    match (object, server) {
        (Some(object), Some(server)) => format!("{object} on {server}: {message}"),
        (Some(object), None) => format!("{object}: {message}"),
        (None, Some(server)) => format!("On {server}: {message}"),
        (None, None) => message.to_owned(),
    }
}
