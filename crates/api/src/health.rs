//! A contract's health.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

use crate::Word;

words! {
    pub enum HealthState {
        Failing = "failing",
        Stale = "stale",
        Degraded = "degraded",
        Unknown = "unknown",
        Healthy = "healthy",
    }
}

impl HealthState {
    /// The worst first.
    pub const ALL: [Self; 5] = [
        Self::Failing,
        Self::Stale,
        Self::Degraded,
        Self::Unknown,
        Self::Healthy,
    ];

    /// The worst first.
    pub fn rank(self) -> u8 {
        self as u8
    }

    /// Whether it calls for an incident.
    pub fn is_bad(self) -> bool {
        matches!(self, Self::Failing | Self::Stale)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Health {
    #[serde(deserialize_with = "state_or_unknown")]
    pub state: HealthState,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub since: Timestamp,
    /// When production was last checked.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub checked_at: Option<Timestamp>,
    /// The time of the newest data. Of several objects or servers, that of the one furthest behind.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub data_updated_at: Option<Timestamp>,
    /// How the last 30 runs on production went, oldest first.
    #[serde(deserialize_with = "states_or_unknown")]
    pub recent_runs: Vec<HealthState>,
    /// `state` is what the checks say. A team may have reported what they do not see.
    pub open_incidents: usize,
}

fn or_unknown(state: &Word<HealthState>) -> HealthState {
    state.known().unwrap_or(HealthState::Unknown)
}

/// To an older reader, a newer server's state is `unknown`.
pub(crate) fn state_or_unknown<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<HealthState, D::Error> {
    Ok(or_unknown(&Word::deserialize(from)?))
}

fn states_or_unknown<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<HealthState>, D::Error> {
    Ok(Vec::deserialize(from)?.iter().map(or_unknown).collect())
}
