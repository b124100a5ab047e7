use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, PgConnection};
use url::Url;

pub(super) async fn statements(url: &Url) -> Result<Vec<String>, sqlx::Error> {
    let mut connection: PgConnection =
        super::connect(&url.as_str().parse::<PgConnectOptions>()?).await?;
    let statements = sqlx::query_scalar(include_str!("postgres.sql"))
        .fetch_all(&mut connection)
        .await?;
    connection.close().await?;
    Ok(statements)
}
