//! One row of a result, from either database.

use std::any::type_name;
use std::str::FromStr;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use sqlx::postgres::PgRow;
use sqlx::{Column as _, Row as _, ValueRef as _};

use crate::error::Cause;
use crate::{Column, DatabaseError, Error, Json, Result};

pub struct Row(Source);

enum Source {
    /// From SQLite, or out of an array from PostgreSQL.
    Values(Arc<Names>, Vec<Value>),
    Postgres(PgRow),
}

pub(crate) enum Value {
    Null,
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
    /// A fraction, or text that is not UTF-8.
    Unreadable,
}

/// The names of a result's columns, in one allocation.
pub(crate) struct Names {
    text: String,
    ends: Vec<usize>,
}

impl Names {
    pub(crate) fn of<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> Self {
        let mut all = Self {
            text: String::with_capacity(names.len() * 16),
            ends: Vec::with_capacity(names.len()),
        };
        for name in names {
            all.text.push_str(name);
            all.ends.push(all.text.len());
        }
        all
    }

    /// The last of equal names counts, as on PostgreSQL.
    fn position(&self, name: &str) -> Option<usize> {
        (0..self.ends.len()).rev().find(|&index| {
            let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
            self.text.as_bytes()[start..self.ends[index]] == *name.as_bytes()
        })
    }
}

impl From<PgRow> for Row {
    fn from(row: PgRow) -> Self {
        Self(Source::Postgres(row))
    }
}

impl Row {
    /// For a type of another crate, which cannot be made a [`Column`].
    pub fn parsed<T: FromStr<Err: Into<Cause>>>(&self, name: &str) -> Result<T> {
        parse(String::named(self, name)?)
    }

    /// As [`Row::parsed`], for a value that is stored as JSON.
    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        Json::named(self, name).map(|Json(value)| value)
    }

    /// As [`Row::parsed`], for a column that may be null.
    pub fn parsed_optional<T: FromStr<Err: Into<Cause>>>(&self, name: &str) -> Result<Option<T>> {
        Option::<String>::named(self, name)?.map(parse).transpose()
    }

    /// Whether the column is null.
    pub fn lacks(&self, name: &str) -> Result<bool> {
        self.is_null(self.position(name)?)
    }

    pub(crate) fn of_values(names: Arc<Names>, values: Vec<Value>) -> Self {
        Self(Source::Values(names, values))
    }

    /// A column as PostgreSQL sent it.
    pub(crate) fn raw(&self, index: usize) -> Option<&[u8]> {
        match &self.0 {
            Source::Values(..) => None,
            Source::Postgres(row) => row.try_get_raw(index).ok()?.as_bytes().ok(),
        }
    }

    pub(crate) fn position(&self, name: &str) -> Result<usize> {
        match &self.0 {
            Source::Values(names, _) => names
                .position(name)
                .ok_or_else(|| DatabaseError::NoColumn(name.to_owned()).into()),
            Source::Postgres(row) => Ok(row.try_column(name)?.ordinal()),
        }
    }

    pub(crate) fn is_null(&self, index: usize) -> Result<bool> {
        match &self.0 {
            Source::Values(_, values) => Ok(matches!(values.get(index), Some(Value::Null))),
            Source::Postgres(row) => Ok(row.try_get_raw(index)?.is_null()),
        }
    }

    pub(crate) fn integer(&self, index: usize) -> Result<i64> {
        match &self.0 {
            Source::Values(_, values) => match values.get(index) {
                Some(Value::Integer(number)) => Ok(*number),
                _ => Err(mismatch("number", index)),
            },
            // A literal such as `1` has four bytes.
            Source::Postgres(row) => Ok(row
                .try_get::<i64, _>(index)
                .or_else(|_| row.try_get::<i32, _>(index).map(i64::from))?),
        }
    }

    pub(crate) fn text(&self, index: usize) -> Result<String> {
        match &self.0 {
            Source::Values(_, values) => match values.get(index) {
                Some(Value::Text(text)) => Ok(text.clone()),
                _ => Err(mismatch("text", index)),
            },
            Source::Postgres(row) => Ok(row.try_get(index)?),
        }
    }

    pub(crate) fn bytes(&self, index: usize) -> Result<Vec<u8>> {
        match &self.0 {
            Source::Values(_, values) => match values.get(index) {
                Some(Value::Bytes(bytes)) => Ok(bytes.clone()),
                _ => Err(mismatch("document", index)),
            },
            Source::Postgres(row) => Ok(row.try_get(index)?),
        }
    }
}

fn parse<T: FromStr<Err: Into<Cause>>>(text: String) -> Result<T> {
    let parsed = text.parse();
    parsed.map_err(|cause: T::Err| Error::unreadable(type_name::<T>(), cause))
}

fn mismatch(kind: &'static str, index: usize) -> Error {
    Error::unreadable(kind, format!("column {} of a result", index + 1))
}
