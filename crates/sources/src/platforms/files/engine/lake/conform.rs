//! Values that were written under an older schema, in the table's types of today.

use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, ListArray, MapArray, StringArray, StructArray, new_null_array,
};
use datafusion::arrow::compute::{CastOptions, cast_with_options};
use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::arrow::error::ArrowError;

use crate::SchemaId;

pub const FIELD_ID: &str = "PARQUET:field_id";

/// By its id if both have one, since a name may have passed to another field.
pub fn is_same_field(a: &Field, b: &Field) -> bool {
    match (a.metadata().get(FIELD_ID), b.metadata().get(FIELD_ID)) {
        (Some(a), Some(b)) => a == b,
        _ => a.name() == b.name(),
    }
}

pub fn conform(values: &ArrayRef, to: &DataType) -> Result<ArrayRef, ArrowError> {
    Ok(match (values.data_type(), to) {
        (from, to) if from == to => values.clone(),
        (DataType::Struct(stored), DataType::Struct(members)) => {
            let own = values.as_struct();
            let columns = members.iter().map(|member| {
                match stored.iter().position(|own| is_same_field(own, member)) {
                    Some(at) => conform(own.column(at), member.data_type()),
                    None => Ok(new_null_array(member.data_type(), own.len())),
                }
            });
            let (columns, nulls) = (columns.collect::<Result<_, _>>()?, own.nulls().cloned());
            Arc::new(StructArray::try_new_with_length(
                members.clone(),
                columns,
                nulls,
                own.len(),
            )?)
        }
        (DataType::List(_), DataType::List(item)) => {
            let own = values.as_list::<i32>();
            let items = conform(own.values(), item.data_type())?;
            let (offsets, nulls) = (own.offsets().clone(), own.nulls().cloned());
            Arc::new(ListArray::try_new(item.clone(), offsets, items, nulls)?)
        }
        (DataType::Map(..), DataType::Map(entry, is_sorted))
            if let DataType::Struct(pair) = entry.data_type() =>
        {
            let own = values.as_map();
            let halves = own.entries().columns().iter().zip(pair.iter());
            let halves = halves.map(|(values, half)| conform(values, half.data_type()));
            let entries =
                StructArray::try_new(pair.clone(), halves.collect::<Result<_, _>>()?, None)?;
            let (offsets, nulls) = (own.offsets().clone(), own.nulls().cloned());
            Arc::new(MapArray::try_new(
                entry.clone(),
                offsets,
                entries,
                nulls,
                *is_sorted,
            )?)
        }
        (DataType::FixedSizeBinary(16), DataType::Utf8) => {
            let uuid = |bytes: Option<&[u8]>| {
                Some(SchemaId::Guid(u128::from_be_bytes(bytes?.try_into().ok()?)).to_string())
            };
            Arc::new(StringArray::from_iter(
                values.as_fixed_size_binary().iter().map(uuid),
            ))
        }
        _ => {
            let strictly = CastOptions {
                safe: false,
                ..CastOptions::default()
            };
            cast_with_options(values, to, &strictly)?
        }
    })
}
