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
pub(crate) use suspects::tell_owner;
pub use suspects::{Suspected, SuspectedSecret};
pub(crate) use upgrade::redact_existing;

use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::{self, kept};
use crate::base::db::{Db, Tx};
use crate::base::{Actor, Error, Result};
use crate::features::registry::subjects::Subject;
use crate::features::registry::{SchemaCache, purging as registry};

/// A shorter value would also be part of other words.
const MIN_LENGTH: usize = 6;
const MAX_LENGTH: usize = 4096;
/// The documents, or the keys of rows, that are held in memory at a time.
const BATCH: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Purged {
    /// The versions, proposals and schemas whose text held the value.
    pub documents: usize,
    /// The changes, notices, comments, errors and settings that held it.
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
        drop(store);
        let value = to_purge(value)?;
        let (mut tx, purged) = self.erase(actor, id, value, None).await?;
        if purged.documents + purged.texts > 0 {
            let owner = contracts::owner(&mut tx, id).await?;
            let summary = format!("purged a value from `{id}`: {purged}");
            let entry = Entry::new(EventKind::ContractPurged, summary).contract(id);
            entry.team(&owner).record(&mut tx).await?;
            tx.commit().await?;
            SchemaCache::count_again(self.db).await?;
        }
        Ok(purged)
    }

    /// The same for a subject of the registry. One that is bound is purged with its contract.
    pub async fn purge_subject(self, actor: &Actor, name: &str, value: &str) -> Result<Purged> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let subject = Subject::get(&mut tx, name).await?;
        if !subject.exists {
            return Err(Error::NotFound(format!("There is no subject `{name}`.")));
        }
        if !subject.may_be_purged_by(actor) {
            let message = format!("Only the owner of `{name}` or an admin purges a value from it.");
            return Err(actor.refusal(message));
        }
        if let Some(id) = subject.contract {
            drop(tx);
            return Box::pin(self.purge(actor, &id, value)).await;
        }
        let names = [subject.name];
        let counts = Box::pin(registry::purge(&mut tx, &names, to_purge(value)?)).await?;
        tx.commit().await?;
        SchemaCache::count_again(self.db).await?;
        Ok(Purged {
            documents: counts.schemas,
            texts: counts.settings,
        })
    }

    /// The work of a purge, for the caller to record and commit. `tag` names the suspect that it decides on.
    async fn erase(
        self,
        actor: &Actor,
        id: &str,
        value: &str,
        tag: Option<&str>,
    ) -> Result<(Tx, Purged)> {
        // Without its tags, a document is what publishing makes of the author's file.
        let mut kept = kept::of_contract(&mut self.db.read().await?, id).await?;
        kept.retain(|own| own.is(value) || (can_be_purged(value) && own.holds(value)));
        let untagged = kept
            .iter()
            .map(|own| (own.stand_in.clone(), own.untagged()));
        let erasing = self.erase_with(actor, id, value, tag, untagged.collect());
        match Box::pin(erasing).await {
            // The tags may be all that keeps the two sides of a proposal apart.
            Err(Error::Invalid { .. }) if !kept.is_empty() => {
                Box::pin(self.erase_with(actor, id, value, tag, Vec::new())).await
            }
            outcome => outcome,
        }
    }

    async fn erase_with(
        self,
        actor: &Actor,
        id: &str,
        value: &str,
        tag: Option<&str>,
        untagged: Vec<(String, String)>,
    ) -> Result<(Tx, Purged)> {
        let mut store = self.db.read().await?;
        let seen = documents::of_contract(&mut store, id).await?;
        let digests = [seen.clone(), documents::unused(&mut store).await?].concat();
        drop(store);
        let eraser = match can_be_purged(value) {
            true => Eraser::of(value),
            false => Eraser::default(),
        };
        let edit = Edit::Purge(eraser, untagged);
        let (edit, mut rewrites) = documents::rewrite(self.db, edit, digests).await?;
        rewrites.retain(|rewrite| rewrite.is_of(id));

        let mut tx = self.db.write(actor).await?;
        match tag {
            Some(tag) => suspects::require_undecided(&mut tx, actor, id, tag).await?,
            None => {
                let owner = contracts::owner(&mut tx, id).await?;
                actor.require(Action::ManageTeam(&owner))?;
            }
        }
        if documents::of_contract(&mut tx, id).await? != seen {
            let message = "A text changed meanwhile. Nothing was purged; try again.";
            return Err(Error::Conflict(message.to_owned()));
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
        let mut bound = registry::Counts::default();
        if can_be_purged(value) {
            let names = sql!("SELECT name FROM registry_subjects WHERE contract = $1", id);
            let names: Vec<String> = names.all(&mut tx).await?;
            bound = Box::pin(registry::purge(&mut tx, &names, value)).await?;
        }
        let forgotten = kept::purge(&mut tx, id, value, can_be_purged(value)).await?;
        let texts = match id {
            "" => rows::erase_outside_contracts(&mut tx, &edit, value).await?,
            id => rows::erase_of_contract(&mut tx, &edit, id).await?,
        };
        let purged = Purged {
            documents: rewrites.len() + bound.schemas,
            texts: forgotten + texts + bound.settings,
        };
        Ok((tx, purged))
    }
}

fn to_purge(value: &str) -> Result<&str> {
    let value = value.trim();
    if can_be_purged(value) {
        return Ok(value);
    }
    let message = format!(
        "A value has {MIN_LENGTH} to {MAX_LENGTH} characters, and is no part of `REDACTED`."
    );
    Err(Error::invalid("value", message))
}

fn can_be_purged(value: &str) -> bool {
    (MIN_LENGTH..=MAX_LENGTH).contains(&value.chars().count())
        && !"REDACTED".contains(&value.to_ascii_uppercase())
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
