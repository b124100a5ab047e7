//! One connection to the SQLite file. Every method may wait for the disk.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use rusqlite::ErrorCode;
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;

use super::failure::failure;
use crate::store::row::{Names, Value};
use crate::store::{KEPT_STATEMENTS, Outcome, Parameter, Row, Statement};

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
    has_begun: bool,
    /// The rows that it had changed when the transaction began.
    changed_before: u64,
}

impl Connection {
    pub(super) fn open(file: &Path, cache_kibibytes: u32) -> sqlx::Result<Self> {
        let mut sqlite = rusqlite::Connection::open(file).map_err(failure)?;
        let settings = format!("{SETTINGS}; PRAGMA cache_size = -{cache_kibibytes}");
        sqlite.execute_batch(&settings).map_err(failure)?;
        // Otherwise a statement with `LIMIT $1` is planned anew each time it runs.
        let stable_plans = DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG;
        sqlite.set_db_config(stable_plans, true).map_err(failure)?;
        sqlite.set_prepared_statement_cache_capacity(KEPT_STATEMENTS);
        let checks_left = Arc::new(AtomicU32::new(u32::MAX));
        let left = checks_left.clone();
        let is_over = move || left.fetch_sub(1, Ordering::Relaxed) == 0;
        let watch = sqlite.progress_handler(STEPS_PER_CHECK, Some(is_over));
        watch.map_err(failure)?;
        let connection = Self {
            sqlite,
            checks_left,
            has_begun: false,
            changed_before: 0,
        };
        connection.checkpoint_at(CHECKPOINT_PAGES)?;
        Ok(connection)
    }

    fn checkpoint_at(&self, pages: u32) -> sqlx::Result<()> {
        self.command(&format!("PRAGMA wal_autocheckpoint = {pages}"))
    }

    pub(super) fn begin(&mut self) -> sqlx::Result<()> {
        self.command("BEGIN IMMEDIATE")?;
        self.has_begun = true;
        self.changed_before = self.sqlite.total_changes();
        Ok(())
    }

    pub(super) fn commit(&mut self) -> sqlx::Result<()> {
        let is_bulk = self.sqlite.total_changes() - self.changed_before >= BULK_ROWS;
        self.checkpoint_at(match is_bulk {
            true => BULK_CHECKPOINT_PAGES,
            false => CHECKPOINT_PAGES,
        })?;
        self.command("COMMIT")?;
        self.has_begun = false;
        Ok(())
    }

    pub(super) fn roll_back(&mut self) -> sqlx::Result<()> {
        self.has_begun = false;
        match self.sqlite.is_autocommit() {
            true => Ok(()),
            false => self.command("ROLLBACK"),
        }
    }

    fn command(&self, text: &str) -> sqlx::Result<()> {
        self.checks_left.store(u32::MAX, Ordering::Relaxed);
        self.sqlite.execute_batch(text).map_err(failure)
    }

    /// `None`, and nothing has happened, for a long read and for a write that commits by itself.
    pub(super) fn run_if_quick(&self, statement: &Statement) -> sqlx::Result<Option<Outcome>> {
        // As after a full disk. A further write would commit by itself.
        if self.has_begun && self.sqlite.is_autocommit() {
            return Err(sqlx::Error::Protocol(
                "the transaction was rolled back".to_owned(),
            ));
        }
        let outcome = self.prepared(statement, |prepared| {
            // Interrupting a write would roll its transaction back.
            let checks = match prepared.readonly() {
                true => QUICK_CHECKS,
                false if self.has_begun => u32::MAX,
                false => return Ok(None),
            };
            self.execute(prepared, &statement.parameters, checks)
                .map(Some)
        });
        match outcome {
            Err(cause) if cause.sqlite_error_code() == Some(ErrorCode::OperationInterrupted) => {
                Ok(None)
            }
            outcome => outcome.map_err(failure),
        }
    }

    pub(super) fn run(&self, statement: &Statement) -> sqlx::Result<Outcome> {
        self.prepared(statement, |prepared| {
            self.execute(prepared, &statement.parameters, u32::MAX)
        })
        .map_err(failure)
    }

    fn prepared<T>(
        &self,
        statement: &Statement,
        work: impl FnOnce(&mut rusqlite::Statement<'_>) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        self.checks_left.store(u32::MAX, Ordering::Relaxed);
        // To SQLite, `$1` is a name and `?1` a position.
        let text = statement.text.replace('$', "?");
        match statement.is_worth_keeping() {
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
            rows.push(Row::of_sqlite(names.clone(), values));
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
