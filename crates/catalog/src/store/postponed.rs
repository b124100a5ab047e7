//! Rows that a write collects, so that a batch stores them in few statements.
//!
//! They are stored before any statement that names their table, and before the commit. So nothing
//! can tell that they waited, as long as no other table refers to theirs.

use std::collections::BTreeMap;

use super::{Insert, Parameter, Statement, Tx};
use crate::Result;

const COUNTERS: Insert = Insert {
    table: "counters",
    columns: "name, value",
    on_conflict: "ON CONFLICT (name) DO UPDATE SET value = excluded.value",
};

#[derive(Default)]
pub(super) struct Postponed {
    rows: Vec<(&'static Insert, Vec<Vec<Parameter>>)>,
    counters: BTreeMap<&'static str, Counter>,
}

struct Counter {
    value: i64,
    is_stored: bool,
}

impl Postponed {
    /// Takes out the statements for the tables that are needed now.
    pub(super) fn due(&mut self, is_needed: impl Fn(&str) -> bool) -> Vec<Statement> {
        let due = self.rows.extract_if(.., |(to, _)| is_needed(to.table));
        let mut statements = Vec::from_iter(due.flat_map(|(to, rows)| to.statements(rows)));
        let is_behind = self.counters.values().any(|counter| !counter.is_stored);
        if is_behind && is_needed(COUNTERS.table) {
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

impl Tx {
    /// Only for a table that no other refers to.
    pub(crate) fn insert_later(
        &mut self,
        to: &'static Insert,
        rows: impl IntoIterator<Item = Vec<Parameter>>,
    ) {
        let all = &mut self.postponed.rows;
        match all.iter_mut().find(|(other, _)| *other == to) {
            Some((_, earlier)) => earlier.extend(rows),
            None => all.push((to, Vec::from_iter(rows))),
        }
    }

    /// The next number of a counter, from 1.
    pub(crate) async fn next_number(&mut self, name: &'static str) -> Result<i64> {
        if let Some(counter) = self.postponed.counters.get_mut(name) {
            counter.value += 1;
            counter.is_stored = false;
            return Ok(counter.value);
        }
        let value = sql!(
            "INSERT INTO counters (name, value) VALUES ($1, 1)
             ON CONFLICT (name) DO UPDATE SET value = counters.value + 1 RETURNING value",
            name
        )
        .one(self)
        .await?;
        let counter = Counter {
            value,
            is_stored: true,
        };
        self.postponed.counters.insert(name, counter);
        Ok(value)
    }
}
