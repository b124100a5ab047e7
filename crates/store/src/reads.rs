//! Several reads at once: one round trip to PostgreSQL, or one snapshot of SQLite's file.

use std::fmt::Write;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::query::Statement;
use crate::row::Value;
use crate::{Connection, DatabaseError, Error, Executor, FromRow, Query, Result, Row};

/// Queries that do not depend on each other's rows. Behind a pooler they are sent one by one.
#[derive(Default)]
pub struct Reads(Vec<Statement>);

/// Stands for the rows of one query among the [`Answers`].
pub struct Asked<T>(usize, PhantomData<fn() -> T>);

pub struct Answers(Vec<Vec<Row>>);

impl Reads {
    pub fn add<T: FromRow>(&mut self, query: Query) -> Asked<T> {
        self.0.push(query.into_statement());
        Asked(self.0.len() - 1, PhantomData)
    }

    pub async fn send<E: Executor>(self, on: &mut E) -> Result<Answers, E::Error> {
        let connection = on.connection();
        let rows = if connection.is_sqlite() {
            Box::pin(in_one_snapshot(connection, self.0)).await?
        } else if connection.is_behind_pooler() {
            Box::pin(one_by_one(connection, self.0)).await?
        } else {
            Box::pin(as_one_statement(connection, self.0)).await?
        };
        Ok(Answers(rows))
    }
}

impl Answers {
    pub fn all<T: FromRow>(&self, asked: Asked<T>) -> Result<Vec<T>> {
        self.0[asked.0].iter().map(T::from_row).collect()
    }

    pub fn optional<T: FromRow>(&self, asked: Asked<T>) -> Result<Option<T>> {
        self.0[asked.0].first().map(T::from_row).transpose()
    }

    pub fn one<T: FromRow>(&self, asked: Asked<T>) -> Result<T> {
        self.optional(asked)?.ok_or(DatabaseError::NoRow.into())
    }
}

async fn one_by_one(connection: &mut Connection, parts: Vec<Statement>) -> Result<Vec<Vec<Row>>> {
    let mut rows = Vec::with_capacity(parts.len());
    for part in parts {
        rows.push(connection.send(part).await?.rows);
    }
    Ok(rows)
}

/// The file is locked once for them all. Unlike `BEGIN`, a savepoint also works within a write.
async fn in_one_snapshot(
    connection: &mut Connection,
    parts: Vec<Statement>,
) -> Result<Vec<Vec<Row>>> {
    let command = |text: &'static str| Statement {
        text: text.into(),
        parameters: Vec::new(),
    };
    connection.send(command("SAVEPOINT reads")).await?;
    let rows = one_by_one(connection, parts).await;
    let released = connection.send(command("RELEASE reads")).await;
    rows.and_then(|rows| released.map(|_| rows))
}

/// Each query becomes one column: an array of its rows.
async fn as_one_statement(
    connection: &mut Connection,
    parts: Vec<Statement>,
) -> Result<Vec<Vec<Row>>> {
    let mut text = String::with_capacity(parts.iter().map(|part| part.text.len() + 80).sum());
    let mut parameters = Vec::new();
    for part in &parts {
        text.push_str(if text.is_empty() { "SELECT " } else { ", " });
        text.push_str("ARRAY(SELECT whole_row FROM (");
        push_renumbered(&mut text, &part.text, parameters.len());
        text.push_str(") AS whole_row)");
        parameters.extend_from_slice(&part.parameters);
    }
    let text = text.into();
    let found = connection.send(Statement { text, parameters }).await?.rows;
    let arrays = found.first().ok_or(DatabaseError::NoRow)?;
    let mut rows = Vec::with_capacity(parts.len());
    for (index, part) in parts.into_iter().enumerate() {
        let records = arrays.raw(index).and_then(records);
        let records = records.ok_or_else(|| Error::unreadable("array", "it is cut short"))?;
        if records.is_empty() {
            rows.push(Vec::new());
            continue;
        }
        let names = Arc::new(connection.column_names(part).await?);
        let named = |values| Row::of_values(names.clone(), values);
        rows.push(records.into_iter().map(named).collect());
    }
    Ok(rows)
}

fn push_renumbered(whole: &mut String, part: &str, earlier: usize) {
    let mut pieces = part.split('$');
    whole.extend(pieces.next());
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        whole.push('$');
        if let Ok(number) = piece[..piece.len() - rest.len()].parse::<usize>() {
            write!(whole, "{}", number + earlier).ok();
        }
        whole.push_str(rest);
    }
}

/// What is left of a value in PostgreSQL's binary format.
struct Wire<'a>(&'a [u8]);

impl<'a> Wire<'a> {
    fn number(&mut self) -> Option<i32> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(i32::from_be_bytes(*bytes))
    }

    /// The inner `None` is a null, whose length is -1.
    fn sized(&mut self) -> Option<Option<&'a [u8]>> {
        match usize::try_from(self.number()?) {
            Ok(length) => self.0.split_off(..length).map(Some),
            Err(_) => Some(None),
        }
    }
}

fn records(array: &[u8]) -> Option<Vec<Vec<Value>>> {
    let mut wire = Wire(array);
    let (dimensions, _has_nulls, _kind) = (wire.number()?, wire.number()?, wire.number()?);
    if dimensions == 0 {
        return Some(Vec::new());
    }
    let (length, _first_index) = (wire.number()?, wire.number()?);
    (0..length).map(|_| values(wire.sized()??)).collect()
}

fn values(record: &[u8]) -> Option<Vec<Value>> {
    const BYTEA: i32 = 17;
    const BIGINT: i32 = 20;
    const INTEGER: i32 = 23;
    const TEXT: i32 = 25;

    let mut wire = Wire(record);
    let count = usize::try_from(wire.number()?).ok()?;
    let mut values = Vec::with_capacity(count.min(record.len()));
    for _ in 0..count {
        values.push(match (wire.number()?, wire.sized()?) {
            (_, None) => Value::Null,
            (BYTEA, Some(bytes)) => Value::Bytes(bytes.to_vec()),
            (BIGINT, Some(bytes)) => Value::Integer(i64::from_be_bytes(bytes.try_into().ok()?)),
            (INTEGER, Some(bytes)) => Value::Integer(Wire(bytes).number()?.into()),
            (TEXT, Some(bytes)) => {
                String::from_utf8(bytes.to_vec()).map_or(Value::Unreadable, Value::Text)
            }
            _ => Value::Unreadable,
        });
    }
    Some(values)
}
