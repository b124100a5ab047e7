//! Each service level beside what was measured.

use contract::quantity::format_duration;
use contract::{Contract, Promise};
use jiff::Timestamp;
use serde::Serialize;

use super::Percent;
use super::measures::Measures;
use crate::{clock, words};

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
    /// The newest measurement, in words. For freshness it is `data_updated_at` instead.
    pub measured: Option<String>,
    pub keeping: Keeping,
    /// The share of the measured time in which it was kept.
    pub attainment: Option<Percent>,
    /// The promised number: seconds, rows or a percentage.
    pub limit: f64,
}

impl Keeping {
    fn of(is_broken: bool, is_near: bool) -> Self {
        match (is_broken, is_near) {
            (true, _) => Self::Broken,
            (_, true) => Self::NearLimit,
            _ => Self::Kept,
        }
    }
}

impl PromiseStanding {
    /// Why it is broken, as a sentence.
    pub(super) fn complaint(&self) -> String {
        let Self { promised, .. } = self;
        match (self.kind, &self.measured) {
            (PromiseKind::Freshness, Some(_)) => "The data has no rows, so it is not fresh.".into(),
            (kind, Some(measured)) => {
                format!(
                    "The {} is {measured}, and the promise is {promised}.",
                    kind.as_str()
                )
            }
            (_, None) => format!("The data is older than the promised {promised}."),
        }
    }
}

/// Availability is a share of time, so only the history can fill it in.
pub(super) fn standings(
    model: &Contract,
    measures: &Measures,
    now: Timestamp,
) -> Vec<PromiseStanding> {
    let mut all: Vec<PromiseStanding> = Vec::new();
    let mut add = |kind, limit, promised, measured, keeping: Option<Keeping>| {
        all.push(PromiseStanding {
            kind,
            promised,
            measured,
            keeping: keeping.unwrap_or(Keeping::NotMeasured),
            attainment: None,
            limit,
        });
    };
    if let Some(limit) = model.freshness() {
        let is_empty = measures.is_empty_table();
        let is_late = measures
            .data_updated_at()
            .map(|at| clock::between(at, now) > limit);
        add(
            PromiseKind::Freshness,
            limit.as_secs_f64(),
            format_duration(limit),
            is_empty.then(|| "no rows".to_owned()),
            is_late
                .or(is_empty.then_some(true))
                .map(|is_late| Keeping::of(is_late, false)),
        );
    }
    for level in &model.service_levels {
        match level.promise {
            Promise::Volume { rows: limit, per } => {
                // A total cannot show that enough arrived in a period, only that too little did.
                let too_few = measures.rows().filter(|rows| (*rows as f64) < limit);
                let rows = match per {
                    Some(_) => measures.rows_in_period().or(too_few),
                    None => measures.rows(),
                };
                let judge = |rows: f64| Keeping::of(rows < limit, rows / limit < VOLUME_MARGIN);
                let period = per.map(|per| format!(" in {}", format_duration(per)));
                add(
                    PromiseKind::Volume,
                    limit,
                    format!(
                        "at least {}{}",
                        row_count(limit.ceil() as i64),
                        period.unwrap_or_default()
                    ),
                    rows.map(row_count),
                    rows.map(|rows| judge(rows as f64)),
                );
            }
            Promise::Completeness(limit) => {
                let judge = |Percent(share)| {
                    Keeping::of(share < limit, 100.0 - share > GAPS_USED * (100.0 - limit))
                };
                add(
                    PromiseKind::Completeness,
                    limit,
                    format!("at least {limit}%"),
                    measures.completeness().map(|share| share.to_string()),
                    measures.completeness().map(judge),
                );
            }
            Promise::Availability(limit) => {
                add(
                    PromiseKind::Availability,
                    limit,
                    format!("at least {limit}%"),
                    None,
                    None,
                );
            }
            _ => {}
        }
    }
    all
}

fn row_count(rows: i64) -> String {
    format!(
        "{} row{}",
        words::grouped(rows),
        if rows == 1 { "" } else { "s" }
    )
}

/// Whether all promises of a kind are kept, if any was measured.
pub(super) fn is_kept(standings: &[PromiseStanding], kind: PromiseKind) -> Option<bool> {
    standings
        .iter()
        .filter(|promise| promise.kind == kind && promise.keeping != Keeping::NotMeasured)
        .map(|promise| promise.keeping != Keeping::Broken)
        .min()
}
