//! Work that the clock causes: reminders, timed releases, expiry, sunsets and staleness.
//!
//! A timer is set in the transaction that calls for it, and is taken off in the transaction that
//! does its work. So a crash loses none, and two replicas never both run one.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use jiff::Timestamp;

use crate::locking::lock;
use crate::store::Tx;
use crate::{
    Actor, Catalog, Result, clock, contracts, health, personal_data, proposals, subscriptions,
};

const AT_ONCE: i64 = 100;
const RETRY_AFTER: Duration = Duration::from_secs(10);

words! {
    pub(crate) enum Timer {
        Proposal = "proposal",
        Health = "health",
        ReviewHealth = "review_health",
        RollUp = "roll_up",
        Sunset = "sunset",
        Confirmation = "confirmation",
        ReviewSubscriptions = "review_subscriptions",
        Reviews = "reviews",
        NoneEnds = "none_ends",
        Products = "products",
    }
}

impl Timer {
    /// Replaces the subject's timer of this kind. `None` takes it off.
    pub(crate) async fn set(
        self,
        tx: &mut Tx,
        subject: &str,
        due: Option<Timestamp>,
    ) -> Result<()> {
        let query = match due {
            Some(due) => sql!(
                "INSERT INTO timers (kind, subject, due_at) VALUES ($1, $2, $3)
                 ON CONFLICT (kind, subject) DO UPDATE SET due_at = excluded.due_at",
                self,
                subject,
                due
            ),
            None => sql!(
                "DELETE FROM timers WHERE kind = $1 AND subject = $2",
                self,
                subject
            ),
        };
        query.run(tx).await.map(drop)
    }

    /// Makes it run no later than `due`. For work that sets its next timer itself, so that
    /// running early does no harm.
    pub(crate) async fn bring_forward(
        self,
        tx: &mut Tx,
        subject: &str,
        due: Timestamp,
    ) -> Result<()> {
        sql!(
            "INSERT INTO timers (kind, subject, due_at) VALUES ($1, $2, $3)
             ON CONFLICT (kind, subject) DO UPDATE SET due_at = excluded.due_at
             WHERE excluded.due_at < timers.due_at",
            self,
            subject,
            due
        )
        .run(tx)
        .await
        .map(drop)
    }
}

/// When each timer that has failed is tried again. Its row keeps the time at which it fell due,
/// since that tells its work which notices are owed.
#[derive(Default)]
pub(crate) struct Retries(Mutex<HashMap<(&'static str, String), Timestamp>>);

impl Catalog {
    /// Does everything whose time has come. The server calls this twice a second.
    /// One that fails holds up no other; the first failure is returned at the end.
    pub async fn run_timers(&self) -> Result<()> {
        let retries = &self.shared.timer_retries.0;
        lock(retries).retain(|_, at| *at > self.now());
        let mut outcome = Ok(());
        loop {
            let waiting = lock(retries).clone();
            let mut due: Vec<(Timer, String)> = sql!(
                "SELECT kind, subject FROM timers WHERE due_at <= $1 ORDER BY due_at LIMIT $2",
                self.now(),
                AT_ONCE + waiting.len() as i64
            )
            .all(&mut self.read().await?)
            .await?;
            due.retain(|(timer, subject)| {
                !waiting.contains_key(&(timer.as_str(), subject.clone()))
            });
            if due.is_empty() {
                return outcome;
            }
            for (timer, subject) in due {
                if let Err(cause) = self.run_timer(timer, &subject).await {
                    let retry_at = clock::after(self.now(), RETRY_AFTER);
                    lock(retries).insert((timer.as_str(), subject), retry_at);
                    outcome = outcome.and(Err(cause));
                }
            }
        }
    }

    async fn run_timer(&self, timer: Timer, subject: &str) -> Result<()> {
        let mut tx = self.write(&Actor::system()).await?;
        let taken: Option<Timestamp> = sql!(
            "DELETE FROM timers WHERE kind = $1 AND subject = $2 AND due_at <= $3 RETURNING due_at",
            timer,
            subject,
            tx.now
        )
        .optional(&mut tx)
        .await?;
        let Some(due) = taken else {
            return Ok(());
        };
        let number = subject.parse().unwrap_or_default();
        match timer {
            Timer::Proposal => proposals::on_timer(&mut tx, number).await?,
            Timer::Health => health::evaluate(&mut tx, subject).await?,
            Timer::ReviewHealth => health::review(&mut tx, subject).await?,
            Timer::RollUp => health::discard_old(&mut tx, subject).await?,
            Timer::Sunset => contracts::sunsets::on_timer(&mut tx, subject, due).await?,
            Timer::Reviews => personal_data::reminders::on_timer(&mut tx, subject, due).await?,
            Timer::NoneEnds => crate::registry::end_none(&mut tx, subject).await?,
            Timer::Products => crate::products::gather(&mut tx, subject).await?,
            Timer::ReviewSubscriptions => subscriptions::review(&mut tx, subject).await?,
            Timer::Confirmation => subscriptions::ask_to_confirm(&mut tx, number).await?,
        }
        tx.commit().await
    }
}
