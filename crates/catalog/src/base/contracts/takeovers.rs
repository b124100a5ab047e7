//! A field that stays, and now says that it was one which an earlier version gave up.
//!
//! In one step that would replace it, and its readers would be asked. The diff of two versions
//! cannot tell it from a rename that is declared late, but the history can.

use std::collections::{BTreeSet, HashMap};

use contract::{Change, Contract};

use super::{Current, is_addition, is_removal};
use crate::base::db::Store;
use crate::base::error::Result;

/// A field's path, and the path that it newly says it had.
fn claims(current: &Contract, next: &Contract) -> Vec<(String, String)> {
    let mut declaring = next.fields();
    declaring.retain(|at| !at.field.former_names.is_empty());
    if declaring.is_empty() {
        return Vec::new();
    }
    let known: HashMap<_, _> = (current.fields().into_iter())
        .map(|at| (at.path, &at.field.former_names))
        .collect();
    let mut claims = Vec::new();
    for at in declaring {
        let (Some(said), Some(parent)) =
            (known.get(&at.path), at.path.strip_suffix(&at.field.name))
        else {
            continue;
        };
        for name in at
            .field
            .former_names
            .iter()
            .filter(|name| !said.contains(name))
        {
            let former = format!("{parent}{}", name.strip_prefix(parent).unwrap_or(name));
            if !known.contains_key(&former) {
                claims.push((at.path.clone(), former));
            }
        }
    }
    claims
}

/// The paths of those fields. Each now holds something else, so its meaning changes.
pub(crate) async fn takeovers(
    store: &mut Store,
    current: &Current,
    next: &Contract,
) -> Result<BTreeSet<String>> {
    let mut open = claims(&current.model, next);
    let (mut found, mut before) = (BTreeSet::new(), current.number + 1);
    while !open.is_empty() {
        let version: Option<(i64, Vec<Change>)> = sql!(
            "SELECT number, changes FROM versions
             WHERE contract = $1 AND number < $2 AND undo_reason IS NULL ORDER BY number DESC LIMIT 1",
            current.id,
            before
        )
        .optional(store)
        .await?;
        let Some((number, changes)) = version else {
            break;
        };
        let (mut arrived, mut left) = (BTreeSet::new(), BTreeSet::new());
        for change in &changes {
            arrived.extend(&change.renamed_to);
            if is_addition(change) {
                arrived.insert(&change.path);
            } else if is_removal(change) || change.renamed_to.is_some() {
                left.insert(&change.path);
            }
        }
        open.retain(|(path, _)| !arrived.contains(path));
        let taken = open.extract_if(.., |(_, former)| left.contains(&*former));
        found.extend(taken.map(|(path, _)| path));
        before = number;
    }
    Ok(found)
}
