//! Gives back what an earlier release lost of governance's decisions: it forgot a rejection at the
//! next edit, and tied no event to its field. The audit log still has them all.

mod accesses;
mod fields;

use jiff::Timestamp;

use crate::base::audit::EventKind;
use crate::base::contracts::{Current, Renames};
use crate::base::db::Db;
use crate::base::{Actor, Result};

const BATCH: i64 = 100;

record! {
    /// The event of a decision.
    struct Decided {
        number: i64,
        at: Timestamp,
        kind: String,
        actor: String,
        proposal: Option<i64>,
        summary: String,
        comment: Option<String>,
    }
}

impl Decided {
    fn is_rejection(&self) -> bool {
        self.summary.starts_with("rejected ")
    }
}

/// Once, before the server answers anybody. The setting holds the last contract that is done, so
/// replicas share the work, and it goes on after a crash.
pub(crate) async fn restore_decisions(db: &Db) -> Result<()> {
    let due = || sql!("SELECT value FROM settings WHERE name = 'decisions_to_restore'");
    if !due().exists(&mut db.read().await?).await? {
        return Ok(());
    }
    loop {
        let mut tx = db.write(&Actor::system()).await?;
        let Some(after): Option<String> = due().optional(&mut tx).await? else {
            return Ok(());
        };
        let contracts: Vec<String> = sql!(
            "SELECT DISTINCT contract FROM pii_reviews WHERE contract > $1 ORDER BY contract LIMIT $2",
            after,
            BATCH
        )
        .all(&mut tx)
        .await?;
        for contract in &contracts {
            let decisions: Vec<Decided> = sql!(
                "SELECT * FROM events WHERE contract = $1
                     AND kind IN ('pii.decided', 'access.decided') ORDER BY number",
                contract
            )
            .all(&mut tx)
            .await?;
            let (of_fields, of_accesses): (Vec<_>, Vec<_>) = decisions
                .iter()
                .partition(|event| event.kind == EventKind::PiiDecided.as_str());
            accesses::restore(&mut tx, contract, &of_accesses).await?;
            if fields::restore(&mut tx, contract, &of_fields).await? {
                let current = Current::get(&mut tx, contract).await?;
                super::access::sync(&mut tx, &current, None, &Renames::of(&[])).await?;
                super::reminders::schedule(&mut tx, &current).await?;
            }
        }
        match contracts.last() {
            Some(last) => sql!(
                "UPDATE settings SET value = $1 WHERE name = 'decisions_to_restore'",
                last
            ),
            None => sql!("DELETE FROM settings WHERE name = 'decisions_to_restore'"),
        }
        .run(&mut tx)
        .await?;
        tx.commit().await?;
    }
}
