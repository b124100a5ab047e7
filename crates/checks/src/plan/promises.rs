//! The service levels that data can show: freshness, volume and completeness.

use contract::{Contract, Promise, ServiceLevel, Threshold};

use super::{TablePlan, Test};

pub fn add(contract: &Contract, tables: &mut [TablePlan]) {
    let is_freshness = |level: &&ServiceLevel| matches!(level.promise, Promise::Freshness(_));
    let clocks: Vec<_> = (contract.service_levels.iter().filter(is_freshness))
        .flat_map(|level| targets(level, tables))
        .collect();
    for level in &contract.service_levels {
        let targets = targets(level, tables);
        let label = match level.promise {
            Promise::Freshness(_) => "freshness",
            Promise::Volume { .. } => "volume",
            Promise::Completeness(_) => "completeness",
            _ => continue,
        };
        if let (true, Some(first)) = (targets.is_empty(), tables.first_mut()) {
            let why = format!("the contract has no `{}`", level.elements.join("`, `"));
            first.add(None, label, Test::Faulty(why));
        }
        for (index, table) in tables.iter_mut().enumerate() {
            let here = |all: &[(usize, Option<usize>)]| -> Vec<_> {
                all.iter()
                    .filter(|(at, _)| *at == index)
                    .map(|(_, node)| *node)
                    .collect()
            };
            let nodes = here(&targets);
            if nodes.is_empty() {
                continue;
            }
            let named: Vec<usize> = nodes.into_iter().flatten().collect();
            let first_added = table.checks.len();
            match level.promise {
                Promise::Freshness(_) if named.is_empty() => {
                    let why = "it has no `element` that names a field with a time";
                    table.add(None, label, Test::Skipped(why.into()));
                }
                Promise::Freshness(limit) => {
                    for node in named {
                        table.add(Some(node), label, Test::Fresh(node, limit));
                    }
                }
                Promise::Volume { rows, per } => {
                    let clock = named
                        .into_iter()
                        .chain(here(&clocks).into_iter().flatten())
                        .next();
                    let test = match (per, clock) {
                        (None, _) => Test::RowCount,
                        (Some(period), Some(node)) => Test::RecentRows(node, period),
                        _ => Test::Skipped("no `element` says when a row arrived".into()),
                    };
                    table.add(None, label, test).thresholds = vec![Threshold::AtLeast(rows)];
                }
                Promise::Completeness(share) => {
                    let test = Test::Complete(measured_for_completeness(table, named));
                    table.add(None, label, test).thresholds = vec![Threshold::AtLeast(share)];
                }
                _ => {}
            }
            for planned in &mut table.checks[first_added..] {
                planned.level = Some(level.clone());
            }
        }
    }
}

/// Each table, with the field if one is named.
fn targets(level: &ServiceLevel, tables: &[TablePlan]) -> Vec<(usize, Option<usize>)> {
    if level.elements.is_empty() {
        return (0..tables.len()).map(|table| (table, None)).collect();
    }
    let mut found = Vec::new();
    for element in &level.elements {
        for (index, table) in tables.iter().enumerate() {
            if let Some(node) = table.resolve(element) {
                found.push((index, Some(node)));
            } else if table.aliases().contains(&element.as_str()) {
                found.push((index, None));
            }
        }
    }
    found
}

/// The fields named, else the required columns, else all columns.
fn measured_for_completeness(table: &TablePlan, named: Vec<usize>) -> Vec<usize> {
    let columns = (0..table.nodes.len()).filter(|node| table.nodes[*node].parent.is_none());
    let required = columns.clone().filter(|node| {
        let field = table.nodes[*node].field;
        field.required || field.primary_key
    });
    [named, required.collect(), columns.collect()]
        .into_iter()
        .find(|nodes: &Vec<usize>| !nodes.is_empty())
        .unwrap_or_default()
}
