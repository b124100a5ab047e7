//! Reading a schema, and giving it an id.

use std::sync::Arc;

use contract::Problem;
use contract::registry::{Referenced, Schema};

use super::columns::VERSIONS;
use super::error::no_schema;
use super::reading::Shown;
use super::{
    Code, NewSchema, Reference, Result, SchemaType, StoredSchema, SubjectVersion, references,
};
use crate::store::{Json, Store, Tx};
use crate::{Catalog, secrets};

/// A message carries its schema's id in four bytes.
pub(super) const GREATEST_ID: i64 = i32::MAX as i64;

/// A schema that somebody sent in, read but not yet stored.
pub(super) struct Incoming {
    pub(super) schema: Arc<Schema>,
    fingerprint: String,
    pub(super) normal_fingerprint: String,
    references: Vec<Reference>,
    referenced_ids: Vec<i64>,
    /// Whether the normal form decides which schemas are the same.
    pub(super) normalize: bool,
}

impl Incoming {
    /// Reads off the async threads, and before the write lock is taken.
    pub(super) async fn read(catalog: &Catalog, new: &NewSchema) -> Result<Self> {
        if new.text.contains('\0') {
            return Err(Code::InvalidSchema.because("Invalid schema: it holds a NUL character."));
        }
        let mut store = catalog.read().await?;
        let (references, referenced_ids) =
            references::pin(&mut store, &new.references, Shown::All).await?;
        let texts = references::texts(&mut store, &references).await?;
        drop(store);
        let schema = parse(catalog, new.kind, &new.text, texts).await?;
        // A descriptor has lost the spelling of the file that it was compiled from.
        let is_descriptor =
            matches!(new.kind, SchemaType::Protobuf) && !new.text.contains([';', '{']);
        let normalize = new.normalize || is_descriptor;
        Ok(tokio::task::spawn_blocking(move || {
            let mut sorted = references.clone();
            sorted.sort_by(|a, b| a.name.cmp(&b.name));
            Self {
                fingerprint: fingerprint(schema.kind(), schema.text(), &references),
                normal_fingerprint: fingerprint(schema.kind(), &schema.normalized(), &sorted),
                schema,
                references,
                referenced_ids,
                normalize,
            }
        })
        .await?)
    }

    /// The subject's version that holds this schema: the very text before one like it, then the newest.
    pub(super) async fn find_in(
        &self,
        store: &mut Store,
        subject: &str,
        shown: Shown,
    ) -> crate::Result<Option<SubjectVersion>> {
        sql!(
            format!(
                "{VERSIONS} WHERE v.subject = $1 AND s.normal_fingerprint = $2 [filters]
                 ORDER BY v.deleted, CASE WHEN s.fingerprint = $3 THEN 0 ELSE 1 END, v.version DESC
                 LIMIT 1"
            ),
            subject,
            self.normal_fingerprint,
            self.fingerprint
        )
        .filter("s.fingerprint = ?", self.exactly())
        .filter("v.deleted = ?", shown.deleted())
        .optional(store)
        .await
    }

    /// Whether an id stands for this schema, in whatever spelling.
    pub(super) async fn is_like(&self, store: &mut Store, id: i64) -> crate::Result<bool> {
        sql!(
            "SELECT id FROM registry_schemas WHERE id = $1 AND normal_fingerprint = $2",
            id,
            self.normal_fingerprint
        )
        .exists(store)
        .await
    }

    fn exactly(&self) -> Option<&str> {
        (!self.normalize).then_some(self.fingerprint.as_str())
    }

    /// A version may have been deleted since the schema was read.
    pub(super) async fn require_references(&self, tx: &mut Tx, shown: Shown) -> Result<()> {
        if references::pin(tx, &self.references, shown).await?.1 == self.referenced_ids {
            return Ok(());
        }
        Err(Code::InvalidSchema
            .because("Invalid schema: a reference was replaced meanwhile. Send it again."))
    }

    /// The id that the schema has in any subject, else the next one.
    pub(super) async fn store(&self, tx: &mut Tx) -> Result<i64> {
        let known = sql!(
            "SELECT id FROM registry_schemas
             WHERE normal_fingerprint = $1 AND source IS NOT NULL [filters]
             ORDER BY CASE WHEN fingerprint = $2 THEN 0 ELSE 1 END, id LIMIT 1",
            self.normal_fingerprint,
            self.fingerprint
        );
        let known = known.filter("fingerprint = ?", self.exactly());
        if let Some(id) = known.optional(tx).await? {
            return Ok(id);
        }
        let id = next_id(tx).await?;
        self.insert(tx, id).await?;
        Ok(id)
    }

    /// Gives it the id that it had in another registry.
    pub(super) async fn store_as(&self, tx: &mut Tx, id: i64) -> Result<()> {
        let taken: Option<(String, Option<String>)> = sql!(
            "SELECT normal_fingerprint, source FROM registry_schemas WHERE id = $1",
            id
        )
        .optional(tx)
        .await?;
        match taken {
            Some((theirs, _)) if theirs != self.normal_fingerprint => Err(Code::NotPermitted
                .because(format!(
                    "The id {id} stands for another schema here, and an id never changes."
                ))),
            Some((_, Some(_))) => Ok(()),
            _ => Ok(self.insert(tx, id).await?),
        }
    }

    async fn insert(&self, tx: &mut Tx, id: i64) -> crate::Result<()> {
        sql!(
            "INSERT INTO registry_schemas (id, kind, source, refs, fingerprint, normal_fingerprint)
             VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (id) DO UPDATE
             SET source = excluded.source, refs = excluded.refs, fingerprint = excluded.fingerprint",
            id,
            self.schema.kind(),
            self.schema.text(),
            Json(&self.references),
            self.fingerprint,
            self.normal_fingerprint
        )
        .run(tx)
        .await?;
        for reference in &self.references {
            sql!(
                "INSERT INTO registry_references (subject, version, id) VALUES ($1, $2, $3)
                 ON CONFLICT DO NOTHING",
                reference.subject,
                reference.version,
                id
            )
            .run(tx)
            .await?;
        }
        Ok(())
    }
}

fn fingerprint(kind: SchemaType, text: &str, references: &[Reference]) -> String {
    let references = serde_json::to_string(references).unwrap_or_default();
    secrets::hash_parts([kind.as_str(), text, references.as_str()])
}

pub(super) async fn greatest_id(store: &mut Store) -> crate::Result<i64> {
    sql!("SELECT COALESCE(MAX(id), 0) FROM registry_schemas")
        .one(store)
        .await
}

async fn next_id(tx: &mut Tx) -> crate::Result<i64> {
    let greatest = greatest_id(tx).await?;
    if greatest < GREATEST_ID {
        return Ok(greatest + 1);
    }
    // An import has taken the last id there is, so the first that was never used comes next.
    sql!(
        "SELECT MIN(used.id) + 1
         FROM (SELECT id FROM registry_schemas UNION ALL SELECT CAST(0 AS BIGINT)) used
         WHERE NOT EXISTS (SELECT 1 FROM registry_schemas s WHERE s.id = used.id + 1)"
    )
    .one(tx)
    .await
}

pub(super) async fn get(store: &mut Store, id: i64) -> Result<StoredSchema> {
    sql!(
        "SELECT * FROM registry_schemas WHERE id = $1 AND source IS NOT NULL",
        id
    )
    .optional(store)
    .await?
    .ok_or_else(|| no_schema(id))
}

pub(super) async fn parsed(store: &mut Store, stored: &StoredSchema) -> Result<Arc<Schema>> {
    let texts = references::texts(store, &stored.refs).await?;
    let catalog = store.catalog.clone();
    parse(&catalog, stored.kind, &stored.source, texts).await
}

/// Puts a Protobuf schema's descriptor, in base64, in the place of its text.
pub(super) async fn serialize(store: &mut Store, stored: &mut StoredSchema) -> Result<()> {
    if matches!(stored.kind, SchemaType::Protobuf)
        && let Some(descriptor) = parsed(store, stored).await?.serialized()
    {
        stored.source = descriptor;
    }
    Ok(())
}

async fn parse(
    catalog: &Catalog,
    kind: SchemaType,
    text: &str,
    referenced: Vec<Referenced>,
) -> Result<Arc<Schema>> {
    let others = referenced
        .iter()
        .flat_map(|other| [other.name.as_str(), other.text.as_str()]);
    let hash = secrets::hash_parts([kind.as_str(), text].into_iter().chain(others));
    if let Some(schema) = catalog.shared.schemas.parsed(&hash) {
        return Ok(schema);
    }
    let text = text.to_owned();
    let parsing = tokio::task::spawn_blocking(move || Schema::parse(kind, &text, &referenced));
    let schema = Arc::new(parsing.await?.map_err(|problem| invalid(&problem))?);
    catalog.shared.schemas.keep_parsed(hash, schema.clone());
    Ok(schema)
}

pub(super) fn invalid(problem: &Problem) -> super::Error {
    let hint = problem.hint.as_ref().map(|hint| format!(" ({hint})"));
    Code::InvalidSchema.because(format!(
        "Invalid schema: {problem}{}",
        hint.unwrap_or_default()
    ))
}
