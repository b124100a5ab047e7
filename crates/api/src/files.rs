//! Which files of a repository the contracts were published from.

use serde::{Deserialize, Serialize};

/// The clone that asks.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct Checkout {
    /// The name that its reports give.
    pub repository: String,
    /// The branch that is checked out, if one is.
    pub branch: Option<String>,
    /// Also list what was published from this history under a former name.
    pub first_commit: Option<String>,
    /// List instead the files of the other repositories that are named by their first commit. This
    /// one may be one of them after its history was squashed.
    #[serde(default)]
    pub other_histories: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ContractFile {
    pub contract: String,
    pub path: String,
    pub owner: String,
    /// Another repository that publishes it. The file may then go without a retirement.
    pub published_from: Option<String>,
    /// The name that it was published under.
    pub repository: String,
    /// The time of the commit from which this branch first published it, if it has.
    pub on_branch_since: Option<i64>,
    /// The same for what may be this branch, because one of the two checkouts was on none.
    pub maybe_on_branch_since: Option<i64>,
    /// Whether the repository publishes from other branches too, and none of them has published it.
    pub only_on_branch: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FileReport {
    /// Any name that stays the same, such as `github.com/acme/shop`.
    pub repository: String,
    /// Up to 1,000. Files that are not named stay on record.
    pub files: Vec<PublishedFile>,
    /// The ids of up to 1,000 contracts that have left for another repository.
    #[serde(default)]
    pub moved: Vec<String>,
    /// The branch that is checked out, if one is.
    pub branch: Option<String>,
    /// Of the commit that is checked out, in seconds since 1970.
    pub commit_time: Option<i64>,
    /// The hash of the repository's first commit, if the clone has it.
    pub first_commit: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PublishedFile {
    pub contract: String,
    /// From the top of the repository.
    pub path: String,
}
