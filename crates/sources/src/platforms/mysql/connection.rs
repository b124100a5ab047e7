use std::time::Duration;

use sqlx::error::DatabaseError;
use sqlx::mysql::{MySqlConnectOptions, MySqlDatabaseError};
use sqlx::{AssertSqlSafe, Connection as _, Executor, MySqlConnection, Row as _};
use url::Url;

use super::NAME_A_DATABASE;
use super::dialect::MySqlSql;
use crate::driver::{
    Cancelling, Driver, Refusal, Session, in_transaction, is_server_state, millis,
};
use crate::own_queries::with_tag;
use crate::{Connection, Dialect, Error, Precision, QueryError, Row, Storage};

pub struct MySqlDriver {
    connection: MySqlConnection,
    url: Url,
    id: u64,
}

pub fn connect_options(url: &Url) -> Result<MySqlConnectOptions, sqlx::Error> {
    let options: MySqlConnectOptions = url.as_str().parse()?;
    Ok(match (url.password(), std::env::var("MYSQL_PWD")) {
        (None, Ok(password)) => options.password(&password),
        _ => options,
    })
}

impl MySqlDriver {
    pub async fn connect(url: &Url, timeout: Duration) -> Result<Self, sqlx::Error> {
        let mut connection = MySqlConnection::connect_with(&connect_options(url)?).await?;
        // MariaDB and MySQL each know only their own setting.
        let seconds = millis(timeout) as f64 / 1e3;
        let mariadb = format!("SET SESSION max_statement_time = {seconds}");
        if connection.execute(AssertSqlSafe(mariadb)).await.is_err() {
            let mysql = format!("SET SESSION max_execution_time = {}", millis(timeout));
            connection.execute(AssertSqlSafe(mysql)).await?;
        }
        connection
            .execute("SET SESSION TRANSACTION READ ONLY")
            .await?;
        let id = connection
            .fetch_one("SELECT CAST(CONNECTION_ID() AS UNSIGNED)")
            .await?;
        Ok(Self {
            id: id.try_get_unchecked(0)?,
            url: url.clone(),
            connection,
        })
    }
}

impl Driver for MySqlDriver {
    const DIALECT: &'static dyn Dialect = &MySqlSql;
    const HAS_SCHEMAS: bool = false;

    async fn read(
        &mut self,
        sql: &str,
        max_rows: usize,
        has_begun: &mut bool,
    ) -> Result<Vec<Row>, sqlx::Error> {
        let begin = "START TRANSACTION READ ONLY";
        in_transaction::<sqlx::MySql>(
            &mut self.connection,
            begin,
            &with_tag(sql),
            max_rows,
            has_begun,
        )
        .await
    }

    fn canceller(&self) -> Cancelling {
        let (url, kill) = (self.url.clone(), format!("KILL QUERY {}", self.id));
        Box::pin(async move {
            let mut other = MySqlConnection::connect_with(&connect_options(&url)?).await?;
            other.execute(AssertSqlSafe(kill)).await?;
            other.close().await
        })
    }

    fn classify(error: &dyn DatabaseError) -> Refusal {
        let own = error.try_downcast_ref::<MySqlDatabaseError>();
        match own.map(MySqlDatabaseError::number) {
            Some(1969 | 3024) => Refusal::Timeout,
            _ if is_server_state(error) => Refusal::Server,
            _ => Refusal::Query,
        }
    }

    fn columns_query(schema: Option<&str>, name: &str) -> String {
        format!(
            "SELECT table_schema, table_name, column_name, column_type, data_type
            FROM information_schema.columns WHERE table_schema = {} AND lower(table_name) = lower({name})
            ORDER BY table_name, ordinal_position",
            schema.unwrap_or("DATABASE()")
        )
    }

    fn storage(base_type: &str) -> Storage {
        match base_type {
            "bit" | "tinyint" | "smallint" | "mediumint" | "int" | "bigint" | "year" => {
                Storage::Integer
            }
            "decimal" => Storage::Decimal,
            "float" => Storage::Float(Precision::Single),
            "double" => Storage::Float(Precision::Double),
            "char" | "varchar" | "tinytext" | "text" | "mediumtext" | "longtext" => Storage::Text,
            "date" => Storage::Date,
            "timestamp" => Storage::Timestamp { zoned: true },
            "datetime" => Storage::Timestamp { zoned: false },
            "time" => Storage::Time,
            "json" => Storage::Json,
            _ => Storage::Other,
        }
    }

    fn check_address(session: &mut Session<Self>) -> Result<(), QueryError> {
        if session.query("SELECT DATABASE()")? != [[None]] {
            return Ok(());
        }
        let message = format!("`{}` names no database", session.name);
        Err(QueryError::Fatal(Error::unclear(message, NAME_A_DATABASE)))
    }
}
