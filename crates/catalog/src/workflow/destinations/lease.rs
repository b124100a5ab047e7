//! While a replica holds it, no other calls the destination. So no older state overtakes a newer one.

use std::time::Duration;

use delivery::Failure;

use super::queue;
use crate::base::db::{Db, Tx};
use crate::base::{Result, clock};
use crate::features::notifications::held;

const PERIOD: Duration = Duration::from_secs(60);
const RENEW_EVERY: Duration = Duration::from_secs(5);
/// The last of them is repeated.
const RETRY_SECONDS: [u64; 5] = [5, 30, 120, 300, 600];

/// `$1` is the time. A destination that has failed waits, unless an admin has changed it since.
const HAS_WORK: &str = "state <> 'paused' AND busy_until <= $1
    AND (followed_revision <> revision OR due_at <= $1
        OR (failures = 0 AND (sweep IS NOT NULL
            OR followed_event < (SELECT value FROM counters WHERE name = 'events'))))";

record! {
    pub(super) struct Lease {
        pub(super) id: i64,
        lease: i64,
        pub(super) revision: i64,
    }
}

pub(super) fn retry_delay(failures: usize) -> Duration {
    Duration::from_secs(RETRY_SECONDS[failures.min(RETRY_SECONDS.len() - 1)])
}

/// The destinations that have work and are free. None while notices are held.
pub(super) async fn wanted(db: &Db) -> Result<Vec<i64>> {
    let mut store = db.read().await?;
    let query = sql!(
        format!("SELECT id FROM destinations WHERE {HAS_WORK}"),
        store.now
    );
    let ids: Vec<i64> = query.all(&mut store).await?;
    let is_held = !ids.is_empty() && held::since(&mut store).await?.is_some();
    Ok(if is_held { Vec::new() } else { ids })
}

impl Lease {
    /// `None` if another replica was quicker.
    pub(super) async fn take(db: &Db, id: i64) -> Result<Option<Self>> {
        let mut store = db.bookkeeping().await?;
        // It stays due, in case this replica dies.
        sql!(
            format!(
                "UPDATE destinations SET lease = lease + 1, busy_until = $3, due_at = $1
                 WHERE id = $2 AND {HAS_WORK} RETURNING id, lease, revision"
            ),
            store.now,
            id,
            clock::after(store.now, PERIOD)
        )
        .optional(&mut store)
        .await
    }

    /// False once it is lost, or an admin has changed, paused or removed the destination.
    pub(super) async fn renew(&self, db: &Db) -> Result<bool> {
        let mut store = db.bookkeeping().await?;
        let renewed = sql!(
            "UPDATE destinations SET busy_until = $4
             WHERE id = $1 AND lease = $2 AND revision = $3 AND state <> 'paused'",
            self.id,
            self.lease,
            self.revision,
            clock::after(store.now, PERIOD)
        );
        Ok(renewed.run(&mut store).await? == 1)
    }

    /// Returns when it can no longer be renewed.
    pub(super) async fn keep(&self, db: &Db) -> Result<()> {
        loop {
            tokio::time::sleep(RENEW_EVERY).await;
            if !self.renew(db).await? {
                return Ok(());
            }
        }
    }

    /// A write to the queues. `None` if the work that led to it no longer counts.
    pub(super) async fn write(&self, db: &Db) -> Result<Option<Tx>> {
        let mut tx = db.write_destinations().await?;
        let holds = sql!(
            "SELECT id FROM destinations WHERE id = $1 AND lease = $2 AND revision = $3",
            self.id,
            self.lease,
            self.revision
        );
        Ok(holds.exists(&mut tx).await?.then_some(tx))
    }

    /// The destination has answered.
    pub(super) async fn note_success(&self, tx: &mut Tx) -> Result<()> {
        let update = "UPDATE destinations SET failures = 0, failing_since = NULL WHERE id = $1";
        sql!(update, self.id).run(tx).await.map(drop)
    }

    pub(super) async fn note_error(&self, tx: &mut Tx, message: &str) -> Result<()> {
        let update = "UPDATE destinations SET last_error = $2, last_error_at = $3 WHERE id = $1";
        sql!(update, self.id, message, tx.now)
            .run(tx)
            .await
            .map(drop)
    }

    pub(super) async fn end(self, db: &Db, failure: Option<&Failure>) -> Result<()> {
        let Some(failure) = failure else {
            let due_at = queue::next_work(&mut db.read().await?, self.id).await?;
            return sql!(
                "UPDATE destinations SET busy_until = 0, due_at = $3, failures = 0, failing_since = NULL
                 WHERE id = $1 AND lease = $2",
                self.id,
                self.lease,
                due_at
            )
            .run(&mut db.bookkeeping().await?)
            .await
            .map(drop);
        };
        let mut store = db.bookkeeping().await?;
        let failures = sql!("SELECT failures FROM destinations WHERE id = $1", self.id);
        let failures: usize = failures.optional(&mut store).await?.unwrap_or_default();
        sql!(
            "UPDATE destinations SET busy_until = $3, due_at = $4, failures = failures + 1,
                 failing_since = COALESCE(failing_since, $5), last_error = $6, last_error_at = $5
             WHERE id = $1 AND lease = $2",
            self.id,
            self.lease,
            clock::after(store.now, failure.retry_after),
            clock::after(store.now, failure.retry_after.max(retry_delay(failures))),
            store.now,
            failure.message
        )
        .run(&mut store)
        .await
        .map(drop)
    }
}
