//! What no source has reported for 31 days goes.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{KEPT, contract_links};
use crate::base::db::Tx;
use crate::base::timers::Timer;
use crate::base::{Result, clock};

/// For something that was last reported then.
pub(super) async fn schedule(tx: &mut Tx, seen_at: Timestamp) -> Result<()> {
    let due = clock::after(seen_at, KEPT);
    Timer::FieldLinks.bring_forward(tx, "", due).await
}

pub(super) async fn delete(tx: &mut Tx, tables: &[&String]) -> Result<()> {
    for ids in tables.chunks(1000) {
        for statement in [
            "DELETE FROM field_links WHERE built IN [list]",
            "DELETE FROM built_tables WHERE id IN [list]",
        ] {
            sql!(statement).list(ids).run(tx).await?;
        }
    }
    Ok(())
}

pub(crate) async fn on_timer(tx: &mut Tx) -> Result<()> {
    let oldest = clock::before(tx.now, KEPT);
    let tables: Vec<(String, Option<String>)> = sql!(
        "SELECT id, contract FROM built_tables WHERE seen_at <= $1",
        oldest
    )
    .all(tx)
    .await?;
    delete(tx, &Vec::from_iter(tables.iter().map(|(id, _)| id))).await?;
    let mut changed: Vec<Option<String>> = sql!(
        "SELECT (SELECT t.contract FROM built_tables t WHERE t.id = l.built) FROM field_links l
         WHERE l.last_seen_at <= $1",
        oldest
    )
    .all(tx)
    .await?;
    sql!("DELETE FROM field_links WHERE last_seen_at <= $1", oldest)
        .run(tx)
        .await?;
    changed.extend(tables.into_iter().map(|(_, contract)| contract));
    contract_links::follow(tx, &BTreeSet::from_iter(changed.into_iter().flatten())).await?;
    for statement in [
        "SELECT MIN(seen_at) FROM built_tables",
        "SELECT MIN(last_seen_at) FROM field_links WHERE last_seen_at IS NOT NULL",
    ] {
        if let Some(seen_at) = sql!(statement).one::<Option<Timestamp>, _>(tx).await? {
            schedule(tx, seen_at).await?;
        }
    }
    Ok(())
}
