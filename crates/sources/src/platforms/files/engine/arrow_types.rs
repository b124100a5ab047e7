//! Arrow's types, as checks and imports know them.

use datafusion::arrow::datatypes::{DataType, Field};

use crate::warehouse::catalog::Attribute;
use crate::{Column, Members, Precision, Storage};

/// The keys of a field's metadata that hold its comment, and a type that Arrow's does not show.
pub const COMMENT: &str = "comment";
pub const OWN_TYPE: &str = "countersign:type";

pub fn column(field: &Field) -> Column {
    let storage = storage(field.data_type());
    Column {
        name: field.name().clone(),
        storage,
        label: match storage {
            Storage::Text => "string".into(),
            _ => field.data_type().to_string().to_lowercase(),
        },
        members: members(field.data_type()),
    }
}

fn members(data_type: &DataType) -> Members {
    use DataType::*;
    let of_items = |item: &Field| Members {
        items: Some(members(item.data_type()).into()),
        ..Members::default()
    };
    match data_type {
        Struct(all) if !is_variant(data_type) => Members {
            named: (all.iter())
                .map(|own| (own.name().clone(), members(own.data_type())))
                .collect(),
            items: None,
        },
        List(item) | LargeList(item) | FixedSizeList(item, _) => of_items(item),
        Map(entries, _) if let Struct(pair) = entries.data_type() => {
            pair.last().map(|own| of_items(own)).unwrap_or_default()
        }
        _ => Members::default(),
    }
}

pub fn storage(data_type: &DataType) -> Storage {
    use DataType::*;
    match data_type {
        Dictionary(_, values) => storage(values),
        Null => Storage::Untyped,
        Boolean => Storage::Boolean,
        Utf8 | LargeUtf8 | Utf8View => Storage::Text,
        Date32 | Date64 => Storage::Date,
        Time32(_) | Time64(_) => Storage::Time,
        Timestamp(_, zone) => Storage::Timestamp {
            zoned: zone.is_some(),
        },
        Float16 => Storage::Float(Precision::Half),
        Float32 => Storage::Float(Precision::Single),
        Float64 => Storage::Float(Precision::Double),
        other if other.is_integer() => Storage::Integer,
        other if other.is_numeric() => Storage::Decimal,
        other if other.is_nested() => Storage::Nested,
        _ => Storage::Other,
    }
}

pub fn attribute(field: &Field) -> Attribute {
    Attribute {
        is_required: !field.is_nullable(),
        comment: field.metadata().get(COMMENT).cloned(),
        ..Attribute::new(field.name(), &sql_type(field))
    }
}

/// In Spark's words, which most lakes use. Its `timestamp` has a zone, and is spelled out.
fn sql_type(field: &Field) -> String {
    use DataType::*;
    if let Some(own) = field.metadata().get(OWN_TYPE) {
        return own.clone();
    }
    let word = match field.data_type() {
        own if is_variant(own) => "variant",
        Dictionary(_, values) => return sql_type(&Field::new("", (**values).clone(), true)),
        Struct(members) => {
            let members = Vec::from_iter(members.iter().map(|own| attribute(own).ddl()));
            return format!("struct<{}>", members.join(", "));
        }
        List(item) | LargeList(item) | FixedSizeList(item, _) => {
            return format!("array<{}>", sql_type(item));
        }
        Map(entries, _) if let Struct(pair) = entries.data_type() => {
            let pair = Vec::from_iter(pair.iter().map(|own| sql_type(own)));
            return format!("map<{}>", pair.join(", "));
        }
        Decimal32(digits, scale)
        | Decimal64(digits, scale)
        | Decimal128(digits, scale)
        | Decimal256(digits, scale) => return format!("decimal({digits},{scale})"),
        Boolean => "boolean",
        Int8 => "tinyint",
        Int16 | UInt8 => "smallint",
        Int32 | UInt16 => "int",
        Int64 | UInt32 => "bigint",
        UInt64 => "ubigint",
        Float16 | Float32 => "float",
        Float64 => "double",
        Utf8 | LargeUtf8 | Utf8View => "string",
        Date32 | Date64 => "date",
        Time32(_) | Time64(_) => "time",
        Timestamp(_, Some(_)) => "timestamp with time zone",
        Timestamp(_, None) => "timestamp_ntz",
        Duration(_) | Interval(_) => "interval",
        Null => "void",
        _ => "binary",
    };
    word.to_owned()
}

/// Parquet stores one as two strings of bytes.
fn is_variant(data_type: &DataType) -> bool {
    use DataType::{Binary, BinaryView, LargeBinary, Struct};
    let Struct(members) = data_type else {
        return false;
    };
    ["metadata", "value"].into_iter().all(|name| {
        let member = members.find(name).map(|(_, own)| own.data_type());
        matches!(member, Some(Binary | LargeBinary | BinaryView))
    })
}

/// Whether the contract describes what a variant in this column holds.
pub fn looks_into_variant(field: &contract::Field, stored: &DataType) -> bool {
    let items = |stored: &Field| {
        (field.items.as_deref()).is_some_and(|own| looks_into_variant(own, stored.data_type()))
    };
    match stored {
        _ if is_variant(stored) => !field.fields.is_empty() || field.items.is_some(),
        DataType::Struct(members) => field.fields.iter().any(|own| {
            let member = members.find(own.physical_name.as_deref().unwrap_or(&own.name));
            member.is_some_and(|(_, member)| looks_into_variant(own, member.data_type()))
        }),
        DataType::List(item) => items(item),
        DataType::Map(entries, _) if let DataType::Struct(pair) = entries.data_type() => {
            pair.last().is_some_and(|value| items(value))
        }
        _ => false,
    }
}
