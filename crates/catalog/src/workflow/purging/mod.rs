//! Taking secrets out of what is stored: a value that an owner names, and after an upgrade
//! whatever publishing has learned to redact.

mod documents;
mod edit;
mod rows;
mod suspects;
mod upgrade;

use contract::Eraser;
use serde::Serialize;

use edit::Edit;
pub use suspects::{Suspected, SuspectedSecret};
pub(crate) use upgrade::redact_existing;

use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::{self, Current, kept};
use crate::base::db::Db;
use crate::base::{Actor, Error, Result};

/// A shorter value would also be part of other words.
const MIN_LENGTH: usize = 6;
const MAX_LENGTH: usize = 4096;
/// The documents, or the keys of rows, that are held in memory at a time.
const BATCH: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Purged {
    /// The versions and proposals whose text held the value.
    pub documents: usize,
    /// The changes, notices, comments and errors that held it.
    pub texts: usize,
}

/// Taking a secret out of what is stored.
#[derive(Clone, Copy)]
pub struct PurgingArea<'a> {
    pub(crate) db: &'a Db,
}

impl PurgingArea<'_> {
    /// Replaces a value by `REDACTED` in all that is stored about a contract. The audit log says
    /// who did it, and not what the value was.
    pub async fn purge(self, actor: &Actor, id: &str, value: &str) -> Result<Purged> {
        actor.require(Action::ReadInternal)?;
        let mut store = self.db.read().await?;
        actor.require(Action::ManageTeam(&contracts::owner(&mut store, id).await?))?;
        let value = value.trim();
        if !(MIN_LENGTH..=MAX_LENGTH).contains(&value.chars().count())
            || "REDACTED".contains(&value.to_ascii_uppercase())
        {
            let message = format!(
                "A value has {MIN_LENGTH} to {MAX_LENGTH} characters, and is no part of `REDACTED`."
            );
            return Err(Error::invalid("value", message));
        }
        let mut digests = documents::of_contract(&mut store, id).await?;
        let unused = documents::unused(&mut store).await?;
        drop(store);
        let seen = digests.clone();
        digests.extend(unused);
        let edit = Edit::Purge(Eraser::of(value));
        let (edit, mut rewrites) = documents::rewrite(self.db, edit, digests).await?;
        rewrites.retain(|rewrite| rewrite.is_of(id));

        let mut tx = self.db.write(actor).await?;
        let current = Current::get(&mut tx, id).await?;
        actor.require(Action::ManageTeam(&current.owner))?;
        if documents::of_contract(&mut tx, id).await? != seen {
            let message = format!("`{id}` changed meanwhile. Nothing was purged; try again.");
            return Err(Error::Conflict(message));
        }
        let live = documents::live(&mut tx, id).await?;
        for rewrite in &rewrites {
            rewrite.require_harmless(&live)?;
        }
        if let Some(number) = documents::store(&mut tx, &rewrites).await? {
            let message = format!(
                "Without the value, proposal {number} would no longer show all that it changes. \
                 Release or withdraw it first."
            );
            return Err(Error::invalid("value", message));
        }
        let purged = Purged {
            documents: rewrites.len(),
            texts: kept::purge(&mut tx, id, value).await?
                + rows::erase_of_contract(&mut tx, &edit, id).await?,
        };
        if purged.documents + purged.texts > 0 {
            let summary = format!("purged a value from `{id}`: {purged}");
            let entry = Entry::new(EventKind::ContractPurged, summary).contract(id);
            entry.team(&current.owner).record(&mut tx).await?;
            tx.commit().await?;
        }
        Ok(purged)
    }
}

impl std::fmt::Display for Purged {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let plural = |count| if count == 1 { "" } else { "s" };
        let Self { documents, texts } = *self;
        write!(
            f,
            "{documents} document{} and {texts} other text{}",
            plural(documents),
            plural(texts)
        )
    }
}
