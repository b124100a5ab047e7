//! A schema's GUID, which a serializer can put in a message's header in the place of the id.
//!
//! It ends with the id, so it needs no index. The rest is random, so that a message from another
//! registry is unknown here rather than misread.

use serde::Serialize;

use super::{Code, RegistryArea, Result, StoredSchema};
use crate::base::{Actor, secrets};

/// A schema as clients get it.
#[derive(Serialize)]
pub struct WithGuid<'a> {
    guid: String,
    #[serde(flatten)]
    schema: &'a StoredSchema,
}

impl StoredSchema {
    /// A UUID of version 8, whose layout is the maker's own.
    pub fn guid(&self) -> String {
        let hex = secrets::short_hash(&self.guid_seed);
        let [a, b, c, d, e] = [0..8, 8..12, 12..15, 15..18, 18..22].map(|part| &hex[part]);
        format!("{a}-{b}-8{c}-8{d}-{e}{:08x}", self.id)
    }

    pub fn with_guid(&self) -> WithGuid<'_> {
        WithGuid {
            guid: self.guid(),
            schema: self,
        }
    }
}

impl RegistryArea<'_> {
    pub async fn id_of_guid(self, actor: &Actor, guid: &str) -> Result<i64> {
        let mut store = self.db.browse(actor).await?;
        let id = guid
            .get(28..)
            .and_then(|end| u32::from_str_radix(end, 16).ok());
        let found: Option<StoredSchema> = sql!(
            "SELECT * FROM registry_schemas WHERE id = $1 AND source IS NOT NULL",
            id.map(i64::from)
        )
        .optional(&mut store)
        .await?;
        let found = found.filter(|schema| schema.guid().eq_ignore_ascii_case(guid));
        let missing = || Code::SchemaNotFound.because(format!("Schema {guid} not found."));
        found.map(|schema| schema.id).ok_or_else(missing)
    }
}
