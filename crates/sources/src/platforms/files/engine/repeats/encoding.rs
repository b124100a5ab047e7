//! A row's key as bytes that are equal, and sort, as its values do.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, Int64Array, StringArray};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, FieldRef, Int64Type};
use datafusion::arrow::row::{RowConverter, SortField};
use datafusion::error::Result;

use super::buckets::Buckets;

/// The two usual keys are shorter and quicker than in Arrow's format for rows.
pub enum Encoding {
    Integer,
    Text,
    Row(RowConverter),
}

impl Encoding {
    pub fn of(fields: &[FieldRef]) -> Result<Self> {
        let types = Vec::from_iter(fields.iter().map(|field| field.data_type().clone()));
        Ok(match &types[..] {
            [only] if only.is_signed_integer() => Self::Integer,
            [DataType::Utf8 | DataType::Utf8View] => Self::Text,
            _ => Self::Row(RowConverter::new(
                types.into_iter().map(SortField::new).collect(),
            )?),
        })
    }

    /// Leaves out the rows that have a null.
    pub fn encode(&self, columns: &[ArrayRef], to: &mut Buckets) -> Result<()> {
        match self {
            Self::Integer => {
                let integers = cast(&columns[0], &DataType::Int64)?;
                for integer in integers.as_primitive::<Int64Type>().iter().flatten() {
                    to.push(&(integer ^ i64::MIN).to_be_bytes());
                }
            }
            Self::Text if let Some(texts) = columns[0].as_string_view_opt() => {
                for text in texts.iter().flatten() {
                    to.push(text.as_bytes());
                }
            }
            Self::Text => {
                let texts = cast(&columns[0], &DataType::Utf8)?;
                for text in texts.as_string::<i32>().iter().flatten() {
                    to.push(text.as_bytes());
                }
            }
            Self::Row(converter) => {
                let nulls = columns.iter().fold(None, |nulls, column| {
                    NullBuffer::union(nulls.as_ref(), column.logical_nulls().as_ref())
                });
                for (index, row) in converter.convert_columns(columns)?.iter().enumerate() {
                    if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(index)) {
                        to.push(row.data());
                    }
                }
            }
        }
        Ok(())
    }

    pub fn decode(&self, keys: &[&[u8]]) -> Result<Vec<ArrayRef>> {
        let keys = keys.iter().copied();
        Ok(match self {
            Self::Integer => {
                let integer = |key: &[u8]| Some(i64::from_be_bytes(*key.first_chunk()?) ^ i64::MIN);
                vec![Arc::new(Int64Array::from_iter(keys.map(integer)))]
            }
            Self::Text => {
                let texts = keys.map(|key| str::from_utf8(key).ok());
                vec![Arc::new(StringArray::from_iter(texts))]
            }
            Self::Row(converter) => {
                let parser = converter.parser();
                converter.convert_rows(keys.map(|key| parser.parse(key)))?
            }
        })
    }
}
