//! How platforms differ in the way that SQL is written.

use contract::address::Place;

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

    /// A CTE may read itself without the word `RECURSIVE`.
    pub fn implies_recursion(self) -> bool {
        matches!(self, Oracle | Snowflake | Sqlite | SqlServer)
    }

    /// It stores names without quotes in lower case, and names a column after its function.
    pub fn is_like_postgres(self) -> bool {
        matches!(self, Postgres | Redshift)
    }
}
