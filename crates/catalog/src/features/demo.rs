//! Keeps the demo, where anyone can sign in as an admin, away from real data.

use crate::base::db::Db;
use crate::base::{Actor, Error, Result};

/// Marking a database as the demo's.
#[derive(Clone, Copy)]
pub struct DemoArea<'a> {
    pub(crate) db: &'a Db,
}

impl DemoArea<'_> {
    /// Marks an empty database as the demo's and returns true. Returns false if it is so marked.
    pub async fn claim(self) -> Result<bool> {
        let mut tx = self.db.write(&Actor::system()).await?;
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
    pub async fn leave(self) -> Result<()> {
        let mut tx = self.db.write(&Actor::system()).await?;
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
