//! Lets a form that is sent twice be done once, whichever replicas its two requests reach.

use std::time::Duration;

use jiff::Timestamp;

use crate::base::db::Db;
use crate::base::{Result, clock};

/// On the system's clock. It frees a form whose server stopped while working on it.
const CLAIM_LIFETIME: Duration = Duration::from_secs(60);

/// Long enough for a second click. A later reload must not show what may no longer hold.
const ANSWER_LIFETIME: Duration = Duration::from_secs(15);

pub enum Receipt {
    /// The caller does the work, and then settles the receipt.
    Claimed,
    /// Another request is doing it.
    Pending,
    Answered(Vec<u8>),
}

/// Doing a form once that is sent twice.
#[derive(Clone, Copy)]
pub struct ReceiptsArea<'a> {
    pub(crate) db: &'a Db,
}

impl ReceiptsArea<'_> {
    pub async fn claim(self, id: &str) -> Result<Receipt> {
        let now = Timestamp::now();
        let known: Option<Option<Box<[u8]>>> = sql!(
            "SELECT answer FROM receipts WHERE id = $1 AND expires_at > $2",
            id,
            now
        )
        .optional(&mut self.db.read().await?)
        .await?;
        if let Some(answer) = known {
            return Ok(answer.map_or(Receipt::Pending, |bytes| Receipt::Answered(bytes.into())));
        }
        let mut store = self.db.bookkeeping().await?;
        sql!("DELETE FROM receipts WHERE expires_at <= $1", now)
            .run(&mut store)
            .await?;
        let claim = sql!(
            "INSERT INTO receipts (id, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING",
            id,
            clock::after(now, CLAIM_LIFETIME)
        );
        Ok(match claim.run(&mut store).await? {
            0 => Receipt::Pending,
            _ => Receipt::Claimed,
        })
    }

    /// Without an answer the form did nothing, and may be sent again.
    pub async fn settle(self, id: &str, answer: Option<Vec<u8>>) -> Result<()> {
        let statement = match answer {
            Some(answer) => sql!(
                "UPDATE receipts SET answer = $2, expires_at = $3 WHERE id = $1",
                id,
                answer.as_slice(),
                clock::after(Timestamp::now(), ANSWER_LIFETIME)
            ),
            None => sql!("DELETE FROM receipts WHERE id = $1", id),
        };
        let mut store = self.db.bookkeeping().await?;
        statement.run(&mut store).await.map(drop)
    }
}
