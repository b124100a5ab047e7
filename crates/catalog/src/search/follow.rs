//! Brings the index up to date with the database, and decides how long a search waits for that.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::feed::{BATCH, Turn};
use super::index::{Keeper, Position};
use super::snapshot::Snapshot;
use crate::locking::lock;
use crate::{Actor, Catalog, Error, Result};

/// A search waits for a rebuild of up to so many contracts, or for so many events.
const WAITED_CONTRACTS: i64 = 1000;
const WAITED_EVENTS: i64 = 10_000;
const SECOND: Duration = Duration::from_secs(1);
const FLOOD_PER_SECOND: usize = 100;
const RETRY_AFTER: Duration = Duration::from_secs(5);

/// The events that change what the index says about a contract.
const KINDS: &str = "'contract.published', 'contract.undone', 'proposal.released',
    'proposal.released_in_emergency', 'ownership.accepted', 'health.changed', 'pii.decided',
    'pii.changed', 'pii.reminded', 'subscription.started', 'subscription.ended',
    'incident.opened', 'incident.resolved'";

/// Whether changes come in faster than it is worth committing each.
#[derive(Default)]
pub(super) struct Pace {
    /// The commits of the last second that new writes overtook, and how many changes each had.
    overtaken: Vec<(Instant, usize)>,
    pub(super) is_closing: bool,
}

impl Pace {
    fn is_flooded(&mut self) -> bool {
        self.overtaken.retain(|(at, _)| at.elapsed() < SECOND);
        self.overtaken
            .iter()
            .map(|(_, changes)| changes)
            .sum::<usize>()
            >= FLOOD_PER_SECOND
    }
}

impl Catalog {
    /// Takes in everything written so far. A missing or damaged index is rebuilt.
    pub async fn update_index(&self) -> Result<()> {
        if self.shared.index.current().is_some() {
            self.take_index_turn(false).await?;
        }
        // In a turn of its own, so that the searches that queued meanwhile do not wait for it.
        if self.shared.index.current().is_none() {
            self.take_index_turn(true).await?;
        }
        Ok(())
    }

    /// The index with the actor's own writes in it, and with all others unless they are pouring
    /// in. The flag says that it is far behind. `None` while a large one is being built.
    pub(super) async fn index_for(&self, actor: &Actor) -> Result<Option<(Arc<Snapshot>, bool)>> {
        let index = &self.shared.index;
        if let Some((snapshot, position)) = index.current() {
            let newest = self.index_position().await?;
            let is_far_behind = newest.events - position.events > WAITED_EVENTS;
            let is_flooded = lock(&index.pace).is_flooded();
            if position == newest {
                return Ok(Some((snapshot, false)));
            } else if (is_flooded || is_far_behind) && !self.has_written(actor, position).await? {
                if is_far_behind {
                    self.update_index_soon();
                }
                return Ok(Some((snapshot, is_far_behind)));
            }
            self.take_index_turn(false).await?;
        }
        if index.current().is_none() {
            let is_large = sql!(
                "SELECT id FROM contracts LIMIT 1 OFFSET $1",
                WAITED_CONTRACTS
            )
            .exists(&mut self.read().await?)
            .await?;
            if is_large {
                self.update_index_soon();
                return Ok(None);
            }
            match self.take_index_turn(true).await {
                // The background work logs it. Meanwhile the database lists the contracts.
                Ok(()) | Err(Error::Internal(_)) => {}
                Err(other) => return Err(other),
            }
        }
        Ok(index.current().map(|(snapshot, _)| (snapshot, false)))
    }

    fn update_index_soon(&self) {
        if self.shared.index.keeper.try_lock().is_ok() {
            let catalog = self.clone();
            tokio::spawn(async move { catalog.update_index().await });
        }
    }

    async fn index_position(&self) -> Result<Position> {
        sql!(
            "SELECT value AS events,
                 COALESCE((SELECT value FROM counters WHERE name = 'products'), 0) AS products
             FROM counters WHERE name = 'events'"
        )
        .one(&mut self.read().await?)
        .await
    }

    async fn has_written(&self, actor: &Actor, since: Position) -> Result<bool> {
        sql!(
            format!(
                "SELECT number FROM events WHERE number > $1 AND actor = $2
                 AND kind IN ({KINDS}, 'product.published', 'product.removed') LIMIT 1"
            ),
            since.events,
            actor.name
        )
        .exists(&mut self.read().await?)
        .await
    }

    async fn take_index_turn(&self, may_rebuild: bool) -> Result<()> {
        let catalog = self.clone();
        // A task of its own, so that a visitor who leaves does not stop it half way.
        tokio::spawn(async move {
            let index = &catalog.shared.index;
            let wanted = catalog.index_position().await?;
            let keeper = index.keeper.clone().lock_owned().await;
            if keeper.is_closed {
                return Ok(());
            }
            let (is_idle, failure) = (keeper.is_idle(), keeper.failure.clone());
            let mut turn = Turn(Some(keeper));
            let outcome = match index.current() {
                Some((snapshot, at)) if at == wanted && is_idle => {
                    let rest = move |keeper: &mut Keeper| {
                        keeper.rest()?;
                        keeper.snapshot(Some(&snapshot))
                    };
                    turn.run(rest).await.map(|merged| index.show(merged, at))
                }
                Some((snapshot, at)) => {
                    catalog
                        .catch_index_up(&mut turn, snapshot, at, wanted)
                        .await
                }
                None if !may_rebuild => Ok(()),
                None => return catalog.try_index_rebuild(&mut turn, failure).await,
            };
            match outcome {
                Err(Error::Internal(cause)) => index.discard(&cause),
                other => other?,
            }
            Ok(())
        })
        .await?
    }

    async fn catch_index_up(
        &self,
        turn: &mut Turn,
        snapshot: Arc<Snapshot>,
        from: Position,
        wanted: Position,
    ) -> Result<()> {
        let index = &self.shared.index;
        let to = if from == wanted {
            wanted
        } else {
            self.index_position().await?
        };
        if from.events > to.events || from.products > to.products {
            return Err(Error::internal(
                "it has followed a database from before a restore",
            ));
        } else if from.events >= wanted.events && from.products >= wanted.products {
            // The turn before has done it.
            return Ok(());
        }
        // A deleted document's words stay in the index's files, and in what it suggests.
        let purges = sql!(
            "SELECT number FROM events WHERE number > $1 AND number <= $2
             AND kind IN ('contract.purged', 'suspect.restored') LIMIT 1",
            from.events,
            to.events
        );
        if purges.exists(&mut self.read().await?).await? {
            return Err(Error::internal("a value was purged or put back"));
        }
        let mut ids: Vec<String> = sql!(
            format!(
                "SELECT DISTINCT contract FROM events WHERE number > $1 AND number <= $2
                 AND contract IS NOT NULL AND kind IN ({KINDS})"
            ),
            from.events,
            to.events
        )
        .all(&mut self.read().await?)
        .await?;
        if from.products != to.products {
            let mut store = self.read().await?;
            ids.extend(crate::products::outputs_changed_since(&mut store, from.products).await?);
            ids.sort();
            ids.dedup();
        }
        // The position is stored now and then even so, or the next start would seem far behind.
        let is_due = from.events * 2 / WAITED_EVENTS != to.events * 2 / WAITED_EVENTS;
        if ids.is_empty() && from.products == to.products && !is_due {
            index.show(snapshot, to);
            if turn.0.as_ref().is_some_and(|keeper| keeper.is_idle()) {
                turn.run(Keeper::rest).await?;
            }
            return Ok(());
        }
        let mut queued = 0;
        for ids in ids.chunks(BATCH) {
            self.index_contracts(turn, ids, Some(from), &mut queued)
                .await?;
        }
        self.index_products(turn, from.products).await?;
        let commit = move |keeper: &mut Keeper| {
            keeper.commit(Some(to))?;
            keeper.snapshot(Some(&snapshot))
        };
        index.show(turn.run(commit).await?, to);
        if self.index_position().await? != to {
            let mut pace = lock(&index.pace);
            pace.is_flooded();
            pace.overtaken.push((Instant::now(), ids.len()));
        }
        Ok(())
    }

    /// One that fails, as on a full disk, is not tried again at once.
    async fn try_index_rebuild(
        &self,
        turn: &mut Turn,
        failure: Option<(Instant, String)>,
    ) -> Result<()> {
        if let Some((_, cause)) = failure.filter(|(at, _)| at.elapsed() < RETRY_AFTER) {
            return Err(Error::Internal(cause));
        }
        let outcome = self.rebuild_index(turn).await;
        if let (Err(Error::Internal(cause)), Some(keeper)) = (&outcome, &mut turn.0) {
            keeper.failure = Some((Instant::now(), cause.clone()));
        }
        outcome
    }

    /// What is written meanwhile lies past its position, and is taken in by the next update.
    async fn rebuild_index(&self, turn: &mut Turn) -> Result<()> {
        let position = self.index_position().await?;
        turn.run(Keeper::start_afresh).await?;
        let (mut last, mut queued) = (String::new(), 0);
        loop {
            let ids: Vec<String> = sql!(
                "SELECT id FROM contracts WHERE id > $1 ORDER BY id LIMIT $2",
                last,
                BATCH as i64
            )
            .all(&mut self.read().await?)
            .await?;
            let Some(id) = ids.last() else { break };
            last.clone_from(id);
            self.index_contracts(turn, &ids, None, &mut queued).await?;
        }
        self.index_products(turn, 0).await?;
        let commit = move |keeper: &mut Keeper| {
            keeper.commit(Some(position))?;
            keeper.snapshot(None)
        };
        self.shared.index.show(turn.run(commit).await?, position);
        Ok(())
    }
}
