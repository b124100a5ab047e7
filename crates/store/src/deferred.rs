//! Rows and counters that a write holds back, so that a batch stores them in few statements.
//!
//! They are stored before any statement that uses their table, and before the commit. So nothing
//! can tell that they waited, as long as no foreign key, view or trigger reaches the table. The
//! test of SQL holds the schema to that.

use std::collections::{BTreeMap, HashMap};

use crate::query::Statement;
use crate::{Insert, Parameter, row};

const COUNTERS: Insert = Insert {
    table: "counters",
    columns: "name, value",
    on_conflict: "ON CONFLICT (name) DO UPDATE SET value = excluded.value",
};

pub(crate) type Counters = HashMap<String, i64>;

#[derive(Default)]
pub(crate) struct Deferred {
    /// Every counter as it stood when the write lock was taken, if they were read then.
    pub(crate) known: Option<Counters>,
    rows: Vec<(&'static Insert, Vec<Vec<Parameter>>)>,
    counters: BTreeMap<&'static str, Counter>,
}

struct Counter {
    value: i64,
    is_stored: bool,
}

impl Deferred {
    pub(crate) fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.counters.values().all(|counter| counter.is_stored)
    }

    pub(crate) fn add_rows(
        &mut self,
        to: &'static Insert,
        rows: impl IntoIterator<Item = Vec<Parameter>>,
    ) {
        match self.rows.iter_mut().find(|(other, _)| *other == to) {
            Some((_, earlier)) => earlier.extend(rows),
            None => self.rows.push((to, Vec::from_iter(rows))),
        }
    }

    /// Notes the value that the database holds.
    pub(crate) fn add_counter(&mut self, name: &'static str, value: i64) {
        let is_stored = true;
        self.counters.insert(name, Counter { value, is_stored });
    }

    /// `None` if only the database knows the counter.
    pub(crate) fn increment(&mut self, name: &'static str) -> Option<i64> {
        if !self.counters.contains_key(name) {
            let value = self.known.as_ref()?.get(name).copied();
            self.add_counter(name, value.unwrap_or(0));
        }
        let counter = self.counters.get_mut(name)?;
        counter.value += 1;
        counter.is_stored = false;
        Some(counter.value)
    }

    /// Takes out the statements for the tables that are needed now.
    pub(crate) fn take(&mut self, is_needed: impl Fn(&str) -> bool) -> Vec<Statement> {
        let due = self.rows.extract_if(.., |(to, _)| is_needed(to.table));
        let mut statements = Vec::from_iter(due.flat_map(|(to, rows)| to.statements(rows)));
        if is_needed(COUNTERS.table) {
            let mut rows = Vec::new();
            for (name, counter) in &mut self.counters {
                if !std::mem::replace(&mut counter.is_stored, true) {
                    rows.push(row![name, counter.value]);
                }
            }
            statements.extend(COUNTERS.statements(rows));
        }
        statements
    }
}
