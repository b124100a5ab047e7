//! The proposals of one team and one git branch, taken together.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Answer, ProblemDocument, ProposalState, ProposalView, ProposeResult};

/// Contracts as a branch has them, and what the producer says of them all.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BranchDocuments {
    /// The git branch. To publish after a merge, it may be empty.
    #[serde(rename = "ref")]
    pub git_ref: String,
    /// Up to 1,000, each of another contract.
    pub documents: Vec<BranchDocument>,
    /// Why the change is made.
    pub reason: Option<String>,
    /// How to migrate, as Markdown.
    pub notes: Option<String>,
    /// When to release each proposal, if it is clear by then.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub release_at: Option<Timestamp>,
    /// The address of the pull request.
    pub pull_request: Option<String>,
    /// The team that a platform team acts for.
    pub team: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BranchDocument {
    /// The text of the contract, YAML or JSON.
    pub document: String,
    /// The paths of fields whose meaning changes.
    pub meaning_changed: Option<Vec<String>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Members {
    /// The places in `documents`, from 0, of those that concern the branch's change set.
    pub members: Vec<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ProposedTogether {
    /// One for each document, in their order.
    pub results: Vec<ProposeOutcome>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum ProposeOutcome {
    Accepted(ProposeResult),
    Refused(ProblemDocument),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct ChangeSetQuery {
    /// The git branch.
    #[serde(rename = "ref")]
    pub git_ref: String,
    /// Only the change set of this producer.
    pub owner: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ChangeSet {
    pub number: i64,
    /// The team that owns its contracts.
    pub owner: String,
    #[serde(rename = "ref")]
    pub git_ref: String,
    /// The address of the pull request.
    pub pull_request: Option<String>,
    /// Oldest first, with those that have closed.
    pub proposals: Vec<ProposalView>,
    /// The teams that its open proposals ask.
    pub teams: Vec<AskedTeam>,
    /// Whether it has open proposals, and none of them has a blocker.
    pub may_ship: bool,
    /// When the last wait ends. It may ship then if nothing else blocks it, and sooner if every
    /// team is `ready`. Null if nothing waits for a time.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub earliest_release_at: Option<Timestamp>,
    /// Stands for its open proposals and their revisions. Send it with a release or a withdrawal.
    pub fingerprint: String,
}

impl ChangeSet {
    pub fn open(&self) -> impl Iterator<Item = &ProposalView> {
        let all = self.proposals.iter();
        all.filter(|view| view.proposal.state == ProposalState::Open)
    }

    pub fn team(&self, slug: &str) -> Option<&AskedTeam> {
        self.teams.iter().find(|asked| asked.team == slug)
    }
}

/// Where a team stands on all that a change set asks of it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AskedTeam {
    pub team: String,
    /// The numbers of the open proposals that ask it.
    pub proposals: Vec<i64>,
    /// Those of them that have neither its answer nor a waiver.
    pub unanswered: Vec<i64>,
    /// `object` if any objection stands. Else the weakest of its answers, once it has agreed to all.
    #[serde(deserialize_with = "crate::words::known")]
    pub answer: Option<Answer>,
    /// Stands for the changes that it is asked about. Send it with an answer to sign exactly those.
    pub fingerprint: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LinkedChangeSet {
    #[serde(flatten)]
    pub change_set: ChangeSet,
    /// The change set's page.
    pub url: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ChangeSets {
    /// One for each team that has open proposals from the branch.
    pub change_sets: Vec<LinkedChangeSet>,
}
