//! Countersign's tables, as a database that has run the migrations describes them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, Connection, Row};

use crate::standalone::{Cell, Work};
use crate::{Error, Location, Result, migrations};

pub(super) const MIGRATIONS_TABLE: &str = "_sqlx_migrations";
const SQLITE_TABLES: &str = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name";

pub(super) struct Table {
    pub(super) name: String,
    pub(super) columns: Vec<Column>,
    /// The tables that it refers to, which may include itself.
    parents: Vec<String>,
}

pub(super) struct Column {
    pub(super) name: String,
    kind: Kind,
    is_key: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Integer,
    Real,
    Bytes,
}

/// The tables after the migration of this number, each after those that it refers to. They are read from
/// a scratch database, so that somebody else's tables in the real one are never taken for ours.
pub(super) async fn tables(version: i64) -> Result<Vec<Table>> {
    sqlx::any::install_default_drivers();
    let mut scratch = AnyConnection::connect("sqlite::memory:").await?;
    migrations::apply(version, &mut scratch, true).await?;
    let mut waiting = Vec::new();
    let names: Vec<String> = sqlx::query_scalar(SQLITE_TABLES)
        .fetch_all(&mut scratch)
        .await?;
    for name in names {
        if name != MIGRATIONS_TABLE {
            waiting.push(Table::describe(&mut scratch, name).await?);
        }
    }
    let mut ordered: Vec<Table> = Vec::new();
    while !waiting.is_empty() {
        let is_ready = |table: &Table| {
            let mut others = table.parents.iter().filter(|name| **name != table.name);
            others.all(|parent| ordered.iter().any(|done| done.name == *parent))
        };
        let next = waiting.iter().position(is_ready);
        let next = next
            .ok_or_else(|| Error::UnsupportedSchema("the foreign keys form a circle".to_owned()))?;
        ordered.push(waiting.remove(next));
    }
    Ok(ordered)
}

/// Every table that is there, whoever made it.
pub(super) async fn names(work: &mut Work<'_>) -> Result<Vec<String>> {
    let statement = match work {
        Work::Sqlite(_) => SQLITE_TABLES,
        Work::Postgres(_) => {
            "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema()
             ORDER BY tablename"
        }
    };
    work.column(statement).await
}

/// The last migration that the database has had. `None` if it is not Countersign's.
pub(super) async fn version(work: &mut Work<'_>) -> Result<Option<i64>> {
    let names = names(work).await?;
    if !names.iter().any(|name| name == MIGRATIONS_TABLE) {
        return Ok(None);
    }
    let last = work.column(
        "SELECT version FROM _sqlx_migrations
         WHERE EXISTS (SELECT 1 FROM _sqlx_migrations WHERE description = '0001_accounts')
         ORDER BY version DESC LIMIT 1",
    );
    Ok(last.await?.pop())
}

fn quoted<'a>(columns: impl Iterator<Item = &'a Column>) -> String {
    let names: Vec<_> = columns.map(|c| format!("\"{}\"", c.name)).collect();
    names.join(", ")
}

impl Table {
    async fn describe(scratch: &mut AnyConnection, name: String) -> Result<Self> {
        let described: Vec<(String, String, i64)> =
            sqlx::query_as("SELECT name, type, pk FROM pragma_table_info($1) ORDER BY cid")
                .bind(&name)
                .fetch_all(&mut *scratch)
                .await?;
        let columns = described.into_iter().map(|(column, kind, key)| {
            let kind = match kind.to_uppercase().as_str() {
                "TEXT" => Kind::Text,
                "BIGINT" => Kind::Integer,
                "DOUBLE PRECISION" => Kind::Real,
                "BYTEA" => Kind::Bytes,
                _ => {
                    return Err(Error::UnsupportedSchema(format!(
                        "{name}.{column} is of type {kind}"
                    )));
                }
            };
            Ok(Column {
                name: column,
                kind,
                is_key: key > 0,
            })
        });
        let columns = columns.collect::<Result<_>>()?;
        let parents = sqlx::query_scalar("SELECT \"table\" FROM pragma_foreign_key_list($1)")
            .bind(&name)
            .fetch_all(scratch)
            .await?;
        Ok(Self {
            name,
            columns,
            parents,
        })
    }

    pub(super) fn select(&self) -> String {
        let mut statement = format!(
            "SELECT {} FROM \"{}\"",
            quoted(self.columns.iter()),
            self.name
        );
        // A row that refers to another of its table is the younger one, with the higher number.
        if self.parents.contains(&self.name) {
            let key = quoted(self.columns.iter().filter(|column| column.is_key));
            statement.push_str(&format!(" ORDER BY {key}"));
        }
        statement
    }

    pub(super) fn insert(&self, rows: usize, into: &Location) -> String {
        let width = self.columns.len();
        // SQLite looks a numbered parameter up in a list, which is slow for a thousand of them.
        let mark = |index: usize| match into {
            Location::Sqlite(_) => "?".to_owned(),
            Location::Postgres(_) => format!("${}", index + 1),
        };
        let marks: Vec<String> = (0..rows * width).map(mark).collect();
        let rows: Vec<String> = marks.chunks(width).map(|row| row.join(", ")).collect();
        format!(
            "INSERT INTO \"{}\" ({}) VALUES ({})",
            self.name,
            quoted(self.columns.iter()),
            rows.join("), (")
        )
    }

    pub(super) fn encode(&self, row: &AnyRow) -> Result<Vec<Value>> {
        let value = |(index, column): (usize, &Column)| {
            Ok(match column.kind {
                Kind::Text => row.try_get::<Option<String>, _>(index)?.into(),
                Kind::Integer => row.try_get::<Option<i64>, _>(index)?.into(),
                Kind::Real => row.try_get::<Option<f64>, _>(index)?.into(),
                Kind::Bytes => {
                    let bytes = row.try_get::<Option<Vec<u8>>, _>(index)?;
                    bytes.map(|bytes| STANDARD.encode(bytes)).into()
                }
            })
        };
        self.columns.iter().enumerate().map(value).collect()
    }
}

impl Column {
    /// `None` if the value is not of the column's kind.
    pub(super) fn cell(&self, value: Value) -> Option<Cell> {
        Some(match (self.kind, value) {
            (Kind::Text, Value::Null) => Cell::Text(None),
            (Kind::Integer, Value::Null) => Cell::Integer(None),
            (Kind::Real, Value::Null) => Cell::Real(None),
            (Kind::Bytes, Value::Null) => Cell::Bytes(None),
            (Kind::Text, Value::String(text)) => Cell::Text(Some(text)),
            (Kind::Integer, Value::Number(number)) => Cell::Integer(Some(number.as_i64()?)),
            (Kind::Real, Value::Number(number)) => Cell::Real(Some(number.as_f64()?)),
            (Kind::Bytes, Value::String(text)) => Cell::Bytes(Some(STANDARD.decode(text).ok()?)),
            _ => return None,
        })
    }
}
