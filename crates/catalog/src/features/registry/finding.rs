//! Which stored schema is the one that somebody sent in.

use std::collections::BTreeSet;

use store::Json;

use super::reading::{Shown, find_version};
use super::schemas::Incoming;
use super::settings::Defaults;
use super::subjects::Subject;
use super::{Annotations, Presets, Reference, SubjectVersion, Which};
use crate::base::Result;
use crate::base::db::Store;

const KNOWN: &str = "s.id, s.refs, s.fingerprint, s.normal_fingerprint, s.identity_hash,
    s.annotations, CAST(CASE WHEN s.source IS NULL THEN 1 ELSE 0 END AS BIGINT) AS is_erased,
    CAST(CASE WHEN s.replaced IS NULL THEN 0 ELSE 1 END AS BIGINT) AS is_purged";

record! {
    /// A stored schema, without its text.
    pub(crate) struct Known {
        id: i64,
        refs: Vec<Reference>,
        fingerprint: String,
        normal_fingerprint: String,
        identity_hash: Option<String>,
        pub(crate) annotations: Annotations as json,
        pub(super) is_erased: bool,
        is_purged: bool,
    }
}

impl Known {
    pub(crate) async fn by_id(store: &mut Store, id: i64) -> Result<Option<Self>> {
        let query = format!("SELECT {KNOWN} FROM registry_schemas s WHERE s.id = $1");
        sql!(query, id).optional(store).await
    }
}

struct Held {
    version: i64,
    schema: Known,
}

impl store::FromRow for Held {
    fn from_row(row: &store::Row) -> store::Result<Self> {
        Ok(Self {
            version: store::Column::named(row, "version")?,
            schema: Known::from_row(row)?,
        })
    }
}

/// What a subject gives to a schema that is sent to it.
pub(crate) struct Inheritance {
    /// Those of its latest version.
    previous: Annotations,
    presets: Presets,
}

impl Inheritance {
    pub(crate) async fn of(store: &mut Store, name: &str) -> Result<Self> {
        let previous = sql!(
            "SELECT s.annotations FROM registry_versions v JOIN registry_schemas s ON s.id = v.id
             WHERE v.subject = $1 AND v.deleted = 0 ORDER BY v.version DESC LIMIT 1",
            name
        );
        let defaults = Defaults::get(store).await?;
        let previous: Option<Json<Annotations>> = previous.optional(store).await?;
        Ok(Self {
            previous: previous.map(|Json(own)| own).unwrap_or_default(),
            presets: Subject::get(store, name).await?.presets(&defaults).clone(),
        })
    }

    /// What a new version has, if it is sent with these.
    pub(crate) fn complete(&self, sent: &Annotations) -> Annotations {
        sent.after(&self.previous)
            .completed(&self.previous, &self.presets)
    }
}

/// What a schema gets that is sent to the subject without annotations.
pub(crate) async fn inherited(store: &mut Store, subject: &str) -> Result<Annotations> {
    let inheritance = Inheritance::of(store, subject).await?;
    Ok(inheritance.complete(&Annotations::default()))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Asking {
    ToLookUp,
    /// Under presets, a version that lacks them is not the one that would be registered.
    ToRegister,
}

impl Incoming {
    /// Whether it is this schema, in whatever spelling, and with whatever annotations.
    pub(crate) fn is_like(&self, known: &Known) -> bool {
        fn set(references: &[Reference]) -> BTreeSet<(&str, &str, i64)> {
            references
                .iter()
                .map(|one| (&*one.name, &*one.subject, one.version))
                .collect()
        }
        known.normal_fingerprint == self.normal_fingerprint
            || (known.identity_hash.as_ref() == Some(&self.identity)
                && set(&known.refs) == set(&self.references))
    }

    pub(crate) fn has_annotations_of(&self, known: &Known) -> bool {
        self.annotations.without_empty_parts() == known.annotations.without_empty_parts()
    }

    pub(super) fn exactly(&self) -> Option<&str> {
        (!self.normalize).then_some(self.fingerprint.as_str())
    }

    /// The subject's version that holds this schema: the very text before one like it, then the newest.
    pub(crate) async fn find_in(
        &self,
        store: &mut Store,
        subject: &str,
        shown: Shown,
        asking: Asking,
    ) -> Result<Option<SubjectVersion>> {
        let query = format!(
            "SELECT v.version, {KNOWN} FROM registry_versions v JOIN registry_schemas s ON s.id = v.id
             WHERE v.subject = $1 AND s.identity_hash = $2 [filters]
             ORDER BY v.deleted, CASE WHEN s.fingerprint = $3 THEN 0 ELSE 1 END, v.version DESC"
        );
        let mut held: Vec<Held> = sql!(query, subject, self.identity, self.fingerprint)
            .filter("s.fingerprint = ?", self.exactly())
            .filter("v.deleted = ?", shown.deleted())
            .all(store)
            .await?;
        // A generated class holds its schema with the references inlined.
        held.retain(|one| self.references.is_empty() || self.is_like(&one.schema));
        if held.is_empty() {
            return Ok(None);
        }
        // A purge may have made two versions alike.
        held.sort_by_key(|one| Some(&one.schema.id) != self.purged.first());
        let inheritance = Inheritance::of(store, subject).await?;
        let counts_as_sent = asking == Asking::ToLookUp || inheritance.presets.is_empty();
        let as_sent = counts_as_sent.then(|| self.annotations.after(&inheritance.previous));
        let wanted = as_sent
            .into_iter()
            .chain([inheritance.complete(&self.annotations)]);
        for annotations in wanted {
            let is_wanted =
                |one: &&Held| annotations.asks_for(&one.schema.annotations, one.version);
            if let Some(found) = held.iter().find(is_wanted) {
                return find_version(store, subject, Which::Number(found.version), shown).await;
            }
        }
        Ok(None)
    }

    /// The id that it has with these annotations in any subject: the very text's before another's.
    pub(super) async fn known_id(
        &self,
        store: &mut Store,
        annotations: &Annotations,
    ) -> Result<Option<i64>> {
        let query = format!(
            "SELECT {KNOWN} FROM registry_schemas s
             WHERE s.identity_hash = $1 AND s.source IS NOT NULL [filters] ORDER BY s.id"
        );
        let mut known: Vec<Known> = sql!(query, self.identity)
            .filter("s.fingerprint = ?", self.exactly())
            .all(store)
            .await?;
        known.retain(|one| self.is_like(one) && one.annotations == *annotations);
        known.retain(|one| match self.purged.is_empty() {
            true => !one.is_purged && self.cleaned.is_none(),
            false => self.purged.contains(&one.id),
        });
        let first = known
            .iter()
            .min_by_key(|one| one.fingerprint != self.fingerprint);
        Ok(first.map(|one| one.id))
    }
}
