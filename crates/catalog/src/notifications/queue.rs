//! Deliveries as leased rows: queued with their notice, taken by one replica at a time.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::outgoing::Failure;
use super::{ADMINS, ChannelKind, Notice};
use crate::clock::{self, DAY};
use crate::store::{Json, Tx};
use crate::{Catalog, Result, secrets};

const KEPT_FOR: Duration = DAY.saturating_mul(30);

words! {
    pub enum DeliveryState {
        /// Not yet sent, or to be tried again.
        Pending = "pending",
        Delivered = "delivered",
        /// It will not be tried again.
        Failed = "failed",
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

pub(super) fn new_event_id() -> Result<String> {
    Ok(format!("msg_{}", &secrets::random()?[..27]))
}

/// One statement, however many recipients there are. Admins get mail. So do the members of a
/// team without a channel of its own, for what needs action. An address gets each notice once.
pub(super) async fn add(tx: &mut Tx, notice: &Notice, id: i64, audience: &str) -> Result<()> {
    const TEAM: &str = "
        SELECT CASE WHEN host = '' THEN address ELSE CAST(id AS TEXT) END AS recipient,
            host, kind, id AS channel
        FROM channels WHERE team = $2
            AND CASE WHEN kind = 'backup' THEN $6 WHEN scope = 'action' THEN $7 ELSE 1 END = 1
        UNION ALL
        SELECT people.email, '', 'email', NULL
        FROM memberships JOIN people ON people.id = memberships.person
        WHERE memberships.team = $2 AND $7 = 1
            AND NOT EXISTS (SELECT 1 FROM channels WHERE team = $2 AND kind <> 'backup')
            AND EXISTS (SELECT 1 FROM settings WHERE name = 'mail')";
    const EVERY_ADMIN: &str = "
        SELECT email AS recipient, '' AS host, 'email' AS kind, CAST(NULL AS BIGINT) AS channel
        FROM people WHERE admin = 1 AND EXISTS (SELECT 1 FROM settings WHERE name = 'mail')";
    let insert = |recipients: &str| {
        // SQLite needs the WHERE to tell ON CONFLICT from the ON of a join.
        format!(
            "INSERT INTO deliveries (notification, audience, proposal, event, due_at, state,
                 recipient, host, kind, channel)
             SELECT $1, $2, $3, $4, $5, 'pending', recipient, host, kind, channel
             FROM ({recipients}) AS recipients WHERE 1 = 1 ON CONFLICT DO NOTHING"
        )
    };
    let (proposal, event) = (notice.proposal, new_event_id()?);
    let query = if audience == ADMINS {
        sql!(insert(EVERY_ADMIN), id, audience, proposal, event, tx.now)
    } else {
        sql!(
            insert(TEAM),
            id,
            audience,
            proposal,
            event,
            tx.now,
            notice.escalated,
            notice.needs_action
        )
    };
    query.run(tx).await.map(drop)
}

/// Notes whether the installation can send mail, so that none is queued unasked where it cannot.
pub(super) async fn set_sends_mail(catalog: &Catalog, sends_mail: bool) -> Result<()> {
    let statement = if sends_mail {
        "INSERT INTO settings (name, value) VALUES ('mail', 'on') ON CONFLICT DO NOTHING"
    } else {
        "DELETE FROM settings WHERE name = 'mail'"
    };
    let mut store = catalog.bookkeeping().await?;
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
pub(super) async fn prune(catalog: &Catalog) -> Result<()> {
    sql!(
        "DELETE FROM deliveries WHERE finished_at < $1 AND NOT EXISTS (
             SELECT 1 FROM proposals WHERE number = deliveries.proposal AND state = 'open')",
        clock::before(catalog.now(), KEPT_FOR)
    )
    .run(&mut catalog.bookkeeping().await?)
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
        due_at: Timestamp,
        attempts: Vec<Attempt>,
    }
}

/// A delivery that no other replica will touch until its `due_at`.
pub(super) struct Leased(pub(super) Due);

impl Due {
    /// The oldest, leaving out the recipients and hosts in `busy`.
    pub(super) async fn oldest(catalog: &Catalog, busy: Vec<&str>) -> Result<Vec<Self>> {
        sql!(
            "SELECT * FROM deliveries
             WHERE due_at <= $1 AND recipient NOT IN [list] AND host NOT IN [list]
             ORDER BY due_at, notification LIMIT 64",
            catalog.now()
        )
        // Nothing is `NOT IN` an empty list, and no recipient or host is a space.
        .list(busy.into_iter().chain([" "]))
        .all(&mut catalog.read().await?)
        .await
    }

    /// `None` if another replica was quicker.
    pub(super) async fn lease(self, catalog: &Catalog, period: Duration) -> Result<Option<Leased>> {
        let mut store = catalog.bookkeeping().await?;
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
        catalog: &Catalog,
        failure: Option<Failure>,
        retry_delays: &[Duration],
    ) -> Result<()> {
        let Self(mut delivery) = self;
        let mut store = catalog.bookkeeping().await?;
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
