//! Iceberg's types in DataFusion's Arrow.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef, TimeUnit};
use iceberg::spec::{NestedField, PrimitiveType, Type};

use super::super::super::arrow_types::{COMMENT, OWN_TYPE};
use super::super::conform::FIELD_ID;

pub fn in_arrow(schema: &iceberg::spec::Schema) -> SchemaRef {
    let columns = schema.as_struct().fields().iter();
    Arc::new(Schema::new(Vec::from_iter(columns.map(|own| field(own)))))
}

fn field(own: &NestedField) -> Field {
    let mut metadata = HashMap::from([(FIELD_ID.to_owned(), own.id.to_string())]);
    metadata.extend(own.doc.clone().map(|doc| (COMMENT.to_owned(), doc)));
    let data_type = match &*own.field_type {
        Type::Primitive(PrimitiveType::Uuid) => {
            metadata.insert(OWN_TYPE.into(), "uuid".into());
            DataType::Utf8
        }
        Type::Primitive(kind) => primitive(kind),
        Type::Struct(kind) => {
            DataType::Struct(kind.fields().iter().map(|own| field(own)).collect())
        }
        Type::List(kind) => DataType::List(field(&kind.element_field).into()),
        Type::Map(kind) => {
            let pair = vec![field(&kind.key_field), field(&kind.value_field)];
            DataType::Map(Field::new_struct("key_value", pair, false).into(), false)
        }
        Type::Variant(_) => {
            let half = |name| Field::new(name, DataType::Binary, true);
            DataType::Struct(vec![half("metadata"), half("value")].into())
        }
    };
    Field::new(&own.name, data_type, !own.required).with_metadata(metadata)
}

fn primitive(kind: &PrimitiveType) -> DataType {
    let utc = || Some("+00:00".into());
    match kind {
        PrimitiveType::Boolean => DataType::Boolean,
        PrimitiveType::Int => DataType::Int32,
        PrimitiveType::Long => DataType::Int64,
        PrimitiveType::Float => DataType::Float32,
        PrimitiveType::Double => DataType::Float64,
        PrimitiveType::Decimal { precision, scale } => {
            DataType::Decimal128(*precision as u8, *scale as i8)
        }
        PrimitiveType::Date => DataType::Date32,
        PrimitiveType::Time => DataType::Time64(TimeUnit::Microsecond),
        PrimitiveType::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
        PrimitiveType::Timestamptz => DataType::Timestamp(TimeUnit::Microsecond, utc()),
        PrimitiveType::TimestampNs => DataType::Timestamp(TimeUnit::Nanosecond, None),
        PrimitiveType::TimestamptzNs => DataType::Timestamp(TimeUnit::Nanosecond, utc()),
        PrimitiveType::String | PrimitiveType::Uuid => DataType::Utf8,
        PrimitiveType::Fixed(_) | PrimitiveType::Binary => DataType::LargeBinary,
    }
}
