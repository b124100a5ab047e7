//! The table of work that the clock causes: reminders, timed releases, expiry, sunsets and staleness.
//!
//! A timer is set in the transaction that calls for it, so a crash loses none.

use jiff::Timestamp;

use crate::base::db::Tx;
use crate::base::error::Result;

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
        Coverage = "coverage",
        Monitor = "monitor",
        Readers = "readers",
        ReaderLogins = "reader_logins",
        ReaderDigest = "reader_digest",
        FieldLinks = "field_links",
        PersonalFlow = "personal_flow",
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
