//! Discovered readers, as the gate and proposals show them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

words! {
    pub enum SubscriptionOrigin {
        /// A team has made it, or adopted it.
        Declared = "declared",
        /// It follows what `discover` finds.
        Discovered = "discovered",
    }
}

/// A discovered reader that a change breaks, and for which nobody answers.
/// A closed proposal stores these, so a new key needs a default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct UnaskedReader {
    /// What a team claims it by.
    pub id: i64,
    pub name: String,
    /// Null for an unclaimed reader.
    pub team: Option<String>,
    pub url: Option<String>,
    /// The paths that it reads. Empty means all.
    pub fields: Vec<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub last_read_at: Option<Timestamp>,
    /// Why it was set aside, muted, or claimed by the contract's owner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The newest sign that a team reads a field which a proposal breaks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct StillRead {
    /// The path of the change. Empty for one to the whole contract.
    pub path: String,
    pub reader: String,
    /// Null where the source has no times, as for a file or a model.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub last_read_at: Option<Timestamp>,
    /// When its source was last reported.
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub reported_at: Timestamp,
}
