//! The part of a pool that both databases share: who may have a connection, and the idle ones.
//!
//! sqlx's own pool asks the database once more each time that a connection comes back, which
//! doubles the round trips of a short read.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::locking::lock;

pub(super) struct Slots<Connection> {
    count: u32,
    /// How long a request waits for a connection.
    pub(super) patience: Duration,
    permits: Arc<Semaphore>,
    /// The last one back is the next one out, since its caches are the warmest.
    idle: Mutex<Vec<Connection>>,
}

/// The right to use one connection.
pub(super) struct Slot<Connection> {
    slots: Arc<Slots<Connection>>,
    _permit: OwnedSemaphorePermit,
}

impl<Connection> Slots<Connection> {
    pub(super) fn new(count: u32, patience: Duration) -> Arc<Self> {
        Arc::new(Self {
            count,
            patience,
            permits: Arc::new(Semaphore::new(count as usize)),
            idle: Mutex::default(),
        })
    }

    /// In the order of asking.
    pub(super) async fn take(self: &Arc<Self>) -> sqlx::Result<Slot<Connection>> {
        let permit = match self.permits.clone().try_acquire_owned() {
            Ok(permit) => permit,
            Err(_) => tokio::time::timeout(self.patience, self.permits.clone().acquire_owned())
                .await
                .map_err(|_| sqlx::Error::PoolTimedOut)?
                .map_err(|_| sqlx::Error::PoolClosed)?,
        };
        Ok(Slot {
            slots: self.clone(),
            _permit: permit,
        })
    }

    /// Waits for the connections that are out, and hands over all of them.
    pub(super) async fn close(&self) -> Vec<Connection> {
        let _all = self.permits.acquire_many(self.count).await;
        self.permits.close();
        std::mem::take(&mut *lock(&self.idle))
    }
}

impl<Connection> Slot<Connection> {
    pub(super) fn take_idle(&self) -> Option<Connection> {
        lock(&self.slots.idle).pop()
    }

    pub(super) fn give_back(&self, connection: Connection) {
        lock(&self.slots.idle).push(connection);
    }
}
