//! The schema, embedded in the binary. A released migration is never edited: add the next one.

use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AnyPool, SqlStr};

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
    "0008_products",
];

pub(super) async fn run(pool: &AnyPool) -> Result<()> {
    let migrations = (1..).zip(MIGRATIONS).map(|(version, (name, text))| {
        let text = SqlStr::from_static(text);
        Migration::new(version, (*name).into(), MigrationType::Simple, text, false)
    });
    let outcome = Migrator::with_migrations(migrations.collect())
        .run(pool)
        .await;
    outcome.map_err(|cause| match cause {
        MigrateError::VersionMissing(_) => Error::internal(
            "the database was written by a newer release of Countersign; run that release",
        ),
        cause => Error::Internal(format!("cannot prepare the database: {cause}")),
    })
}
