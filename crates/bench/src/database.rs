//! What years of use leave behind, written as rows: a million runs through the API would take
//! most of an hour.

use std::ops::Range;

use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use crate::Result;
use crate::company::Company;

const HISTORY: &str = include_str!("history.sql");
const READERS: &str = include_str!("readers.sql");

pub struct Database {
    connection: AnyConnection,
    is_postgres: bool,
}

impl Database {
    pub async fn open(url: &str) -> Result<Self> {
        sqlx::any::install_default_drivers();
        Ok(Self {
            connection: AnyConnection::connect(url).await?,
            is_postgres: url.starts_with("postgres"),
        })
    }

    pub async fn run(&mut self, statements: String) -> Result<()> {
        let statements = sqlx::raw_sql(AssertSqlSafe(statements));
        statements.execute(&mut self.connection).await?;
        Ok(())
    }

    /// Gives these contracts their owners, subscribers and runs. No server may be running.
    pub async fn add_history(&mut self, company: &Company, contracts: Range<usize>) -> Result<()> {
        let rows = contracts.map(|n| format!("({n}, '{}', '{}')", company.id(n), company.team(n)));
        self.fill(HISTORY, company, rows.collect()).await
    }

    /// The same for their discovered readers and their fields' lineage.
    pub async fn add_readers(&mut self, company: &Company, contracts: Range<usize>) -> Result<()> {
        let rows = contracts.map(|n| {
            let (id, team, [a, b, c]) = (company.id(n), company.team(n), company.last_fields(n));
            format!("({n}, '{id}', '{team}', '{a}', '{b}', '{c}')")
        });
        self.fill(READERS, company, rows.collect()).await
    }

    async fn fill(&mut self, script: &str, company: &Company, rows: Vec<String>) -> Result<()> {
        if !self.is_postgres {
            self.run("PRAGMA cache_size = -1000000".to_owned()).await?;
        }
        let now = jiff::Timestamp::now();
        let teams = (0..company.teams).map(|n| format!("({n}, '{}')", company.team(n)));
        let statements = script
            .replace(":contracts", &rows.join(", "))
            .replace(":teams", &Vec::from_iter(teams).join(", "))
            .replace(":team_count", &company.teams.to_string())
            .replace(":today", &format!("{now:.0}"))
            .replace(":now", &now.as_millisecond().to_string());
        self.run(statements).await?;
        if self.is_postgres {
            // What autovacuum and the checkpointer would otherwise do during the measurements.
            self.run("VACUUM ANALYZE".to_owned()).await?;
            self.run("CHECKPOINT".to_owned()).await?;
        }
        Ok(())
    }

    pub async fn count(&mut self, table: &str) -> Result<i64> {
        let query = sqlx::query_scalar(AssertSqlSafe(format!("SELECT COUNT(*) FROM {table}")));
        Ok(query.fetch_one(&mut self.connection).await?)
    }

    /// PostgreSQL's processes, which must be on this machine.
    pub async fn processes(&mut self) -> Result<Vec<u32>> {
        if !self.is_postgres {
            return Ok(Vec::new());
        }
        let query = sqlx::query_scalar("SELECT CAST(pid AS BIGINT) FROM pg_stat_activity");
        let found: Vec<i64> = query.fetch_all(&mut self.connection).await?;
        Ok(found.into_iter().flat_map(u32::try_from).collect())
    }

    pub async fn close(self) -> Result<()> {
        Ok(self.connection.close().await?)
    }
}
