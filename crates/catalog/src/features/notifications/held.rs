//! After a restore no notice leaves the server until an admin decides, since the copy may be a trial.
//!
//! The hold is one setting, which `restore` writes. The deliveries stay as they are meanwhile.

use jiff::Timestamp;
use serde::Serialize;
use store::backup::RESTORED_AT;

use super::NotificationsArea;
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::db::{Store, Tx};
use crate::base::timers::Timer;
use crate::base::{Actor, Error, Result, proposals, settings, words};

/// The deliveries `d` that ask a team for its answer, if it has not got the question another way.
const UNHEARD_QUESTIONS: &str = "deliveries d JOIN notifications n ON n.id = d.notification
    WHERE n.kind = 'answer_needed' AND NOT EXISTS (
        SELECT 1 FROM deliveries other JOIN notifications m ON m.id = other.notification
        WHERE other.proposal = d.proposal AND other.audience = d.audience
            AND other.notification >= d.notification AND other.state = 'delivered'
            AND m.kind = 'answer_needed')";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct HeldNotices {
    /// The time of the restore. Null if notices are not held.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub since: Option<Timestamp>,
    /// How many messages are held: one for each notice and recipient.
    pub deliveries: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Resume {
    Send,
    Discard,
}

pub(crate) async fn since(store: &mut Store) -> Result<Option<Timestamp>> {
    settings::get(store, RESTORED_AT).await
}

/// The teams whose question in this proposal was discarded. `only` narrows them to one.
pub(crate) async fn discarded_questions(
    store: &mut Store,
    proposal: i64,
    only: Option<&str>,
) -> Result<Vec<String>> {
    sql!(
        format!(
            "SELECT d.audience FROM {UNHEARD_QUESTIONS}
                 AND d.proposal = $1 AND d.state = 'discarded' [filters]"
        ),
        proposal
    )
    .filter("d.audience = ?", only)
    .all(store)
    .await
}

async fn status(store: &mut Store) -> Result<HeldNotices> {
    let since = since(store).await?;
    let waiting = sql!("SELECT COUNT(*) FROM deliveries WHERE due_at IS NOT NULL");
    let deliveries = match since {
        Some(_) => waiting.one(store).await?,
        None => 0,
    };
    Ok(HeldNotices { since, deliveries })
}

/// A team's time to answer runs from when its question goes out.
async fn date_questions_from_now(tx: &mut Tx) -> Result<()> {
    let questions: Vec<(i64, String)> = sql!(format!(
        "SELECT d.proposal, d.audience FROM {UNHEARD_QUESTIONS} AND d.due_at IS NOT NULL"
    ))
    .all(tx)
    .await?;
    for (number, team) in questions {
        let now = tx.now;
        let dated = sql!(
            "UPDATE questions SET asked_at = $3 WHERE proposal = $1 AND team = $2 AND answer IS NULL",
            number,
            team,
            now
        );
        let proposal = proposals::Proposal::get(tx, number).await?;
        if proposal.require_open(now).is_ok() && dated.run(tx).await? > 0 {
            proposals::touch(tx, number).await?;
            // Its work sets the reminders that the new date calls for.
            Timer::Proposal
                .bring_forward(tx, &number.to_string(), now)
                .await?;
        }
    }
    Ok(())
}

async fn discard(tx: &mut Tx) -> Result<()> {
    sql!(
        "UPDATE deliveries SET state = 'discarded', due_at = NULL, finished_at = $1,
             error = 'An admin discarded the notice after a restore.'
         WHERE due_at IS NOT NULL",
        tx.now
    )
    .run(tx)
    .await
    .map(drop)
}

impl NotificationsArea<'_> {
    pub async fn are_held(self) -> Result<bool> {
        Ok(since(&mut self.db.read().await?).await?.is_some())
    }

    pub async fn held(self, actor: &Actor) -> Result<HeldNotices> {
        actor.require(Action::Administer)?;
        status(&mut self.db.read().await?).await
    }

    /// Ends the hold. Returns how many deliveries were held.
    pub async fn resume(self, actor: &Actor, how: Resume) -> Result<usize> {
        actor.require(Action::Administer)?;
        let mut tx = self.db.write(actor).await?;
        let held = status(&mut tx).await?;
        if held.since.is_none() {
            return Err(Error::Conflict(
                "Notices are not held. The audit log says whether an admin has sent or discarded them."
                    .to_owned(),
            ));
        }
        let (kind, verb) = match how {
            Resume::Send => {
                date_questions_from_now(&mut tx).await?;
                (EventKind::NoticesReleased, "released")
            }
            Resume::Discard => {
                discard(&mut tx).await?;
                (EventKind::NoticesDiscarded, "discarded")
            }
        };
        settings::remove(&mut tx, RESTORED_AT).await?;
        let messages = words::count(held.deliveries, "held message");
        let summary = format!("{verb} {messages} and resumed notices after a restore");
        Entry::new(kind, summary).record(&mut tx).await?;
        tx.commit().await?;
        Ok(held.deliveries)
    }
}
