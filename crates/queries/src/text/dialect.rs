//! How platforms differ in the way that SQL is written.

use contract::address::Place;
use sqlparser::ast::Ident;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Dialect {
    #[default]
    Unknown,
    BigQuery,
    ClickHouse,
    DuckDb,
    MySql,
    Oracle,
    Postgres,
    Redshift,
    Snowflake,
    Spark,
    Sqlite,
    SqlServer,
    Trino,
}

use Dialect::*;

/// Whether a platform of this name is known to write SQL in a way of its own.
pub fn is_dialect(platform: &str) -> bool {
    Dialect::of(platform) != Unknown
}

impl Dialect {
    pub fn of(platform: &str) -> Self {
        match Place::on(platform).platform.as_deref().unwrap_or_default() {
            "bigquery" => BigQuery,
            "clickhouse" => ClickHouse,
            "duckdb" | "motherduck" => DuckDb,
            "mysql" | "starrocks" | "doris" => MySql,
            "oracle" => Oracle,
            "postgres" => Postgres,
            "redshift" => Redshift,
            "snowflake" => Snowflake,
            "spark" | "sparksql" | "databricks" | "hive" | "impala" => Spark,
            "sqlite" => Sqlite,
            "sqlserver" | "tsql" => SqlServer,
            "trino" | "presto" | "athena" => Trino,
            _ => Unknown,
        }
    }

    pub fn has_backslash_escapes(self) -> bool {
        matches!(
            self,
            BigQuery | ClickHouse | MySql | Redshift | Snowflake | Spark
        )
    }

    pub fn has_double_quoted_strings(self) -> bool {
        matches!(self, BigQuery | MySql | Spark)
    }

    /// SQLite takes a name in double quotes for a string if there is no such column.
    pub fn may_double_quote_strings(self) -> bool {
        self.has_double_quoted_strings() || matches!(self, Unknown | Sqlite)
    }

    pub fn has_dollar_quotes(self) -> bool {
        matches!(
            self,
            Unknown | DuckDb | Postgres | Redshift | Snowflake | Spark
        )
    }

    pub fn has_hash_comments(self) -> bool {
        matches!(self, BigQuery | ClickHouse | MySql)
    }

    pub fn nests_comments(self) -> bool {
        matches!(self, DuckDb | Postgres | Redshift | Spark | SqlServer)
    }

    /// A table's name alone may stand for its whole row.
    pub fn has_row_values(self) -> bool {
        matches!(self, Unknown | BigQuery | DuckDb | Postgres)
    }

    /// `x IN name` may read a table.
    pub fn has_in_table(self) -> bool {
        matches!(self, Unknown | ClickHouse | Sqlite)
    }

    /// Whether two names of one spelling in lower case are surely the same.
    pub fn is_same_name(self, a: &Ident, b: &Ident) -> bool {
        let stored = |name: &Ident| match (name.quote_style, self) {
            (Some('"'), _) | (_, ClickHouse) => name.value.clone(),
            (_, Snowflake | Oracle) => name.value.to_uppercase(),
            _ => name.value.to_lowercase(),
        };
        (a.value == b.value && a.quote_style == b.quote_style)
            || !matches!(self, Unknown | ClickHouse | Oracle | Postgres | Snowflake)
            || stored(a) == stored(b)
    }

    /// A CTE may read itself without the word `RECURSIVE`.
    pub fn implies_recursion(self) -> bool {
        matches!(self, Oracle | Snowflake | Sqlite | SqlServer)
    }

    /// It stores names without quotes in lower case, and names a column after its function.
    pub fn is_like_postgres(self) -> bool {
        matches!(self, Postgres | Redshift)
    }
}
