//! What each reader of a source reads.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use api::{ContractRead, FieldRead, Flow, FoundReader, ReaderKind};
use contract::path::{ancestors, is_within};

use super::origins::{Origins, Reaches, Spot};
use super::task::Tally;
use super::{OpenReader, Remarks};
use crate::analysis::{Outcome, Why, Writing};
use crate::tables::{Kind, TableId, Tables, agree};

/// A database user is a table's writer if it makes one in so many of the writes to it. One stray
/// `UPDATE` must not hide an analyst.
const WRITERS_SHARE: u64 = 10;

#[derive(Default)]
struct Reading {
    tally: Tally,
    fields: BTreeMap<Rc<str>, Tally>,
    doubt: Option<Why>,
    is_direct: bool,
    through: BTreeSet<TableId>,
}

/// A reader with one of the `unread` tasks is named even if nothing was found of it.
pub(super) fn found(
    readers: &[&OpenReader],
    outcomes: &[Outcome],
    unread: Option<&HashSet<usize>>,
    origins: &mut Origins,
    remarks: &mut Remarks,
) -> Vec<FoundReader> {
    let tables = origins.tables;
    let writes = Vec::from_iter(
        readers
            .iter()
            .map(|reader| writes(reader, outcomes, tables)),
    );
    let mut totals = HashMap::<TableId, u64>::new();
    for (table, calls) in writes.iter().flatten() {
        let total = totals.entry(*table).or_default();
        *total = total.saturating_add(*calls);
    }
    let mut found = Vec::new();
    for (open, mut own) in readers.iter().zip(writes) {
        let is_user = open.reader.kind == ReaderKind::User;
        own.retain(|table, calls| {
            !open.stands_for_many
                && (!is_user || calls.saturating_mul(WRITERS_SHARE) >= totals[table])
        });
        let mut readings = BTreeMap::<&str, Reading>::new();
        let (mut is_own, mut passed_over) = (HashMap::new(), BTreeSet::new());
        for (task, tally) in &open.tasks {
            let outcome = &outcomes[*task];
            let mut reaches = Reaches::default();
            for sources in outcome.reads.chunk_by(|a, b| a.table == b.table) {
                let table = sources[0].table;
                if *is_own
                    .entry(table)
                    .or_insert_with(|| own.keys().any(|own| is_same(tables, *own, table)))
                {
                    passed_over.extend(tables.contract_of(table).map(|(outline, _)| &outline.id));
                    continue;
                }
                let mut of_table = Reaches::default();
                sources
                    .iter()
                    .for_each(|source| origins.gather(source, Flow::Copied, &mut of_table));
                for (spot, reach) in of_table.0 {
                    let reading = readings.entry(spot.contract).or_default();
                    reading.doubt = reading.doubt.max(Some(reach.why));
                    match tables.all[table].kind {
                        Kind::Contract(_) | Kind::Saved => reading.is_direct = true,
                        Kind::Plain | Kind::Earlier(_) => drop(reading.through.insert(table)),
                    }
                    reaches.0.insert(spot, reach);
                }
            }
            count(&reaches, tally, &mut readings);
        }
        remarks.writers.extend(
            passed_over
                .into_iter()
                .map(|id| (open.reader.name.clone(), id.clone())),
        );
        let unread = unread.is_some_and(|tasks| {
            open.has_unread || open.tasks.keys().any(|task| tasks.contains(task))
        });
        if unread || !readings.is_empty() {
            let reader = open.reader.clone();
            found.push(FoundReader {
                key: reader.key,
                name: reader.name,
                kind: reader.kind,
                url: reader.url,
                owners: reader.owners,
                unread,
                reads: readings
                    .into_iter()
                    .map(|(id, reading)| reading.into_read(id, tables))
                    .collect(),
            });
        }
    }
    found
}

/// How often it writes to each contract's table. Of what is no database user, only that counts
/// which builds the table: a file that corrects a row is still a reader.
fn writes(reader: &OpenReader, outcomes: &[Outcome], tables: &Tables) -> HashMap<TableId, u64> {
    let mut writes = HashMap::<TableId, u64>::new();
    for (task, tally) in &reader.tasks {
        let outcome = &outcomes[*task];
        let all = outcome.writes.iter().filter(|write| match write.kind {
            Writing::Replaces => true,
            Writing::Changes => outcome.is_stated || reader.reader.kind == ReaderKind::User,
            Writing::Declares => false,
        });
        for table in HashSet::<TableId>::from_iter(all.map(|write| write.table)) {
            if tables.contract_of(table).is_some() {
                let calls = writes.entry(table).or_default();
                *calls = calls.saturating_add(tally.calls.unwrap_or(1));
            }
        }
    }
    writes
}

/// Whether the two are surely one table of a contract. A contract that names no place also
/// matches `marts.orders`, whose writer is still a reader of `raw.orders`.
fn is_same(tables: &Tables, a: TableId, b: TableId) -> bool {
    let (one, other) = (&tables.all[a].address, &tables.all[b].address);
    let is_alike = || {
        one.name.eq_ignore_ascii_case(&other.name)
            && one.place.lasting().schema == other.place.lasting().schema
            && agree(&one.place, &other.place)
    };
    tables.contract_of(a).is_some()
        && !tables.takes_notes()
        && (a == b || (tables.contract_of(b).is_some() && is_alike()))
}

/// Counts one query's runs for what it reads. A field stands for what is nested in it.
fn count<'c>(reaches: &Reaches<'c>, tally: &Tally, readings: &mut BTreeMap<&'c str, Reading>) {
    let mut counted = None;
    for spot in reaches.0.keys() {
        let reading = readings.entry(spot.contract).or_default();
        if counted.replace(spot.contract) != Some(spot.contract) {
            reading.tally.add_calls(tally.calls, tally.last);
            tally
                .days
                .iter()
                .for_each(|day| reading.tally.add_day(*day));
        }
        let is_read = |path: &str| {
            reaches.0.contains_key(&Spot {
                path: path.into(),
                ..*spot
            })
        };
        if !ancestors(&spot.path).skip(1).any(is_read) {
            reading
                .fields
                .entry(spot.path.clone())
                .or_default()
                .add_calls(tally.calls, tally.last);
        }
    }
}

impl Reading {
    fn into_read(self, contract: &str, tables: &Tables) -> ContractRead {
        // The rows of an object are named only if none of its fields is.
        let is_implied = |path: &Rc<str>| {
            let has_field = |object| {
                self.fields
                    .keys()
                    .any(|other| other != path && is_within(other, object))
            };
            path.is_empty() || path.strip_suffix("[]").is_some_and(has_field)
        };
        let fields = self.fields.iter().filter(|(path, _)| !is_implied(path));
        let through = self.through.iter().filter(|_| !self.is_direct);
        ContractRead {
            contract: contract.to_owned(),
            fields: Vec::from_iter(fields.map(|(path, tally)| FieldRead {
                path: path.to_string(),
                calls: tally.calls,
                last_read_at: tally.last,
            })),
            through: Vec::from_iter(BTreeSet::from_iter(
                through.map(|table| tables.all[*table].address.dotted()),
            )),
            doubt: self.doubt.and_then(Why::doubt),
            days: self.tally.days,
            calls: self.tally.calls,
        }
    }
}
