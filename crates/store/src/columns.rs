//! Rust values as the three column types that both databases decode alike.

use std::any::type_name;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result, Row};

/// Declares a struct that is read from the columns named like its fields.
/// A field with `= value` is no column and starts with that value.
/// One with `as method` is read by that method of [`Row`], such as [`Row::parsed`].
#[macro_export]
macro_rules! record {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_visibility:vis $field:ident: $kind:ty
            $(as $method:ident)? $(= $start:expr)?,)*
    }) => {
        $(#[$meta])*
        $visibility struct $name {
            $($(#[$field_meta])* $field_visibility $field: $kind,)*
        }

        impl $crate::FromRow for $name {
            fn from_row(row: &$crate::Row) -> $crate::Result<Self> {
                Ok(Self {
                    $($field: $crate::record!(@value row, $field $(as $method)? $(= $start)?),)*
                })
            }
        }
    };
    (@value $row:ident, $field:ident) => {
        $crate::Column::named($row, stringify!($field))?
    };
    (@value $row:ident, $field:ident as $method:ident) => { $row.$method(stringify!($field))? };
    (@value $row:ident, $field:ident = $start:expr) => { $start };
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Parameter {
    Text(Option<String>),
    Integer(Option<i64>),
    Bytes(Option<Vec<u8>>),
}

pub trait ToParameter {
    /// PostgreSQL wants a null of the column's type.
    const NULL: Parameter;

    fn to_parameter(&self) -> Parameter;
}

/// A value that is stored as JSON text.
pub struct Json<T>(pub T);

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

/// A time as it is stored. It stops at the last that can be shown, so that an absurd period cannot
/// overflow.
pub fn from_millis(millis: i64) -> Timestamp {
    const LAST: i64 = 253_370_764_800_000;
    Timestamp::from_millisecond(millis.clamp(-LAST, LAST)).unwrap_or(Timestamp::UNIX_EPOCH)
}

pub trait Column: Sized {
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
    Timestamp => integer, from_millis;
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

impl<T: DeserializeOwned> Column for Json<T> {
    fn at(row: &Row, index: usize) -> Result<Self> {
        let value = serde_json::from_str(&String::at(row, index)?);
        value
            .map(Self)
            .map_err(|cause| Error::unreadable(type_name::<T>(), cause))
    }
}

/// A list is stored as JSON text.
impl<T: DeserializeOwned> Column for Vec<T> {
    fn at(row: &Row, index: usize) -> Result<Self> {
        serde_json::from_str(&String::at(row, index)?)
            .map_err(|cause| Error::unreadable("list", cause))
    }
}

pub trait FromRow: Sized {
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
