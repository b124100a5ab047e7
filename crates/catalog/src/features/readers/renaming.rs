//! Readers follow their fields into each new version, and so do their subscriptions.

use std::collections::{BTreeMap, BTreeSet};

use store::Json;

use super::Row;
use super::row::READERS;
use crate::base::Result;
use crate::base::contracts::{Renames, Transition};
use crate::base::db::Tx;

/// Nobody is asked to choose: the next report says what is read.
pub(crate) async fn follow_version(tx: &mut Tx, transition: &Transition<'_>) -> Result<()> {
    let Transition { old, new, renames } = *transition;
    if old.is_none_or(|old| old.version == new.version && renames.is_empty()) {
        return Ok(());
    }
    let subscriptions: Vec<(i64, Vec<String>)> = sql!(
        "UPDATE subscriptions SET version = $2 WHERE contract = $1 AND origin = 'discovered'
         RETURNING id, fields",
        new.id,
        new.version
    )
    .all(tx)
    .await?;
    if renames.is_empty() {
        return Ok(());
    }
    for (id, fields) in subscriptions {
        let moved = all_moved(renames, &fields);
        if moved != fields {
            let update = "UPDATE subscriptions SET fields = $2 WHERE id = $1";
            sql!(update, id, Json(moved)).run(tx).await?;
        }
    }
    let mut changed = Vec::new();
    for mut row in Row::of_contract(tx, &new.id).await? {
        let mut fields = BTreeMap::new();
        for (path, field) in &row.trace.fields {
            fields.extend(moved(renames, path).map(|path| (path, field.clone())));
        }
        if fields != row.trace.fields {
            (row.trace.fields, row.fields) = (fields, all_moved(renames, &row.fields));
            changed.push(row.values());
        }
    }
    tx.insert_now(&READERS, changed).await
}

fn moved(renames: &Renames, path: &str) -> impl Iterator<Item = String> + use<> {
    let twin = renames.is_ambiguous(path).then(|| path.to_owned());
    twin.into_iter().chain([renames.apply(path)])
}

fn all_moved(renames: &Renames, paths: &[String]) -> Vec<String> {
    let paths = paths.iter().flat_map(|path| moved(renames, path));
    Vec::from_iter(BTreeSet::from_iter(paths))
}
