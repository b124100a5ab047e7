//! A PostgreSQL database that holds a producer's tables.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::database::execute;

/// It goes away with the test, and so do its roles.
pub struct Postgres {
    server: String,
    name: String,
    roles: Vec<String>,
    _statistics: Option<MutexGuard<'static, ()>>,
}

impl Postgres {
    /// `None` if there is no PostgreSQL to test on.
    pub fn create() -> Option<Self> {
        let Ok(server) = std::env::var("COUNTERSIGN_TEST_POSTGRES_URL") else {
            crate::skip("COUNTERSIGN_TEST_POSTGRES_URL is not set; scripts/test sets it");
            return None;
        };
        let now = std::time::UNIX_EPOCH.elapsed().expect("it is after 1970");
        let name = format!("cli_{}_{}", std::process::id(), now.as_nanos());
        execute(&server, format!("CREATE DATABASE {name}")).expect("PostgreSQL answers");
        Some(Self {
            server,
            name,
            roles: Vec::new(),
            _statistics: None,
        })
    }

    /// With an empty `pg_stat_statements`. The server has only one, so such tests take turns.
    pub fn with_statistics() -> Option<Self> {
        static TURN: Mutex<()> = Mutex::new(());
        let mut database = Self::create()?;
        database._statistics = Some(TURN.lock().unwrap_or_else(PoisonError::into_inner));
        database.execute("CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset()");
        Some(database)
    }

    pub fn url(&self) -> String {
        let (address, query) = self
            .server
            .split_at(self.server.find('?').unwrap_or(self.server.len()));
        let (server, _) = address.rsplit_once('/').expect("the URL names a database");
        format!("{server}/{}{query}", self.name)
    }

    pub fn url_as(&self, role: &str) -> String {
        let joint = if self.server.contains('?') { '&' } else { '?' };
        format!("{}{joint}options=-crole%3D{role}", self.url())
    }

    #[track_caller]
    pub fn execute(&self, sql: &str) {
        execute(&self.url(), sql.to_owned()).expect("the SQL runs");
    }

    #[track_caller]
    pub fn execute_as(&self, role: &str, sql: &str) {
        execute(&self.url_as(role), sql.to_owned()).expect("the SQL runs");
    }

    /// One that may read and write every table, and whose name starts like this.
    pub fn new_role(&mut self, start: &str) -> String {
        let role = format!("{start}_{}", self.name);
        self.execute(&format!(
            "CREATE ROLE {role} IN ROLE pg_read_all_data, pg_write_all_data"
        ));
        self.roles.push(role.clone());
        role
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let roles = self.roles.iter().map(|role| format!("DROP ROLE {role}"));
        for statement in
            std::iter::once(format!("DROP DATABASE {} WITH (FORCE)", self.name)).chain(roles)
        {
            execute(&self.server, statement).ok();
        }
    }
}
