//! What SQLite makes of a statement.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use store::{Database, Location};

use crate::Plan;
use crate::statements::Statement;

pub struct Sqlite {
    connection: rusqlite::Connection,
    pub tables: BTreeSet<String>,
    _folder: tempfile::TempDir,
}

impl Sqlite {
    pub async fn migrated() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("test.db");
        let database = Database::open(&Location::Sqlite(file.clone())).await;
        database.unwrap().close().await;
        let connection = rusqlite::Connection::open(file).unwrap();
        let stable_plans = DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG;
        connection.set_db_config(stable_plans, true).unwrap();
        let mut sqlite = Self {
            connection,
            tables: BTreeSet::new(),
            _folder: folder,
        };
        sqlite.tables = sqlite.names("SELECT name FROM sqlite_schema WHERE type = 'table'");
        sqlite
    }

    pub fn names(&self, query: &str) -> BTreeSet<String> {
        self.column(query, 0).unwrap().into_iter().collect()
    }

    fn column(&self, query: &str, index: usize) -> rusqlite::Result<Vec<String>> {
        let mut prepared = self.connection.prepare(&query.replace('$', "?"))?;
        prepared.raw_query().mapped(|row| row.get(index)).collect()
    }

    /// With the look-ups that foreign keys call for. The plan of an insert shows some that run only
    /// after a violation.
    pub fn plan(&self, statement: &Statement) -> Plan {
        self.set_foreign_keys(!statement.text.starts_with("INSERT"));
        let steps = self.column(&format!("EXPLAIN QUERY PLAN {}", statement.text), 3)?;
        let scans = steps
            .iter()
            .filter_map(|step| scanned(step, statement.filter.as_deref()));
        let tables = scans.flat_map(|name| self.tables_called(name, &statement.text));
        Ok(tables.collect())
    }

    /// A plan gives a table's alias. That of a subquery stands for none.
    fn tables_called(&self, name: &str, text: &str) -> Vec<String> {
        let words = text.split([' ', ',', '(', ')']);
        let words = Vec::from_iter(words.filter(|word| *word != "AS"));
        let aliased = words.windows(2).filter(|pair| pair[1] == name);
        let names = aliased.map(|pair| pair[0]).chain([name]);
        let tables = names.filter(|name| self.tables.contains(*name));
        tables.map(str::to_owned).collect()
    }

    /// The tables that the statement itself reads or writes. `None` if it is refused.
    pub fn tables_used(&mut self, text: &str) -> Option<BTreeSet<String>> {
        self.set_foreign_keys(false);
        let used = Arc::new(Mutex::new(BTreeSet::new()));
        let noted = used.clone();
        let note = move |context: AuthContext<'_>| {
            if let AuthAction::Read { table_name, .. }
            | AuthAction::Insert { table_name }
            | AuthAction::Update { table_name, .. }
            | AuthAction::Delete { table_name } = context.action
            {
                noted.lock().unwrap().insert(table_name.to_owned());
            }
            Authorization::Allow
        };
        self.connection.authorizer(Some(note)).unwrap();
        self.connection.prepare(&text.replace('$', "?")).ok()?;
        Some(&*used.lock().unwrap() & &self.tables)
    }

    fn set_foreign_keys(&self, are_on: bool) {
        let setting = DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY;
        self.connection.set_db_config(setting, are_on).unwrap();
    }
}

/// The name that a step may read from end to end. A list may go on from a key, since it stops when
/// its page is full. With a filter on another column it may not, since that can pass over every row.
fn scanned<'a>(step: &'a str, filter: Option<&str>) -> Option<&'a str> {
    let (verb, rest) = step.split_once(' ')?;
    let (name, index) = rest.split_once(' ').unwrap_or((rest, ""));
    let bounds = index.split_once('(').map_or("", |(_, bounds)| bounds);
    let is_walk = match (bounds.rsplit_once(['<', '>']), filter) {
        (Some((key, "?)")), Some(filter)) => !key.contains('?') && !filter.contains(key),
        _ => false,
    };
    let is_scan = match verb {
        "SCAN" => true,
        "SEARCH" => index.is_empty() || index.contains("AUTOMATIC") || is_walk,
        _ => false,
    };
    is_scan.then_some(name)
}
