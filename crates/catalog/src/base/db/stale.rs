//! Binds a decision to what its maker saw.
//!
//! A page shows the audit log up to some event. A write that comes from it is refused at its
//! commit if a later event is a rival of one of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use store::Query;

use super::{Db, Tx};
use crate::base::error::{Error, Result};
use crate::base::event::Event;

pub(crate) const MAX_RIVALS_SHOWN: usize = 10;

/// The events that the maker of a request has not seen.
pub(super) struct Unseen {
    after: i64,
    /// The request's own first event. One request may write several times.
    before: AtomicI64,
}

impl Db {
    /// For one request, from a page that showed every event up to `seen`.
    pub(crate) fn as_seen_at(&self, seen: i64) -> Self {
        let unseen = Unseen {
            after: seen,
            before: AtomicI64::new(i64::MAX),
        };
        Self {
            unseen: Some(Arc::new(unseen)),
            ..self.clone()
        }
    }
}

impl Tx {
    /// Notes that the write makes the event `number`.
    pub(crate) fn note_own_event(&self, number: i64) {
        if let Some(unseen) = &self.db.unseen {
            unseen.before.fetch_min(number, Ordering::SeqCst);
        }
    }

    /// The last event that its maker saw and the request's own first one, if it comes from a page.
    pub(crate) fn unseen_between(&self) -> Option<(i64, i64)> {
        let unseen = self.db.unseen.as_ref()?;
        Some((unseen.after, unseen.before.load(Ordering::SeqCst)))
    }

    /// Refuses the commit if this search finds events then.
    pub(crate) fn refuse_if_found(&mut self, rivals: Query) {
        self.rivals.insert(rivals);
    }

    pub(super) async fn require_fresh(&mut self) -> Result<()> {
        let mut found: Vec<Event> = Vec::new();
        for rivals in std::mem::take(&mut self.rivals) {
            found.extend(rivals.all::<Event, _>(self).await?);
        }
        found.sort_by_key(|event| -event.number);
        found.dedup_by_key(|event| event.number);
        found.truncate(MAX_RIVALS_SHOWN);
        found.reverse();
        match found.is_empty() {
            true => Ok(()),
            false => Err(Error::Stale(found)),
        }
    }
}
