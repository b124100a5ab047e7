//! A link between two contracts' fields is a link between the contracts too.

use std::collections::{BTreeSet, HashMap};

use store::Insert;

use crate::base::Result;
use crate::base::audit::{Entry, EventKind};
use crate::base::db::Tx;
use crate::base::lineage::LinkSource;
use crate::base::timers::Timer;

const OBSERVED_UPSTREAMS: Insert =
    Insert::into("observed_upstreams", "contract, upstream, source, seen_at");

/// Their links have been reported again.
pub(super) async fn keep(tx: &mut Tx, ids: &[&String]) -> Result<()> {
    for ids in ids.chunks(1000) {
        sql!(
            "UPDATE observed_upstreams SET seen_at = $1 WHERE source = $2 AND contract IN [list]",
            tx.now,
            LinkSource::Discovered
        )
        .list(ids)
        .run(tx)
        .await?;
    }
    Ok(())
}

/// Call it when the field links that lead to these contracts have changed.
pub(super) async fn follow(tx: &mut Tx, ids: &BTreeSet<String>) -> Result<()> {
    for ids in Vec::from_iter(ids).chunks(1000) {
        let linked: Vec<(String, String)> = sql!(
            "SELECT DISTINCT t.contract, l.upstream FROM built_tables t
             JOIN field_links l ON l.built = t.id WHERE t.contract IN [list]"
        )
        .list(ids)
        .all(tx)
        .await?;
        let linked = BTreeSet::from_iter(linked.into_iter().filter(|(id, other)| id != other));
        let stored: Vec<(String, String, LinkSource)> = sql!(
            "SELECT contract, upstream, source FROM observed_upstreams WHERE contract IN [list]"
        )
        .list(ids)
        .all(tx)
        .await?;
        let mut sources = HashMap::<_, Vec<_>>::new();
        for (id, upstream, source) in stored {
            sources.entry((id, upstream)).or_default().push(source);
        }
        let mut rows = Vec::new();
        for pair in &linked {
            let ((id, upstream), known) = (pair, sources.remove(pair).unwrap_or_default());
            if known.is_empty() {
                let summary = format!("reported that it is built from fields of `{upstream}`");
                let entry = Entry::new(EventKind::LineageObserved, summary);
                entry.contract(id).record(tx).await?;
            }
            if !known.contains(&LinkSource::Discovered) {
                rows.push(row![id, upstream, LinkSource::Discovered, tx.now]);
            }
        }
        tx.insert_now(&OBSERVED_UPSTREAMS, rows).await?;
        sources.retain(|_, known| known.contains(&LinkSource::Discovered));
        for (id, upstream) in sources.keys() {
            sql!(
                "DELETE FROM observed_upstreams WHERE contract = $1 AND upstream = $2 AND source = $3",
                id,
                upstream,
                LinkSource::Discovered
            )
            .run(tx)
            .await?;
        }
        for id in ids {
            Timer::PersonalFlow.bring_forward(tx, id, tx.now).await?;
        }
    }
    Ok(())
}
