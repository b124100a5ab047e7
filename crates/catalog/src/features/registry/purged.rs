//! Recognising a schema after a purge, both as it was registered and as it is served.
//!
//! Its row keeps the hashes that it was registered with, since bound contracts know it by them. So
//! a schema that is sent in is exchanged for the stored one, before anything else looks at it.

use std::collections::BTreeMap;

use contract::redact::Sought;
use formats::registry::purging::edit_texts;
use store::Json;

use super::finding::Asking;
use super::schemas::{self, Incoming};
use super::subjects::Subject;
use super::{Annotations, Result, Shown, references};
use crate::base::contracts::purges::Purges;
use crate::base::db::{Store, Tx};
use crate::base::{Actor, secrets};

/// What has become of the texts in a schema's metadata and rules, by the hash of each as it was.
pub(super) type Replaced = BTreeMap<String, String>;

/// Call it with the annotations that are about to lose the value.
pub(super) fn note_replaced(replaced: &mut Replaced, old: &Annotations, value: &Sought) {
    for text in replaced.values_mut() {
        if let Some(clean) = value.erased(text) {
            *text = clean;
        }
    }
    edit_texts(old, |text| {
        replaced.extend(value.erased(text).map(|clean| (secrets::hash(text), clean)));
        None
    });
}

/// `None` if no value was purged from the schema itself.
pub(super) async fn replaced(store: &mut Store, id: i64) -> crate::base::Result<Option<Replaced>> {
    let found: Option<Json<Replaced>> = sql!(
        "SELECT replaced FROM registry_schemas WHERE id = $1 AND replaced IS NOT NULL",
        id
    )
    .optional(store)
    .await?;
    Ok(found.map(|Json(own)| own))
}

/// From now on the id is also known by these hashes.
pub(super) async fn add_form(
    tx: &mut Tx,
    id: i64,
    identity: &str,
    exact: &str,
) -> crate::base::Result<()> {
    let insert = sql!(
        "INSERT INTO registry_forms (id, identity_hash, fingerprint) VALUES ($1, $2, $3)
         ON CONFLICT DO NOTHING",
        id,
        identity,
        exact
    );
    insert.run(tx).await.map(drop)
}

/// For a new id that has a purged one's text, with other annotations.
pub(super) async fn pass_on(tx: &mut Tx, from: i64, to: i64) -> crate::base::Result<()> {
    for statement in [
        "UPDATE registry_schemas
         SET replaced = (SELECT s.replaced FROM registry_schemas s WHERE s.id = $1)
         WHERE id = $2 AND replaced IS NULL",
        "INSERT INTO registry_forms (id, identity_hash, fingerprint)
         SELECT CAST($2 AS BIGINT), identity_hash, fingerprint FROM registry_forms WHERE id = $1
         ON CONFLICT DO NOTHING",
    ] {
        sql!(statement, from, to).run(tx).await?;
    }
    Ok(())
}

impl Incoming {
    /// The stored schema in its place, if it is one that a purge has changed. `asked` is an import's id.
    pub(super) async fn or_purged(
        mut self,
        store: &mut Store,
        actor: &Actor,
        subject: &Subject,
        asked: Option<i64>,
    ) -> Result<Self> {
        let mut ids = self.purged_ids(store, actor, subject).await?;
        if ids.is_empty() {
            return Ok(self);
        }
        let (name, asking) = (&subject.name, Asking::ToLookUp);
        let as_sent = self.find_in(store, name, Shown::Live, asking).await?;
        if let Some(id) = asked.or(as_sent.map(|found| found.schema.id)) {
            ids.retain(|own| *own == id);
        }
        let mut stored = Vec::new();
        for id in &ids {
            stored.extend(self.as_stored(store, *id).await?);
        }
        // If several were purged of different texts, the one whose texts were sent comes first.
        stored.sort_by_key(|one| one.annotations == self.annotations);
        let mut chosen = 0;
        'search: for shown in [Shown::Live, Shown::Deleted] {
            for (place, one) in stored.iter().enumerate() {
                let found = one.find_in(store, name, shown, asking).await?;
                if found.is_some_and(|found| one.purged.contains(&found.schema.id)) {
                    chosen = place;
                    break 'search;
                }
            }
        }
        if !stored.is_empty() {
            self = stored.swap_remove(chosen);
            self.purged.extend(ids);
        }
        Ok(self)
    }

    /// The newest first, but the text that was registered before one that it only became. A team's
    /// purge says nothing about what another team registers.
    async fn purged_ids(
        &self,
        store: &mut Store,
        actor: &Actor,
        subject: &Subject,
    ) -> crate::base::Result<Vec<i64>> {
        let mut uses: Vec<(i64, String, Option<String>, Option<String>)> = sql!(
            "SELECT f.id, r.name, r.owner, s.replaced FROM registry_forms f
             JOIN registry_schemas s ON s.id = f.id
             JOIN registry_versions v ON v.id = f.id
             JOIN registry_subjects r ON r.name = v.subject
             WHERE f.identity_hash = $1 [filters]
             ORDER BY CASE WHEN s.identity_hash = $1 THEN 0 ELSE 1 END, f.id DESC",
            self.identity
        )
        .filter("f.fingerprint = ?", self.exactly())
        .all(store)
        .await?;
        let is_ours = |team: &str| match &subject.owner {
            Some(owner) => owner == team,
            None => actor.is_member(team),
        };
        uses.retain(|(_, name, owner, replaced)| {
            let only_refers = replaced.is_none() && !self.references.is_empty();
            only_refers || *name == subject.name || owner.as_deref().is_some_and(is_ours)
        });
        let mut ids = Vec::from_iter(uses.into_iter().map(|(id, ..)| id));
        ids.dedup();
        Ok(ids)
    }

    /// `None` if it has other references.
    async fn as_stored(&self, store: &mut Store, id: i64) -> Result<Option<Self>> {
        let stored = schemas::get(store, id).await?;
        if !self.references.iter().all(|own| stored.refs.contains(own)) {
            return Ok(None);
        }
        let (fingerprint, identity): (String, String) = sql!(
            "SELECT fingerprint, identity_hash FROM registry_schemas WHERE id = $1",
            id
        )
        .one(store)
        .await?;
        let replaced = replaced(store, id).await?.unwrap_or_default();
        let annotations = edit_texts(&self.annotations, |text| {
            replaced.get(&secrets::hash(text)).cloned()
        });
        let (references, referenced_ids) = references::pin(store, &stored.refs, Shown::All).await?;
        Ok(Some(Self {
            schema: schemas::parsed(store, &stored).await?,
            fingerprint,
            normal_fingerprint: stored.normal_fingerprint,
            identity,
            references,
            referenced_ids,
            annotations: annotations.unwrap_or_else(|| self.annotations.clone()),
            borrowed_from: self.borrowed_from,
            normalize: self.normalize,
            purged: vec![id],
            purges: Purges::default(),
            cleaned: None,
            needs_purged: false,
        }))
    }
}
