//! The schema, embedded in the binary. A released migration is never edited: add the next one.

use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AnyConnection, AssertSqlSafe, SqlSafeStr, SqlStr};

use crate::{Error, Result};

macro_rules! migrations {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../../migrations/", $name, ".sql")))),*]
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
];

/// The number of the last migration.
pub(crate) fn latest() -> i64 {
    MIGRATIONS.len() as i64
}

pub(crate) fn too_new() -> Error {
    Error::internal("the database was written by a newer release of Countersign; run that release")
}

pub(crate) async fn run_to(last: i64, connection: &mut AnyConnection) -> Result<()> {
    let is_sqlite = connection.backend_name() == "SQLite";
    let migrations = (1..=last).zip(MIGRATIONS).map(|(version, (name, text))| {
        // On SQLite, a table with this mark keeps its rows in the order of its key.
        let text = match is_sqlite {
            true => AssertSqlSafe(text.replace("/* clustered */", "WITHOUT ROWID")).into_sql_str(),
            false => SqlStr::from_static(text),
        };
        Migration::new(version, (*name).into(), MigrationType::Simple, text, false)
    });
    let outcome = Migrator::with_migrations(migrations.collect())
        .run_direct(None, connection, false)
        .await;
    outcome.map_err(|cause| match cause {
        MigrateError::VersionMissing(_) => too_new(),
        cause => Error::Internal(format!("cannot prepare the database: {cause}")),
    })
}
