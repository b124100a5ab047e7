//! A subject's version as a row.

use store::{Column, FromRow, Row};

use super::{StoredSchema, SubjectVersion};

/// The start of a query for [`SubjectVersion`]s.
pub(super) const VERSIONS: &str = "
    SELECT v.subject, v.version, v.deleted, v.registered_by, v.registered_at,
        s.id, s.kind, s.refs, s.source, s.annotations, s.normal_fingerprint, s.guid_seed
    FROM registry_versions v JOIN registry_schemas s ON s.id = v.id";

impl FromRow for SubjectVersion {
    fn from_row(row: &Row) -> store::Result<Self> {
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
