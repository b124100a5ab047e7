//! Taking secrets out of what is stored: a value that an owner names, and after an upgrade
//! whatever publishing has learned to redact.

mod documents;
mod draft;
mod edit;
mod rows;
mod suspects;
mod upgrade;

use contract::redact::{MIN_PURGED_LENGTH as MIN_LENGTH, Sought};
use serde::Serialize;

use draft::Draft;
pub(crate) use suspects::tell_owner;
pub use suspects::{Suspected, SuspectedSecret};
pub(crate) use upgrade::redact_existing;

use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts;
use crate::base::contracts::purges::{self, Holder};
use crate::base::db::{Db, Store, Tx};
use crate::base::{Actor, Error, Result};
use crate::features::registry::subjects::Subject;
use crate::features::registry::{SchemaCache, purging as registry};

const MAX_LENGTH: usize = 4096;
/// The documents, or the keys of rows, that are held in memory at a time.
const BATCH: usize = 50;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Purged {
    /// The versions, proposals and schemas whose text held the value.
    pub documents: usize,
    /// The changes, notices, comments, errors and settings that held it.
    pub texts: usize,
}

/// What a purge is asked for.
#[derive(Clone, Copy)]
enum Start<'a> {
    Contract(&'a str),
    /// A contract, and the tag of the suspect that the purge decides on.
    Suspect(&'a str, &'a str),
    Subject(&'a str),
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
        let start = Start::Contract(id);
        start.authorise(&mut self.db.read().await?, actor).await?;
        let (mut tx, purged) = self.erase(actor, start, to_purge(value)?).await?;
        if purged != Purged::default() {
            record(&mut tx, id, purged).await?;
            tx.commit().await?;
            SchemaCache::count_again(self.db).await?;
        }
        Ok(purged)
    }

    /// The same for a subject of the registry. One that is bound is purged with its contract.
    pub async fn purge_subject(self, actor: &Actor, name: &str, value: &str) -> Result<Purged> {
        actor.require(Action::ReadInternal)?;
        let (mut store, start) = (self.db.read().await?, Start::Subject(name));
        start.authorise(&mut store, actor).await?;
        let contract = Subject::get(&mut store, name).await?.contract;
        drop(store);
        if let Some(id) = contract {
            return Box::pin(self.purge(actor, &id, value)).await;
        }
        let (tx, purged) = self.erase(actor, start, to_purge(value)?).await?;
        tx.commit().await?;
        SchemaCache::count_again(self.db).await?;
        Ok(purged)
    }

    /// The work of a purge, for the caller to record and commit. It begins again whenever a shared
    /// schema leads to another contract, since texts are rewritten before the write lock is taken.
    async fn erase(self, actor: &Actor, start: Start<'_>, value: &str) -> Result<(Tx, Purged)> {
        let mut ids = Vec::from_iter(start.contract().map(str::to_owned));
        // Without its tags, a document is what publishing makes of the author's file.
        let mut untags = true;
        loop {
            let mut drafts = Vec::new();
            for id in &ids {
                drafts.push(Box::pin(Draft::of(self.db, id, value, untags)).await?);
            }
            let mut tx = self.db.write(actor).await?;
            start.authorise(&mut tx, actor).await?;
            match Box::pin(store(&mut tx, start, &drafts, value)).await {
                Ok((purged, further)) if further.is_empty() => return Ok((tx, purged)),
                Ok((_, further)) => ids.extend(further),
                // The tags may be all that keeps the two sides of a proposal apart.
                Err(Error::Invalid { .. }) if drafts.iter().any(|own| own.untags) => untags = false,
                Err(refusal) => return Err(refusal),
            }
        }
    }
}

impl<'a> Start<'a> {
    fn contract(self) -> Option<&'a str> {
        match self {
            Self::Contract(id) | Self::Suspect(id, _) => Some(id),
            Self::Subject(_) => None,
        }
    }

    async fn authorise(self, store: &mut Store, actor: &Actor) -> Result<()> {
        match self {
            Self::Contract(id) => {
                actor.require(Action::ManageTeam(&contracts::owner(store, id).await?))
            }
            Self::Suspect(id, tag) => suspects::require_undecided(store, actor, id, tag).await,
            Self::Subject(name) => match Subject::get(store, name).await? {
                subject if !subject.exists => {
                    Err(Error::NotFound(format!("There is no subject `{name}`.")))
                }
                subject if subject.may_be_purged_by(actor) => Ok(()),
                _ => Err(actor.refusal(format!(
                    "Only the owner of `{name}` or an admin purges a value from it."
                ))),
            },
        }
    }
}

/// Also returns the contracts that it has reached and has no draft for. Commit only if there is none.
async fn store(
    tx: &mut Tx,
    start: Start<'_>,
    drafts: &[Draft],
    value: &str,
) -> Result<(Purged, Vec<String>)> {
    let (mut purged, mut names) = (Purged::default(), Vec::new());
    if let Start::Subject(name) = start {
        names.push(name.to_owned());
    }
    for draft in drafts {
        let id = draft.id.as_str();
        let own = match start.contract() == Some(id) {
            true => draft.store(tx, value).await?,
            false => store_further(tx, draft, value).await?,
        };
        purged.documents += own.documents;
        purged.texts += own.texts;
        let bound = sql!("SELECT name FROM registry_subjects WHERE contract = $1", id);
        let bound: Vec<String> = bound.all(tx).await?;
        names.extend(bound);
    }
    if !can_be_purged(value) {
        return Ok((purged, Vec::new()));
    }
    let mut reached = Box::pin(registry::purge(tx, names, &Sought::of(value))).await?;
    purged.documents += reached.schemas;
    purged.texts += reached.settings;
    let ids = Vec::from_iter(drafts.iter().map(|own| own.id.as_str()));
    // A value that was nowhere may be mistyped.
    if purged != Purged::default() {
        for id in &ids {
            if !id.is_empty() {
                purges::remember(tx, Holder::Contract(id), value).await?;
            }
        }
        for name in &reached.subjects {
            purges::remember(tx, Holder::Subject(name), value).await?;
        }
    }
    reached.contracts.retain(|id| !ids.contains(&id.as_str()));
    Ok((purged, Vec::from_iter(reached.contracts)))
}

/// For a contract that a shared schema has led to.
async fn store_further(tx: &mut Tx, draft: &Draft, value: &str) -> Result<Purged> {
    let (id, actor) = (&draft.id, tx.actor.clone());
    Start::Contract(id).authorise(tx, &actor).await?;
    let purged = draft.store(tx, value).await.map_err(|error| match error {
        Error::Invalid { message, .. } => {
            let message = format!("The contract `{id}` stands on the same schema. {message}");
            Error::invalid("value", message)
        }
        other => other,
    })?;
    if purged != Purged::default() {
        record(tx, id, purged).await?;
    }
    Ok(purged)
}

async fn record(tx: &mut Tx, id: &str, purged: Purged) -> Result<()> {
    let owner = contracts::owner(tx, id).await?;
    let summary = format!("purged a value from `{id}`: {purged}");
    let entry = Entry::new(EventKind::ContractPurged, summary).contract(id);
    entry.team(&owner).record(tx).await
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
    value.chars().count() <= MAX_LENGTH
        && !Sought::forms(value).is_empty()
        && !Sought::of(value).is_in("REDACTED")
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
