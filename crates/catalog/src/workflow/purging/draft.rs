//! One contract's part in a purge: worked out before the write lock, and stored under it.

use contract::Eraser;

use super::documents::{self, Rewrite};
use super::edit::Edit;
use super::{Purged, can_be_purged, rows};
use crate::base::contracts::kept;
use crate::base::db::{Db, Tx};
use crate::base::{Error, Result};

pub(super) struct Draft {
    /// Empty for the texts that belong to no contract.
    pub(super) id: String,
    /// Whether it takes the tags off stand-ins of the value.
    pub(super) untags: bool,
    /// The digests of the contract's documents.
    seen: Vec<String>,
    edit: Edit,
    rewrites: Vec<Rewrite>,
}

impl Draft {
    pub(super) async fn of(db: &Db, id: &str, value: &str, may_untag: bool) -> Result<Self> {
        let mut store = db.read().await?;
        let mut kept = kept::of_contract(&mut store, id).await?;
        kept.retain(|own| {
            may_untag && (own.is(value) || (can_be_purged(value) && own.holds(value)))
        });
        let untagged = kept
            .iter()
            .map(|own| (own.stand_in.clone(), own.untagged()));
        let eraser = match can_be_purged(value) {
            true => Eraser::of(value),
            false => Eraser::default(),
        };
        let edit = Edit::Purge(eraser, untagged.collect());
        let seen = documents::of_contract(&mut store, id).await?;
        let digests = [seen.clone(), documents::unused(&mut store).await?].concat();
        drop(store);
        let (edit, mut rewrites) = documents::rewrite(db, edit, digests).await?;
        rewrites.retain(|rewrite| rewrite.is_of(id));
        Ok(Self {
            id: id.to_owned(),
            untags: !kept.is_empty(),
            seen,
            edit,
            rewrites,
        })
    }

    pub(super) async fn store(&self, tx: &mut Tx, value: &str) -> Result<Purged> {
        let id = self.id.as_str();
        if documents::of_contract(tx, id).await? != self.seen {
            let message = "A text changed meanwhile. Nothing was purged; try again.";
            return Err(Error::Conflict(message.to_owned()));
        }
        let live = documents::live(tx, id).await?;
        for rewrite in &self.rewrites {
            rewrite.require_harmless(&live)?;
        }
        if let Some(number) = documents::store(tx, &self.rewrites).await? {
            let message = format!(
                "Without the value, proposal {number} would no longer show all that it changes. \
                 Release or withdraw it first."
            );
            return Err(Error::invalid("value", message));
        }
        let forgotten = kept::purge(tx, id, value, can_be_purged(value)).await?;
        let texts = match id {
            "" => rows::erase_outside_contracts(tx, &self.edit, value).await?,
            id => rows::erase_of_contract(tx, &self.edit, id).await?,
        };
        Ok(Purged {
            documents: self.rewrites.len(),
            texts: forgotten + texts,
        })
    }
}
