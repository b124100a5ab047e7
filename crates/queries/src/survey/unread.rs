//! The readers that may read more than was found, because a statement could not be read.

use std::collections::{HashMap, HashSet};

use super::OpenReader;
use crate::analysis::Outcome;
use crate::tables::{TableId, Tables};

/// The tasks with an unread statement, and those that read what such a task builds, at any
/// distance. It stops at a table that has a contract, as reading does.
pub(super) fn tasks(
    readers: &[OpenReader],
    outcomes: &[Outcome],
    tables: &Tables,
) -> HashSet<usize> {
    let mut found =
        HashSet::from_iter((0..outcomes.len()).filter(|task| outcomes[*task].unread > 0));
    // Another reader may share a task with one whose template failed, and has lost nothing.
    let failed = readers.iter().filter(|open| open.has_unread);
    let of_failed = failed.flat_map(|open| open.tasks.keys());
    let mut waiting = Vec::from_iter(found.iter().chain(of_failed).copied());
    if waiting.is_empty() {
        return found;
    }
    let mut reading = HashMap::<TableId, Vec<usize>>::new();
    for (task, outcome) in outcomes.iter().enumerate() {
        for sources in outcome.reads.chunk_by(|a, b| a.table == b.table) {
            if tables.contract_of(sources[0].table).is_none() {
                reading.entry(sources[0].table).or_default().push(task);
            }
        }
    }
    while let Some(task) = waiting.pop() {
        for write in &outcomes[task].writes {
            let next = reading.remove(&write.table).unwrap_or_default();
            waiting.extend(next.into_iter().filter(|task| found.insert(*task)));
        }
    }
    found
}
