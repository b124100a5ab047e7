//! Reading a schema, and giving it an id.

use std::sync::Arc;

use contract::Problem;
use formats::registry::{Referenced, Schema};
use store::Json;

use super::cache::SchemaCache;
use super::error::no_schema;
use super::finding::Known;
use super::purged_again::Cleaned;
use super::reading::Shown;
use super::{
    Annotations, Code, NewSchema, Reference, Result, SchemaType, StoredSchema, purged, references,
};
use crate::base::contracts::purges::Purges;
use crate::base::db::{Db, Store, Tx};
use crate::base::secrets;

/// A message carries its schema's id in four bytes.
pub(crate) const GREATEST_ID: i64 = i32::MAX as i64;

/// A schema that somebody sent in, read but not yet stored.
pub(crate) struct Incoming {
    pub(crate) schema: Arc<Schema>,
    pub(crate) fingerprint: String,
    pub(crate) normal_fingerprint: String,
    pub(super) identity: String,
    pub(super) references: Vec<Reference>,
    /// As they were sent, but for purged values.
    pub(crate) annotations: Annotations,
    /// The id whose text it has, if only annotations were sent.
    pub(crate) borrowed_from: Option<i64>,
    pub(super) referenced_ids: Vec<i64>,
    /// Whether the normal form decides which schemas are the same.
    pub(super) normalize: bool,
    /// The ids that it stands for since a purge. It has the text and the hashes of the first.
    pub(super) purged: Vec<i64>,
    /// Those of the subject that it was read for.
    pub(super) purges: Purges,
    pub(super) cleaned: Option<Cleaned>,
    /// Whether it holds a purged value where that cannot be replaced.
    pub(super) needs_purged: bool,
}

/// What a schema is known by.
pub(super) struct Hashes {
    pub(super) exact: String,
    normal: String,
    pub(super) identity: String,
}

impl Hashes {
    pub(super) fn of(schema: &Schema, references: &[Reference]) -> Self {
        let mut sorted = references.to_vec();
        sorted.sort_by(|a, b| a.name.cmp(&b.name));
        let normal = fingerprint(schema.kind(), &schema.normalized(), &sorted);
        Self {
            exact: fingerprint(schema.kind(), schema.text(), references),
            identity: identity(schema, &normal),
            normal,
        }
    }
}

impl Incoming {
    /// Reads off the async threads, and before the write lock is taken.
    pub(crate) async fn read(db: &Db, new: &NewSchema) -> Result<Self> {
        if new.text.contains('\0') {
            return Err(Code::InvalidSchema.because("Invalid schema: it holds a NUL character."));
        }
        new.annotations.check().map_err(invalid_rules)?;
        let annotations = new.annotations.clone();
        let mut store = db.read().await?;
        let (references, referenced_ids) =
            references::pin(&mut store, &new.references, Shown::All).await?;
        let texts = references::texts(&mut store, &references).await?;
        drop(store);
        let schema = parse(db, new.kind, &new.text, texts).await?;
        // A descriptor has lost the spelling of the file that it was compiled from.
        let is_descriptor =
            matches!(new.kind, SchemaType::Protobuf) && !new.text.contains([';', '{']);
        // Each Avro library prints a schema in its own way.
        let normalize = new.normalize || is_descriptor || new.kind == SchemaType::Avro;
        Ok(tokio::task::spawn_blocking(move || {
            let hashes = Hashes::of(&schema, &references);
            Self {
                fingerprint: hashes.exact,
                identity: hashes.identity,
                normal_fingerprint: hashes.normal,
                purged: Vec::new(),
                purges: Purges::default(),
                cleaned: None,
                needs_purged: false,
                annotations,
                borrowed_from: None,
                schema,
                references,
                referenced_ids,
                normalize,
            }
        })
        .await?)
    }

    /// A version may have been deleted since the schema was read.
    pub(crate) async fn require_references(&self, tx: &mut Tx, shown: Shown) -> Result<()> {
        if references::pin(tx, &self.references, shown).await?.1 == self.referenced_ids {
            return Ok(());
        }
        Err(Code::InvalidSchema
            .because("Invalid schema: a reference was replaced meanwhile. Send it again."))
    }

    /// The id that the schema has with these annotations in any subject, else the next one.
    pub(crate) async fn store(&self, tx: &mut Tx, annotations: &Annotations) -> Result<i64> {
        if let Some(id) = self.known_id(tx, annotations).await? {
            return Ok(id);
        }
        let id = next_id(tx).await?;
        self.insert(tx, id, annotations).await?;
        if let Some(purged) = self.purged.first() {
            purged::pass_on(tx, *purged, id).await?;
        }
        Ok(id)
    }

    /// Gives it the id that it had in another registry.
    pub(crate) async fn store_as(&self, tx: &mut Tx, id: i64) -> Result<()> {
        let Some(taken) = Known::by_id(tx, id).await? else {
            return Ok(self.insert(tx, id, &self.annotations).await?);
        };
        if self.is_like(&taken) && taken.is_erased {
            return Ok(self.insert(tx, id, &self.annotations).await?);
        } else if self.is_like(&taken) && self.has_annotations_of(&taken) {
            return Ok(());
        }
        Err(Code::NotPermitted.because(format!(
            "The id {id} stands for another schema here, and an id never changes."
        )))
    }

    async fn insert(
        &self,
        tx: &mut Tx,
        id: i64,
        annotations: &Annotations,
    ) -> crate::base::Result<()> {
        let text = (self.cleaned.as_ref()).map_or(self.schema.text(), |own| own.text.as_str());
        sql!(
            "INSERT INTO registry_schemas (id, kind, source, refs, fingerprint, normal_fingerprint,
                 identity_hash, annotations, guid_seed)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
             ON CONFLICT (id) DO UPDATE SET source = $3, refs = $4, fingerprint = $5,
                 normal_fingerprint = $6, identity_hash = $7, annotations = $8",
            id,
            self.schema.kind().as_str(),
            text,
            Json(&self.references),
            self.fingerprint,
            self.normal_fingerprint,
            self.identity,
            Json(annotations),
            secrets::random()?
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
        self.note_cleaning(tx, id).await
    }
}

fn fingerprint(kind: SchemaType, text: &str, references: &[Reference]) -> String {
    let references = serde_json::to_string(references).unwrap_or_default();
    secrets::hash_parts([kind.as_str(), text, references.as_str()])
}

/// What a schema is found by.
pub(super) fn identity(schema: &Schema, normal_fingerprint: &str) -> String {
    match schema.kind() {
        SchemaType::Avro => fingerprint(SchemaType::Avro, &schema.resolved(), &[]),
        _ => normal_fingerprint.to_owned(),
    }
}

pub(crate) fn invalid_rules(fault: String) -> super::Error {
    Code::InvalidRuleSet.because(format!("Invalid rule set: {fault}."))
}

pub(super) async fn greatest_id(store: &mut Store) -> crate::base::Result<i64> {
    sql!("SELECT COALESCE(MAX(id), 0) FROM registry_schemas")
        .one(store)
        .await
}

async fn next_id(tx: &mut Tx) -> crate::base::Result<i64> {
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

pub(crate) async fn get(store: &mut Store, id: i64) -> Result<StoredSchema> {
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
    let db = store.db.clone();
    parse(&db, stored.kind, &stored.source, texts).await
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

pub(super) async fn parse(
    db: &Db,
    kind: SchemaType,
    text: &str,
    referenced: Vec<Referenced>,
) -> Result<Arc<Schema>> {
    let others = referenced
        .iter()
        .flat_map(|other| [other.name.as_str(), other.text.as_str()]);
    let hash = secrets::hash_parts([kind.as_str(), text].into_iter().chain(others));
    let cache = db.cache::<SchemaCache>();
    if let Some(schema) = cache.parsed(&hash) {
        return Ok(schema);
    }
    let text = text.to_owned();
    let parsing = tokio::task::spawn_blocking(move || Schema::parse(kind, &text, &referenced));
    let schema = Arc::new(parsing.await?.map_err(|problem| invalid(&problem))?);
    cache.keep_parsed(hash, schema.clone());
    Ok(schema)
}

pub(super) fn invalid(problem: &Problem) -> super::Error {
    let hint = problem.hint.as_ref().map(|hint| format!(" ({hint})"));
    Code::InvalidSchema.because(format!(
        "Invalid schema: {problem}{}",
        hint.unwrap_or_default()
    ))
}
