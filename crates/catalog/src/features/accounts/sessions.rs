//! Browser sessions, kept in the database so that they outlive a restart and span replicas.
//! Only a hash of the cookie is stored.

use jiff::Timestamp;

use super::AccountsArea;
use crate::base::{Result, secrets};

impl AccountsArea<'_> {
    pub async fn save_session(self, id: &str, data: &str, expires_at: Timestamp) -> Result<()> {
        let mut store = self.db.bookkeeping().await?;
        sql!(
            "DELETE FROM sessions WHERE expires_at <= $1",
            Timestamp::now()
        )
        .run(&mut store)
        .await?;
        sql!(
            "INSERT INTO sessions (hash, data, expires_at) VALUES ($1, $2, $3)
             ON CONFLICT (hash) DO UPDATE SET data = excluded.data, expires_at = excluded.expires_at",
            secrets::hash(id),
            data,
            expires_at
        )
        .run(&mut store)
        .await
        .map(drop)
    }

    /// Expiry follows the system's clock, as the browser's cookie does.
    pub async fn load_session(self, id: &str) -> Result<Option<String>> {
        sql!(
            "SELECT data FROM sessions WHERE hash = $1 AND expires_at > $2",
            secrets::hash(id),
            Timestamp::now()
        )
        .optional(&mut self.db.read().await?)
        .await
    }

    pub async fn delete_session(self, id: &str) -> Result<()> {
        sql!("DELETE FROM sessions WHERE hash = $1", secrets::hash(id))
            .run(&mut self.db.bookkeeping().await?)
            .await
            .map(drop)
    }
}
