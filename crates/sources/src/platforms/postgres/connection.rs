use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use sqlx::error::DatabaseError;
use sqlx::postgres::{PgConnectOptions, PgDatabaseError};
use sqlx::{Connection, PgConnection};
use url::Url;

use super::dialect::PostgresSql;
use crate::driver::{
    Cancelling, Driver, Refusal, Session, in_transaction, is_server_state, millis,
};
use crate::own_queries::inside_tag;
use crate::{Dialect, Precision, QueryError, Row, Storage};

pub struct PostgresDriver {
    connection: PgConnection,
    /// The statements that begin each transaction.
    begin: String,
    url: Url,
    /// The application's name in its transactions. Behind a pooler, a process id may be another's.
    name: String,
}

impl PostgresDriver {
    pub async fn connect(
        url: &Url,
        schema: Option<&str>,
        timeout: Duration,
    ) -> Result<Self, sqlx::Error> {
        let name = format!("countersign {:016x}", RandomState::new().hash_one(()));
        let begin = begin(schema, timeout);
        Ok(Self {
            connection: PgConnection::connect_with(&options(url)?).await?,
            begin: format!("{begin}; SET LOCAL application_name = '{name}'"),
            url: url.clone(),
            name,
        })
    }

    /// The catalog leaves out the schema of whatever is on the search path.
    pub fn with_whole_names(mut self) -> Self {
        self.begin += "; SET LOCAL search_path = pg_catalog";
        self
    }
}

/// PgBouncer refuses `extra_float_digits` at the start, and would hand a named statement on to the
/// next client.
pub(super) fn options(url: &Url) -> Result<PgConnectOptions, sqlx::Error> {
    let options: PgConnectOptions = url.as_str().parse()?;
    Ok(options.extra_float_digits(None).statement_cache_capacity(0))
}

/// Every setting is local, so that none stays behind on a pooled connection. Without
/// `row_security`, a query that a policy would filter is an error.
fn begin(schema: Option<&str>, timeout: Duration) -> String {
    let begin = format!(
        "BEGIN READ ONLY; SET LOCAL statement_timeout = {}; SET LOCAL TIME ZONE 'UTC'; \
         SET LOCAL standard_conforming_strings = on; SET LOCAL row_security = off; \
         SET LOCAL extra_float_digits = 2",
        millis(timeout)
    );
    let Some(schema) = schema else {
        return begin;
    };
    let first = PostgresSql.string(&PostgresSql.name(schema));
    format!(
        "{begin}; SELECT set_config('search_path', {first} || ',' || current_setting('search_path'), true)"
    )
}

/// The paths into the type of the column `a`, through domains, arrays and composite types.
const MEMBERS: &str = "WITH RECURSIVE m (path, kind) AS (
        SELECT jsonb_build_array(), a.atttypid
        UNION ALL SELECT m.path || s.step, s.kind FROM m JOIN pg_catalog.pg_type y ON y.oid = m.kind, LATERAL (
            SELECT jsonb_build_array(), y.typbasetype WHERE y.typbasetype <> 0
            UNION ALL SELECT CAST('[null]' AS jsonb), y.typelem WHERE y.typcategory = 'A' AND y.typbasetype = 0
            UNION ALL SELECT jsonb_build_array(f.attname), f.atttypid FROM pg_catalog.pg_attribute f
            WHERE f.attrelid = y.typrelid AND f.attnum > 0 AND NOT f.attisdropped
        ) AS s (step, kind)
    ) SELECT CAST(jsonb_agg(path) AS text) FROM m";

impl Driver for PostgresDriver {
    const DIALECT: &'static dyn Dialect = &PostgresSql;
    const HAS_SCHEMAS: bool = true;

    async fn read(
        &mut self,
        sql: &str,
        max_rows: usize,
        has_begun: &mut bool,
    ) -> Result<Vec<Row>, sqlx::Error> {
        let Self {
            connection, begin, ..
        } = self;
        let sql = inside_tag(sql);
        in_transaction::<sqlx::Postgres>(connection, begin, &sql, max_rows, has_begun).await
    }

    fn canceller(&self) -> Cancelling {
        let url = self.url.clone();
        let cancel = format!(
            "SELECT pg_cancel_backend(pid) FROM pg_catalog.pg_stat_activity WHERE application_name = '{}'",
            self.name
        );
        Box::pin(async move {
            let mut other = PgConnection::connect_with(&options(&url)?).await?;
            sqlx::raw_sql(sqlx::AssertSqlSafe(cancel))
                .execute(&mut other)
                .await?;
            other.close().await
        })
    }

    fn classify(error: &dyn DatabaseError) -> Refusal {
        // The code is that of any missing right, so the place in the server's source tells it
        // apart in every language.
        let own = error.try_downcast_ref::<PgDatabaseError>();
        let is_row_security = own.is_some_and(|own| own.routine() == Some("check_enable_rls"));
        let is_denied = |kind: &&str| {
            let start = format!("permission denied for {kind} ");
            error.message().starts_with(&start)
        };
        if error.code().as_deref() == Some("57014") {
            Refusal::Timeout
        } else if is_row_security {
            Refusal::HiddenRows("connect as a user with BYPASSRLS")
        } else if is_server_state(error)
            || ["table", "view", "materialized view"].iter().any(is_denied)
        {
            Refusal::Server
        } else {
            Refusal::Query
        }
    }

    fn columns_query(schema: Option<&str>, name: &str) -> String {
        format!(
            "SELECT n.nspname, c.relname, a.attname, format_type(a.atttypid, a.atttypmod),
                CASE WHEN b.typcategory IN ('A', 'C') THEN 'nested' ELSE b.typname END,
                CASE WHEN b.typcategory IN ('A', 'C') THEN ({MEMBERS}) END
            FROM pg_catalog.pg_class c
            JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
            JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
            JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
            JOIN pg_catalog.pg_type b ON b.oid = COALESCE(NULLIF(t.typbasetype, 0), t.oid)
            WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND lower(c.relname) = lower({name}) AND {}
            ORDER BY n.nspname, c.relname, a.attnum",
            schema.map_or("pg_table_is_visible(c.oid)".into(), |schema| {
                format!("lower(n.nspname) = lower({schema})")
            })
        )
    }

    fn storage(base_type: &str) -> Storage {
        match base_type {
            "int2" | "int4" | "int8" => Storage::Integer,
            "numeric" => Storage::Decimal,
            "float4" => Storage::Float(Precision::Single),
            "float8" => Storage::Float(Precision::Double),
            "bool" => Storage::Boolean,
            "text" | "varchar" | "bpchar" | "char" => Storage::Text,
            "date" => Storage::Date,
            "timestamptz" => Storage::Timestamp { zoned: true },
            "timestamp" => Storage::Timestamp { zoned: false },
            "time" | "timetz" => Storage::Time,
            "json" | "jsonb" => Storage::Json,
            "nested" => Storage::Nested,
            _ => Storage::Other,
        }
    }

    fn check_address(_: &mut Session<Self>) -> Result<(), QueryError> {
        Ok(())
    }
}
