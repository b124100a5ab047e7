//! Runs the tasks of a survey, each after those that define the tables that it reads.

use std::collections::{HashMap, HashSet};

use api::{Discovery, SourceKind};
use contract::Position;

use super::origins::Origins;
use super::task::Task;
use super::{OpenSource, Remarks, Report, SHOWN_UNREAD, Survey, Unread, readers, tables, unread};
use crate::analysis::{Outcome, Writing};
use crate::catalog::{Finder, skeletons};
use crate::tables::{TableId, Tables};

pub(super) fn run(mut survey: Survey) -> Report {
    // By shape, so that nothing depends on the order in which they were added.
    let mut shapes = Vec::from_iter(std::mem::take(&mut survey.shapes));
    shapes.sort_unstable();
    let order = Vec::from_iter(shapes.into_iter().map(|(_, task)| task));
    let skeletons = skeletons(survey.catalog);
    let mut tables = Tables::new(survey.catalog, Finder::new(survey.catalog, &skeletons));
    let targets = scout(&survey, &order, &mut tables);
    let outcomes = analyse(&survey.tasks, &order, &targets, &mut tables);

    let unread = unread::tasks(&survey.readers, &outcomes, &tables);
    let mut origins = Origins::new(
        survey.catalog,
        &tables,
        order.iter().map(|task| &outcomes[*task]),
    );
    let mut remarks = Remarks {
        ambiguous: tables.ambiguous.iter().cloned().collect(),
        elsewhere: tables.elsewhere.iter().cloned().collect(),
        notes: outcomes
            .iter()
            .flat_map(|outcome| &outcome.notes)
            .cloned()
            .collect(),
        ..Remarks::default()
    };
    let mut ranks = vec![0; order.len()];
    order
        .iter()
        .enumerate()
        .for_each(|(rank, task)| ranks[*task] = rank);
    let mut discoveries = Vec::new();
    for source in &survey.sources {
        let mut own = Vec::from_iter(source.readers.values().map(|id| &survey.readers[id.1]));
        own.sort_by_key(|open| &open.reader.key);
        let mut tasks = Vec::from_iter(source.tasks.keys().copied());
        tasks.sort_unstable_by_key(|task| ranks[*task]);
        let count = |of: fn(&Outcome) -> u64| {
            let each = source
                .tasks
                .iter()
                .map(|(task, occurrence)| of(&outcomes[*task]) * occurrence.times);
            each.sum::<u64>() + source.unread
        };
        // What a source says of a reader without SQL counts as one statement.
        let is_script = |task: &usize| matches!(survey.tasks[*task], Task::Script(_));
        let without_sql = own
            .iter()
            .filter(|open| !open.tasks.is_empty() && !open.tasks.keys().any(is_script));
        // A history takes nothing from a reader in any case.
        let is_history = matches!(source.kind, SourceKind::QueryLog | SourceKind::Statistics);
        let unread = Some(&unread).filter(|_| !is_history);
        discoveries.push(Discovery {
            kind: source.kind,
            source: source.name.clone(),
            complete: source.is_complete && (is_history || !source.has_stray_unread),
            as_of: source.as_of,
            since: source.since.or(source.earliest),
            statements: count(|outcome| outcome.statements) + without_sql.count() as u64,
            unread: count(|outcome| outcome.unread),
            readers: readers::found(&own, &outcomes, unread, &mut origins, &mut remarks),
            tables: tables::built(&own, &tasks, &outcomes, &mut origins),
        });
        remarks
            .unread
            .extend(first_unread(source, &survey.tasks, &outcomes));
    }
    Report {
        discoveries,
        remarks,
    }
}

/// Collects the tables that are written to, and returns those that each task defines.
fn scout(survey: &Survey, order: &[usize], tables: &mut Tables) -> Vec<Vec<TableId>> {
    let mut targets = vec![Vec::new(); order.len()];
    let (mut replaced, mut written) = (HashSet::new(), HashMap::<usize, Vec<TableId>>::new());
    for task in order {
        for (table, kind) in survey.tasks[*task].scout(tables) {
            if kind != Writing::Changes && tables.contract_of(table).is_none() {
                tables.all[table].definers.push(*task);
                targets[*task].push(table);
            }
            replaced.extend((kind == Writing::Replaces).then_some(table));
            if kind != Writing::Declares {
                written.entry(*task).or_default().push(table);
            }
        }
    }
    let mut writers = HashSet::new();
    for open in &survey.readers {
        let own = open
            .tasks
            .keys()
            .filter_map(|task| written.get(task))
            .flatten();
        writers.extend(own.map(|table| (*table, Some(open.reader.key.as_str()))));
    }
    writers.extend(written.values().flatten().map(|table| (*table, None)));
    tables.add_earlier(|earlier, table| {
        replaced.contains(&table) || writers.contains(&(table, earlier.reader.as_deref()))
    });
    targets
}

/// A task that turns out to need another is run again after it. In a cycle, the columns of one
/// table are taken to be unknown.
fn analyse(
    tasks: &[Task],
    order: &[usize],
    targets: &[Vec<TableId>],
    tables: &mut Tables,
) -> Vec<Outcome> {
    let mut outcomes = Vec::from_iter(tasks.iter().map(|_| None));
    let mut is_started = vec![false; tasks.len()];
    let mut stack = Vec::from_iter(order.iter().rev().copied());
    while let Some(task) = stack.pop() {
        if outcomes[task].is_some() {
            continue;
        }
        is_started[task] = true;
        let outcome = tasks[task].run(tables);
        let awaited = std::mem::take(&mut tables.awaited);
        let definers = awaited
            .iter()
            .flat_map(|table| &tables.all[*table].definers);
        let needed = Vec::from_iter(definers.copied().filter(|other| !is_started[*other]));
        if !needed.is_empty() {
            stack.push(task);
            stack.extend(needed);
            continue;
        }
        outcome.writes.iter().for_each(|write| tables.define(write));
        for table in &targets[task] {
            tables.all[*table].definers.retain(|other| *other != task);
        }
        outcomes[task] = Some(outcome);
    }
    outcomes
        .into_iter()
        .map(Option::unwrap_or_default)
        .collect()
}

fn first_unread(source: &OpenSource, tasks: &[Task], outcomes: &[Outcome]) -> Vec<Unread> {
    let mut faulty = Vec::from_iter(
        source
            .tasks
            .iter()
            .filter(|(task, _)| outcomes[**task].unread > 0),
    );
    faulty.sort_unstable_by_key(|(_, occurrence)| occurrence.order);
    let faults = faulty.into_iter().flat_map(|(task, occurrence)| {
        outcomes[*task].faults.iter().map(move |fault| {
            let before = match &tasks[*task] {
                Task::Script(script) => script.text.get(..fault.at).unwrap_or_default(),
                _ => "",
            };
            let Position { line, column, .. } = Position::after(before);
            let line = line as u64 + occurrence.line.saturating_sub(1);
            let comma = if occurrence.file.is_empty() { "" } else { ", " };
            Unread {
                source: source.name.clone(),
                place: format!("{}{comma}line {line}, column {column}", occurrence.file),
                cause: fault.cause.clone(),
            }
        })
    });
    source
        .shown_unread
        .iter()
        .cloned()
        .chain(faults)
        .take(SHOWN_UNREAD)
        .collect()
}
