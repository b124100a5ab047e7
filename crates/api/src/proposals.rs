//! Opening, reading and withdrawing proposals.

use contract::Change;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Blocker, Consumer, Hold, Warning, Word};

/// In a revision, what is left out stays as it was.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NewProposal {
    /// The text of the contract, YAML or JSON.
    pub document: String,
    /// The git branch. A later call with the same one revises its proposal.
    #[serde(rename = "ref")]
    pub git_ref: Option<String>,
    /// Why the change is made.
    pub reason: Option<String>,
    /// How to migrate, as Markdown.
    pub notes: Option<String>,
    /// When to release it, if it is clear by then.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub release_at: Option<Timestamp>,
    /// The paths of fields whose meaning changes.
    pub meaning_changed: Option<Vec<String>>,
    /// The number of the change request that it answers.
    pub request: Option<i64>,
    /// The address of the pull request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<String>,
    /// The team that a platform team acts for.
    pub team: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Proposed {
    pub id: String,
    /// Null if the document needs no proposal.
    pub proposal: Option<i64>,
    /// Whether the proposal is new.
    pub created: bool,
    /// Whether the branch's proposal was changed.
    #[serde(default)]
    pub revised: bool,
    /// The branch's proposal, if it was withdrawn because the document needs none.
    #[serde(default)]
    pub withdrawn: Option<i64>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ProposeResult {
    #[serde(flatten)]
    pub proposed: Proposed,
    /// The proposal's page. Null where there is no proposal.
    pub url: Option<String>,
}

words! {
    pub enum ProposalState {
        Open = "open",
        Released = "released",
        Withdrawn = "withdrawn",
        Expired = "expired",
        /// It was released, and its version was then undone.
        Undone = "undone",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Proposal {
    pub number: i64,
    pub contract: String,
    /// The team that owned the contract when it was opened.
    pub proposed_by: String,
    #[cfg_attr(feature = "openapi", schema(value_type = ProposalState))]
    pub state: Word<ProposalState>,
    pub revision: i64,
    /// The version that it would publish.
    pub version: String,
    pub base_version: String,
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<crate::ChangeSchema>))]
    pub changes: Vec<Change>,
    pub meaning_changed: Vec<String>,
    #[serde(rename = "ref")]
    pub git_ref: Option<String>,
    /// The number of its change set. Null without a `ref`.
    pub change_set: Option<i64>,
    /// The address of the pull request.
    pub pull_request: Option<String>,
    pub reason: Option<String>,
    /// How to migrate, as Markdown.
    pub notes: Option<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub release_at: Option<Timestamp>,
    /// It was blocked at its release time, and waits for a new one or for the owner.
    pub release_missed: bool,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub opened_at: Timestamp,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub notice_started_at: Timestamp,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub notice_ends_at: Timestamp,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub closed_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ProposalView {
    #[serde(flatten)]
    pub proposal: Proposal,
    pub title: String,
    pub owner: String,
    /// Every subscribing team.
    pub consumers: Vec<Consumer>,
    /// The readers without a team that it breaks. The notice runs for them, and nobody need answer.
    #[serde(default)]
    pub unclaimed: Vec<crate::UnaskedReader>,
    /// The readers that it breaks, and that read too seldom to hold it up.
    #[serde(default)]
    pub occasional: Vec<crate::UnaskedReader>,
    /// The standing readers that it breaks, and that a decision keeps from holding it up. One
    /// without a team was set aside, one of the owner was claimed by it, and any other is muted.
    #[serde(default)]
    pub dismissed: Vec<crate::UnaskedReader>,
    /// Empty when it may be released, and once it is closed.
    pub blockers: Vec<Blocker>,
    /// Its changes to personal data, while it is open.
    pub holds: Vec<Hold>,
    /// The renames that no document declares. Once it is closed, those that the producer ruled on.
    pub guesses: Vec<Guess>,
    /// Whether the current version lets a release pass over silence.
    pub proceeds_on_silence: bool,
    /// How long the old version stays supported after the release.
    pub migration_window_seconds: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LinkedProposal {
    #[serde(flatten)]
    pub view: ProposalView,
    /// The proposal's page. Null where there is no proposal.
    pub url: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ProposalSummary {
    #[serde(flatten)]
    pub proposal: Proposal,
    pub title: String,
    pub owner: String,
    /// How many teams are asked.
    pub asked: usize,
    pub answered: usize,
    pub objections: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ListedProposal {
    #[serde(flatten)]
    pub summary: ProposalSummary,
    /// The proposal's page. Null where there is no proposal.
    pub url: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Guess {
    /// The old path.
    pub path: String,
    pub renamed_to: String,
    /// Null until the producer has said. False makes it a removal and an addition.
    pub confirmed: Option<bool>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Branch {
    /// The git branch.
    #[serde(rename = "ref")]
    pub git_ref: String,
    /// Only this team's proposals. Branch names repeat across a platform team's repositories.
    pub team: Option<String>,
    /// Only the proposals of the contracts with these ids, such as those of one repository.
    pub contracts: Option<Vec<String>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Withdrawn {
    /// The numbers of the proposals. Empty if the branch had none.
    pub withdrawn: Vec<i64>,
}
