//! One snapshot of a database as a file, which SQLite and PostgreSQL can both be filled from.

mod file;
mod restore;
mod schema;

use std::collections::BTreeMap;
use std::path::Path;

use futures_util::TryStreamExt;
use jiff::Timestamp;

use crate::{Error, Location, Result, migrations};
use file::{Header, Writer};
pub use restore::{RESTORED_AT, restore};

/// What a backup holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Summary {
    pub taken_at: Timestamp,
    /// The number of the last migration.
    pub schema: i64,
    /// How many rows each table has.
    pub rows: BTreeMap<String, u64>,
}

/// Writes the database as it is at one moment. Servers go on writing meanwhile, and the database
/// is not upgraded. The file appears whole or not at all.
pub async fn back_up(location: &Location, path: &Path) -> Result<Summary> {
    location.require_existing()?;
    let mut connection = location.connect("rw").await?;
    let mut snapshot = connection.begin_snapshot().await?;
    let version = schema::version(&mut snapshot).await?;
    let version = version.ok_or_else(|| {
        Error::Refused("no Countersign server has ever run on this database.".to_owned())
    })?;
    if version > migrations::latest() {
        return Err(Error::TooNew);
    }
    let mut writer = Writer::create(path, Header::new(version))?;
    for table in schema::tables(version).await? {
        writer.begin_table(&table)?;
        let mut rows = snapshot.rows(table.select());
        while let Some(row) = rows.try_next().await? {
            writer.row(table.encode(&row)?)?;
        }
    }
    snapshot.commit().await?;
    connection.close().await?;
    writer.finish()
}
