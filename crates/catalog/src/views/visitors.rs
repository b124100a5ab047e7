//! What every page needs to know of a person who is signed in, in one round trip.

use store::Reads;

use crate::base::db::Db;
use crate::base::{Actor, Result, audit};
use crate::features::accounts::SignedIn;
use crate::features::notifications::{AskedNotices, Notices};

pub struct Visitor {
    pub actor: Actor,
    /// The newest event of the audit log.
    pub last_event: i64,
    pub notices: Notices,
}

/// Recognising whoever asks for a page.
#[derive(Clone, Copy)]
pub struct VisitorsArea<'a> {
    pub(crate) db: &'a Db,
}

impl VisitorsArea<'_> {
    /// `None` if the session no longer holds.
    pub async fn recognise(self, session: SignedIn) -> Result<Option<Visitor>> {
        let mut reads = Reads::default();
        let actor = session.ask(&mut reads);
        let last_event = reads.add(audit::last_event());
        let notices = AskedNotices::new(&mut reads, session.person());
        let mut store = self.db.read().await?;
        let answers = reads.send(&mut store).await?;
        let Some(actor) = actor.read(&answers, store.now)? else {
            return Ok(None);
        };
        Ok(Some(Visitor {
            actor,
            last_event: answers.one(last_event)?,
            notices: notices.read(&answers)?,
        }))
    }
}
