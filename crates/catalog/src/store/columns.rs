//! Rust values as the three column types that both databases decode alike.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Row;
use crate::{Error, Result, clock};

/// Declares a struct that is read from the columns named like its fields.
/// A field with `= value` is no column and starts with that value.
macro_rules! record {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_visibility:vis $field:ident: $kind:ty $(= $start:expr)?,)*
    }) => {
        $(#[$meta])*
        $visibility struct $name {
            $($(#[$field_meta])* $field_visibility $field: $kind,)*
        }

        impl $crate::store::FromRow for $name {
            fn from_row(row: &$crate::store::Row) -> $crate::Result<Self> {
                Ok(Self { $($field: record!(@value row, $field $(, $start)?),)* })
            }
        }
    };
    (@value $row:ident, $field:ident) => {
        $crate::store::Column::named($row, stringify!($field))?
    };
    (@value $row:ident, $field:ident, $start:expr) => { $start };
}

/// Declares an enum whose variants are stored, sent and parsed as the given words.
/// A word is a `tt`, since utoipa overlooks a `literal` and would describe the variant's name.
macro_rules! words {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $word:tt,)*
    }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        $visibility enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }

            pub fn parse(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl $crate::store::ToParameter for $name {
            const NULL: $crate::store::Parameter = $crate::store::Parameter::Text(None);

            fn to_parameter(&self) -> $crate::store::Parameter {
                self.as_str().to_parameter()
            }
        }

        impl $crate::store::Column for $name {
            fn at(row: &$crate::store::Row, index: usize) -> $crate::Result<Self> {
                let word = <String as $crate::store::Column>::at(row, index)?;
                Self::parse(&word).ok_or_else(|| $crate::store::decode_error(stringify!($name), word))
            }
        }
    };
}

pub(crate) fn decode_error(kind: &str, cause: impl std::fmt::Display) -> Error {
    Error::Internal(format!("the database holds an unreadable {kind}: {cause}"))
}

#[derive(Clone)]
pub(crate) enum Parameter {
    Text(Option<String>),
    Integer(Option<i64>),
    Bytes(Option<Vec<u8>>),
}

pub(crate) trait ToParameter {
    /// PostgreSQL wants a null of the column's type.
    const NULL: Parameter;

    fn to_parameter(&self) -> Parameter;
}

/// A value that is stored as JSON text.
pub(crate) struct Json<T>(pub(crate) T);

macro_rules! parameters {
    ($($kind:ty => $variant:ident, |$value:ident| $convert:expr;)*) => {$(
        impl ToParameter for $kind {
            const NULL: Parameter = Parameter::$variant(None);

            fn to_parameter(&self) -> Parameter {
                let $value = self;
                Parameter::$variant(Some($convert))
            }
        }
    )*};
}

parameters! {
    // PostgreSQL refuses a NUL. Stored texts are checked for it; a look-up must just find nothing.
    str => Text, |text| text.replace('\0', "\u{fffd}");
    String => Text, |text| text.replace('\0', "\u{fffd}");
    i64 => Integer, |number| *number;
    bool => Integer, |flag| i64::from(*flag);
    Timestamp => Integer, |time| time.as_millisecond();
    [u8] => Bytes, |bytes| bytes.to_vec();
}

impl<T: ToParameter + ?Sized> ToParameter for &T {
    const NULL: Parameter = T::NULL;

    fn to_parameter(&self) -> Parameter {
        T::to_parameter(self)
    }
}

impl<T: ToParameter> ToParameter for Option<T> {
    const NULL: Parameter = T::NULL;

    fn to_parameter(&self) -> Parameter {
        self.as_ref().map_or(T::NULL, T::to_parameter)
    }
}

impl<T: Serialize> ToParameter for Json<T> {
    const NULL: Parameter = Parameter::Text(None);

    fn to_parameter(&self) -> Parameter {
        Parameter::Text(serde_json::to_string(&self.0).ok())
    }
}

pub(crate) trait Column: Sized {
    fn at(row: &Row, index: usize) -> Result<Self>;

    fn named(row: &Row, name: &str) -> Result<Self> {
        Self::at(row, row.position(name)?)
    }
}

macro_rules! columns {
    ($($kind:ty => $stored:ident, $convert:expr;)*) => {$(
        impl Column for $kind {
            fn at(row: &Row, index: usize) -> Result<Self> {
                Ok($convert(row.$stored(index)?))
            }
        }
    )*};
}

columns! {
    String => text, std::convert::identity;
    i64 => integer, std::convert::identity;
    usize => integer, |number| usize::try_from(number).unwrap_or(0);
    bool => integer, |flag| flag != 0;
    Timestamp => integer, clock::from_millis;
    Box<[u8]> => bytes, Vec::into_boxed_slice;
}

impl<T: Column> Column for Option<T> {
    fn at(row: &Row, index: usize) -> Result<Self> {
        if row.is_null(index)? {
            return Ok(None);
        }
        T::at(row, index).map(Some)
    }
}

/// A list is stored as JSON text.
impl<T: DeserializeOwned> Column for Vec<T> {
    fn at(row: &Row, index: usize) -> Result<Self> {
        serde_json::from_str(&String::at(row, index)?).map_err(|cause| decode_error("list", cause))
    }
}

pub(crate) trait FromRow: Sized {
    fn from_row(row: &Row) -> Result<Self>;
}

impl<T: Column> FromRow for T {
    fn from_row(row: &Row) -> Result<Self> {
        T::at(row, 0)
    }
}

macro_rules! tuples {
    ($(($($kind:ident $index:literal),*))*) => {$(
        impl<$($kind: Column),*> FromRow for ($($kind,)*) {
            fn from_row(row: &Row) -> Result<Self> {
                Ok(($($kind::at(row, $index)?,)*))
            }
        }
    )*};
}

tuples! { (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) }
