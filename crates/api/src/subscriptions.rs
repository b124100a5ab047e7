//! Which fields a team reads.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{HealthState, SubscriptionOrigin, Word};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct SubscriberQuery {
    /// The subscribing team. The token's own unless given. An admin or a platform team can name another.
    pub team: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Subscribe {
    /// What the team does with the data.
    pub purpose: String,
    /// The paths that it reads. None means all.
    pub fields: Option<Vec<String>>,
    /// The version that it is built against: at first the current one, later unchanged.
    pub version: Option<String>,
    /// Whether risky changes to its fields, such as a new allowed value, ask the team too.
    #[serde(default)]
    pub strict: bool,
    /// The `http` or `https` address of the dashboard or job. Unchanged unless given; empty for none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Subscription {
    pub id: i64,
    pub contract: String,
    pub contract_title: String,
    #[cfg_attr(feature = "openapi", schema(value_type = HealthState))]
    pub contract_health: Word<HealthState>,
    pub contract_open_incidents: usize,
    pub team: String,
    /// The dashboard, model or job that reads the data.
    pub name: String,
    /// Empty for a discovered one that has not been given any.
    pub purpose: String,
    #[cfg_attr(feature = "openapi", schema(value_type = SubscriptionOrigin))]
    pub origin: Word<SubscriptionOrigin>,
    /// When a discovered reader of its name last read. Null where no source has times.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub last_read_at: Option<Timestamp>,
    /// The address of the dashboard or job.
    pub url: Option<String>,
    /// The platform team that made it, until its own team has saved it.
    pub subscribed_by: Option<String>,
    /// The paths that it reads. Empty means all.
    pub fields: Vec<String>,
    /// Whether risky changes to its fields ask its team too.
    #[serde(rename = "strict")]
    pub is_strict: bool,
    /// Its fields that have gone or followed a guess, until the team has chosen anew.
    pub choices: Vec<Choice>,
    /// The version that it is built against.
    pub version: String,
    /// The contract whose `upstream` list made this subscription.
    pub downstream: Option<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub confirmed_at: Timestamp,
    /// Those of `fields` that the current version does not have.
    pub missing_fields: Vec<String>,
    /// None of its fields is in the current version.
    pub orphaned: bool,
    /// A breaking change has been released since its version.
    pub behind: bool,
    /// Its version has been undone.
    pub undone: bool,
    /// It was last confirmed over a year ago.
    pub needs_confirmation: bool,
}

/// One of a subscription's fields that may no longer be what the team reads.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Choice {
    /// As it stands in `fields`.
    pub path: String,
    /// Its former path, if it followed a guessed rename. Null if the field was removed.
    pub guessed_from: Option<String>,
}

impl Choice {
    pub fn removed(path: &str) -> Self {
        Self {
            path: path.to_owned(),
            guessed_from: None,
        }
    }

    /// Identifiers stand in backticks.
    pub fn describe(&self) -> String {
        match &self.guessed_from {
            None => format!("`{}` was removed", self.path),
            Some(old) => format!("`{old}` may have been renamed to `{}`", self.path),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FieldsUsed {
    /// Paths in the current version. Never empty.
    pub fields: Vec<String>,
    /// What could not be told, one sentence each.
    pub notes: Vec<String>,
}
