//! Columns whose type was widened. Old manifests state their bounds and partitions in the old
//! type, and the library takes a value of another type for one that does not match.

use iceberg::spec::{PrimitiveType, TableMetadata, Transform};

use super::Problem;

/// Each type that the field has had, as far as the table remembers.
fn types_of(metadata: &TableMetadata, id: i32) -> Vec<&PrimitiveType> {
    let fields = metadata
        .schemas_iter()
        .filter_map(|own| own.field_by_id(id));
    let mut types = Vec::new();
    for kind in fields.filter_map(|own| own.field_type.as_primitive_type()) {
        if !types.contains(&kind) {
            types.push(kind);
        }
    }
    types
}

/// Whether every manifest is sure to have the field in its type of today.
pub fn was_never_widened(metadata: &TableMetadata, id: i32) -> bool {
    // Schemas are numbered from 0, so a gap shows that some have expired.
    let newest = metadata.schemas_iter().map(|own| own.schema_id()).max();
    let remembers_all = newest.unwrap_or(0) < metadata.schemas_iter().len() as i32;
    match types_of(metadata, id)[..] {
        [PrimitiveType::Long | PrimitiveType::Timestamp] => remembers_all,
        [_] => true,
        _ => false,
    }
}

/// Refuses what the library would read wrongly.
pub fn require_readable(metadata: &TableMetadata) -> Result<(), Problem> {
    // It would give null for each old value.
    for (id, name) in metadata.current_schema().field_id_to_name_map() {
        let types = types_of(metadata, *id);
        if types.len() > 1 && types.contains(&&PrimitiveType::Date) {
            return Err(Problem::feature(&format!(
                "a date that was widened to a timestamp in `{name}`"
            )));
        }
    }
    // It would not find the deletes of a partition that was written in both types.
    let has_deletes = metadata.current_snapshot().is_some_and(|own| {
        let counts = &own.summary().additional_properties;
        counts
            .get("total-delete-files")
            .is_some_and(|count| count != "0")
    });
    let mut partitions = metadata.partition_specs_iter().flat_map(|own| own.fields());
    let has_widened = partitions.any(|own| {
        let types = types_of(metadata, own.source_id);
        matches!(own.transform, Transform::Identity | Transform::Truncate(_))
            && types.len() > 1
            && !matches!(types[0], PrimitiveType::Decimal { .. })
    });
    match has_deletes && has_widened {
        true => Err(Problem::feature(
            "delete files and a partition column that was widened",
        )),
        false => Ok(()),
    }
}
