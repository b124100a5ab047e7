//! A service level beside what was measured of one object on one server.

use std::collections::HashMap;

use api::Percent;
use contract::quantity::format_duration;
use contract::{Promise, ServiceLevel};
use jiff::Timestamp;
use serde::Serialize;

use super::observations::{Kind, NO_TIME, Observation, UNREADABLE_TIME};
use crate::base::{clock, words};

/// A volume below this multiple of its promise is near the limit.
const VOLUME_MARGIN: f64 = 1.1;
/// Completeness is near its limit once this share of the allowed gaps is used up.
const GAPS_USED: f64 = 0.8;

words! {
    pub enum PromiseKind {
        Freshness = "freshness",
        Volume = "volume",
        Completeness = "completeness",
        Availability = "availability",
    }
}

words! {
    pub enum Keeping {
        Kept = "kept",
        NearLimit = "near_limit",
        Broken = "broken",
        NotMeasured = "not_measured",
    }
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct PromiseStanding {
    pub kind: PromiseKind,
    /// The promise, in words.
    pub promised: String,
    /// The fields or objects that it names. None means every object.
    pub elements: Vec<String>,
    /// The newest measurement, in words. For freshness it is `data_updated_at` instead.
    pub measured: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub data_updated_at: Option<Timestamp>,
    /// When it was measured.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub measured_at: Option<Timestamp>,
    /// The tool that measured it.
    pub source: Option<String>,
    pub keeping: Keeping,
    /// The share of the measured time in which all promises of its kind were kept.
    pub attainment: Option<Percent>,
    /// The promised number: seconds, rows or a percentage.
    pub limit: f64,
    /// The service level's position in the contract.
    #[serde(skip)]
    pub(super) level: usize,
    /// What was measured, by which the worst of several is found.
    #[serde(skip)]
    pub(super) value: Option<i64>,
}

impl Keeping {
    fn of(is_broken: bool, is_near: bool) -> Self {
        match (is_broken, is_near) {
            (true, _) => Self::Broken,
            (_, true) => Self::NearLimit,
            _ => Self::Kept,
        }
    }

    /// The worst first.
    pub(super) fn rank(self) -> u8 {
        match self {
            Self::Broken => 0,
            Self::NearLimit => 1,
            Self::NotMeasured => 2,
            Self::Kept => 3,
        }
    }
}

/// The observations of one object on one server.
pub(super) struct Facts<'a> {
    pub(super) all: &'a [&'a Observation],
    /// What is this old has expired.
    pub(super) expired_at: Timestamp,
}

impl<'a> Facts<'a> {
    pub(super) fn is_live(&self, observation: &Observation) -> bool {
        observation.checked_at > self.expired_at
    }

    /// Those that were measured for this promise or for any. `None` takes every one.
    fn of(&self, kind: Kind, promise: Option<&str>) -> impl Iterator<Item = &'a Observation> {
        let is_for =
            move |o: &Observation| o.promise.is_empty() || promise.is_none_or(|p| o.promise == p);
        self.all
            .iter()
            .copied()
            .filter(move |o| o.kind == kind && is_for(o))
    }

    pub(super) fn newest(&self, kind: Kind, promise: Option<&str>) -> Option<&'a Observation> {
        self.of(kind, promise).max_by_key(|o| o.precedence())
    }

    /// The newest of each source, the worst first.
    pub(super) fn by_source(&self, kind: Kind, promise: Option<&str>) -> Vec<&'a Observation> {
        let mut all = Vec::from_iter(self.of(kind, promise));
        all.sort_by_key(|o| o.precedence());
        let newest: HashMap<_, _> = all.into_iter().map(|o| (&o.source, o)).collect();
        let mut newest = Vec::from_iter(newest.into_values());
        newest.sort_by_key(|o| (o.value, &o.source));
        newest
    }

    /// The newest count, unless it found no rows and a later run has seen some.
    fn count(&self) -> Option<&'a Observation> {
        let times = self
            .of(Kind::DataTime, None)
            .filter(|o| o.value > UNREADABLE_TIME);
        let seen_at = times.map(|time| time.checked_at).max();
        (self.newest(Kind::Rows, None))
            .filter(|rows| rows.value > 0 || Some(rows.checked_at) >= seen_at)
    }

    pub(super) fn rows(&self) -> Option<&'a Observation> {
        self.count().filter(|rows| self.is_live(rows))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows().is_some_and(|rows| rows.value == 0)
    }

    /// The time of the data never expires: data that was late a week ago is no fresher today.
    pub(super) fn time(&self, promise: Option<&str>) -> Option<&'a Observation> {
        let was_emptied = self.count().is_some_and(|rows| rows.value == 0);
        (self.newest(Kind::DataTime, promise))
            .filter(|time| !was_emptied && time.value != UNREADABLE_TIME)
    }
}

impl PromiseStanding {
    /// None for a promise that no run measures.
    pub(super) fn unmeasured(at: usize, level: &ServiceLevel) -> Option<Self> {
        let (kind, limit, promised) = match level.promise {
            Promise::Freshness(limit) => (
                PromiseKind::Freshness,
                limit.as_secs_f64(),
                format_duration(limit),
            ),
            Promise::Volume { rows, per } => {
                let period = per.map(|per| format!(" in {}", format_duration(per)));
                let least = row_count(rows.ceil() as i64);
                (
                    PromiseKind::Volume,
                    rows,
                    format!("at least {least}{}", period.unwrap_or_default()),
                )
            }
            Promise::Completeness(limit) => (
                PromiseKind::Completeness,
                limit,
                format!("at least {limit}%"),
            ),
            Promise::Availability(limit) => (
                PromiseKind::Availability,
                limit,
                format!("at least {limit}%"),
            ),
            Promise::Retention(_) | Promise::Other { .. } => return None,
        };
        Some(Self {
            kind,
            promised,
            elements: level.elements.clone(),
            measured: None,
            data_updated_at: None,
            measured_at: None,
            source: None,
            keeping: Keeping::NotMeasured,
            attainment: None,
            limit,
            level: at,
            value: None,
        })
    }

    pub(super) fn judge(
        (at, level): (usize, &ServiceLevel),
        facts: &Facts,
        allows_empty: bool,
        now: Timestamp,
    ) -> Option<Self> {
        let standing = Self::unmeasured(at, level)?;
        let key = level.key();
        let key = Some(key.as_str());
        let empty = facts.rows().filter(|rows| rows.value == 0);
        Some(match (&level.promise, empty) {
            (Promise::Freshness(_) | Promise::Completeness(_), Some(rows)) if allows_empty => {
                standing.by(rows, Some("no rows".into()), Keeping::Kept)
            }
            (Promise::Freshness(_), Some(rows)) => {
                standing.by(rows, Some("no rows".into()), Keeping::Broken)
            }
            (Promise::Freshness(limit), None) => match facts.time(key) {
                Some(time) if time.value == NO_TIME => {
                    standing.by(time, Some("no times".into()), Keeping::Broken)
                }
                Some(time) => {
                    let at = store::from_millis(time.value);
                    Self {
                        data_updated_at: Some(at),
                        ..standing.by(
                            time,
                            None,
                            Keeping::of(clock::between(at, now) > *limit, false),
                        )
                    }
                }
                None => standing,
            },
            (&Promise::Volume { rows: limit, per }, _) => {
                // A total cannot show that enough arrived in a period, only that too little did.
                let total = facts
                    .rows()
                    .filter(|rows| per.is_none() || (rows.value as f64) < limit);
                let recent = facts
                    .newest(Kind::RowsInPeriod, key)
                    .filter(|o| per.is_some() && facts.is_live(o));
                match total
                    .into_iter()
                    .chain(recent)
                    .max_by_key(|o| o.precedence())
                {
                    Some(count) => {
                        let rows = count.value as f64;
                        let keeping = Keeping::of(rows < limit, rows / limit < VOLUME_MARGIN);
                        standing.by(count, Some(row_count(count.value)), keeping)
                    }
                    None => standing,
                }
            }
            (&Promise::Completeness(limit), _) => {
                let judge = |share: &Observation| {
                    let Percent(percent) = Percent::from_millionths(share.value);
                    let is_near = 100.0 - percent > GAPS_USED * (100.0 - limit);
                    let keeping = match (facts.is_live(share), percent < limit) {
                        (true, is_broken) => Keeping::of(is_broken, is_near),
                        // Another tool's figure does not make up for this one's.
                        (false, true) => Keeping::NotMeasured,
                        (false, false) => return None,
                    };
                    Some(
                        standing
                            .clone()
                            .by(share, Some(Percent(percent).to_string()), keeping),
                    )
                };
                let judged = facts
                    .by_source(Kind::Completeness, key)
                    .into_iter()
                    .filter_map(judge);
                let worst = judged.min_by_key(|standing| standing.keeping.rank());
                worst.unwrap_or(standing)
            }
            _ => standing,
        })
    }

    fn by(self, observation: &Observation, measured: Option<String>, keeping: Keeping) -> Self {
        Self {
            measured,
            measured_at: Some(observation.checked_at),
            source: Some(observation.source.clone()),
            value: Some(observation.value),
            keeping,
            ..self
        }
    }

    /// What is wrong with it, as a sentence.
    pub(super) fn complaint(&self) -> String {
        let (kind, promised) = (self.kind.as_str(), &self.promised);
        match (self.keeping, &self.measured) {
            (Keeping::NotMeasured, None) if self.kind == PromiseKind::Freshness => {
                "The age of the data is not known.".into()
            }
            (Keeping::NotMeasured, None) => format!("The promised {kind} has not been measured."),
            (Keeping::NotMeasured, Some(measured)) => {
                let source = self.source.as_deref().unwrap_or_default();
                format!("The {kind} was {measured} by {source}, which has stopped measuring it.")
            }
            (_, Some(measured)) if self.kind == PromiseKind::Freshness => {
                format!("The data has {measured}, so it is not fresh.")
            }
            (_, Some(measured)) => {
                format!("The {kind} is {measured}, and the promise is {promised}.")
            }
            (_, None) => format!("The data is older than the promised {promised}."),
        }
    }
}

fn row_count(rows: i64) -> String {
    let plural = if rows == 1 { "" } else { "s" };
    format!("{} row{plural}", words::grouped(rows))
}
