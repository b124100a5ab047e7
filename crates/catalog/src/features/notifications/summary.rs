//! What the top of every page says about notices.

use jiff::Timestamp;
use store::backup::RESTORED_AT;
use store::{Answers, Asked, Json, Reads};

use crate::base::Result;
use crate::base::outbox::ADMINS;

const MAX_COUNTED: usize = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Notices {
    /// Counts to 100 at most.
    pub unread: usize,
    /// After a restore, until an admin decides.
    pub are_held: bool,
}

pub(crate) struct AskedNotices {
    /// For each of the person's audiences.
    unread: Asked<usize>,
    held_since: Asked<Json<Option<Timestamp>>>,
}

impl AskedNotices {
    pub(crate) fn new(reads: &mut Reads, person: i64) -> Self {
        let unread = format!(
            "SELECT (SELECT COUNT(*) FROM (SELECT 1 FROM notifications n
                 WHERE n.audience = own.audience AND n.read_at IS NULL AND n.part_of IS NULL
                 LIMIT {MAX_COUNTED}) AS unread)
             FROM (SELECT team AS audience FROM memberships WHERE person = $1
                 UNION ALL SELECT $2 FROM people WHERE id = $1 AND admin = 1) AS own"
        );
        let held_since = sql!("SELECT value FROM settings WHERE name = $1", RESTORED_AT);
        Self {
            unread: reads.add(sql!(unread, person, ADMINS)),
            held_since: reads.add(held_since),
        }
    }

    pub(crate) fn read(self, answers: &Answers) -> Result<Notices> {
        let unread: usize = answers.all(self.unread)?.into_iter().sum();
        let held_since = answers.optional(self.held_since)?;
        Ok(Notices {
            unread: unread.min(MAX_COUNTED),
            are_held: held_since.is_some_and(|Json(since)| since.is_some()),
        })
    }
}
