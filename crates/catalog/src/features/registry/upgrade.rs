//! Reads the schemas that an earlier release stored, for what is kept of them since.

use super::{Error, StoredSchema, binding, schemas};
use crate::base::db::Db;
use crate::base::{Actor, Result};

const BATCH: i64 = 200;

/// Once, before any document is read. No id, digest or version changes.
pub(crate) async fn reparse_stored(db: &Db) -> Result<()> {
    let is_due = sql!("SELECT value FROM settings WHERE name = 'schemas_to_read_again'");
    if !is_due.exists(&mut db.read().await?).await? {
        return Ok(());
    }
    while identify_some(db).await? {}
    let mut after = String::new();
    loop {
        let digests: Vec<String> = sql!(
            "SELECT digest FROM documents WHERE digest > $1 AND overlay IS NOT NULL
             ORDER BY digest LIMIT $2",
            after,
            BATCH
        )
        .all(&mut db.read().await?)
        .await?;
        let mut tx = db.write(&Actor::system()).await?;
        let Some(last) = digests.last() else {
            let done = sql!("DELETE FROM settings WHERE name = 'schemas_to_read_again'");
            done.run(&mut tx).await?;
            return tx.commit().await;
        };
        for digest in &digests {
            binding::add_parts(&mut tx, digest).await?;
        }
        after.clone_from(last);
        tx.commit().await?;
    }
}

/// False once every schema has an identity.
async fn identify_some(db: &Db) -> Result<bool> {
    let mut store = db.read().await?;
    let batch: Vec<StoredSchema> = sql!(
        "SELECT * FROM registry_schemas WHERE identity_hash IS NULL AND source IS NOT NULL
         ORDER BY id LIMIT $1",
        BATCH
    )
    .all(&mut store)
    .await?;
    let mut identities = Vec::new();
    for stored in &batch {
        identities.push(match schemas::parsed(&mut store, stored).await {
            Ok(schema) => schemas::identity(&schema, &stored.normal_fingerprint),
            Err(Error::Catalog(failure)) => return Err(failure),
            // Nobody can send it in either, and its id still resolves.
            Err(_) => stored.normal_fingerprint.clone(),
        });
    }
    drop(store);
    let mut tx = db.write(&Actor::system()).await?;
    for (stored, identity) in batch.iter().zip(identities) {
        sql!(
            "UPDATE registry_schemas SET identity_hash = $2 WHERE id = $1",
            stored.id,
            identity
        )
        .run(&mut tx)
        .await?;
    }
    tx.commit().await?;
    Ok(!batch.is_empty())
}
