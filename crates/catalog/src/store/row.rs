//! One row of a result, from either database.

use std::sync::Arc;

use sqlx::postgres::PgRow;
use sqlx::{Column as _, Row as _, ValueRef as _};

use super::decode_error;
use crate::Result;

pub(crate) struct Row(Source);

enum Source {
    Sqlite(Arc<Names>, Vec<Value>),
    Postgres(PgRow),
}

pub(super) enum Value {
    Null,
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
    /// A fraction, or text that is not UTF-8.
    Unreadable,
}

/// The names of a result's columns, in one allocation.
pub(super) struct Names {
    text: String,
    ends: Vec<usize>,
}

impl Names {
    pub(super) fn of<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> Self {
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
    pub(super) fn of_sqlite(names: Arc<Names>, values: Vec<Value>) -> Self {
        Self(Source::Sqlite(names, values))
    }

    pub(super) fn position(&self, name: &str) -> Result<usize> {
        match &self.0 {
            Source::Sqlite(names, _) => names
                .position(name)
                .ok_or_else(|| sqlx::Error::ColumnNotFound(name.to_owned()).into()),
            Source::Postgres(row) => Ok(row.try_column(name)?.ordinal()),
        }
    }

    pub(super) fn is_null(&self, index: usize) -> Result<bool> {
        match &self.0 {
            Source::Sqlite(_, values) => Ok(matches!(values.get(index), Some(Value::Null))),
            Source::Postgres(row) => Ok(row.try_get_raw(index)?.is_null()),
        }
    }

    pub(super) fn integer(&self, index: usize) -> Result<i64> {
        match &self.0 {
            Source::Sqlite(_, values) => match values.get(index) {
                Some(Value::Integer(number)) => Ok(*number),
                _ => Err(mismatch("number", index)),
            },
            // A literal such as `1` has four bytes.
            Source::Postgres(row) => Ok(row
                .try_get::<i64, _>(index)
                .or_else(|_| row.try_get::<i32, _>(index).map(i64::from))?),
        }
    }

    pub(super) fn text(&self, index: usize) -> Result<String> {
        match &self.0 {
            Source::Sqlite(_, values) => match values.get(index) {
                Some(Value::Text(text)) => Ok(text.clone()),
                _ => Err(mismatch("text", index)),
            },
            Source::Postgres(row) => Ok(row.try_get(index)?),
        }
    }

    pub(super) fn bytes(&self, index: usize) -> Result<Vec<u8>> {
        match &self.0 {
            Source::Sqlite(_, values) => match values.get(index) {
                Some(Value::Bytes(bytes)) => Ok(bytes.clone()),
                _ => Err(mismatch("document", index)),
            },
            Source::Postgres(row) => Ok(row.try_get(index)?),
        }
    }
}

fn mismatch(kind: &str, index: usize) -> crate::Error {
    decode_error(kind, format!("column {} of a result", index + 1))
}
