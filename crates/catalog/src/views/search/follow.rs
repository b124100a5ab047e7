//! Brings the index up to date with the database, and decides how long a search waits for that.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use search::{Index, Position, Snapshot, Update};

use super::feed::BATCH;
use super::{SearchArea, documents};
use crate::base::audit::EventKind;
use crate::base::locking::lock;
use crate::base::{Actor, Error, Result};
use crate::features::products;

/// A search waits for a rebuild of up to so many contracts, or for so many events.
const WAITED_CONTRACTS: i64 = 1000;
const WAITED_EVENTS: i64 = 10_000;
const SECOND: Duration = Duration::from_secs(1);
const FLOOD_PER_SECOND: usize = 100;

/// The events that change what the index says about a contract.
const KINDS: &[EventKind] = &[
    EventKind::ContractPublished,
    EventKind::ContractUndone,
    EventKind::ProposalReleased,
    EventKind::ProposalReleasedInEmergency,
    EventKind::OwnershipAccepted,
    EventKind::HealthChanged,
    EventKind::PiiDecided,
    EventKind::PiiChanged,
    EventKind::PiiReminded,
    EventKind::SubscriptionStarted,
    EventKind::SubscriptionEnded,
    EventKind::ReadersChanged,
    EventKind::IncidentOpened,
    EventKind::IncidentResolved,
];
const PRODUCT_KINDS: &[EventKind] = &[EventKind::ProductPublished, EventKind::ProductRemoved];

/// This replica's index, and how well it keeps up with the database.
pub(crate) struct Follower {
    pub(super) index: Index,
    pace: Mutex<Pace>,
}

impl Follower {
    pub(crate) fn open(folder: PathBuf, installation: &str) -> Self {
        Self {
            index: Index::open(folder, &format!("{} {installation}", documents::REVISION)),
            pace: Mutex::default(),
        }
    }

    pub(crate) async fn close(&self) {
        self.index.close().await;
    }
}

impl From<search::Error> for Error {
    fn from(cause: search::Error) -> Self {
        Self::internal(cause)
    }
}

/// Whether changes come in faster than it is worth committing each.
#[derive(Default)]
struct Pace {
    /// The commits of the last second that new writes overtook, and how many changes each had.
    overtaken: Vec<(Instant, usize)>,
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

impl SearchArea<'_> {
    /// Takes in everything written so far. A missing or damaged index is rebuilt.
    pub async fn update_index(self) -> Result<()> {
        if self.follower.index.current().is_some() {
            self.take_index_turn(false).await?;
        }
        // In a turn of its own, so that the searches that queued meanwhile do not wait for it.
        if self.follower.index.current().is_none() {
            self.take_index_turn(true).await?;
        }
        Ok(())
    }

    /// The index with the actor's own writes in it, and with all others unless they are pouring
    /// in. The flag says that it is far behind. `None` while a large one is being built.
    pub(super) async fn index_for(self, actor: &Actor) -> Result<Option<(Arc<Snapshot>, bool)>> {
        let index = &self.follower.index;
        if let Some((snapshot, position)) = index.current() {
            let newest = self.index_position().await?;
            let is_far_behind = newest.events - position.events > WAITED_EVENTS;
            let is_flooded = lock(&self.follower.pace).is_flooded();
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
            .exists(&mut self.db.read().await?)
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

    fn update_index_soon(self) {
        if !self.follower.index.is_being_updated() {
            let (db, follower) = (self.db.clone(), self.follower.clone());
            tokio::spawn(async move {
                SearchArea {
                    db: &db,
                    follower: &follower,
                }
                .update_index()
                .await
            });
        }
    }

    async fn index_position(self) -> Result<Position> {
        let (events, products) = sql!(
            "SELECT value AS events,
                 COALESCE((SELECT value FROM counters WHERE name = 'products'), 0) AS products
             FROM counters WHERE name = 'events'"
        )
        .one(&mut self.db.read().await?)
        .await?;
        Ok(Position { events, products })
    }

    async fn has_written(self, actor: &Actor, since: Position) -> Result<bool> {
        sql!(
            format!(
                "SELECT number FROM events WHERE number > $1 AND actor = $2
                 AND kind IN ({}, {}) LIMIT 1",
                EventKind::sql_list(KINDS),
                EventKind::sql_list(PRODUCT_KINDS)
            ),
            since.events,
            actor.name
        )
        .exists(&mut self.db.read().await?)
        .await
    }

    async fn take_index_turn(self, may_rebuild: bool) -> Result<()> {
        let (db, follower) = (self.db.clone(), self.follower.clone());
        // A task of its own, so that a visitor who leaves does not stop it half way.
        tokio::spawn(async move {
            let area = SearchArea {
                db: &db,
                follower: &follower,
            };
            let index = &follower.index;
            let wanted = area.index_position().await?;
            let Some(mut update) = index.update().await else {
                return Ok(());
            };
            let outcome = match update.position() {
                Some(at) => area.catch_index_up(&mut update, at, wanted).await,
                None if may_rebuild => area.rebuild_index(&mut update).await,
                None => Ok(()),
            };
            match outcome {
                Err(_) if index.is_closed() => Ok(()),
                Err(cause @ Error::Internal(_)) if update.position().is_some() => {
                    index.discard(&cause);
                    Ok(())
                }
                other => other,
            }
        })
        .await?
    }

    async fn catch_index_up(
        self,
        update: &mut Update<'_>,
        from: Position,
        wanted: Position,
    ) -> Result<()> {
        let index = &self.follower.index;
        if from == wanted {
            return Ok(update.skip_to(wanted).await?);
        }
        let to = self.index_position().await?;
        if from.events > to.events || from.products > to.products {
            index.discard(&"it has followed a database from before a restore");
            return Ok(());
        } else if from.events >= wanted.events && from.products >= wanted.products {
            // The turn before has done it.
            return Ok(());
        }
        // A deleted document's words stay in the index's files, and in what it suggests.
        let purges = sql!(
            "SELECT number FROM events WHERE number > $1 AND number <= $2
             AND kind IN ($3, $4, $5) LIMIT 1",
            from.events,
            to.events,
            EventKind::ContractPurged.as_str(),
            EventKind::SuspectErased.as_str(),
            EventKind::SuspectRestored.as_str()
        );
        if purges.exists(&mut self.db.read().await?).await? {
            index.discard(&"a value was purged or put back");
            return Ok(());
        }
        let mut ids: Vec<String> = sql!(
            format!(
                "SELECT DISTINCT contract FROM events WHERE number > $1 AND number <= $2
                 AND contract IS NOT NULL AND kind IN ({})",
                EventKind::sql_list(KINDS)
            ),
            from.events,
            to.events
        )
        .all(&mut self.db.read().await?)
        .await?;
        if from.products != to.products {
            let mut store = self.db.read().await?;
            ids.extend(products::outputs_changed_since(&mut store, from.products).await?);
            ids.sort();
            ids.dedup();
        }
        // The position is stored now and then even so, or the next start would seem far behind.
        let is_due = from.events * 2 / WAITED_EVENTS != to.events * 2 / WAITED_EVENTS;
        if ids.is_empty() && from.products == to.products && !is_due {
            return Ok(update.skip_to(to).await?);
        }
        for ids in ids.chunks(BATCH) {
            self.index_contracts(update, ids).await?;
        }
        self.index_products(update, from.products).await?;
        update.commit(to).await?;
        if self.index_position().await? != to {
            let mut pace = lock(&self.follower.pace);
            pace.is_flooded();
            pace.overtaken.push((Instant::now(), ids.len()));
        }
        Ok(())
    }

    /// What is written meanwhile lies past its position, and is taken in by the next update.
    async fn rebuild_index(self, update: &mut Update<'_>) -> Result<()> {
        let position = self.index_position().await?;
        update.start_afresh().await?;
        let mut last = String::new();
        loop {
            let ids: Vec<String> = sql!(
                "SELECT id FROM contracts WHERE id > $1 ORDER BY id LIMIT $2",
                last,
                BATCH as i64
            )
            .all(&mut self.db.read().await?)
            .await?;
            let Some(id) = ids.last() else { break };
            last.clone_from(id);
            self.index_contracts(update, &ids).await?;
        }
        self.index_products(update, 0).await?;
        Ok(update.commit(position).await?)
    }
}
