use sqlx::{AssertSqlSafe, Connection, PgConnection};
use url::Url;

use super::connection::options;
use crate::driver::ddl;
use crate::own_queries::with_tag;

pub(super) async fn statements(url: &Url) -> Result<Vec<String>, sqlx::Error> {
    let mut connection: PgConnection = ddl::connect(&options(url)?).await?;
    // The catalog leaves out the schema of whatever is on the user's search path.
    let mut transaction = connection.begin().await?;
    sqlx::raw_sql("SET LOCAL search_path = pg_catalog; SET LOCAL extra_float_digits = 2")
        .execute(&mut *transaction)
        .await?;
    let query = with_tag(include_str!("schema.sql"));
    let rows: Vec<(String, Option<String>)> = sqlx::query_as(AssertSqlSafe(query))
        .fetch_all(&mut *transaction)
        .await?;
    transaction.rollback().await?;
    connection.close().await?;
    let statement =
        |(text, query): (String, Option<String>)| ddl::with_query(text, query.as_deref());
    Ok(rows.into_iter().map(statement).collect())
}
