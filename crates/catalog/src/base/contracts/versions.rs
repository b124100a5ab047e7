//! Every version that was ever published.

use std::time::Duration;

use contract::Change;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::db::Store;
use crate::base::error::{Error, Result};
use crate::base::{clock, words};

const UNDO_WINDOW: Duration = Duration::from_secs(72 * 60 * 60);

words! {
    pub enum VersionState {
        Current = "current",
        /// An old major version, supported until its sunset.
        Deprecated = "deprecated",
        /// Past its sunset, undone, or replaced by a compatible version.
        Retired = "retired",
    }
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Version {
        /// Counts the contract's publishes, from 1.
        pub number: i64,
        pub version: String,
        /// Counts the texts that were published under this version, from 1.
        pub revision: i64,
        pub state: VersionState,
        #[schema(value_type = Option<String>, format = DateTime)]
        pub sunset_at: Option<Timestamp>,
        /// Against the version that it replaced.
        #[schema(value_type = Vec<api::ChangeSchema>)]
        pub changes: Vec<Change>,
        pub proposal: Option<i64>,
        /// Set if an admin released it past its blockers.
        pub emergency_reason: Option<String>,
        /// Set if the owner undid it.
        pub undo_reason: Option<String>,
        /// How to migrate to it, as Markdown.
        pub notes: Option<String>,
        pub published_by: String,
        #[schema(value_type = String, format = DateTime)]
        pub published_at: Timestamp,
        #[serde(skip)]
        pub(crate) replaces: Option<i64>,
        #[serde(skip)]
        pub(crate) digest: String,
    }
}

/// Names one version. With neither part it names the current one.
#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct VersionRef {
    /// The current version unless given.
    pub version: Option<String>,
    /// The newest revision unless given.
    pub revision: Option<i64>,
}

impl Version {
    /// Why this version, the latest, cannot be undone.
    pub fn undo_refusal(&self, now: jiff::Timestamp) -> Option<String> {
        let version = &self.version;
        let deadline = clock::after(self.published_at, UNDO_WINDOW);
        if self.undo_reason.is_some() {
            Some(format!(
                "{version} has been undone already, and an undo goes back one step only."
            ))
        } else if self.replaces.is_none() {
            Some("The first version cannot be undone. Retire the contract instead.".to_owned())
        } else if now > deadline {
            Some(format!(
                "{version} could be undone until {}.",
                words::exact_time(deadline)
            ))
        } else {
            None
        }
    }

    /// A sunset takes effect on the second, whether or not its timer has run.
    pub(crate) fn at(mut self, now: Timestamp) -> Self {
        if self.state == VersionState::Deprecated && self.sunset_at.is_some_and(|at| at <= now) {
            self.state = VersionState::Retired;
        }
        self
    }
}

/// Every label that the contract has used.
pub(crate) async fn labels(store: &mut Store, id: &str) -> Result<Vec<String>> {
    sql!(
        "SELECT DISTINCT version FROM versions WHERE contract = $1",
        id
    )
    .all(store)
    .await
}

/// The publish with this number, or the last one before it.
pub(crate) async fn numbered(store: &mut Store, id: &str, number: i64) -> Result<Version> {
    sql!(
        "SELECT * FROM versions WHERE contract = $1 AND number <= $2 ORDER BY number DESC LIMIT 1",
        id,
        number
    )
    .one(store)
    .await
}

pub(crate) async fn find_version(
    store: &mut Store,
    id: &str,
    which: &VersionRef,
) -> Result<Version> {
    let label = which.version.as_deref().filter(|label| !label.is_empty());
    let found: Option<Version> = sql!(
        "SELECT * FROM versions WHERE contract = $1 [filters]
         ORDER BY CASE WHEN undo_reason IS NULL THEN 0 ELSE 1 END, number DESC LIMIT 1",
        id
    )
    .filter("version = ?", label)
    .filter(
        "state = ?",
        label.is_none().then_some(VersionState::Current),
    )
    .filter("revision = ?", which.revision)
    .optional(store)
    .await?;
    if let Some(version) = found {
        return Ok(version.at(store.now));
    }
    super::owner(store, id).await?;
    let revision = which
        .revision
        .map(|r| format!(", revision {r}"))
        .unwrap_or_default();
    let label = label.unwrap_or("current");
    Err(Error::NotFound(format!(
        "`{id}` has no version {label}{revision}."
    )))
}
