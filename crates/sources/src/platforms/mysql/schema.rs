use sqlx::mysql::MySqlRow;
use sqlx::{AssertSqlSafe, Connection, MySqlConnection, Row};
use url::Url;

use super::connection::connect_options;
use super::dialect::MySqlSql;
use crate::Dialect;
use crate::driver::ddl;

const TABLES: &str = "SELECT table_name, table_type FROM information_schema.tables
    WHERE table_schema = DATABASE() AND table_type NOT IN ('SEQUENCE', 'TEMPORARY')
    ORDER BY table_type LIKE '%VIEW', table_name";
/// Empty for a user without `SHOW VIEW`. The tables are read without their database's name.
const QUERY: &str = "SELECT REPLACE(view_definition, CONCAT('`', table_schema, '`.'), '')
    FROM information_schema.views WHERE table_schema = DATABASE() AND table_name = ?";
const COLUMNS: &str = "SELECT column_name, column_type, is_nullable FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = ? ORDER BY ordinal_position";

pub(super) async fn statements(url: &Url) -> Result<Vec<String>, sqlx::Error> {
    let mut connection: MySqlConnection = ddl::connect(&connect_options(url)?).await?;
    let mut statements = Vec::new();
    for table in sqlx::query(TABLES).fetch_all(&mut connection).await? {
        let name = text(&table, 0)?;
        if text(&table, 1)?.ends_with("VIEW") {
            let columns = sqlx::query(COLUMNS)
                .bind(&name)
                .fetch_all(&mut connection)
                .await?;
            let columns = columns.iter().map(column).collect::<Result<Vec<_>, _>>()?;
            let statement = format!(
                "CREATE VIEW {} ({})",
                MySqlSql.name(&name),
                columns.join(", ")
            );
            let query = sqlx::query(QUERY)
                .bind(&name)
                .fetch_optional(&mut connection)
                .await?;
            let query = query.and_then(|row| text(&row, 0).ok());
            statements.push(ddl::with_query(statement, query.as_deref()));
        } else {
            let show = AssertSqlSafe(format!("SHOW CREATE TABLE {}", MySqlSql.name(&name)));
            statements.push(text(
                &sqlx::raw_sql(show).fetch_one(&mut connection).await?,
                1,
            )?);
        }
    }
    connection.close().await?;
    Ok(statements)
}

fn column(row: &MySqlRow) -> Result<String, sqlx::Error> {
    let nullability = if text(row, 2)? == "NO" {
        " NOT NULL"
    } else {
        ""
    };
    Ok(format!(
        "{} {}{nullability}",
        MySqlSql.name(&text(row, 0)?),
        text(row, 1)?
    ))
}

/// Servers differ on whether these columns are text or binary.
fn text(row: &MySqlRow, index: usize) -> Result<String, sqlx::Error> {
    Ok(String::from_utf8_lossy(row.try_get_unchecked(index)?).into_owned())
}
