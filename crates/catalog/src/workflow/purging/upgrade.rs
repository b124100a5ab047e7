//! Redacting what an earlier release stored. It erases only what is certain: what it suspects is
//! hidden, and kept for its owner.

use std::collections::BTreeMap;

use contract::Eraser;
use store::Json;

use super::edit::{Edit, Tagger};
use super::{BATCH, Purged, documents, rows, suspects};
use crate::base::audit::{Entry, EventKind};
use crate::base::db::Db;
use crate::base::{Actor, Error, Result, secrets};
use crate::workflow::proposals::Asked;

/// Runs before the server answers anybody, if a migration has asked for it. The documents come last,
/// since they tell which secrets the other texts quote; so after a crash it can begin again.
///
/// A contract that has to wait for a proposal is kept in the setting, and tried again at each start.
pub(crate) async fn redact_existing(db: &Db) -> Result<()> {
    let due = sql!("SELECT value FROM settings WHERE name = 'secrets_to_redact'");
    let Some(due): Option<String> = due.optional(&mut db.read().await?).await? else {
        return Ok(());
    };
    let is_first = due.is_empty();
    let Some(tagger) = tagger(db).await? else {
        return Ok(());
    };
    let (affected, texts) = match is_first {
        true => everything(db, &tagger).await?,
        false => {
            those_left(
                db,
                &tagger,
                serde_json::from_str(&due).map_err(Error::internal)?,
            )
            .await?
        }
    };
    let mut purged = Purged {
        documents: 0,
        texts,
    };
    let mut left = Vec::new();
    for (contract, digests) in affected {
        let mut outcome = redact_documents(db, &tagger, digests.clone()).await?;
        if outcome.is_err() {
            let distinct = Tagger {
                is_distinct: true,
                ..tagger.clone()
            };
            outcome = redact_documents(db, &distinct, digests).await?;
        }
        match outcome {
            Ok(count) => purged.documents += count,
            Err(proposal) => left.extend(contract.map(|id| (id, proposal))),
        }
    }
    let mut tx = db.write(&Actor::system()).await?;
    let ids = Vec::from_iter(left.iter().map(|(id, _)| id));
    let settling = match left.is_empty() {
        true => sql!(
            "DELETE FROM settings WHERE name = 'secrets_to_redact' AND value = $1",
            due
        ),
        false => sql!(
            "UPDATE settings SET value = $2 WHERE name = 'secrets_to_redact' AND value = $1",
            due,
            Json(&ids)
        ),
    };
    // Another replica may have been first.
    if settling.run(&mut tx).await? == 0 {
        return Ok(());
    }
    if left.is_empty() {
        let salt = sql!("DELETE FROM settings WHERE name = 'salt_of_tags'");
        salt.run(&mut tx).await?;
    }
    let suspected = suspects::tell_owners(&mut tx).await?;
    if suspected > 0 {
        tracing::warn!(
            suspected,
            "put suspected secrets aside, and asked their owners to decide"
        );
    }
    for (id, proposal) in left {
        let summary = format!(
            "did not redact the secrets in `{id}`, since proposal {proposal} would have lost a change"
        );
        tracing::warn!("{summary}; the first start after it has ended will");
        if is_first {
            let entry = Entry::new(EventKind::SecretsKept, summary).contract(&id);
            entry.record(&mut tx).await?;
        }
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

/// The same for the contracts that had to wait.
async fn those_left(db: &Db, tagger: &Tagger, ids: Vec<String>) -> Result<(Affected, usize)> {
    let mut store = db.read().await?;
    let mut digests = documents::unused(&mut store).await?;
    for id in &ids {
        digests.extend(documents::of_contract(&mut store, id).await?);
    }
    drop(store);
    let (edit, affected) = affected(db, tagger, digests).await?;
    let (mut tx, mut texts) = (db.write(&Actor::system()).await?, 0);
    for id in &ids {
        texts += rows::erase_of_contract(&mut tx, &edit, id).await?;
    }
    tx.commit().await?;
    Ok((affected, texts))
}

/// Those of one contract. Gives how many it stored, or the proposal that would lose a change.
async fn redact_documents(
    db: &Db,
    tagger: &Tagger,
    digests: Vec<String>,
) -> Result<Result<usize, i64>> {
    let (_, mut rewrites) = documents::rewrite(db, hiding(tagger), digests).await?;
    rewrites.retain(|rewrite| {
        let is_harmless = rewrite.require_harmless(&[]).is_ok();
        if !is_harmless {
            tracing::warn!(
                digest = rewrite.old_digest,
                "a name in this document looks like a secret, so it was not redacted"
            );
        }
        is_harmless
    });
    let mut tx = db.write(&Actor::system()).await?;
    if let Some(proposal) = documents::store(&mut tx, &rewrites).await? {
        return Ok(Err(proposal));
    }
    tx.commit().await?;
    Ok(Ok(rewrites.len()))
}
