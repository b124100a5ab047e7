//! Changing the company's words for personal data, after which every contract is scanned again.

use contract::pii::Term;

use crate::base::access::Action;
use crate::base::db::Db;
use crate::base::{Actor, Result};
use crate::features::personal_data::terms;
use crate::workflow::proposals;

const CONTRACTS_PER_WRITE: usize = 25;

/// The company's own words for personal data.
#[derive(Clone, Copy)]
pub struct PiiTermsArea<'a> {
    pub(crate) db: &'a Db,
}

impl PiiTermsArea<'_> {
    pub async fn get(self, actor: &Actor) -> Result<Vec<Term>> {
        actor.require(Action::ReadInternal)?;
        terms::stored(&mut self.db.read().await?).await
    }

    /// Replaces the terms, each given with its category, and looks through every contract again.
    pub async fn set(self, actor: &Actor, terms: &[(String, String)]) -> Result<Vec<Term>> {
        actor.require(Action::Administer)?;
        let terms = terms::check(terms)?;
        let mut tx = self.db.write(actor).await?;
        if terms::stored(&mut tx).await? != terms {
            terms::replace(&mut tx, &terms).await?;
            tx.commit().await?;
        } else {
            drop(tx);
        }
        // Also when nothing changed, so that a scan that was cut short can be finished.
        let (db, actor) = (self.db.clone(), actor.clone());
        tokio::spawn(async move { rescan(&db, &actor).await }).await??;
        Ok(terms)
    }
}

/// A few contracts at a time, so that other writes go on meanwhile.
async fn rescan(db: &Db, actor: &Actor) -> Result<()> {
    let ids: Vec<String> = sql!("SELECT id FROM contracts")
        .all(&mut db.read().await?)
        .await?;
    for ids in ids.chunks(CONTRACTS_PER_WRITE) {
        let mut tx = db.write(actor).await?;
        for id in ids {
            terms::rescan(&mut tx, id).await?;
            proposals::refresh_all(&mut tx, id, None).await?;
        }
        tx.commit().await?;
    }
    Ok(())
}
