//! A change of meaning is declared beside a document, not in it. So that publishing the document
//! alone is no way round the notice, the declaration goes with the words that describe it.

use std::collections::{BTreeSet, HashMap};

use contract::Contract;
use contract::version::major;

use crate::base::Result;
use crate::base::contracts::{self, Current};
use crate::base::db::Store;
use crate::base::proposals::Proposal;
use crate::workflow::proposals;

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

/// Whether `next` is the open proposal with more changes: it keeps a new major version on the same
/// branch, or has raised that version again.
pub(super) fn builds_on(
    proposal: &Proposal,
    current: &Current,
    next: &Contract,
    git_ref: Option<&str>,
) -> bool {
    let is_its_branch = git_ref.is_some() && git_ref == proposal.git_ref.as_deref();
    let rank =
        |label: &str| Vec::from_iter(major(label).split('.').map(|own| own.parse::<u64>().ok()));
    let own = next.version.as_deref().map(rank).unwrap_or_default();
    own > rank(&current.version) && (is_its_branch || own > rank(&proposal.version))
}

/// The changes of meaning that the contract's past gives `next`, whatever its author declares now.
pub(super) async fn implied(
    store: &mut Store,
    current: &Current,
    next: &Contract,
) -> Result<BTreeSet<String>> {
    let mut found = contracts::takeovers(store, current, next).await?;
    let closed: Vec<Proposal> = sql!(
        "SELECT * FROM proposals WHERE contract = $1 AND state <> 'released'
         AND meaning_changed <> '[]' AND closed_at IS NOT NULL",
        current.id
    )
    .all(store)
    .await?;
    // Whoever gives up the major version takes the declaration back, unless a team has objected.
    let keeps_its_number = |proposal: &Proposal| {
        (next.version.as_deref()).is_none_or(|own| major(own) == major(&proposal.version))
    };
    let mut declared = proposals::refused_meanings(store, &current.id).await?;
    let closed = closed.into_iter().filter(keeps_its_number);
    declared.extend(closed.map(|proposal| (proposal.meaning_changed.clone(), proposal)));
    for (paths, proposal) in declared {
        let proposed = contracts::load(store, &proposal.digest).await?;
        let base = contracts::load(store, &proposal.base_digest).await?;
        let paths = carried(&base, (&proposed, &paths), next);
        found.extend(carried(&current.model, (&proposed, &paths), next));
    }
    Ok(found)
}
