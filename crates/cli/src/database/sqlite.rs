use std::path::Path;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{Connection, SqliteConnection};

/// SQLite keeps each statement as it was written, comments included, but not a view's columns.
const STATEMENTS: &str = r#"
    SELECT CASE s.type
        WHEN 'view' THEN format('CREATE VIEW "%w" (%s)', s.name, (
            SELECT group_concat(format('"%w" %s', c.name, c.type), ', ') FROM pragma_table_info(s.name) c
        ))
        ELSE s.sql
    END
    FROM sqlite_schema s
    WHERE s.sql IS NOT NULL AND s.type <> 'trigger' AND s.name NOT GLOB 'sqlite_*'
        AND s.tbl_name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')
    ORDER BY s.type = 'index', s.name"#;

pub(super) async fn statements(path: &Path) -> Result<Vec<String>, sqlx::Error> {
    std::fs::metadata(path)?;
    let mut connection: SqliteConnection =
        super::connect(&SqliteConnectOptions::new().filename(path).read_only(true)).await?;
    let statements = sqlx::query_scalar(STATEMENTS)
        .fetch_all(&mut connection)
        .await?;
    connection.close().await?;
    Ok(statements)
}
