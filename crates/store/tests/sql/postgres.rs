//! What PostgreSQL makes of a statement.

use std::collections::BTreeSet;
use std::io::Write;

use sqlx::{AssertSqlSafe, Connection, PgConnection, Row};
use store::{Database, Location};

use crate::Plan;
use crate::statements::Statement;

/// As on the server's connections. The planner then scans a table only where no index can serve.
/// Which index it takes depends on estimates, so SQLite's plan is the stricter test.
const PLANNING: &str = "SET enable_seqscan = off; SET jit = off";

pub struct Postgres {
    connection: PgConnection,
    schema: String,
}

impl Postgres {
    /// `None` if there is no PostgreSQL to test on.
    pub async fn migrated(test: &str) -> Option<Self> {
        let Ok(url) = std::env::var("COUNTERSIGN_TEST_POSTGRES_URL") else {
            let why = "COUNTERSIGN_TEST_POSTGRES_URL is not set; scripts/test sets it";
            assert!(std::env::var_os("COUNTERSIGN_NO_SKIPS").is_none(), "{why}");
            // Written directly, because the test harness hides what `eprintln!` prints.
            _ = writeln!(std::io::stderr(), "SKIPPED {test} on PostgreSQL: {why}");
            return None;
        };
        let schema = format!("test_{}_{test}", std::process::id());
        let joint = if url.contains('?') { '&' } else { '?' };
        let url = format!("{url}{joint}options=-csearch_path%3D{schema}");
        let connection = PgConnection::connect(&url).await.unwrap();
        let create = format!("DROP SCHEMA IF EXISTS {schema} CASCADE; CREATE SCHEMA {schema}");
        let mut postgres = Self { connection, schema };
        postgres.run(format!("{create}; {PLANNING}")).await.unwrap();
        let database = Database::open(&Location::Postgres(url)).await;
        database.unwrap().close().await;
        Some(postgres)
    }

    pub async fn remove(mut self) {
        let drop = format!("DROP SCHEMA {} CASCADE", self.schema);
        self.run(drop).await.unwrap();
    }

    async fn run(&mut self, text: String) -> sqlx::Result<Vec<String>> {
        let rows = sqlx::raw_sql(AssertSqlSafe(text)).fetch_all(&mut self.connection);
        rows.await?.iter().map(|row| row.try_get(0)).collect()
    }

    pub async fn plan(&mut self, statement: &Statement) -> Plan {
        let explain = format!("EXPLAIN {}", with_values(&statement.text));
        let steps = self.run(explain).await?;
        let scans = steps.iter().filter_map(|step| {
            let (_, rest) = step.split_once("Seq Scan on ")?;
            rest.split(' ').next().map(str::to_owned)
        });
        Ok(BTreeSet::from_iter(scans))
    }
}

/// The source does not tell a parameter's type. `'1'` is a text, a number and bytes alike.
fn with_values(text: &str) -> String {
    let parts = text.split('$');
    let parts = parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit()));
    Vec::from_iter(parts).join("'1'")
}
