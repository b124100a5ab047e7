//! Deliveries as leased rows: queued with their notice, taken by one replica at a time.

use std::time::Duration;

use delivery::{Failure, MAX_FOLDED};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use store::Json;
use store::backup::RESTORED_AT;

use super::ChannelKind;
use crate::base::Result;
use crate::base::clock::{self, DAY};
use crate::base::db::{Db, Store, Tx};

const KEPT_FOR: Duration = DAY.saturating_mul(30);
/// After this many failures a notice goes alone, in case it is what Slack refuses.
const ATTEMPTS_TOGETHER: usize = 3;

words! {
    pub enum DeliveryState {
        /// Not yet sent, or to be tried again.
        Pending = "pending",
        Delivered = "delivered",
        /// It will not be tried again.
        Failed = "failed",
        /// It waits for an admin, after a restore.
        Held = "held",
        /// It was held, and an admin chose not to send it.
        Discarded = "discarded",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = DeliveryAttempt)]
pub struct Attempt {
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    /// Null if it arrived.
    pub error: Option<String>,
}

/// Notes whether the installation can send mail, so that none is queued unasked where it cannot.
pub(super) async fn set_sends_mail(db: &Db, sends_mail: bool) -> Result<()> {
    let statement = if sends_mail {
        "INSERT INTO settings (name, value) VALUES ('mail', 'on') ON CONFLICT DO NOTHING"
    } else {
        "DELETE FROM settings WHERE name = 'mail'"
    };
    let mut store = db.bookkeeping().await?;
    sql!(statement).run(&mut store).await.map(drop)
}

/// Gives up on what still waits for a channel.
pub(super) async fn cancel(tx: &mut Tx, team: &str, channel: i64) -> Result<()> {
    sql!(
        "UPDATE deliveries SET state = 'failed', due_at = NULL, finished_at = $3,
             error = 'The channel was removed before the notice arrived.'
         WHERE audience = $1 AND channel = $2 AND due_at IS NOT NULL",
        team,
        channel,
        tx.now
    )
    .run(tx)
    .await
    .map(drop)
}

/// An open proposal keeps its deliveries, since its page shows who was not reached.
pub(super) async fn prune(db: &Db) -> Result<()> {
    sql!(
        "DELETE FROM deliveries WHERE finished_at < $1 AND NOT EXISTS (
             SELECT 1 FROM proposals WHERE number = deliveries.proposal AND state = 'open')",
        clock::before(db.now(), KEPT_FOR)
    )
    .run(&mut db.bookkeeping().await?)
    .await
    .map(drop)
}

record! {
    /// A delivery whose time has come.
    pub(super) struct Due {
        pub(super) notification: i64,
        pub(super) recipient: String,
        pub(super) host: String,
        pub(super) kind: ChannelKind,
        pub(super) channel: Option<i64>,
        pub(super) event: String,
        pub(super) audience: String,
        due_at: Timestamp,
        attempts: Vec<Attempt>,
    }
}

/// A delivery that no other replica will touch until its `due_at`.
pub(super) struct Leased(pub(super) Due);

impl Due {
    /// The oldest, leaving out the recipients and hosts in `busy` and the URLs that must be left
    /// alone. None while notices are held.
    pub(super) async fn oldest(db: &Db, busy: Vec<&str>) -> Result<Vec<Self>> {
        sql!(
            "SELECT * FROM deliveries
             WHERE due_at <= $1 AND recipient NOT IN [list] AND host NOT IN [list]
                 AND NOT EXISTS (SELECT 1 FROM settings WHERE name = $2)
                 AND NOT EXISTS (SELECT 1 FROM channels c JOIN paces p ON p.id = c.pace
                     WHERE c.id = deliveries.channel AND p.quiet_until > $1)
             ORDER BY due_at, notification LIMIT 64",
            db.now(),
            RESTORED_AT
        )
        // Nothing is `NOT IN` an empty list, and no recipient or host is a space.
        .list(busy.into_iter().chain([" "]))
        .all(&mut db.read().await?)
        .await
    }

    /// It and the others that are due at its Slack URL, as many as fit one message.
    pub(super) async fn with_others(self, store: &mut Store, pace: i64) -> Result<Vec<Self>> {
        let may_join = |due: &Self| due.attempts.len() < ATTEMPTS_TOGETHER;
        if !may_join(&self) {
            return Ok(vec![self]);
        }
        let mut all: Vec<Self> = sql!(
            "SELECT * FROM deliveries
             WHERE due_at <= $1 AND kind = 'slack'
                 AND EXISTS (SELECT 1 FROM channels WHERE id = deliveries.channel AND pace = $2)
             ORDER BY due_at, notification LIMIT 64",
            store.now,
            pace
        )
        .all(store)
        .await?;
        all.retain(may_join);
        all.truncate(MAX_FOLDED);
        all.sort_by_key(|due| due.notification);
        Ok(all)
    }

    /// `None` if another replica was quicker.
    pub(super) async fn lease(self, db: &Db, period: Duration) -> Result<Option<Leased>> {
        let mut store = db.bookkeeping().await?;
        let due_at = clock::after(store.now, period);
        let taken = sql!(
            "UPDATE deliveries SET due_at = $4
             WHERE notification = $1 AND recipient = $2 AND due_at = $3",
            self.notification,
            self.recipient,
            self.due_at,
            due_at
        )
        .run(&mut store)
        .await?;
        Ok((taken == 1).then_some(Leased(Self { due_at, ..self })))
    }
}

impl Leased {
    /// Stores the outcome. After a failure, the next of `retry_delays` says when to try again.
    pub(super) async fn finish(
        self,
        db: &Db,
        failure: Option<Failure>,
        retry_delays: &[Duration],
    ) -> Result<()> {
        let Self(mut delivery) = self;
        let mut store = db.bookkeeping().await?;
        let next_delay = retry_delays.get(delivery.attempts.len());
        let (state, retry_at) = match (&failure, next_delay) {
            (None, _) => (DeliveryState::Delivered, None),
            (Some(failure), Some(delay)) if !failure.is_final => {
                let delay = failure.retry_after.max(*delay);
                (DeliveryState::Pending, Some(clock::after(store.now, delay)))
            }
            (Some(_), _) => (DeliveryState::Failed, None),
        };
        let error = failure.map(|failure| failure.message);
        delivery.attempts.push(Attempt {
            at: store.now,
            error: error.clone(),
        });
        // A success counts even after its lease: it spares the recipient a second copy.
        sql!(
            "UPDATE deliveries SET state = $4, due_at = $5, finished_at = $6, error = $7,
                 attempts = $8
             WHERE notification = $1 AND recipient = $2 AND (due_at = $3 OR $4 = 'delivered')",
            delivery.notification,
            delivery.recipient,
            delivery.due_at,
            state,
            retry_at,
            retry_at.is_none().then_some(store.now),
            error,
            Json(&delivery.attempts)
        )
        .run(&mut store)
        .await
        .map(drop)
    }
}
