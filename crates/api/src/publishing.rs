//! Publishing a contract, a batch of them or a data product.

use contract::Change;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Blocker, ProblemDocument};

/// An unknown parameter is refused: a misspelt `meaning_changed` must not skip the notice.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct PublishQuery {
    /// The team that a platform team acts for.
    pub team: Option<String>,
    /// The git branch that a proposal belongs to.
    #[serde(rename = "ref")]
    pub git_ref: Option<String>,
    /// Why the change is made.
    pub reason: Option<String>,
    /// How to migrate, as Markdown.
    pub notes: Option<String>,
    /// When to release it, if it is clear by then. Until then it is held as a proposal.
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>, format = DateTime))]
    pub release_at: Option<Timestamp>,
    /// The path of a field whose meaning changes. Repeat it for several; send it empty for none.
    pub meaning_changed: Option<Vec<String>>,
    /// The number of the change request that the document answers.
    pub request: Option<i64>,
}

words! {
    pub enum PublishStatus {
        Published = "published",
        /// The text is the current version's.
        Unchanged = "unchanged",
        /// Held as a proposal. The current version stays.
        Proposed = "proposed",
    }
}

/// Something in an accepted document that its author should know.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Warning {
    pub rule: String,
    pub message: String,
    pub line: Option<usize>,
    pub column: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Published {
    pub status: PublishStatus,
    pub id: String,
    pub version: String,
    /// The proposal that holds the document, or that it released.
    pub proposal: Option<i64>,
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<crate::ChangeSchema>))]
    pub changes: Vec<Change>,
    pub blockers: Vec<Blocker>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PublishResult {
    #[serde(flatten)]
    pub published: Published,
    /// The proposal's page. Null where there is no proposal.
    pub url: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Batch {
    /// The texts of up to 1,000 contracts.
    pub documents: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BatchResult {
    /// One for each document, in their order.
    pub results: Vec<BatchOutcome>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum BatchOutcome {
    Accepted(PublishResult),
    Refused(ProblemDocument),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct OwnerQuery {
    /// The team that a platform team acts for.
    pub team: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PublishedProduct {
    /// `published` or `unchanged`.
    pub status: PublishStatus,
    pub id: String,
    /// The ids in its ports that no contract has.
    pub unknown_contracts: Vec<String>,
    pub warnings: Vec<Warning>,
}
