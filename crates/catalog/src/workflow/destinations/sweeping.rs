//! Finds the tables that show what this server no longer knows of, as after a restore.

use delivery::catalogs::{Fault, Marked};

use super::queue;
use super::sender::{Round, Stop};

impl Round<'_> {
    /// Queues one page of them. False if none is left. No contract may be waiting for its match,
    /// or its table would be cleared and then filled again.
    pub(super) async fn sweep_next(&mut self) -> Result<bool, Stop> {
        let id = self.lease.id;
        let cursor = "SELECT sweep FROM destinations WHERE id = $1 AND sweep IS NOT NULL";
        let cursor: Option<String> = sql!(cursor, id)
            .optional(&mut self.db.read().await?)
            .await?;
        let Some(cursor) = cursor else {
            return Ok(false);
        };
        let (Marked { ids, next }, refusal) = match self.remote.marked(&cursor).await {
            Ok(marked) => (marked, None),
            Err(Fault::Down(failure)) => return Err(Stop::Remote(failure)),
            // All else works without it, so it does not make the destination fail.
            Err(Fault::Refused(failure)) => (Marked::default(), Some(failure.message)),
        };
        let mut tx = self.lease.write(self.db).await?.ok_or(Stop::Overtaken)?;
        if let Some(message) = refusal {
            let message = format!(
                "Tables that still show an old contract could not be searched for. {message}"
            );
            self.lease.note_error(&mut tx, &message).await?;
        }
        for asset in &ids {
            queue::add_asset(&mut tx, id, asset).await?;
        }
        let next = next.filter(|next| *next != cursor);
        let advance = "UPDATE destinations SET sweep = $2 WHERE id = $1";
        sql!(advance, id, next).run(&mut tx).await?;
        tx.commit().await?;
        Ok(true)
    }
}
