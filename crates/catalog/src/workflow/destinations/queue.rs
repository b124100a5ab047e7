//! Which contracts are to be matched, and which of the other catalog's tables are to be written.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::DestinationState;
use super::lease::Lease;
use crate::base::Result;
use crate::base::audit::{AuditArea, EventKind};
use crate::base::db::{Db, Store, Tx};

const EVENTS_AT_ONCE: i64 = 2000;

/// Queues what new events and settings call for. False if more events are left.
pub(super) async fn follow(db: &Db, lease: &Lease) -> Result<bool> {
    let last = AuditArea { db }.last_event().await?;
    let mut store = db.read().await?;
    let known: Option<(i64, i64, DestinationState)> = sql!(
        "SELECT followed_revision, followed_event, state FROM destinations WHERE id = $1",
        lease.id
    )
    .optional(&mut store)
    .await?;
    let Some((revision, seen, state)) = known else {
        return Ok(true);
    };
    let mut starts_over = revision != lease.revision;
    if !starts_over && seen == last {
        return Ok(true);
    }
    let (mut until, mut contracts) = (last, BTreeSet::new());
    if !starts_over && state != DestinationState::Removing {
        until = last.min(seen + EVENTS_AT_ONCE);
        let events: Vec<(Option<String>, String)> = sql!(
            "SELECT contract, kind FROM events WHERE number > $1 AND number <= $2",
            seen,
            until
        )
        .all(&mut store)
        .await?;
        // A backup does not know what was sent after it.
        let ends_hold = [EventKind::NoticesReleased, EventKind::NoticesDiscarded];
        for (contract, kind) in events {
            starts_over |= ends_hold.iter().any(|own| own.as_str() == kind);
            contracts.extend(contract);
        }
    }
    drop(store);
    let Some(mut tx) = lease.write(db).await? else {
        return Ok(true);
    };
    if starts_over {
        start_over(&mut tx, lease.id, state).await?;
    }
    // News goes ahead of a first fill.
    for some in Vec::from_iter(contracts).chunks(500) {
        sql!(
            "INSERT INTO destination_contracts (destination, contract, due_at)
             SELECT $1, id, 0 FROM contracts WHERE id IN [list]
             ON CONFLICT (destination, contract) DO UPDATE SET due_at = 0",
            lease.id
        )
        .list(some)
        .run(&mut tx)
        .await?;
    }
    sql!(
        "UPDATE destinations SET followed_revision = revision, followed_event = $2 WHERE id = $1",
        lease.id,
        until
    )
    .run(&mut tx)
    .await?;
    tx.commit().await?;
    Ok(until == last)
}

async fn start_over(tx: &mut Tx, id: i64, state: DestinationState) -> Result<()> {
    let now = tx.now;
    let doubt = "UPDATE destination_assets SET sent = NULL, failures = 0 WHERE destination = $1";
    sql!(doubt, id).run(tx).await?;
    let sweep = "UPDATE destinations SET sweep = '' WHERE id = $1";
    sql!(sweep, id).run(tx).await?;
    if state == DestinationState::Removing {
        forget_matches(tx, id).await?;
        let wake = "UPDATE destination_assets SET due_at = $2 WHERE destination = $1";
        return sql!(wake, id, now).run(tx).await.map(drop);
    }
    let search = "UPDATE destination_tables SET search_at = 0 WHERE destination = $1";
    sql!(search, id).run(tx).await?;
    // Without a WHERE, SQLite would read `ON` as a join's.
    sql!(
        "INSERT INTO destination_contracts (destination, contract, due_at)
         SELECT $1, id, $2 FROM contracts WHERE id > ''
         ON CONFLICT (destination, contract) DO UPDATE SET due_at = excluded.due_at",
        id,
        now
    )
    .run(tx)
    .await
    .map(drop)
}

async fn forget_matches(tx: &mut Tx, id: i64) -> Result<()> {
    let contracts = sql!(
        "DELETE FROM destination_contracts WHERE destination = $1",
        id
    );
    contracts.run(tx).await?;
    let tables = sql!("DELETE FROM destination_tables WHERE destination = $1", id);
    tables.run(tx).await.map(drop)
}

/// An asset that is in the queue keeps its place.
pub(super) async fn add_asset(tx: &mut Tx, id: i64, asset: &str) -> Result<()> {
    sql!(
        "INSERT INTO destination_assets (destination, asset, due_at) VALUES ($1, $2, $3)
         ON CONFLICT (destination, asset) DO NOTHING",
        id,
        asset,
        tx.now
    )
    .run(tx)
    .await
    .map(drop)
}

/// Deletes the destination.
pub(super) async fn forget(tx: &mut Tx, id: i64) -> Result<()> {
    forget_matches(tx, id).await?;
    let assets = sql!("DELETE FROM destination_assets WHERE destination = $1", id);
    assets.run(tx).await?;
    let itself = sql!("DELETE FROM destinations WHERE id = $1", id);
    itself.run(tx).await.map(drop)
}

/// `None` if both queues are empty.
pub(super) async fn next_work(store: &mut Store, id: i64) -> Result<Option<Timestamp>> {
    let (contract, asset): (Option<Timestamp>, Option<Timestamp>) = sql!(
        "SELECT (SELECT MIN(due_at) FROM destination_contracts WHERE destination = $1),
             (SELECT MIN(due_at) FROM destination_assets WHERE destination = $1)",
        id
    )
    .one(store)
    .await?;
    Ok(contract.into_iter().chain(asset).min())
}
