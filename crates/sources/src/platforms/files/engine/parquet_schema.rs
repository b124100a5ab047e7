//! The columns of several Parquet files together. DataFusion would take those of the first file,
//! and cast the others' values to its types.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Fields, SchemaRef};
use datafusion::logical_expr::type_coercion::binary::comparison_coercion;

use super::arrow_types::storage;
use crate::Storage;

/// The column of a file that no type holds together with that of the earlier files.
pub struct Conflict {
    pub file: usize,
    pub column: String,
    /// The first file that has the column.
    pub earlier_file: usize,
}

pub fn merged(schemas: &[SchemaRef]) -> Result<Fields, Conflict> {
    let mut all = schemas
        .first()
        .map(|own| own.fields().clone())
        .unwrap_or_default();
    for (file, schema) in schemas.iter().enumerate() {
        all = union(&all, schema.fields()).map_err(|column| {
            let has_it = |own: &SchemaRef| own.fields().find(&column).is_some();
            let earlier_file = schemas.iter().position(has_it).unwrap_or(0);
            Conflict {
                file,
                column,
                earlier_file,
            }
        })?;
    }
    Ok(all)
}

/// By name. The error is the name of one that does not fit.
fn union(old: &Fields, new: &Fields) -> Result<Fields, String> {
    if old == new {
        return Ok(old.clone());
    }
    let optional = |own: &FieldRef| Arc::new(Field::clone(own).with_nullable(true));
    let mut all = Vec::new();
    for own in old.iter() {
        all.push(match new.find(own.name()) {
            Some((_, other)) => both(own, other).ok_or_else(|| own.name().clone())?,
            None => optional(own),
        });
    }
    let added = new.iter().filter(|own| old.find(own.name()).is_none());
    all.extend(added.map(optional));
    Ok(all.into())
}

fn both(one: &Field, other: &Field) -> Option<FieldRef> {
    let field = one
        .clone()
        .with_data_type(wider(one.data_type(), other.data_type())?);
    Some(Arc::new(
        field.with_nullable(one.is_nullable() || other.is_nullable()),
    ))
}

/// A type that holds the values of both.
fn wider(one: &DataType, other: &DataType) -> Option<DataType> {
    use DataType::*;
    Some(match (one, other) {
        _ if one == other => one.clone(),
        (Null, own) | (own, Null) => own.clone(),
        (Dictionary(_, values), own) | (own, Dictionary(_, values)) => wider(values, own)?,
        (Struct(one), Struct(other)) => Struct(union(one, other).ok()?),
        (
            List(one) | LargeList(one) | FixedSizeList(one, _),
            List(other) | LargeList(other) | FixedSizeList(other, _),
        ) => List(both(one, other)?),
        (Map(entry, _), Map(other, _)) => {
            let (Struct(one), Struct(other)) = (entry.data_type(), other.data_type()) else {
                return None;
            };
            let pair = one
                .iter()
                .zip(other.iter())
                .map(|(one, other)| both(one, other));
            let pair = Struct(Option::<Vec<_>>::from_iter(pair)?.into());
            Map(Arc::new(Field::clone(entry).with_data_type(pair)), false)
        }
        (Timestamp(unit, zone), Timestamp(other_unit, other_zone)) => {
            let zone = if zone == other_zone {
                zone.clone()
            } else {
                Some("+00:00".into())
            };
            Timestamp(*unit.max(other_unit), zone)
        }
        (Date32 | Date64, own @ Timestamp(..)) | (own @ Timestamp(..), Date32 | Date64) => {
            own.clone()
        }
        _ => match (storage(one), storage(other)) {
            (Storage::Float(_), _) | (_, Storage::Float(_)) => {
                (one.is_numeric() && other.is_numeric()).then_some(Float64)?
            }
            (kind, other_kind)
                if kind == other_kind || (one.is_numeric() && other.is_numeric()) =>
            {
                comparison_coercion(one, other).filter(|_| kind != Storage::Nested)?
            }
            _ => return None,
        },
    })
}
