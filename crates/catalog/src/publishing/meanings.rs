//! A change of meaning is declared beside a document, not in it. So that publishing the document
//! alone is no way round the notice, the declaration goes with the words that describe it.

use std::collections::{BTreeSet, HashMap};

use contract::Contract;

use crate::contracts::{self, Current};
use crate::store::Store;
use crate::{Result, proposals};

fn descriptions(model: &Contract) -> HashMap<String, Option<&str>> {
    let fields = model.fields().into_iter();
    fields
        .map(|at| (at.path, at.field.description.as_deref()))
        .collect()
}

/// Those of `paths`, declared beside `proposed`, that hold for `next` too.
pub(super) fn carried(
    current: &Contract,
    (proposed, paths): (&Contract, &[String]),
    next: &Contract,
) -> Vec<String> {
    if paths.is_empty() {
        return Vec::new();
    }
    let is_the_same = proposed == next;
    let [before, said, now] = [current, proposed, next].map(descriptions);
    let is_carried = |path: &&String| {
        let words = said.get(*path).filter(|words| words.is_some());
        let is_reworded = words.is_some() && words != before.get(*path);
        before.contains_key(*path) && (is_the_same || (is_reworded && words == now.get(*path)))
    };
    paths.iter().filter(is_carried).cloned().collect()
}

/// The changes of meaning that the contract's past gives `next`, whatever its author declares now.
pub(super) async fn implied(
    store: &mut Store,
    current: &Current,
    next: &Contract,
) -> Result<BTreeSet<String>> {
    let mut found = contracts::takeovers(store, current, next).await?;
    let mut declared: Vec<(String, Vec<String>)> = sql!(
        "SELECT digest, meaning_changed FROM proposals
         WHERE contract = $1 AND state <> 'released' AND meaning_changed <> '[]' AND closed_at IS NOT NULL",
        current.id
    )
    .all(store)
    .await?;
    declared.extend(proposals::refused_meanings(store, &current.id).await?);
    for (digest, paths) in declared {
        let proposed = contracts::load(store, &digest).await?;
        found.extend(carried(&current.model, (&proposed, &paths), next));
    }
    Ok(found)
}
