//! What clients read: subjects, versions and schemas.

use store::Json;

use super::columns::VERSIONS;
use super::error::{no_subject, no_version};
use super::finding::Asking;
use super::masking::mask;
use super::schemas::{self, Incoming};
use super::settings::Defaults;
use super::subjects::Subject;
use super::{
    Annotations, Code, NewSchema, RegistryArea, Result, StoredSchema, SubjectVersion, Which,
};
use crate::base::Actor;
use crate::base::access::Action;
use crate::base::db::Store;

/// A list of whole schemas stops here, whatever its limit.
const MAX_SCHEMAS: i64 = 1000;
const HAS_PREFIX: &str = "SUBSTR(v.subject, 1, LENGTH(?)) = ?";

/// Whether what was soft-deleted counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Shown {
    #[default]
    Live,
    All,
    Deleted,
}

impl Shown {
    pub(crate) fn deleted(self) -> Option<bool> {
        (self != Self::All).then_some(self == Self::Deleted)
    }
}

/// A part of a list, counted as Confluent's clients count.
#[derive(Debug, Clone, Copy, Default)]
pub struct Listing<'a> {
    pub shown: Shown,
    /// The start of the subjects' names.
    pub prefix: Option<&'a str>,
    pub offset: i64,
    pub limit: Option<i64>,
}

impl Listing<'_> {
    fn limit(&self) -> i64 {
        self.limit.unwrap_or(i64::from(i32::MAX))
    }
}

pub(crate) async fn find_version(
    store: &mut Store,
    subject: &str,
    which: Which,
    shown: Shown,
) -> crate::base::Result<Option<SubjectVersion>> {
    let number = match which {
        Which::Latest => None,
        Which::Number(number) => Some(number),
    };
    // The latest is one that is not deleted, while there is such a one.
    let query = format!(
        "{VERSIONS} WHERE v.subject = $1 [filters] ORDER BY v.deleted, v.version DESC LIMIT 1"
    );
    sql!(query, subject)
        .filter("v.version = ?", number)
        .filter("v.deleted = ?", shown.deleted())
        .optional(store)
        .await
}

pub(crate) async fn version(
    store: &mut Store,
    subject: &str,
    which: Which,
    shown: Shown,
) -> Result<SubjectVersion> {
    if let Some(found) = find_version(store, subject, which, shown).await? {
        return Ok(found);
    }
    require_subject(store, subject, shown).await?;
    Err(match which {
        Which::Number(number) => no_version(number),
        Which::Latest => no_subject(subject),
    })
}

pub(super) async fn require_subject(store: &mut Store, subject: &str, shown: Shown) -> Result<()> {
    let any = sql!(
        "SELECT version FROM registry_versions WHERE subject = $1 [filters] LIMIT 1",
        subject
    );
    let any = any.filter("deleted = ?", (shown == Shown::Live).then_some(false));
    match any.exists(store).await? {
        true => Ok(()),
        false => Err(no_subject(subject)),
    }
}

impl RegistryArea<'_> {
    /// It resolves until its last version is permanently deleted.
    pub async fn schema(self, actor: &Actor, id: i64) -> Result<StoredSchema> {
        let mut store = self.db.browse(actor).await?;
        let mut schema = schemas::get(&mut store, id).await?;
        mask(&mut store, actor, &mut schema).await?;
        Ok(schema)
    }

    pub async fn greatest_schema_id(self, actor: &Actor) -> Result<i64> {
        Ok(schemas::greatest_id(&mut self.db.browse(actor).await?).await?)
    }

    /// Puts a Protobuf schema's descriptor, in base64, in the place of its text.
    pub async fn serialize_schema(self, actor: &Actor, schema: &mut StoredSchema) -> Result<()> {
        schemas::serialize(&mut self.db.browse(actor).await?, schema).await
    }

    /// The schema with all that it refers to, to compare it or to draft a contract from it.
    pub async fn parsed_schema(
        self,
        actor: &Actor,
        schema: &StoredSchema,
    ) -> Result<std::sync::Arc<formats::registry::Schema>> {
        schemas::parsed(&mut self.db.browse(actor).await?, schema).await
    }

    /// The subjects and versions that hold a schema.
    pub async fn schema_uses(
        self,
        actor: &Actor,
        id: i64,
        shown: Shown,
    ) -> Result<Vec<(String, i64)>> {
        let mut store = self.db.browse(actor).await?;
        schemas::get(&mut store, id).await?;
        let uses = sql!(
            "SELECT subject, version FROM registry_versions WHERE id = $1 [filters]
             ORDER BY subject, version",
            id
        );
        let uses = uses.filter("deleted = ?", shown.deleted());
        Ok(uses.all(&mut store).await?)
    }

    /// The versions of all subjects, or only the latest of each.
    pub async fn schemas(
        self,
        actor: &Actor,
        listing: Listing<'_>,
        latest_only: bool,
    ) -> Result<Vec<SubjectVersion>> {
        let query = format!(
            "{VERSIONS} JOIN registry_subjects r ON r.name = v.subject WHERE 1 = 1 [filters]
             ORDER BY v.subject, v.version LIMIT $1 OFFSET $2"
        );
        let mut store = self.db.browse(actor).await?;
        let mut found: Vec<SubjectVersion> =
            sql!(query, listing.limit().min(MAX_SCHEMAS), listing.offset)
                .filter(HAS_PREFIX, listing.prefix)
                .filter("v.deleted = ?", listing.shown.deleted())
                .filter("v.version - r.latest = ?", latest_only.then_some(0_i64))
                .all(&mut store)
                .await?;
        for version in &mut found {
            mask(&mut store, actor, &mut version.schema).await?;
        }
        Ok(found)
    }

    pub async fn subject_names(self, actor: &Actor, listing: Listing<'_>) -> Result<Vec<String>> {
        let query = format!(
            "SELECT v.subject FROM registry_versions v WHERE 1 = 1 [filters] GROUP BY v.subject {}
             ORDER BY v.subject LIMIT $1 OFFSET $2",
            match listing.shown {
                Shown::Live => "HAVING MIN(v.deleted) = 0",
                Shown::All => "",
                Shown::Deleted => "HAVING MIN(v.deleted) = 1",
            }
        );
        Ok(sql!(query, listing.limit(), listing.offset)
            .filter(HAS_PREFIX, listing.prefix)
            .all(&mut self.db.browse(actor).await?)
            .await?)
    }

    pub async fn version_numbers(
        self,
        actor: &Actor,
        subject: &str,
        listing: Listing<'_>,
    ) -> Result<Vec<i64>> {
        let mut store = self.db.browse(actor).await?;
        require_subject(&mut store, subject, listing.shown).await?;
        let numbers = sql!(
            "SELECT version FROM registry_versions WHERE subject = $1 [filters]
             ORDER BY version LIMIT $2 OFFSET $3",
            subject,
            listing.limit(),
            listing.offset
        );
        let numbers = numbers.filter("deleted = ?", listing.shown.deleted());
        Ok(numbers.all(&mut store).await?)
    }

    pub async fn subject_version(
        self,
        actor: &Actor,
        subject: &str,
        which: Which,
        shown: Shown,
    ) -> Result<SubjectVersion> {
        let mut store = self.db.browse(actor).await?;
        let mut found = version(&mut store, subject, which, shown).await?;
        mask(&mut store, actor, &mut found.schema).await?;
        Ok(found)
    }

    /// The ids of the schemas in use that refer to a version.
    pub async fn referenced_by(
        self,
        actor: &Actor,
        subject: &str,
        which: Which,
    ) -> Result<Vec<i64>> {
        let mut store = self.db.browse(actor).await?;
        let found = version(&mut store, subject, which, Shown::All).await?;
        let ids = sql!(
            "SELECT r.id FROM registry_references r WHERE r.subject = $1 AND r.version = $2
             AND EXISTS (SELECT 1 FROM registry_versions v WHERE v.id = r.id AND v.deleted = 0)
             ORDER BY r.id",
            subject,
            found.version
        );
        Ok(ids.all(&mut store).await?)
    }

    /// The version of the subject that holds this schema.
    pub async fn look_up_schema(
        self,
        actor: &Actor,
        subject: &str,
        new: &NewSchema,
        shown: Shown,
    ) -> Result<SubjectVersion> {
        require_subject(&mut self.db.browse(actor).await?, subject, shown).await?;
        let incoming = self.read_for(actor, subject, new).await?;
        let found = incoming
            .find_in(&mut self.db.read().await?, subject, shown, Asking::ToLookUp)
            .await?;
        let found = match found {
            // A schema's normal form may leave its examples out.
            Some(mut found) => {
                mask(&mut self.db.read().await?, actor, &mut found.schema).await?;
                Some(found)
            }
            None => Box::pin(self.look_up_masked(actor, subject, &incoming, shown)).await?,
        };
        found.ok_or_else(|| {
            Code::SchemaNotFound.because(format!("Schema not found in subject '{subject}'."))
        })
    }

    /// The newest version whose metadata has all these properties.
    pub async fn latest_with_metadata(
        self,
        actor: &Actor,
        subject: &str,
        properties: &[(&str, &str)],
        shown: Shown,
    ) -> Result<SubjectVersion> {
        let mut store = self.db.browse(actor).await?;
        require_subject(&mut store, subject, shown).await?;
        let all: Vec<(i64, Json<Annotations>)> = sql!(
            "SELECT v.version, s.annotations FROM registry_versions v
             JOIN registry_schemas s ON s.id = v.id WHERE v.subject = $1 [filters]
             ORDER BY v.version DESC",
            subject
        )
        .filter("v.deleted = ?", shown.deleted())
        .all(&mut store)
        .await?;
        drop(store);
        let has_all = |own: &Annotations| {
            own.metadata.is_some()
                && properties
                    .iter()
                    .all(|(key, value)| own.property(key) == Some(value))
        };
        for (number, _) in all.into_iter().filter(|(_, Json(own))| has_all(own)) {
            let version = self.subject_version(actor, subject, Which::Number(number), shown);
            let version = version.await?;
            // A match of a hidden property would confirm a guess of it.
            if has_all(&version.schema.annotations) {
                return Ok(version);
            }
        }
        Err(Code::SchemaNotFound.because(format!(
            "Schema not found in subject '{subject}' with this metadata."
        )))
    }

    /// Reads a schema as the subject's settings ask. A stranger's is not even read.
    pub(crate) async fn read_for(
        self,
        actor: &Actor,
        subject: &str,
        new: &NewSchema,
    ) -> Result<Incoming> {
        actor.require(Action::ReadInternal)?;
        let mut incoming = match new.text.is_empty() {
            false => Incoming::read(self.db, new).await?,
            true => self.read_latest(subject, new).await?,
        };
        let mut store = self.db.read().await?;
        let defaults = Defaults::get(&mut store).await?;
        let subject = Subject::get(&mut store, subject).await?;
        incoming.normalize |= subject.normalizes(&defaults);
        let incoming = Box::pin(incoming.or_purged(&mut store, actor, &subject, new.id)).await?;
        Box::pin(incoming.purged_again(&mut store, &subject)).await
    }

    /// The subject's latest schema, with the annotations that were sent.
    async fn read_latest(self, subject: &str, new: &NewSchema) -> Result<Incoming> {
        let latest = find_version(
            &mut self.db.read().await?,
            subject,
            Which::Latest,
            Shown::Live,
        )
        .await?;
        let Some(SubjectVersion { schema, .. }) = latest else {
            return Err(Code::InvalidSchema.because(format!(
                "Invalid schema: the key `schema` is missing or empty, and `{subject}` has no version to take it from."
            )));
        };
        let whole = NewSchema {
            kind: schema.kind,
            text: schema.source,
            references: schema.refs,
            ..new.clone()
        };
        let mut incoming = Incoming::read(self.db, &whole).await?;
        incoming.borrowed_from = Some(schema.id);
        Ok(incoming)
    }
}
