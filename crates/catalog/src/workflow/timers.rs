//! What each timer does when its time has come.
//!
//! A timer is taken off in the transaction that does its work, so two replicas never both run one.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use jiff::Timestamp;

use crate::base::db::{Db, Tx};
use crate::base::locking::lock;
use crate::base::timers::Timer;
use crate::base::{Actor, Result, clock};
use crate::features::readers::digest;
use crate::features::{
    coverage, field_lineage, health, monitors, personal_data, products, registry, subscriptions,
};
use crate::workflow::subscribing::discovered;
use crate::workflow::{releases, subscribing, sunsets};

const AT_ONCE: i64 = 100;

const RETRY_AFTER: Duration = Duration::from_secs(10);

/// When each timer that has failed is tried again. Its row keeps the time at which it fell due,
/// since that tells its work which notices are owed.
#[derive(Default)]
struct Retries(Mutex<HashMap<(&'static str, String), Timestamp>>);

/// Doing the work that has fallen due.
#[derive(Clone, Copy)]
pub struct TimersArea<'a> {
    pub(crate) db: &'a Db,
}

impl TimersArea<'_> {
    /// Does everything whose time has come. The server calls this twice a second.
    /// One that fails holds up no other; the first failure is returned at the end.
    pub async fn run_due(self) -> Result<()> {
        let retries = self.db.cache::<Retries>();
        let retries = &retries.0;
        lock(retries).retain(|_, at| *at > self.db.now());
        let mut outcome = Ok(());
        loop {
            let waiting = lock(retries).clone();
            let mut due: Vec<(Timer, String)> = sql!(
                "SELECT kind, subject FROM timers WHERE due_at <= $1 ORDER BY due_at LIMIT $2",
                self.db.now(),
                AT_ONCE + waiting.len() as i64
            )
            .all(&mut self.db.read().await?)
            .await?;
            due.retain(|(timer, subject)| {
                !waiting.contains_key(&(timer.as_str(), subject.clone()))
            });
            if due.is_empty() {
                return outcome;
            }
            for (timer, subject) in due {
                let mut ran = self.run_timer(timer, &subject, true).await;
                if ran.is_err() && timer == Timer::Proposal {
                    ran = self.run_timer(timer, &subject, false).await;
                }
                if let Err(cause) = ran {
                    let retry_at = clock::after(self.db.now(), RETRY_AFTER);
                    lock(retries).insert((timer.as_str(), subject), retry_at);
                    outcome = outcome.and(Err(cause));
                }
            }
        }
    }

    /// `with_siblings` also runs the due timers of a proposal's change set, so that each team gets
    /// one reminder for them all.
    async fn run_timer(self, timer: Timer, subject: &str, with_siblings: bool) -> Result<()> {
        let mut tx = self.db.write(&Actor::system()).await?;
        let Some(due) = take(&mut tx, timer, subject).await? else {
            return Ok(());
        };
        let number = subject.parse().unwrap_or_default();
        match timer {
            Timer::Proposal => releases::on_timer(&mut tx, number).await?,
            Timer::Health => health::evaluate(&mut tx, subject).await?,
            Timer::ReviewHealth => health::review(&mut tx, subject).await?,
            Timer::RollUp => health::discard_old(&mut tx, subject).await?,
            Timer::Sunset => sunsets::on_timer(&mut tx, subject, due).await?,
            Timer::Reviews => personal_data::reminders::on_timer(&mut tx, subject, due).await?,
            Timer::NoneEnds => registry::end_none(&mut tx, subject).await?,
            Timer::Products => products::gather(&mut tx, subject).await?,
            Timer::FieldLinks => field_lineage::on_timer(&mut tx).await?,
            Timer::PersonalFlow => personal_data::terms::rescan(&mut tx, subject).await?,
            Timer::Monitor => monitors::on_timer(&mut tx, subject, due).await?,
            Timer::Coverage => coverage::on_timer(&mut tx).await?,
            Timer::ReviewSubscriptions => subscribing::review(&mut tx, subject).await?,
            Timer::Readers => discovered::on_timer(&mut tx, subject).await?,
            Timer::ReaderLogins => discovered::match_logins(&mut tx, number).await?,
            Timer::ReaderDigest => digest::send(&mut tx, subject).await?,
            Timer::Confirmation => subscriptions::ask_to_confirm(&mut tx, number).await?,
        }
        if timer == Timer::Proposal && with_siblings {
            run_siblings(&mut tx, number).await?;
        }
        tx.commit().await
    }
}

/// Takes the timer off if it is due, and returns since when.
async fn take(tx: &mut Tx, timer: Timer, subject: &str) -> Result<Option<Timestamp>> {
    sql!(
        "DELETE FROM timers WHERE kind = $1 AND subject = $2 AND due_at <= $3 RETURNING due_at",
        timer,
        subject,
        tx.now
    )
    .optional(tx)
    .await
}

async fn run_siblings(tx: &mut Tx, number: i64) -> Result<()> {
    let siblings: Vec<i64> = sql!(
        "SELECT other.number FROM proposals own JOIN proposals other ON other.change_set = own.change_set
         WHERE own.number = $1 AND other.number <> $1 AND other.state = 'open' ORDER BY other.number",
        number
    )
    .all(tx)
    .await?;
    for sibling in siblings {
        if take(tx, Timer::Proposal, &sibling.to_string())
            .await?
            .is_some()
        {
            releases::on_timer(tx, sibling).await?;
        }
    }
    Ok(())
}
