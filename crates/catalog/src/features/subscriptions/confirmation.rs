//! A team confirms each subscription once a year. An unconfirmed one still counts.

use std::time::Duration;

use jiff::Timestamp;

use super::SubscriptionsArea;
use super::terms::{SubscriptionKey, existing};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind, Subject};
use crate::base::clock::{self, DAY};
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::timers::Timer;
use crate::base::{Actor, Result};

pub(crate) const CONFIRMATION_PERIOD: Duration = DAY.saturating_mul(365);

pub(super) fn due(confirmed_at: Timestamp) -> Timestamp {
    clock::after(confirmed_at, CONFIRMATION_PERIOD)
}

pub(super) async fn schedule(tx: &mut Tx, id: i64) -> Result<()> {
    let due = due(tx.now);
    Timer::Confirmation
        .set(tx, &id.to_string(), Some(due))
        .await
}

pub(crate) async fn ask_to_confirm(tx: &mut Tx, id: i64) -> Result<()> {
    let Some(subscription) = super::by_id(tx, id).await? else {
        return Ok(());
    };
    let title = format!(
        "Does `{}` still read {}?",
        subscription.name, subscription.contract_title
    );
    Notice::new(
        NoticeKind::ConfirmSubscription,
        &subscription.contract,
        title,
    )
    .text("Confirm the subscription or end it. Until then you are still asked about changes.")
    .send(tx, &subscription.team)
    .await?;
    schedule(tx, id).await
}

impl SubscriptionsArea<'_> {
    pub async fn confirm(self, actor: &Actor, key: SubscriptionKey<'_>) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let subscription = existing(&mut tx, actor, key).await?;
        actor.require(Action::Subscribe(&subscription.team))?;
        if subscription.is_discovered()
            || clock::between(subscription.confirmed_at, tx.now) < clock::HOUR
        {
            return Ok(());
        }
        sql!(
            "UPDATE subscriptions SET confirmed_at = $2 WHERE id = $1",
            subscription.id,
            tx.now
        )
        .run(&mut tx)
        .await?;
        schedule(&mut tx, subscription.id).await?;
        let summary = format!("confirmed `{}` of {}", subscription.name, subscription.team);
        Entry::new(EventKind::SubscriptionConfirmed, summary)
            .about(Subject::Subscription(
                &subscription.contract,
                &subscription.team,
                &subscription.name,
            ))
            .team(&subscription.team)
            .contract(&subscription.contract)
            .record(&mut tx)
            .await?;
        tx.commit().await
    }
}
