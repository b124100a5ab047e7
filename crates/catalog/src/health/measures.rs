//! What runs measure beside their checks. The newest value of each kind counts.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::NewRun;
use crate::store::{Column, Parameter, Row, Store, ToParameter, Tx};
use crate::{Result, clock};

/// From 0 to 100.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, utoipa::ToSchema)]
pub struct Percent(pub f64);

impl Percent {
    pub(super) fn millionths(self) -> i64 {
        (self.0 * 1e6).round() as i64
    }

    fn from_millionths(millionths: i64) -> Self {
        Self(millionths as f64 / 1e6)
    }

    pub fn of(part: i64, whole: i64) -> Option<Self> {
        (whole > 0).then(|| Self(100.0 * part as f64 / whole as f64))
    }
}

impl std::fmt::Display for Percent {
    /// Rounds down, so that a near miss never reads as 100%.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}%", (self.millionths() / 10_000) as f64 / 100.0)
    }
}

impl ToParameter for Percent {
    const NULL: Parameter = Parameter::Integer(None);

    fn to_parameter(&self) -> Parameter {
        self.millionths().to_parameter()
    }
}

impl Column for Percent {
    fn at(row: &Row, index: usize) -> Result<Self> {
        i64::at(row, index).map(Self::from_millionths)
    }
}

words! {
    enum Kind {
        /// Every run gives this one. Its note is the error, if there was one.
        Reached = "reached",
        DataTime = "data_time",
        Rows = "rows",
        RowsInPeriod = "rows_in_period",
        Completeness = "completeness",
    }
}

record! {
    struct Measure {
        kind: Kind,
        value: i64,
        note: Option<String>,
        checked_at: Timestamp,
    }
}

pub(super) struct Measures(Vec<Measure>);

impl Measures {
    pub(super) fn of(run: &NewRun) -> Self {
        let values = [
            (Kind::Reached, Some(i64::from(run.error.is_none()))),
            (
                Kind::DataTime,
                run.data_updated_at.map(|at| at.as_millisecond()),
            ),
            (Kind::Rows, run.rows),
            (Kind::RowsInPeriod, run.rows_in_period),
            (
                Kind::Completeness,
                run.completeness.map(|share| Percent(share).millionths()),
            ),
        ];
        let measure = |(kind, value): (Kind, Option<i64>)| {
            Some(Measure {
                kind,
                value: value?,
                note: run.error.clone().filter(|_| kind == Kind::Reached),
                checked_at: run.checked_at,
            })
        };
        Self(values.into_iter().filter_map(measure).collect())
    }

    pub(super) async fn load(store: &mut Store, id: &str) -> Result<Self> {
        let query = sql!("SELECT * FROM measures WHERE contract = $1", id);
        Ok(Self(query.all(store).await?))
    }

    /// The time of the data never expires: data that was late a week ago is no fresher today.
    pub(super) fn unexpired(mut self, now: Timestamp, life: Duration) -> Self {
        let is_empty = self.is_empty_table();
        self.0.retain(|measure| match measure.kind {
            Kind::DataTime => !is_empty,
            _ => clock::after(measure.checked_at, life) > now,
        });
        self
    }

    pub(super) fn times(&self) -> impl Iterator<Item = Timestamp> {
        self.0.iter().map(|measure| measure.checked_at)
    }

    fn get(&self, kind: Kind) -> Option<&Measure> {
        self.0.iter().find(|measure| measure.kind == kind)
    }

    pub(super) fn checked_at(&self) -> Option<Timestamp> {
        Some(self.get(Kind::Reached)?.checked_at)
    }

    pub(super) fn reached(&self) -> Option<bool> {
        Some(self.get(Kind::Reached)?.value != 0)
    }

    pub(super) fn error(&self) -> Option<&str> {
        self.get(Kind::Reached)?.note.as_deref()
    }

    /// Whether the last count found no rows, and no later run has seen any.
    pub(super) fn is_empty_table(&self) -> bool {
        let seen_at = self.get(Kind::DataTime).map(|data| data.checked_at);
        self.get(Kind::Rows)
            .is_some_and(|rows| rows.value == 0 && Some(rows.checked_at) >= seen_at)
    }

    pub(super) fn data_updated_at(&self) -> Option<Timestamp> {
        let time = self.get(Kind::DataTime).filter(|_| !self.is_empty_table());
        Some(clock::from_millis(time?.value))
    }

    pub(super) fn rows(&self) -> Option<i64> {
        Some(self.get(Kind::Rows)?.value).filter(|rows| *rows > 0 || self.is_empty_table())
    }

    pub(super) fn rows_in_period(&self) -> Option<i64> {
        Some(self.get(Kind::RowsInPeriod)?.value)
    }

    pub(super) fn completeness(&self) -> Option<Percent> {
        Some(Percent::from_millionths(
            self.get(Kind::Completeness)?.value,
        ))
    }
}

pub(super) async fn keep_newest(tx: &mut Tx, id: &str, run: &NewRun) -> Result<()> {
    for measure in Measures::of(run).0 {
        sql!(
            "INSERT INTO measures (contract, kind, value, note, checked_at) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (contract, kind) DO UPDATE
             SET value = excluded.value, note = excluded.note, checked_at = excluded.checked_at
             WHERE excluded.checked_at >= measures.checked_at",
            id,
            measure.kind,
            measure.value,
            measure.note,
            measure.checked_at
        )
        .run(tx)
        .await?;
    }
    Ok(())
}
