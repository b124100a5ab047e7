//! All that a file of results will write, worked out with no lock held.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use api::{ResultOptions, UnmatchedResult};
use contract::address::Found;
use formats::results::{BUILD_CHECK, Results, Table};
use jiff::Timestamp;

use super::conversion::Converter;
use super::matching::{Matcher, Stated};
use super::unmatched;
use crate::base::contracts::Current;
use crate::base::{Actor, Result};
use crate::features::health::layout::Layout;
use crate::features::health::reports::Prepared;
use crate::features::health::runs::object_called;

pub(super) struct Plan<'a> {
    pub(super) entries: Vec<Entry<'a>>,
    /// The identities under which the matched tables may have been listed as unmatched.
    pub(super) matched: Vec<String>,
    pub(super) unmatched: Vec<UnmatchedResult>,
}

/// The runs of one contract.
pub(super) struct Entry<'a> {
    pub(super) current: &'a Current,
    pub(super) reports: Vec<Prepared>,
    pub(super) notes: Vec<Option<String>>,
}

/// Most models of a project have no contract, and that one was built is no result that went astray.
fn was_only_built(table: &Table) -> bool {
    matches!(table.checks.as_slice(), [only] if only.name == BUILD_CHECK && only.passed == Some(true))
}

impl<'a> Plan<'a> {
    pub(super) fn of(
        actor: &Actor,
        results: &Results,
        options: &ResultOptions,
        matcher: &Matcher<'a>,
        chosen: Option<usize>,
        now: Timestamp,
    ) -> Result<Self> {
        let object = (chosen.zip(options.object.as_deref())).map(|(chosen, name)| {
            let layout = Layout::of(&matcher.contracts[chosen].model);
            object_called(&layout, name).map(|at| layout.objects[at].name.to_owned())
        });
        let object = object.transpose()?;
        let mut entries = BTreeMap::<usize, (Converter, Entry)>::new();
        let (mut matched, mut strays) = (Vec::new(), Vec::new());
        for run in &results.runs {
            let stated = Stated {
                contract: chosen,
                server: options.server.as_deref().or(run.server.as_deref()),
                is_only_table: run
                    .tables
                    .iter()
                    .filter(|table| !was_only_built(table))
                    .count()
                    == 1,
            };
            let mut stray = |table: &Table, reason: &str| {
                if !was_only_built(table) {
                    strays.push(unmatched::of(actor, &run.tool, table, reason, now));
                }
            };
            let mut by_contract = BTreeMap::<usize, Vec<(&Table, Found)>>::new();
            for table in &run.tables {
                let stated = Stated {
                    is_only_table: stated.is_only_table && !was_only_built(table),
                    ..stated
                };
                let asked = match &object {
                    Some(name) if stated.is_only_table || table.names.is_empty() => {
                        Cow::Owned(Table {
                            object: Some(name.clone()),
                            ..table.clone()
                        })
                    }
                    _ => Cow::Borrowed(table),
                };
                match matcher.find(&asked, stated) {
                    Ok(found) => by_contract
                        .entry(found.contract)
                        .or_default()
                        .push((table, found)),
                    Err(reason) => stray(table, &reason),
                }
            }
            for (position, mut tables) in by_contract {
                let current = &matcher.contracts[position];
                for table in take_shadowed(&mut tables) {
                    let id = &current.id;
                    stray(
                        table,
                        &format!("`{id}` is taken to be the model of this name, not the source."),
                    );
                }
                matched.extend(
                    tables
                        .iter()
                        .map(|(table, _)| unmatched::identity(actor, &run.tool, table)),
                );
                let (converter, entry) = entries.entry(position).or_insert_with(|| {
                    let entry = Entry {
                        current,
                        reports: Vec::new(),
                        notes: Vec::new(),
                    };
                    (Converter::new(Layout::of(&current.model), now), entry)
                });
                for (report, note) in converter.reports(run, &tables, stated.server.is_some())? {
                    entry.reports.push(report.prepare(&converter.layout, now)?);
                    entry.notes.push(note);
                }
            }
        }
        Ok(Self {
            entries: entries.into_values().map(|(_, entry)| entry).collect(),
            matched,
            unmatched: strays,
        })
    }
}

/// Takes out each dbt source that only shares its name with a model of the same run.
fn take_shadowed<'t>(tables: &mut Vec<(&'t Table, Found)>) -> Vec<&'t Table> {
    let object = |found: &Found| found.object.map(|object| object.name.clone());
    let models = tables.iter().filter(|(table, _)| !table.is_input);
    let modelled = HashSet::<_>::from_iter(models.map(|(_, found)| object(found)));
    let shadowed = tables.extract_if(.., |(table, found)| {
        let is_alias = matches!(found.whereabouts, contract::address::Whereabouts::Alias(_));
        table.is_input && !is_alias && modelled.contains(&object(found))
    });
    shadowed.map(|(table, _)| table).collect()
}
