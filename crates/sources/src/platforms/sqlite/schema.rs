use std::path::Path;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{Connection, SqliteConnection};

use crate::driver::ddl;

/// SQLite keeps each statement as it was written, comments included, but not a view's columns.
const STATEMENTS: &str = r#"
    SELECT CASE s.type
        WHEN 'view' THEN format('CREATE VIEW "%w" (%s)', s.name, (
            SELECT group_concat(format('"%w" %s', c.name, c.type), ', ') FROM pragma_table_info(s.name) c
        ))
        ELSE s.sql
    END, iif(s.type = 'view', s.sql, '')
    FROM sqlite_schema s
    WHERE s.sql IS NOT NULL AND s.type <> 'trigger' AND s.name NOT GLOB 'sqlite_*'
        AND s.tbl_name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')
    ORDER BY s.type = 'index', s.type = 'view', s.name"#;

pub(super) async fn statements(path: &Path) -> Result<Vec<String>, sqlx::Error> {
    std::fs::metadata(path)?;
    let mut connection: SqliteConnection =
        ddl::connect(&SqliteConnectOptions::new().filename(path).read_only(true)).await?;
    let rows: Vec<(String, String)> = sqlx::query_as(STATEMENTS)
        .fetch_all(&mut connection)
        .await?;
    connection.close().await?;
    let statement = |(text, view): (String, String)| ddl::with_query(text, query_of(&view));
    Ok(rows.into_iter().map(statement).collect())
}

/// What follows the first `AS` of a view's statement.
fn query_of(view: &str) -> Option<&str> {
    let mut end = 0;
    view.split_inclusive(char::is_whitespace).find(|word| {
        end += word.len();
        word.trim().eq_ignore_ascii_case("as")
    })?;
    Some(&view[end..])
}
