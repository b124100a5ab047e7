//! Keeps the demo, where anyone can sign in as an admin, away from real data.

use crate::{Actor, Catalog, Error, Result};

impl Catalog {
    /// Marks an empty database as the demo's and returns true. Returns false if it is so marked.
    pub async fn claim_for_demo(&self) -> Result<bool> {
        let mut tx = self.write(&Actor::system()).await?;
        if sql!("SELECT value FROM settings WHERE name = 'demo'")
            .exists(&mut tx)
            .await?
        {
            return Ok(false);
        }
        if sql!("SELECT number FROM events LIMIT 1")
            .exists(&mut tx)
            .await?
        {
            return Err(Error::Conflict(
                "--demo needs a database of its own, and this one has been used without it. \
                 Name an empty folder with --data-dir."
                    .to_owned(),
            ));
        }
        sql!("INSERT INTO settings (name, value) VALUES ('demo', '')")
            .run(&mut tx)
            .await?;
        tx.commit().await?;
        Ok(true)
    }

    /// A database that is served without the demo may get real data. So it is the demo's no
    /// longer, and the sessions that needed no password end.
    pub async fn leave_demo(&self) -> Result<()> {
        let mut tx = self.write(&Actor::system()).await?;
        if sql!("DELETE FROM settings WHERE name = 'demo'")
            .run(&mut tx)
            .await?
            > 0
        {
            sql!("DELETE FROM sessions").run(&mut tx).await?;
        }
        tx.commit().await
    }
}
