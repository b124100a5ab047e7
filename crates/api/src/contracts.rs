//! Contracts as lists show them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Health;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ContractSummary {
    #[serde(flatten)]
    pub facts: ContractFacts,
    pub health: Health,
}

impl std::ops::Deref for ContractSummary {
    type Target = ContractFacts;

    fn deref(&self) -> &ContractFacts {
        &self.facts
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ContractFacts {
    pub id: String,
    pub title: String,
    pub version: String,
    pub status: String,
    pub owner: String,
    /// The team that has been offered the ownership.
    pub offered_to: Option<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub published_at: Timestamp,
    /// How many other teams subscribe.
    pub consumers: usize,
    pub pii_fields: usize,
    pub unreviewed_pii_fields: usize,
    /// The version that the oldest open proposal would publish.
    pub proposed_version: Option<String>,
    /// The hash of its text, which the server keeps to itself.
    #[serde(skip)]
    pub digest: String,
}
