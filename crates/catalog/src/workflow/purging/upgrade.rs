//! Redacting what an earlier release stored. It erases only what is certain: what it suspects is
//! hidden, and kept for its owner.

use std::collections::{BTreeMap, HashSet};

use contract::Eraser;

use super::documents::Rewrite;
use super::edit::{Edit, Tagger};
use super::{BATCH, Purged, documents, rows, suspects};
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::Current;
use crate::base::db::Db;
use crate::base::{Actor, Result, secrets};
use crate::workflow::proposals::Asked;

/// Runs before the server answers anybody, if a migration has asked for it. The documents come last,
/// since they tell which secrets the other texts quote; so after a crash it can begin again.
pub(crate) async fn redact_existing(db: &Db) -> Result<()> {
    let due = sql!("SELECT value FROM settings WHERE name = 'secrets_to_redact'");
    if !due.exists(&mut db.read().await?).await? {
        return Ok(());
    }
    let Some(tagger) = tagger(db).await? else {
        return Ok(());
    };
    let (affected, texts) = everything(db, &tagger).await?;
    let mut purged = Purged {
        documents: 0,
        texts,
    };
    for (contract, digests) in affected {
        let id = contract.as_deref().unwrap_or_default();
        purged.documents += redact_documents(db, &tagger, id, &digests).await?;
    }
    let mut tx = db.write(&Actor::system()).await?;
    let settling = sql!("DELETE FROM settings WHERE name = 'secrets_to_redact'");
    // Another replica may have been first.
    if settling.run(&mut tx).await? == 0 {
        return Ok(());
    }
    let salt = sql!("DELETE FROM settings WHERE name = 'salt_of_tags'");
    salt.run(&mut tx).await?;
    let suspected = suspects::tell_owners(&mut tx).await?;
    if suspected > 0 {
        tracing::warn!(
            suspected,
            "put suspected secrets aside, and asked their owners to decide"
        );
    }
    if purged.documents + purged.texts > 0 {
        let summary = format!("redacted the secrets in {purged}");
        tracing::warn!("{summary}; change those secrets, since they could be read");
        Entry::new(EventKind::SecretsRedacted, summary)
            .record(&mut tx)
            .await?;
    }
    tx.commit().await
}

/// `None` if another replica has finished meanwhile.
async fn tagger(db: &Db) -> Result<Option<Tagger>> {
    let mut tx = db.write(&Actor::system()).await?;
    let due = sql!("SELECT value FROM settings WHERE name = 'secrets_to_redact'");
    if !due.exists(&mut tx).await? {
        return Ok(None);
    }
    let salt = sql!(
        "INSERT INTO settings (name, value) VALUES ('salt_of_tags', $1)
         ON CONFLICT (name) DO UPDATE SET value = settings.value RETURNING value",
        secrets::random()?
    );
    let salt = salt.one(&mut tx).await?;
    let allowed = sql!("SELECT contract, digest FROM allowed_values");
    let allowed: Vec<(String, String)> = allowed.all(&mut tx).await?;
    tx.commit().await?;
    let allowed = allowed.into_iter().collect();
    Ok(Some(Tagger {
        salt,
        allowed,
        is_distinct: false,
        erased_tags: Some(HashSet::new()),
    }))
}

fn hiding(tagger: &Tagger) -> Edit {
    Edit::Upgrade(Eraser::default(), tagger.clone())
}

/// The digests of the documents that hold a secret, by contract.
type Affected = BTreeMap<Option<String>, Vec<String>>;

async fn affected(db: &Db, tagger: &Tagger, digests: Vec<String>) -> Result<(Edit, Affected)> {
    let (mut edit, mut affected) = (hiding(tagger), Affected::new());
    for some in digests.chunks(BATCH) {
        let rewrites;
        (edit, rewrites) = documents::rewrite(db, edit, some.to_vec()).await?;
        for rewrite in rewrites {
            if rewrite.require_harmless(&[]).is_err() {
                tracing::warn!(
                    digest = rewrite.old_digest,
                    "a name in this document looks like a secret, so it was not redacted"
                );
                continue;
            }
            let own = affected.entry(rewrite.contract).or_default();
            own.push(rewrite.old_digest);
        }
    }
    Ok((edit, affected))
}

/// Redacts all texts but the documents. Returns those, and how many texts changed.
async fn everything(db: &Db, tagger: &Tagger) -> Result<(Affected, usize)> {
    let proposed = sql!("SELECT DISTINCT contract FROM proposals WHERE state = 'open'");
    let proposed: Vec<String> = proposed.all(&mut db.read().await?).await?;
    for id in proposed {
        // The stored changes quote secrets that `diff` now leaves out.
        let mut tx = db.write(&Actor::system()).await?;
        for proposal in Asked::as_stored(&mut tx, &id).await? {
            proposal.carry_over(&mut tx).await?;
        }
        tx.commit().await?;
    }
    let all = sql!("SELECT digest FROM documents");
    let all = all.all(&mut db.read().await?).await?;
    let (edit, affected) = affected(db, tagger, all).await?;
    Ok((affected, rows::erase_all(db, &edit).await?))
}

/// Those of one contract. Gives how many it stored.
async fn redact_documents(db: &Db, plain: &Tagger, id: &str, digests: &[String]) -> Result<usize> {
    let mut rewrites = rewrites_by(db, plain, digests).await?;
    let mut tx = db.write(&Actor::system()).await?;
    if documents::store(&mut tx, &rewrites).await?.is_some() {
        drop(tx);
        let tagger = keeping_changes(db, plain, id, digests).await?;
        rewrites = rewrites_by(db, &tagger, digests).await?;
        tx = db.write(&Actor::system()).await?;
        if let Some(proposal) = documents::store(&mut tx, &rewrites).await? {
            tracing::warn!(proposal, "a change in this proposal was only a secret's");
        }
    }
    tx.commit().await?;
    Ok(rewrites.len())
}

/// The tagger that tells just enough values apart for the open proposals to keep their changes.
async fn keeping_changes(db: &Db, plain: &Tagger, id: &str, digests: &[String]) -> Result<Tagger> {
    let trying = |is_distinct, erased_tags| Tagger {
        is_distinct,
        erased_tags,
        ..plain.clone()
    };
    let distinct = trying(true, plain.erased_tags.clone());
    if keeps_changes(db, &distinct, digests).await? {
        return Ok(distinct);
    }
    for is_distinct in [false, true] {
        let all = trying(is_distinct, None);
        if !keeps_changes(db, &all, digests).await? {
            continue;
        }
        // Publishing gives a secret no tag. So a proposal's own values lose theirs first, and its
        // author's file is still what is stored.
        let current = Current::get(&mut db.read().await?, id).await?.digest;
        let live = documents::live(&mut db.read().await?, id).await?;
        let mut rewrites = rewrites_by(db, &all, digests).await?;
        rewrites.sort_by_key(|own| (own.old_digest != current, !live.contains(&own.old_digest)));
        let mut needed = HashSet::new();
        let mut tags = Vec::from_iter(rewrites.iter().flat_map(Rewrite::erased_tags));
        tags.retain(|tag| needed.insert(tag.clone()));
        for tag in tags.into_iter().rev() {
            needed.remove(&tag);
            if !keeps_changes(db, &trying(is_distinct, Some(needed.clone())), digests).await? {
                needed.insert(tag);
            }
        }
        return Ok(trying(is_distinct, Some(needed)));
    }
    Ok(distinct)
}

/// A trial, which stores nothing.
async fn keeps_changes(db: &Db, tagger: &Tagger, digests: &[String]) -> Result<bool> {
    let rewrites = rewrites_by(db, tagger, digests).await?;
    let mut tx = db.write(&Actor::system()).await?;
    Ok(documents::store(&mut tx, &rewrites).await?.is_none())
}

async fn rewrites_by(db: &Db, tagger: &Tagger, digests: &[String]) -> Result<Vec<Rewrite>> {
    let (_, mut rewrites) = documents::rewrite(db, hiding(tagger), digests.to_vec()).await?;
    rewrites.retain(|rewrite| rewrite.require_harmless(&[]).is_ok());
    Ok(rewrites)
}
