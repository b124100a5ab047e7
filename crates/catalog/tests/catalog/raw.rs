//! The database itself, past the catalog.

use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Row};
use testing::{Engine, TestDatabase};

pub async fn execute(database: &TestDatabase, statement: &str) -> sqlx::Result<u64> {
    let mut connection = AnyConnection::connect(&database.url()).await?;
    let query = sqlx::query(AssertSqlSafe(statement.to_owned()));
    Ok(query.execute(&mut connection).await?.rows_affected())
}

/// Runs again the statement of a migration that starts with these words.
pub async fn replay(database: &TestDatabase, migration: &str, start: &str) {
    let rest = &migration[migration.find(start).expect("the statement")..];
    execute(database, rest.split(';').next().unwrap())
        .await
        .unwrap();
}

/// Every row of every table, as sorted lines of text.
pub async fn dump(database: &TestDatabase) -> Vec<String> {
    let mut connection = AnyConnection::connect(&database.url()).await.unwrap();
    let tables = match database.engine() {
        Engine::Sqlite => "SELECT name FROM sqlite_master WHERE type = 'table'",
        Engine::Postgres => {
            "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema()"
        }
    };
    let tables: Vec<String> = sqlx::query_scalar(tables)
        .fetch_all(&mut connection)
        .await
        .unwrap();
    let mut lines = Vec::new();
    for table in tables.iter().filter(|table| !table.starts_with('_')) {
        let query = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table}")));
        for row in query.fetch_all(&mut connection).await.unwrap() {
            let cells: Vec<String> = (0..row.len()).map(|index| cell(&row, index)).collect();
            lines.push(format!("{table}: {}", cells.join(" | ")));
        }
    }
    assert!(lines.iter().any(|line| line.starts_with("counters")));
    lines.sort();
    lines
}

fn cell(row: &AnyRow, index: usize) -> String {
    let number = || {
        row.try_get::<i64, _>(index)
            .map(|number| number.to_string())
    };
    let bytes = || {
        row.try_get::<Vec<u8>, _>(index)
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    };
    row.try_get::<String, _>(index)
        .or_else(|_| number())
        .or_else(|_| bytes())
        .unwrap_or_default()
}
