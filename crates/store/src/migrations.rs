//! The schema, embedded in the binary. A released migration is never edited: add the next one.

use sqlx::migrate::{Migrate, MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AssertSqlSafe, SqlSafeStr, SqlStr};

use crate::standalone::{Standalone, Work};
use crate::{Error, Location, Result};

macro_rules! migrations {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../migrations/", $name, ".sql")))),*]
    };
}

const MIGRATIONS: &[(&str, &str)] = migrations![
    "0001_accounts",
    "0002_contracts",
    "0003_proposals",
    "0004_health",
    "0005_deliveries",
    "0006_governance",
    "0007_lineage_and_glossary",
    "0008_registry",
    "0009_products",
    "0010_indexes",
    "0011_incidents",
    "0012_evidence",
    "0013_protection",
    "0014_schema_identity",
    "0015_secrets",
    "0016_forms",
    "0017_products_and_requests",
    "0018_proposers",
    "0019_decisions",
    "0020_tasks",
    "0021_suspects",
    "0022_lookups",
    "0023_purged_schemas",
    "0024_change_sets",
    "0025_apply",
    "0026_commit_statuses",
    "0027_coverage",
    "0028_readers",
    "0029_field_lineage",
    "0030_monitors",
    "0031_paces_and_guids",
    "0032_destinations",
    "0033_monte_carlo",
    "0034_namesakes",
];

/// Each one's number, which starts its name, with the name and the text.
fn numbered() -> impl Iterator<Item = (i64, &'static str, &'static str)> {
    MIGRATIONS.iter().map(|&(name, text)| {
        let number = name[..4].parse().expect("a name starts with four digits");
        (number, name, text)
    })
}

/// The number of the last migration.
pub(crate) fn latest() -> i64 {
    numbered().map(|(number, ..)| number).max().unwrap_or(0)
}

/// On a plain connection, whose failure names the cause. A pool would retry in silence.
pub(crate) async fn run(location: &Location) -> Result<()> {
    let mut connection = location.connect("rwc").await?;
    if let Standalone::Sqlite(sqlite) = &mut connection {
        sqlx::query("PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL")
            .execute(&mut *sqlite)
            .await?;
        apply(latest(), sqlite, true).await?;
    } else {
        let mut work = connection.begin_alone().await?;
        run_to(latest(), &mut work).await?;
        work.commit().await?;
    }
    connection.close().await
}

pub(crate) async fn run_to(last: i64, work: &mut Work<'_>) -> Result<()> {
    match work {
        Work::Sqlite(transaction) => apply(last, &mut **transaction, true).await,
        Work::Postgres(transaction) => apply(last, &mut **transaction, false).await,
    }
}

/// The caller keeps others out. sqlx's own lock belongs to a session, which a pooler hands on.
pub(crate) async fn apply(last: i64, connection: &mut impl Migrate, is_sqlite: bool) -> Result<()> {
    let wanted = numbered().filter(|(version, ..)| *version <= last);
    let migrations = wanted.map(|(version, name, text)| {
        // On SQLite, a table with this mark keeps its rows in the order of its key.
        let text = match is_sqlite {
            true => AssertSqlSafe(text.replace("/* clustered */", "WITHOUT ROWID")).into_sql_str(),
            false => SqlStr::from_static(text),
        };
        Migration::new(version, name.into(), MigrationType::Simple, text, false)
    });
    let mut migrator = Migrator::with_migrations(migrations.collect());
    migrator.set_locking(false);
    let outcome = migrator.run_direct(None, connection, false).await;
    outcome.map_err(|cause| match cause {
        MigrateError::VersionMissing(_) => Error::TooNew,
        cause => Error::Migration(cause),
    })
}
