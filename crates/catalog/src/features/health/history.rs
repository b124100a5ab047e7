//! How a contract has kept its promises over the last days.

use api::{HealthState, Percent};
use contract::Contract;
use jiff::Timestamp;
use serde::Serialize;
use store::{Answers, Asked, Query, Reads};

use super::evidence::{AskedEvidence, Assessment};
use super::layout::Layout;
use super::promises::{Keeping, PromiseKind, PromiseStanding};
use super::{CheckResult, Finding, HealthArea, HealthSettings, Subject};
use crate::base::clock::{self, DAY};
use crate::base::contracts::Current;
use crate::base::db::{Store, Tx};
use crate::base::lineage::Neighbour;
use crate::base::{Actor, Error, Result};

pub const RECENT_DAYS: u32 = 30;
const MAX_DAYS: u32 = 366;

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct HealthReport {
    /// What the state comes from, unless it is healthy.
    pub reason: Option<Finding>,
    /// Why a tool's newest run could not reach the data.
    pub error: Option<String>,
    /// In all objects, once each has a count.
    pub rows: Option<i64>,
    /// Each as it stands on the object and server where it is worst.
    pub promises: Vec<PromiseStanding>,
    /// Each object on each server.
    pub subjects: Vec<Subject>,
    /// Of the time with evidence, the share that was neither failing nor stale.
    pub attainment: Option<Percent>,
    /// Oldest first, in UTC. The last is today.
    pub days: Vec<Day>,
    /// Those hours of these days that had a run, oldest first.
    pub hours: Vec<Hour>,
    /// Failing or stale contracts that this one is built from, at any depth. 20 at most.
    pub unwell_upstream: Vec<Neighbour>,
    pub settings: HealthSettings,
    #[serde(skip)]
    pub checks: Vec<CheckResult>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Day {
    #[schema(value_type = String, format = DateTime)]
    pub starts_at: Timestamp,
    /// The worst state of the day. It is `unknown` only if the whole day had no evidence.
    pub state: HealthState,
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Hour {
        #[schema(value_type = String, format = DateTime)]
        pub hour: Timestamp,
        pub runs: i64,
        /// Checks, over all its runs.
        pub passed: i64,
        pub failed: i64,
        pub fewest_rows: Option<i64>,
        pub greatest_age_seconds: Option<i64>,
    }
}

record! {
    #[derive(Clone, Copy, PartialEq)]
    struct Period {
        started_at: Timestamp,
        state: HealthState,
        freshness: Option<bool>,
        volume: Option<bool>,
        completeness: Option<bool>,
        availability: Option<bool>,
    }
}

impl Period {
    fn kept(&self, kind: PromiseKind) -> Option<bool> {
        match kind {
            PromiseKind::Freshness => self.freshness,
            PromiseKind::Volume => self.volume,
            PromiseKind::Completeness => self.completeness,
            PromiseKind::Availability => self.availability,
        }
    }
}

/// Starts a new period if anything differs from the running one.
pub(super) async fn note(
    tx: &mut Tx,
    id: &str,
    state: HealthState,
    assessment: &Assessment,
) -> Result<()> {
    let last: Option<Period> = sql!(
        "SELECT * FROM health_periods WHERE contract = $1 ORDER BY started_at DESC LIMIT 1",
        id
    )
    .optional(tx)
    .await?;
    let kept = |kind| {
        let promises = assessment
            .subjects
            .iter()
            .flat_map(|subject| &subject.promises);
        promises
            .filter(|promise| promise.kind == kind && promise.keeping != Keeping::NotMeasured)
            .map(|promise| promise.keeping != Keeping::Broken)
            .min()
    };
    let period = Period {
        started_at: last.map_or(tx.now, |last| last.started_at),
        state,
        freshness: kept(PromiseKind::Freshness),
        volume: kept(PromiseKind::Volume),
        completeness: kept(PromiseKind::Completeness),
        availability: assessment.reached(),
    };
    if last == Some(period) {
        return Ok(());
    }
    sql!(
        "INSERT INTO health_periods (contract, started_at, state, freshness, volume, completeness, availability)
         VALUES ($1, $2, $3, $4, $5, $6, $7)
         ON CONFLICT (contract, started_at) DO UPDATE
         SET state = excluded.state, freshness = excluded.freshness, volume = excluded.volume,
             completeness = excluded.completeness, availability = excluded.availability",
        id,
        // Another replica's clock may be ahead of this one's.
        tx.now.max(period.started_at),
        state,
        period.freshness,
        period.volume,
        period.completeness,
        period.availability
    )
    .run(tx)
    .await
    .map(drop)
}

/// Each period with its end, cut to the time from `from` until now.
struct Timeline(Vec<(Period, Timestamp)>);

impl Timeline {
    fn query(id: &str, from: Timestamp) -> Query {
        sql!(
            "SELECT * FROM health_periods WHERE contract = $1 AND started_at >= COALESCE(
                 (SELECT MAX(started_at) FROM health_periods WHERE contract = $1 AND started_at <= $2), $2)
             ORDER BY started_at",
            id,
            from
        )
    }

    fn new(mut periods: Vec<Period>, from: Timestamp, now: Timestamp) -> Self {
        if let Some(first) = periods.first_mut() {
            first.started_at = first.started_at.max(from);
        }
        let ends = periods.iter().skip(1).map(|next| next.started_at);
        let ends: Vec<Timestamp> = ends.chain([now]).collect();
        Self(periods.into_iter().zip(ends).collect())
    }

    /// Time for which `holds` gives `None` counts neither way.
    fn share(&self, holds: impl Fn(&Period) -> Option<bool>) -> Option<Percent> {
        let (mut kept, mut measured) = (0, 0);
        for (period, end) in &self.0 {
            let length = clock::between(period.started_at, *end).as_millis() as i64;
            if let Some(holds) = holds(period) {
                measured += length;
                kept += length * i64::from(holds);
            }
        }
        Percent::of(kept, measured)
    }

    fn day(&self, starts_at: Timestamp) -> Day {
        let ends_at = clock::after(starts_at, DAY);
        let had = |state: &HealthState| {
            let mut periods = self.0.iter();
            periods.any(|(p, end)| p.state == *state && p.started_at < ends_at && *end > starts_at)
        };
        let mut known = HealthState::ALL
            .into_iter()
            .filter(|state| *state != HealthState::Unknown);
        Day {
            starts_at,
            state: known.find(had).unwrap_or(HealthState::Unknown),
        }
    }
}

/// Two joins, since SQLite would read both tables whole for a union of them. The walk carries the
/// columns, since PostgreSQL may read every contract to join them afterwards.
pub(crate) async fn unwell_upstream(store: &mut Store, id: &str) -> Result<Vec<Neighbour>> {
    sql!(
        "WITH RECURSIVE above (id, title, owner, health) AS (
             SELECT id, title, owner, health FROM contracts WHERE id = $1
             UNION SELECT source.id, source.title, source.owner, source.health FROM above
                 LEFT JOIN upstreams u ON u.contract = above.id
                 LEFT JOIN observed_upstreams o ON o.contract = above.id
                 JOIN contracts source ON source.id IN (u.upstream, o.upstream))
         SELECT * FROM above WHERE id <> $1 AND health IN ('failing', 'stale')
         ORDER BY health, id LIMIT 20",
        id
    )
    .all(store)
    .await
}

fn first_day(now: Timestamp, days: u32) -> Timestamp {
    clock::before(clock::floor(now, DAY), DAY * (days - 1))
}

pub(crate) async fn hours(store: &mut Store, id: &str, days: u32) -> Result<Vec<Hour>> {
    sql!(
        "SELECT * FROM run_hours WHERE contract = $1 AND hour >= $2 ORDER BY hour",
        id,
        first_day(store.now, days)
    )
    .all(store)
    .await
}

/// A report without its hours and what is upstream.
pub(crate) struct AskedReport {
    evidence: AskedEvidence,
    periods: Asked<Period>,
    days: u32,
    now: Timestamp,
}

impl AskedReport {
    pub(crate) fn new(reads: &mut Reads, id: &str, days: u32, now: Timestamp) -> Self {
        Self {
            evidence: AskedEvidence::new(reads, id),
            periods: reads.add(Timeline::query(id, first_day(now, days))),
            days,
            now,
        }
    }

    /// `model` is that of the current version.
    pub(crate) fn read(self, answers: &Answers, model: &Contract) -> Result<HealthReport> {
        let Self { days, now, .. } = self;
        let layout = Layout::of(model);
        let evidence = self.evidence.read(answers)?;
        let assessment = evidence.assess(&layout, now);
        let mut promises = assessment.promises(&layout);
        let from = first_day(now, days);
        let timeline = Timeline::new(answers.all(self.periods)?, from, now);
        for promise in &mut promises {
            let kind = promise.kind;
            promise.attainment = timeline.share(|period| period.kept(kind));
            if let (PromiseKind::Availability, Some(share)) = (kind, promise.attainment) {
                promise.measured = Some(share.to_string());
                promise.keeping = if share.0 < promise.limit {
                    Keeping::Broken
                } else {
                    Keeping::Kept
                };
            }
        }
        let is_well = |p: &Period| (p.state != HealthState::Unknown).then(|| !p.state.is_bad());
        let is_in_force = model.status != contract::Status::Retired;
        let error = assessment
            .findings()
            .find_map(|finding| finding.error.clone());
        Ok(HealthReport {
            reason: assessment.worst().filter(|_| is_in_force).cloned(),
            error,
            rows: assessment.rows(),
            promises,
            attainment: timeline.share(is_well),
            days: (0..days)
                .map(|day| timeline.day(clock::after(from, DAY * day)))
                .collect(),
            hours: Vec::new(),
            unwell_upstream: Vec::new(),
            settings: evidence.settings,
            checks: assessment.checks(),
            subjects: (assessment.subjects.into_iter())
                .filter(|subject| !subject.is_union || !subject.findings.is_empty())
                .collect(),
        })
    }
}

impl HealthArea<'_> {
    /// The evidence as it stands, and the last `days` days, today among them.
    pub async fn report(self, actor: &Actor, id: &str, days: u32) -> Result<HealthReport> {
        let mut store = self.db.browse(actor).await?;
        if !(1..=MAX_DAYS).contains(&days) {
            let message = format!("`days` is {days}, not a number from 1 to {MAX_DAYS}.");
            return Err(Error::invalid("days", message));
        }
        let current = Current::get(&mut store, id).await?;
        let mut reads = Reads::default();
        let report = AskedReport::new(&mut reads, id, days, store.now);
        let report = report.read(&reads.send(&mut store).await?, &current.model)?;
        Ok(HealthReport {
            hours: hours(&mut store, id, days).await?,
            unwell_upstream: unwell_upstream(&mut store, id).await?,
            ..report
        })
    }
}
