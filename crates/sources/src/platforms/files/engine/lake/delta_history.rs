//! When a Delta table's rows last changed.

use std::sync::Arc;

use jiff::Timestamp;
use object_store::path::Path as Key;
use object_store::{ObjectStore, ObjectStoreExt};
use serde::Deserialize;
use url::Url;

use super::Problem;

/// One line of a commit.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Action {
    commit_info: Option<CommitInfo>,
    add: Option<FileAction>,
    remove: Option<FileAction>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CommitInfo {
    in_commit_timestamp: Option<i64>,
    timestamp: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileAction {
    /// False in a compaction.
    data_change: bool,
    stats: Option<String>,
}

impl FileAction {
    /// Spark commits an empty file for a load that found nothing.
    fn changes_rows(&self) -> bool {
        let stats = serde_json::from_str::<serde_json::Value>(self.stats.as_deref().unwrap_or(""));
        self.data_change && !stats.is_ok_and(|stats| stats["numRecords"] == 0)
    }
}

pub async fn last_change(
    store: Arc<dyn ObjectStore>,
    root: &Url,
    newest: u64,
) -> Result<Timestamp, Problem> {
    for version in (0..=newest).rev() {
        let key = Key::from_url_path(format!("{}_delta_log/{version:020}.json", root.path()));
        let commit = match store.get(&key.map_err(Problem::of)?).await {
            Err(object_store::Error::NotFound { .. }) => break,
            found => found.map_err(Problem::of)?,
        };
        let written = commit.meta.last_modified.timestamp_millis();
        let bytes = commit.bytes().await.map_err(Problem::of)?;
        let (mut stated, mut is_change) = (None, false);
        for action in serde_json::Deserializer::from_slice(&bytes).into_iter::<Action>() {
            let damaged = |_| Problem::Unreadable(format!("commit {version} is damaged"));
            let action = action.map_err(damaged)?;
            let info = action.commit_info;
            stated = stated.or(info.and_then(|own| own.in_commit_timestamp.or(own.timestamp)));
            is_change = is_change
                || action
                    .add
                    .or(action.remove)
                    .is_some_and(|own| own.changes_rows());
        }
        if is_change {
            // A copy of the table has new times on its files.
            return Timestamp::from_millisecond(stated.unwrap_or(written)).map_err(Problem::of);
        }
    }
    Err(Problem::no_change())
}
