//! A share, which is stored in millionths of a percent.

use serde::Serialize;

use crate::Result;
use crate::store::{Column, Parameter, Row, ToParameter};

/// From 0 to 100.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, utoipa::ToSchema)]
pub struct Percent(pub f64);

impl Percent {
    pub(super) fn millionths(self) -> i64 {
        (self.0 * 1e6).round() as i64
    }

    pub(super) fn from_millionths(millionths: i64) -> Self {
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
