//! Going bad opens one incident. A new cause tells those whom it affects, and the incident is
//! resolved when each cause has been seen to pass or was retired.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use api::HealthState;
use store::Json;

use super::causes::{self, Cause, Ending};
use super::{INCIDENTS, Incident, IncidentCause, IncidentOrigin, Opening};
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::Current;
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::{Actor, Result, words};
use crate::features::health::Finding;
use crate::features::health::evidence::Assessment;
use crate::features::health::layout::Layout;
use crate::features::health::subjects::UNANNOUNCED;
use crate::features::subscriptions;

/// The one cause of an incident that an earlier release opened.
const CARRIED: &str = "carried";

/// A contract's health, just after it was judged.
pub(in crate::features::health) struct News<'a> {
    pub(in crate::features::health) current: &'a Current,
    pub(in crate::features::health) layout: &'a Layout<'a>,
    pub(in crate::features::health) assessment: &'a Assessment,
    pub(in crate::features::health) state: HealthState,
    pub(in crate::features::health) has_changed: bool,
    /// The identities of the checks and promises that the owner has just retired.
    pub(in crate::features::health) retired: &'a HashSet<String>,
}

/// The open incident that the contract's health has caused.
pub(in crate::features::health) async fn standing(
    tx: &mut Tx,
    id: &str,
) -> Result<Option<Incident>> {
    sql!(
        format!("{INCIDENTS} WHERE i.contract = $1 AND i.state = 'open' AND i.origin = 'health'"),
        id
    )
    .optional(tx)
    .await
}

/// The timeline names Countersign, not the token whose report happened to arrive.
pub(in crate::features::health) async fn follow(
    tx: &mut Tx,
    news: &News<'_>,
    standing: Option<Incident>,
) -> Result<()> {
    let reporter = std::mem::replace(&mut tx.actor, Actor::system());
    let outcome = match standing {
        Some(incident) => news.update(tx, incident).await,
        None => news.open(tx).await,
    };
    tx.actor = reporter;
    outcome
}

fn main_cause<'a>(mut causes: impl Iterator<Item = &'a Cause> + Clone) -> IncidentCause {
    if (causes.clone()).any(|cause| cause.message.starts_with(UNANNOUNCED)) {
        IncidentCause::UnannouncedChange
    } else if causes.any(|cause| cause.state == HealthState::Failing) {
        IncidentCause::Failing
    } else {
        IncidentCause::Stale
    }
}

impl News<'_> {
    /// By identity, with one finding for each place. A contract that is retired has none.
    fn failures(&self) -> BTreeMap<&str, Vec<&Finding>> {
        let mut failures = BTreeMap::<_, Vec<_>>::new();
        for finding in self.assessment.findings() {
            if let Some(identity) = finding.identity.as_deref()
                && finding.state.is_bad()
                && self.state.is_bad()
            {
                failures.entry(identity).or_default().push(finding);
            }
        }
        failures
    }

    /// An object or a server is named only where there is another to tell it from.
    fn cause(&self, identity: &str, findings: &[&Finding], tx: &Tx) -> Cause {
        let mut cause = Cause::of(identity, findings[0], tx.now);
        let places = words::list(findings.iter().filter_map(|f| f.server.as_ref()));
        cause.server = (!places.is_empty()).then_some(places);
        if self.assessment.subjects.len() == 1 {
            (cause.object, cause.server) = (None, None);
        } else if self.layout.objects.len() == 1 {
            cause.object = None;
        }
        cause
    }

    fn alert(&self, text: &str) -> Notice {
        let title = format!("{} is {}", self.current.title(), self.state.as_str());
        Notice::new(NoticeKind::Incident, &self.current.id, title).text(text)
    }

    async fn open(&self, tx: &mut Tx) -> Result<()> {
        let failures = self.failures();
        if failures.is_empty() {
            return Ok(());
        }
        let causes = Vec::from_iter(
            failures
                .iter()
                .map(|(id, findings)| self.cause(id, findings, tx)),
        );
        let opening = Opening {
            origin: IncidentOrigin::Health,
            cause: main_cause(causes.iter()),
            teams: self
                .affected_teams(tx, failures.into_values().flatten().collect())
                .await?,
            summary: causes::summary(&causes),
            proposal: None,
            opened_at: tx.now,
        };
        let incident = opening.insert(tx, self.current).await?;
        causes::save(tx, incident.id, causes.iter().collect()).await?;
        let told = words::list(incident.everyone());
        let summary = format!("opened incident {} and told {told}", incident.id);
        incident
            .record(tx, Entry::new(EventKind::IncidentOpened, summary))
            .await?;
        self.alert(&incident.summary)
            .send_all(tx, incident.everyone())
            .await
    }

    /// Why a cause that is not failing now is over, if it is. Evidence that merely expires, or
    /// data that cannot be reached, is no recovery.
    fn ending(&self, cause: &Cause, outcomes: &HashMap<String, bool>) -> Option<Ending> {
        let is_retired = self.current.model.status == contract::Status::Retired;
        match outcomes.get(&cause.identity) {
            _ if is_retired || self.retired.contains(&cause.identity) => Some(Ending::Retired),
            Some(is_in_order) => is_in_order.then_some(Ending::Passed),
            // It may go on under another name, so it ends only when all that there is has been seen.
            None if !self.assessment.is_shown_well() => None,
            None if cause.identity == CARRIED => Some(Ending::Passed),
            None => Some(Ending::Retired),
        }
    }

    async fn update(&self, tx: &mut Tx, incident: Incident) -> Result<()> {
        if self.has_changed {
            incident.take_last_event(tx).await?;
        }
        let mut failures = self.failures();
        let mut outcomes = HashMap::new();
        let subjects = self.assessment.subjects.iter();
        for (identity, is_in_order) in subjects.flat_map(|subject| subject.outcomes(self.layout)) {
            *outcomes.entry(identity).or_insert(true) &= is_in_order;
        }
        let mut causes = causes::load(tx, incident.id).await?;
        let was = main_cause(causes.iter().filter(|cause| cause.ending.is_none()));
        // Once the upgrade has found what fails, that stands for the cause which it had in words.
        let has_expired = || self.assessment.checks().iter().any(|check| check.expired);
        if self.assessment.carried.is_some() && !failures.is_empty() && !has_expired() {
            causes.retain(|cause| cause.identity != CARRIED);
            causes::delete(tx, incident.id, CARRIED).await?;
        }
        let (mut changed, mut ended, mut returned) = (Vec::new(), Vec::new(), Vec::new());
        for (at, cause) in causes.iter_mut().enumerate() {
            match failures.remove(cause.identity.as_str()) {
                Some(findings) => {
                    let now = Cause {
                        opened_at: cause.opened_at,
                        ..self.cause(&cause.identity, &findings, tx)
                    };
                    if now == *cause {
                        continue;
                    }
                    returned.extend(cause.ending.map(|_| at));
                    *cause = now;
                }
                None if cause.ending.is_none() => {
                    cause.ending = self.ending(cause, &outcomes);
                    if cause.ending.is_none() {
                        continue;
                    }
                    cause.ended_at = Some(tx.now);
                    ended.push(at);
                }
                None => continue,
            }
            changed.push(at);
        }
        let new = Vec::from_iter(causes.len()..causes.len() + failures.len());
        causes.extend(
            failures
                .iter()
                .map(|(id, findings)| self.cause(id, findings, tx)),
        );
        let some = |positions: &[usize]| Vec::from_iter(positions.iter().map(|at| &causes[*at]));
        if changed.is_empty() && new.is_empty() {
            return Ok(());
        }
        causes::save(tx, incident.id, some(&[changed, new.clone()].concat())).await?;

        let mut open = Vec::from_iter(causes.iter().filter(|cause| cause.ending.is_none()));
        if open.is_empty() {
            let all = causes::summary(&causes);
            sql!(
                "UPDATE incidents SET summary = $2 WHERE id = $1",
                incident.id,
                all
            )
            .run(tx)
            .await?;
            let is_retired = causes
                .iter()
                .any(|cause| cause.ending == Some(Ending::Retired));
            let why = "Not every cause was seen to pass: some were retired.";
            return incident.resolve(tx, is_retired.then_some(why)).await;
        }
        if open.len() > 1 {
            open.retain(|cause| cause.identity != CARRIED);
        }
        for (kind, what, positions) in [
            (EventKind::IncidentCauseEnded, "the end of a cause", &ended),
            (
                EventKind::IncidentCauseReturned,
                "the return of a cause",
                &returned,
            ),
        ] {
            if !positions.is_empty() {
                let entry = Entry::new(kind, format!("saw {what} of incident {}", incident.id));
                let text = causes::summary(some(positions));
                incident.record(tx, entry.comment(Some(&text))).await?;
            }
        }

        let mut told = self
            .affected_teams(tx, failures.into_values().flatten().collect())
            .await?;
        told.extend((!new.is_empty()).then(|| self.current.owner.clone()));
        // What the upgrade finds is what the incident was opened for.
        if self.assessment.carried.is_some() {
            told.retain(|team| !incident.everyone().contains(team));
        }
        let told = Vec::from_iter(BTreeSet::from_iter(told));
        let others = told.iter().filter(|team| **team != self.current.owner);
        let teams = BTreeSet::from_iter(incident.teams.iter().chain(others));
        sql!(
            "UPDATE incidents SET summary = $2, teams = $3, cause = $4 WHERE id = $1",
            incident.id,
            causes::summary(open.iter().copied()),
            Json(teams),
            // A cause that somebody has set stays, and so does an unannounced change.
            if incident.cause == was && was != IncidentCause::UnannouncedChange {
                main_cause(open.into_iter())
            } else {
                incident.cause
            }
        )
        .run(tx)
        .await?;
        if told.is_empty() {
            return Ok(());
        }
        let text = causes::summary(some(&new));
        let summary = format!(
            "told {} of a new cause of incident {}",
            words::list(&told),
            incident.id
        );
        let entry = Entry::new(EventKind::IncidentWidened, summary).comment(Some(&text));
        incident.record(tx, entry).await?;
        self.alert(&text).send_all(tx, told).await
    }

    /// Those that read what fails. A failure on a path that the contract lacks could concern anyone.
    async fn affected_teams(&self, tx: &mut Tx, failures: Vec<&Finding>) -> Result<Vec<String>> {
        if failures.is_empty() {
            return Ok(Vec::new());
        }
        let model = &self.current.model;
        let fields = model.fields();
        let known = fields.iter().map(|at| at.path.as_str());
        let known =
            HashSet::<&str>::from_iter(known.chain(model.objects.iter().map(|o| o.name.as_str())));
        let paths = failures.iter().map(|finding| {
            let object = finding
                .object
                .as_deref()
                .filter(|_| model.objects.len() > 1);
            finding
                .path
                .as_deref()
                .filter(|path| known.contains(path))
                .or(object)
        });
        let paths: Option<BTreeSet<&str>> = paths.collect();
        let mut subscriptions = subscriptions::all(tx, &self.current.id).await?;
        subscriptions.retain(|s| {
            paths
                .as_ref()
                .is_none_or(|paths| paths.iter().any(|path| s.reads(path)))
        });
        Ok(subscriptions.into_iter().map(|s| s.team).collect())
    }
}

/// Call it right after the release's own event, which starts the timeline. The release's notice
/// has told everyone.
pub(crate) async fn open_for_emergency(
    tx: &mut Tx,
    current: &Current,
    proposal: i64,
    summary: &str,
    teams: Vec<String>,
) -> Result<()> {
    let opening = Opening {
        origin: IncidentOrigin::Release,
        cause: IncidentCause::EmergencyRelease,
        summary: words::one_line(summary, 1000),
        teams,
        proposal: Some(proposal),
        opened_at: tx.now,
    };
    opening.insert(tx, current).await?.take_last_event(tx).await
}
