//! Any two versions of a contract, side by side.

use contract::Change;

use super::{ContractsArea, identities};
use crate::base::contracts::{Current, Version};
use crate::base::db::Store;
use crate::base::{Actor, Error, Result};
use crate::features::personal_data::examples;

const MAX_CHOICES: i64 = 500;

record! {
    #[derive(Debug, Clone)]
    pub struct VersionName {
        /// Counts the contract's publishes, from 1.
        pub number: i64,
        pub version: String,
        pub revision: i64,
        pub undo_reason: Option<String>,
    }
}

pub struct Comparison {
    pub old: Version,
    pub new: Version,
    /// What a reader of `old` meets in `new`.
    pub changes: Vec<Change>,
    pub old_source: Vec<u8>,
    pub new_source: Vec<u8>,
    /// The newest versions and the two that are compared, newest first.
    pub choices: Vec<VersionName>,
}

async fn exactly(store: &mut Store, id: &str, number: i64) -> Result<Version> {
    sql!(
        "SELECT * FROM versions WHERE contract = $1 AND number = $2",
        id,
        number
    )
    .optional(store)
    .await?
    .ok_or_else(|| Error::NotFound(format!("`{id}` has no publish number {number}.")))
}

/// Those of each publish that led from the earlier of the two to the later, oldest first. `None` if
/// the earlier was undone and led nowhere, or if they are too many.
async fn changes_between(
    store: &mut Store,
    id: &str,
    one: &Version,
    other: &Version,
) -> Result<Option<Vec<Vec<Change>>>> {
    let (earlier, later) = if one.number < other.number {
        (one, other)
    } else {
        (other, one)
    };
    if earlier.undo_reason.is_some() || later.number - earlier.number > MAX_CHOICES {
        return Ok(None);
    }
    sql!(
        "SELECT changes FROM versions WHERE contract = $1 AND number > $2 AND number <= $3
         AND (undo_reason IS NULL OR number = $3) ORDER BY number",
        id,
        earlier.number,
        later.number
    )
    .all(store)
    .await
    .map(Some)
}

impl ContractsArea<'_> {
    /// `old` and `new` are numbers of publishes. Unless given, `new` is the current version and
    /// `old` the one that `new` replaced.
    pub async fn compare_versions(
        self,
        actor: &Actor,
        id: &str,
        old: Option<i64>,
        new: Option<i64>,
    ) -> Result<Comparison> {
        let mut store = self.db.browse(actor).await?;
        let current = Current::get(&mut store, id).await?;
        let new = exactly(&mut store, id, new.unwrap_or(current.number)).await?;
        let old = exactly(&mut store, id, old.or(new.replaces).unwrap_or(new.number)).await?;
        let choices = sql!(
            "SELECT number, version, revision, undo_reason FROM versions WHERE contract = $1
             AND (number > $2 OR number = $3 OR number = $4) ORDER BY number DESC",
            id,
            current.number - MAX_CHOICES,
            old.number,
            new.number
        )
        .all(&mut store)
        .await?;
        let old_source = examples::source(&mut store, actor, id, &old.digest).await?;
        let new_source = examples::source(&mut store, actor, id, &new.digest).await?;
        // The record also holds what the producer declared, such as a changed meaning.
        let changes = if new.replaces == Some(old.number) {
            new.changes.clone()
        } else {
            let before = examples::model(&mut store, actor, id, &old.digest).await?;
            let after = examples::model(&mut store, actor, id, &new.digest).await?;
            let between = changes_between(&mut store, id, &old, &new).await?;
            drop(store);
            let is_forward = old.number < new.number;
            let diff = move || {
                let (mut before, mut after) = ((*before).clone(), (*after).clone());
                match between {
                    Some(between) if is_forward => {
                        identities::assign(&mut before, &mut after, &between)
                    }
                    Some(between) => identities::assign(&mut after, &mut before, &between),
                    None => {}
                }
                contract::diff_stored(&before, &after, &Default::default()).changes
            };
            tokio::task::spawn_blocking(diff).await?
        };
        Ok(Comparison {
            old,
            new,
            changes,
            old_source,
            new_source,
            choices,
        })
    }
}
