//! One connection to the SQLite file. Every method may wait for the disk.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use rusqlite::ErrorCode;
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;

use super::Result;
use crate::query::{Outcome, STATEMENT_CACHE_CAPACITY, Statement};
use crate::row::{Names, Value};
use crate::{DatabaseError, Parameter, Row};

/// FULL, because an acknowledged write must survive a power cut.
const SETTINGS: &str = "PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 67108864";
/// The pages in the log at which a commit copies them to the file. Half of what is usual, since
/// all writers wait for that.
const CHECKPOINT_PAGES: u32 = 500;
/// Each commit of a bulk load would reach that, and copy mostly the same pages again.
const BULK_CHECKPOINT_PAGES: u32 = 12_000;
const BULK_ROWS: u64 = 500;
/// A read is long after so many checks of so many steps of SQLite's machine: a few milliseconds.
const QUICK_CHECKS: u32 = 20;
const STEPS_PER_CHECK: i32 = 1000;

pub(super) struct Connection {
    sqlite: rusqlite::Connection,
    /// SQLite interrupts the statement when none is left.
    checks_left: Arc<AtomicU32>,
    is_in_transaction: bool,
    /// The rows that it had changed when the transaction began.
    changed_before: u64,
}

impl Connection {
    pub(super) fn open(file: &Path, cache_kibibytes: u32) -> Result<Self> {
        let mut sqlite = rusqlite::Connection::open(file)?;
        let settings = format!("{SETTINGS}; PRAGMA cache_size = -{cache_kibibytes}");
        sqlite.execute_batch(&settings)?;
        // Otherwise a statement with `LIMIT $1` is planned anew each time it runs.
        let stable_plans = DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG;
        sqlite.set_db_config(stable_plans, true)?;
        sqlite.set_prepared_statement_cache_capacity(STATEMENT_CACHE_CAPACITY);
        let checks_left = Arc::new(AtomicU32::new(u32::MAX));
        let left = checks_left.clone();
        let is_over = move || left.fetch_sub(1, Ordering::Relaxed) == 0;
        sqlite.progress_handler(STEPS_PER_CHECK, Some(is_over))?;
        let connection = Self {
            sqlite,
            checks_left,
            is_in_transaction: false,
            changed_before: 0,
        };
        connection.checkpoint_at(CHECKPOINT_PAGES)?;
        Ok(connection)
    }

    fn checkpoint_at(&self, pages: u32) -> Result<()> {
        self.command(&format!("PRAGMA wal_autocheckpoint = {pages}"))
    }

    pub(super) fn begin(&mut self) -> Result<()> {
        self.command("BEGIN IMMEDIATE")?;
        self.is_in_transaction = true;
        self.changed_before = self.sqlite.total_changes();
        Ok(())
    }

    pub(super) fn commit(&mut self) -> Result<()> {
        let is_bulk = self.sqlite.total_changes() - self.changed_before >= BULK_ROWS;
        self.checkpoint_at(match is_bulk {
            true => BULK_CHECKPOINT_PAGES,
            false => CHECKPOINT_PAGES,
        })?;
        self.command("COMMIT")?;
        self.is_in_transaction = false;
        Ok(())
    }

    pub(super) fn roll_back(&mut self) -> Result<()> {
        self.is_in_transaction = false;
        match self.sqlite.is_autocommit() {
            true => Ok(()),
            false => self.command("ROLLBACK"),
        }
    }

    fn command(&self, text: &str) -> Result<()> {
        self.checks_left.store(u32::MAX, Ordering::Relaxed);
        Ok(self.sqlite.execute_batch(text)?)
    }

    /// `None`, and nothing has happened, for a long read and for a write that commits by itself.
    pub(super) fn run_if_quick(&self, statement: &Statement) -> Result<Option<Outcome>> {
        // As after a full disk. A further write would commit by itself.
        if self.is_in_transaction && self.sqlite.is_autocommit() {
            return Err(DatabaseError::RolledBack);
        }
        let outcome = self.prepared(statement, |prepared| {
            // Interrupting a write would roll its transaction back.
            let checks = match prepared.readonly() {
                true => QUICK_CHECKS,
                false if self.is_in_transaction => u32::MAX,
                false => return Ok(None),
            };
            self.execute(prepared, &statement.parameters, checks)
                .map(Some)
        });
        match outcome {
            Err(cause) if cause.sqlite_error_code() == Some(ErrorCode::OperationInterrupted) => {
                Ok(None)
            }
            outcome => Ok(outcome?),
        }
    }

    pub(super) fn run(&self, statement: &Statement) -> Result<Outcome> {
        self.prepared(statement, |prepared| {
            self.execute(prepared, &statement.parameters, u32::MAX)
        })
        .map_err(DatabaseError::Sqlite)
    }

    fn prepared<T>(
        &self,
        statement: &Statement,
        work: impl FnOnce(&mut rusqlite::Statement<'_>) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        self.checks_left.store(u32::MAX, Ordering::Relaxed);
        // To SQLite, `$1` is a name and `?1` a position.
        let text = statement.text.replace('$', "?");
        match statement.is_worth_caching() {
            true => work(&mut *self.sqlite.prepare_cached(&text)?),
            false => work(&mut self.sqlite.prepare(&text)?),
        }
    }

    fn execute(
        &self,
        prepared: &mut rusqlite::Statement<'_>,
        parameters: &[Parameter],
        checks: u32,
    ) -> rusqlite::Result<Outcome> {
        for (position, parameter) in (1..=prepared.parameter_count()).zip(parameters) {
            match parameter {
                Parameter::Text(value) => prepared.raw_bind_parameter(position, value),
                Parameter::Integer(value) => prepared.raw_bind_parameter(position, value),
                Parameter::Bytes(value) => prepared.raw_bind_parameter(position, value),
            }?;
        }
        self.checks_left.store(checks, Ordering::Relaxed);
        let (mut rows, mut names) = (Vec::new(), None);
        let mut results = prepared.raw_query();
        while let Some(result) = results.next()? {
            let columns: &rusqlite::Statement<'_> = result.as_ref();
            let names = names.get_or_insert_with(|| Arc::new(Names::of(columns.column_names())));
            let mut values = Vec::with_capacity(columns.column_count());
            for index in 0..columns.column_count() {
                values.push(owned(result.get_ref(index)?));
            }
            rows.push(Row::of_values(names.clone(), values));
        }
        Ok(Outcome {
            rows,
            changed: self.sqlite.changes(),
        })
    }
}

fn owned(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Text(text) => {
            String::from_utf8(text.to_vec()).map_or(Value::Unreadable, Value::Text)
        }
        ValueRef::Blob(bytes) => Value::Bytes(bytes.to_vec()),
        ValueRef::Real(_) => Value::Unreadable,
    }
}
