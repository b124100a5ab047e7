//! What a write keeps to itself, and the locks of PostgreSQL that say so.
//!
//! They are advisory locks, which are granted in the order of asking, and they end with the
//! transaction, so a pooler cannot hand them on. Every write takes them in this order, so none
//! waits for another in a circle: all parts, single parts by key, the queue, the write lock.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use crate::tables;

/// Shared by writes to some parts, and exclusive for a write to anything.
const ALL_PARTS: i32 = 0;
/// Lets one write to parts at a time wait for the write lock, so any other waits for one at most.
const QUEUE: i32 = 1;
const WRITE: i32 = 2;

/// The row's lock keeps a restore out. The counters come along, to save a round trip for each.
const READ_COUNTERS: &str = "SELECT 1 FROM counters WHERE name = 'events' FOR UPDATE; \
    SELECT name, value FROM counters ORDER BY name";

/// A part is a set of rows that the caller names, such as one contract's. Builds with debug
/// assertions check that a write changes no other `tables` than it has said.
pub enum Claim {
    /// Waits for all other writes, and keeps all waiting.
    Everything,
    /// Takes the write lock, but does not wait for writes to parts. So it must change no row that
    /// those read or write before they take that lock.
    NoPart { tables: &'static [&'static str] },
    /// Runs beside writes to other parts, until it takes the write lock for a number or to commit.
    /// Before that it changes only `tables`, and it never changes another part.
    Parts {
        names: Vec<String>,
        tables: &'static [&'static str],
    },
}

impl Claim {
    pub(crate) fn is_of_parts(&self) -> bool {
        matches!(self, Self::Parts { .. })
    }

    /// What a transaction begins with.
    pub(crate) fn first_locks(&self) -> String {
        match self {
            Self::Everything => format!("{}; {}", exclusive(ALL_PARTS), write_lock()),
            Self::NoPart { .. } => write_lock(),
            Self::Parts { names, .. } => {
                let keys = BTreeSet::from_iter(names.iter().map(|name| key(name)));
                let all = take("pg_advisory_xact_lock_shared", ALL_PARTS);
                let locks = [all].into_iter().chain(keys.into_iter().map(exclusive));
                Vec::from_iter(locks).join("; ")
            }
        }
    }

    pub(crate) fn allows(&self, statement: &str) -> bool {
        let (Self::NoPart { tables } | Self::Parts { tables, .. }) = self else {
            return true;
        };
        let verb = statement.split_whitespace().next().unwrap_or_default();
        let changed = tables::named_in(statement).into_iter().next();
        !matches!(verb, "INSERT" | "UPDATE" | "DELETE")
            || changed.is_some_and(|table| tables.contains(&table))
    }
}

/// How a write to parts takes the write lock.
pub(crate) fn last_locks() -> String {
    format!("{}; {}", exclusive(QUEUE), write_lock())
}

fn write_lock() -> String {
    format!("{}; {READ_COUNTERS}", exclusive(WRITE))
}

/// Negative, and so none of the constants. Two parts with one key merely take turns.
fn key(name: &str) -> i32 {
    let hash = Sha256::digest(name);
    -1 - i32::from_be_bytes([hash[0] & 0x3f, hash[1], hash[2], hash[3]])
}

fn exclusive(key: i32) -> String {
    take("pg_advisory_xact_lock", key)
}

/// The table's id keeps apart the installations in the schemas of one database.
fn take(function: &str, key: i32) -> String {
    format!("SELECT {function}('counters'::regclass::oid::int, {key})")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(names: &[&str]) -> Claim {
        Claim::Parts {
            names: Vec::from_iter(names.iter().map(|name| (*name).to_owned())),
            tables: &["runs"],
        }
    }

    #[test]
    fn parts_are_locked_in_one_order_however_they_are_named() {
        let locks = parts(&["a", "b", "c"]).first_locks();
        assert_eq!(locks, parts(&["c", "a", "b", "a"]).first_locks());
        assert_eq!(locks.matches("pg_advisory_xact_lock(").count(), 3);
    }

    #[test]
    fn a_claim_allows_any_read_and_changes_of_its_own_tables() {
        let claim = parts(&["a"]);
        assert!(claim.allows("SELECT 1 FROM teams"));
        assert!(claim.allows("INSERT INTO runs (id) SELECT 1 FROM teams"));
        assert!(!claim.allows("DELETE FROM teams WHERE slug IN (SELECT id FROM runs)"));
        assert!(!claim.allows("UPDATE teams SET name = ''"));
    }
}
