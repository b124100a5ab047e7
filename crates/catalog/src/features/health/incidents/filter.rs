//! Which incidents are meant. The list, the totals and the export all ask here, so they agree.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};
use serde::Deserialize;
use store::Query;

use super::{IncidentCause, IncidentState};
use crate::base::{Error, Result};

pub(super) const MAX_MONTHS: u32 = 120;

#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct IncidentFilter {
    /// Only those of the contract with this id.
    pub contract: Option<String>,
    /// Only those in this state. Without it, all but the merged ones.
    #[param(inline)]
    pub state: Option<IncidentState>,
    /// Only those of this team's contracts.
    pub owner: Option<String>,
    /// Only those with this cause.
    #[param(inline)]
    pub cause: Option<IncidentCause>,
    /// Only those that began in so many calendar months, counting this one. 0 is all time. Unless
    /// given, the list has all time, and the totals and the export have 12.
    #[param(maximum = 120)]
    pub months: Option<u32>,
}

impl IncidentFilter {
    pub const REPORTED_MONTHS: u32 = 12;

    /// The same with the period of a report, unless it has one.
    pub fn for_report(&self) -> Self {
        Self {
            months: self.months.or(Some(Self::REPORTED_MONTHS)),
            ..self.clone()
        }
    }

    /// A release has neither a state nor a cause, so a filter on those leaves none.
    pub fn admits_releases(&self) -> bool {
        self.state.is_none() && self.cause.is_none()
    }

    /// The start of the period. `None` for all time.
    pub(super) fn since(&self, now: Timestamp) -> Result<Option<Timestamp>> {
        match self.months.unwrap_or_default() {
            0 => Ok(None),
            months @ 1..=MAX_MONTHS => Offset::UTC
                .to_timestamp(month_before(now, months - 1))
                .map(Some)
                .map_err(Error::internal),
            months => Err(Error::invalid(
                "months",
                format!(
                    "{months} is not a number of months from 1 to {MAX_MONTHS}, or 0 for all time."
                ),
            )),
        }
    }

    /// For a query that calls the incidents `i`.
    pub(super) fn narrow(&self, query: Query, now: Timestamp) -> Result<Query> {
        let hidden = self.state.is_none().then_some(IncidentState::Merged);
        Ok(query
            .filter("i.contract = ?", self.contract.as_ref())
            .filter("i.state = ?", self.state)
            .filter("i.state <> ?", hidden)
            .filter("i.owner = ?", self.owner.as_ref())
            .filter("i.cause = ?", self.cause)
            .filter("i.opened_at >= ?", self.since(now)?))
    }
}

/// The start of the month that lies so many before the present one, in UTC.
pub(super) fn month_before(now: Timestamp, months: u32) -> DateTime {
    let this_month = Offset::UTC.to_datetime(now).first_of_month().start_of_day();
    this_month.saturating_sub(i64::from(months).months())
}
