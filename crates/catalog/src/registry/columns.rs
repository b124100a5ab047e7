//! The registry's types as columns and rows.

use super::{Annotations, Compatibility, Presets, SchemaType, StoredSchema, SubjectVersion};
use crate::Result;
use crate::store::{Column, FromRow, Json, Parameter, Row, ToParameter, decode_error};

macro_rules! stored_by_name {
    ($($kind:ident),*) => {$(
        impl ToParameter for $kind {
            const NULL: Parameter = Parameter::Text(None);

            fn to_parameter(&self) -> Parameter {
                self.as_str().to_parameter()
            }
        }

        impl Column for $kind {
            fn at(row: &Row, index: usize) -> Result<Self> {
                let word = String::at(row, index)?;
                word.parse().map_err(|_| decode_error(stringify!($kind), &word))
            }
        }
    )*};
}

stored_by_name!(Compatibility, SchemaType);

macro_rules! stored_as_json {
    ($($kind:ident),*) => {$(
        impl ToParameter for $kind {
            const NULL: Parameter = Parameter::Text(None);

            fn to_parameter(&self) -> Parameter {
                Json(self).to_parameter()
            }
        }

        impl Column for $kind {
            fn at(row: &Row, index: usize) -> Result<Self> {
                serde_json::from_str(&String::at(row, index)?)
                    .map_err(|cause| decode_error(stringify!($kind), cause))
            }
        }
    )*};
}

stored_as_json!(Annotations, Presets);

/// The start of a query for [`SubjectVersion`]s.
pub(super) const VERSIONS: &str = "
    SELECT v.subject, v.version, v.deleted, v.registered_by, v.registered_at,
        s.id, s.kind, s.refs, s.source, s.annotations, s.normal_fingerprint
    FROM registry_versions v JOIN registry_schemas s ON s.id = v.id";

impl FromRow for SubjectVersion {
    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            subject: Column::named(row, "subject")?,
            version: Column::named(row, "version")?,
            deleted: Column::named(row, "deleted")?,
            registered_by: Column::named(row, "registered_by")?,
            registered_at: Column::named(row, "registered_at")?,
            schema: StoredSchema::from_row(row)?,
        })
    }
}
