//! The schema registry: subjects, their versions, and the schemas that ids stand for.

pub(crate) mod binding;
mod cache;
mod columns;
pub(crate) mod deleting;
pub(crate) mod error;
pub(crate) mod finding;
mod guids;
mod listing;
mod masking;
mod purged;
mod purged_again;
pub(crate) mod purging;
pub(crate) mod reading;
mod references;
pub(crate) mod schemas;
pub(crate) mod settings;
pub(crate) mod subjects;
mod upgrade;
pub(crate) mod verdicts;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(crate) use cache::SchemaCache;
pub use error::{Code, Error, Result};
pub(crate) use finding::inherited;
pub use formats::registry::annotations::{Annotations, Presets};
pub use formats::registry::{Compatibility, SchemaType};
pub use guids::WithGuid;
pub use listing::{SubjectFilter, SubjectSummary, VersionSummary};
pub use reading::{Listing, Shown};
pub(crate) use settings::end_none;
pub use settings::{Config, ConfigChange, Defaults, NONE_LASTS};
pub(crate) use upgrade::reparse_stored;

use crate::base::db::Db;

/// Reading the schema registry, and its settings.
#[derive(Clone, Copy)]
pub struct RegistryArea<'a> {
    pub(crate) db: &'a Db,
}

words! {
    pub enum Mode {
        ReadWrite = "READWRITE",
        ReadOnly = "READONLY",
        /// For the whole registry only: no subject's own mode counts.
        ReadOnlyOverride = "READONLY_OVERRIDE",
        /// Schemas come with their ids and versions, and the compatibility level does not apply.
        Import = "IMPORT",
    }
}

/// The subject of a write.
#[derive(Debug, Clone, Copy)]
pub struct Target<'a> {
    pub subject: &'a str,
    /// The team to act for. Unless given, the subject's owner, or the actor's own team.
    pub team: Option<&'a str>,
}

impl<'a> From<&'a str> for Target<'a> {
    fn from(subject: &'a str) -> Self {
        Self {
            subject,
            team: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Which {
    Latest,
    Number(i64),
}

/// Another subject's version, under the name by which a schema imports or mentions it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reference {
    pub name: String,
    pub subject: String,
    /// -1 stands for the latest, and is stored as that number.
    pub version: i64,
}

/// A schema that a client sends.
#[derive(Debug, Clone)]
pub struct NewSchema {
    pub kind: SchemaType,
    /// If it is empty, the annotations are for the subject's latest schema.
    pub text: String,
    pub references: Vec<Reference>,
    pub annotations: Annotations,
    /// Whether a registered schema with the same normal form counts as the same.
    pub normalize: bool,
    /// For `IMPORT` mode.
    pub id: Option<i64>,
    /// In any other mode, it must be the next.
    pub version: Option<i64>,
}

impl NewSchema {
    pub fn new(kind: SchemaType, text: impl Into<String>) -> Self {
        Self {
            kind,
            text: text.into(),
            references: Vec::new(),
            annotations: Annotations::default(),
            normalize: false,
            id: None,
            version: None,
        }
    }
}

record! {
    /// What an id stands for. As JSON, it is the schema body of Confluent's API.
    #[derive(Debug, Clone, Serialize)]
    pub struct StoredSchema {
        #[serde(skip)]
        pub id: i64,
        #[serde(rename = "schemaType", serialize_with = "type_name", skip_serializing_if = "is_avro")]
        pub kind: SchemaType as parsed,
        #[serde(rename = "references", skip_serializing_if = "Vec::is_empty")]
        pub refs: Vec<Reference>,
        #[serde(rename = "schema")]
        pub source: String,
        #[serde(flatten)]
        pub annotations: Annotations as json,
        #[serde(skip)]
        pub(crate) normal_fingerprint: String,
        #[serde(skip)]
        pub(crate) guid_seed: String,
    }
}

fn type_name<S: serde::Serializer>(kind: &SchemaType, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(kind.as_str())
}

/// Old clients know no `schemaType`, so Confluent leaves the default out.
fn is_avro(kind: &SchemaType) -> bool {
    matches!(kind, SchemaType::Avro)
}

/// One version of a subject.
#[derive(Debug, Clone)]
pub struct SubjectVersion {
    pub subject: String,
    pub version: i64,
    pub deleted: bool,
    pub registered_by: String,
    pub registered_at: Timestamp,
    pub schema: StoredSchema,
}
