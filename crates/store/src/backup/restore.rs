//! Fills an empty database from a backup, in one transaction.

use std::path::Path;

use jiff::Timestamp;
use serde_json::Value;

use super::Summary;
use super::file::{Entry, Reader};
use super::schema::{self, MIGRATIONS_TABLE, Table};
use crate::standalone::{Standalone, Work};
use crate::{Error, Location, Result, migrations};

/// The setting that marks a restored database, with the time as JSON. No notice is sent while it is there.
pub const RESTORED_AT: &str = "restored_at";

const VALUES_PER_STATEMENT: usize = 2000;
const BYTES_PER_STATEMENT: usize = 4 << 20;

/// A backup of an older schema goes through the migrations. If anything fails, nothing changes.
pub async fn restore(location: &Location, path: &Path) -> Result<Summary> {
    // A bad file is refused before so much as a folder is created.
    let mut trial = Reader::open(path)?;
    while trial.next_entry()?.is_some() {}

    let _lock = location.lock().await?;
    let mut connection = location.connect("rwc").await?;
    let outcome = replace(&mut connection, location, path).await;
    connection.close().await.ok();
    outcome
}

async fn replace(connection: &mut Standalone, at: &Location, path: &Path) -> Result<Summary> {
    let mut reader = Reader::open(path)?;
    let version = reader.summary().schema;
    let tables = schema::tables(version).await?;
    // A replica that starts meanwhile waits.
    let mut tx = connection.begin_alone().await?;
    clear_if_unused(&mut tx).await?;
    migrations::run_to(version, &mut tx).await?;
    // The backup has its own copy of the rows that migrations insert.
    for table in tables.iter().rev() {
        tx.run(format!("DELETE FROM \"{}\"", table.name)).await?;
    }
    load(&mut tx, at, &tables, &mut reader).await?;
    // Under a new name, no search index takes this for the database that it has followed.
    tx.run("DELETE FROM settings WHERE name = 'installation'")
        .await?;
    if let Location::Postgres(_) = at {
        for table in &tables {
            tx.run(format!("ANALYZE \"{}\"", table.name)).await?;
        }
    }
    migrations::run_to(migrations::latest(), &mut tx).await?;
    let mark = format!(
        "INSERT INTO settings (name, value) VALUES ('{RESTORED_AT}', '\"{:.0}\"')
         ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        Timestamp::now()
    );
    tx.run(mark).await?;
    tx.commit().await?;
    Ok(reader.summary().clone())
}

/// Drops the tables of a server that was started and never used, and refuses any others.
async fn clear_if_unused(database: &mut Work<'_>) -> Result<()> {
    let refuse = |why: String| {
        let message = format!("the database is not empty: {why}. Restore into a new one.");
        Err(Error::Refused(message))
    };
    let version = schema::version(database).await?;
    let ours = match version {
        Some(version) if version > migrations::latest() => return Err(Error::TooNew),
        Some(version) => schema::tables(version).await?,
        None => Vec::new(),
    };
    for name in schema::names(database).await? {
        let is_ledger = version.is_some() && name == MIGRATIONS_TABLE;
        if !is_ledger && !ours.iter().any(|table| table.name == name) {
            return refuse(format!("it has a table `{name}` that is not Countersign's"));
        }
    }
    if version.is_none() {
        return Ok(());
    }
    // Every write of a user is counted here. Updating the row also takes the write lock.
    let count = "UPDATE counters SET value = value WHERE name = 'events' RETURNING value";
    let events: Vec<i64> = database.column(count).await?;
    if events != [0] {
        return refuse("it holds a catalog that has been used".to_owned());
    }
    let names = ours.iter().rev().map(|table| table.name.as_str());
    for name in names.chain([MIGRATIONS_TABLE]) {
        database.run(format!("DROP TABLE \"{name}\"")).await?;
    }
    Ok(())
}

async fn load(
    database: &mut Work<'_>,
    at: &Location,
    tables: &[Table],
    reader: &mut Reader,
) -> Result<()> {
    let mut entry = reader.next_entry()?;
    let mut missing: Vec<&Table> = tables.iter().collect();
    while let Some(Entry::Table { name, columns }) = &entry {
        let fits = |table: &&Table| {
            table.name == *name && table.columns.iter().map(|column| &column.name).eq(columns)
        };
        let place = missing.iter().position(fits);
        let place = place.ok_or_else(|| reader.damaged(format!("`{name}` is not as expected")))?;
        let table = missing.remove(place);
        let (mut rows, mut bytes) = (Vec::new(), 0);
        loop {
            entry = reader.next_entry()?;
            let Some(Entry::Row(row)) = &mut entry else {
                break;
            };
            bytes += row.len();
            rows.push(std::mem::take(row));
            if bytes >= BYTES_PER_STATEMENT
                || rows.len() * table.columns.len() >= VALUES_PER_STATEMENT
            {
                insert(database, at, table, std::mem::take(&mut rows)).await?;
                bytes = 0;
            }
        }
        if !rows.is_empty() {
            insert(database, at, table, rows).await?;
        }
    }
    match missing.first() {
        Some(table) => Err(reader.damaged(format!("it lacks `{}`", table.name))),
        None => Ok(()),
    }
}

async fn insert(
    database: &mut Work<'_>,
    at: &Location,
    table: &Table,
    rows: Vec<Vec<u8>>,
) -> Result<()> {
    let misfit = || {
        let name = &table.name;
        let message = format!("a row of `{name}` does not fit its columns. Nothing was changed.");
        Error::Refused(message)
    };
    let statement = table.insert(rows.len(), at);
    let mut cells = Vec::new();
    for row in rows {
        let values: Vec<Value> = serde_json::from_slice(&row).map_err(|_| misfit())?;
        if values.len() != table.columns.len() {
            return Err(misfit());
        }
        for (column, value) in table.columns.iter().zip(values) {
            cells.push(column.cell(value).ok_or_else(misfit)?);
        }
    }
    database.run_with(statement, cells).await
}
