//! When a URL may be called next. All replicas keep to it, and all channels with that URL.

use std::time::Duration;

use jiff::Timestamp;

use crate::base::db::{Db, Store};
use crate::base::{Result, clock};

/// Slack takes one message a second for each incoming webhook.
pub(super) const SLACK: Duration = Duration::from_secs(1);

/// The sole right to call a URL, until it is ended or runs out.
pub(super) struct Turn {
    pace: i64,
    until: Timestamp,
}

impl Turn {
    /// `None` if it is too early, or another's turn.
    pub(super) async fn take(db: &Db, pace: i64, period: Duration) -> Result<Option<Self>> {
        let mut store = db.bookkeeping().await?;
        let (now, until) = (store.now, clock::after(store.now, period));
        let is_taken = postpone(&mut store, pace, until, now).await?;
        Ok(is_taken.then_some(Self { pace, until }))
    }

    /// The next turn comes after `pause`.
    pub(super) async fn end(self, db: &Db, pause: Duration) -> Result<()> {
        let mut store = db.bookkeeping().await?;
        sql!(
            "UPDATE paces SET quiet_until = $3 WHERE id = $1 AND quiet_until = $2",
            self.pace,
            self.until,
            clock::after(store.now, pause)
        )
        .run(&mut store)
        .await
        .map(drop)
    }
}

/// Leaves the URL alone for at least this long.
pub(super) async fn hold(db: &Db, pace: i64, pause: Duration) -> Result<()> {
    let mut store = db.bookkeeping().await?;
    let until = clock::after(store.now, pause);
    postpone(&mut store, pace, until, until).await.map(drop)
}

/// Does nothing, and returns false, if the URL has to be left alone for longer than `unless_after`.
async fn postpone(
    store: &mut Store,
    pace: i64,
    until: Timestamp,
    unless_after: Timestamp,
) -> Result<bool> {
    let changed = sql!(
        "INSERT INTO paces (id, quiet_until) VALUES ($1, $2)
         ON CONFLICT (id) DO UPDATE SET quiet_until = $2 WHERE paces.quiet_until <= $3",
        pace,
        until,
        unless_after
    );
    Ok(changed.run(store).await? == 1)
}

pub(super) async fn prune(db: &Db) -> Result<()> {
    sql!("DELETE FROM paces WHERE quiet_until < $1", db.now())
        .run(&mut db.bookkeeping().await?)
        .await
        .map(drop)
}
