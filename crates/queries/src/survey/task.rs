//! One thing that sources say, kept once however many readers say it and however often.

use api::{DayRead, Flow};
use contract::address::Address;
use jiff::Timestamp;
use jiff::tz::Offset;

use super::Ran;
use crate::analysis::{
    Column, Key, Lineage, Name, Outcome, Part, Relation, Rest, Script, Source, Why, Write, Writing,
    analyse, key,
};
use crate::tables::Tables;

pub(super) enum Task {
    Script(Box<Script>),
    Reads(Box<Address>, Selection),
    Writes(Box<Address>),
    Declares(Box<Address>, Vec<String>),
    Link(Box<StatedLink>),
    /// A table and its parent.
    Inherits(Box<[Address; 2]>),
}

#[derive(Hash)]
pub(super) enum Selection {
    Named(Vec<String>),
    All(Why),
}

#[derive(Hash)]
pub(super) struct StatedLink {
    pub from: Address,
    pub columns: Selection,
    pub to: Address,
    pub to_column: Option<String>,
    pub flow: Flow,
}

impl Task {
    /// The tables that it writes to, before any is known.
    pub fn scout(&self, tables: &mut Tables) -> Vec<(usize, Writing)> {
        match self {
            Self::Script(script) if !script.may_write => Vec::from_iter(
                script
                    .builds
                    .iter()
                    .map(|builds| (tables.built(builds), Writing::Replaces)),
            ),
            _ => Vec::from_iter(
                self.run(tables)
                    .writes
                    .iter()
                    .map(|write| (write.table, write.kind)),
            ),
        }
    }

    pub fn run(&self, tables: &mut Tables) -> Outcome {
        let mut outcome = Outcome::default();
        let (table, kind, content) = match self {
            Self::Script(script) => return analyse(script, tables),
            Self::Reads(table, columns) => {
                select(table, columns, tables, &mut outcome);
                return outcome;
            }
            Self::Inherits(pair) => {
                let [child, parent] = pair.each_ref().map(|table| tables.target_at(table));
                tables.inherit(child, parent);
                return outcome;
            }
            Self::Writes(table) => (&**table, Writing::Changes, Relation::default()),
            Self::Declares(table, names) => {
                let columns = names
                    .iter()
                    .map(|name| Column::new(Some(Name::new(name)), Lineage::default()));
                (&**table, Writing::Declares, Relation::of(columns.collect()))
            }
            Self::Link(link) => {
                let (from, rows) = select(&link.from, &link.columns, tables, &mut outcome);
                let (from, mut content) = (from.with_flow(link.flow), Relation::default());
                content.rows = rows;
                match &link.to_column {
                    Some(name) => content
                        .columns_mut()
                        .push(Column::new(Some(Name::new(name)), from)),
                    None if link.flow == Flow::Filters => content.rows.add(&from, Flow::Filters),
                    None => content.rest.push(Rest::Any(from)),
                }
                (&link.to, Writing::Changes, content)
            }
        };
        let table = tables.target_at(table);
        outcome.is_stated = true;
        outcome.writes.push(Write {
            table,
            kind,
            content,
        });
        outcome
    }
}

/// Reads columns, and returns where they and the rows come from.
fn select(
    table: &Address,
    columns: &Selection,
    tables: &mut Tables,
    outcome: &mut Outcome,
) -> (Lineage, Lineage) {
    let found = tables.at(table);
    let relation = tables.relation(&found, &[]);
    let mut from = Lineage::default();
    match columns {
        Selection::All(why) => {
            for table in found {
                from.insert(
                    &Source {
                        table,
                        part: Part::All(*why),
                    },
                    Flow::Copied,
                );
            }
        }
        Selection::Named(names) => {
            for name in names {
                // A column's own name may have a dot.
                let chain: Vec<Key> = name
                    .split('.')
                    .map(|step| key(step.trim_end_matches("[]")))
                    .collect();
                let nested = || {
                    let mut from = relation.column(&chain[0]).member(&chain[1..]);
                    from.add(&relation.unlisted(&key(name)), Flow::Copied);
                    from
                };
                from.add(
                    &relation.listed(&key(name)).unwrap_or_else(nested),
                    Flow::Copied,
                );
            }
        }
    }
    outcome.reads.extend(
        from.iter()
            .chain(relation.rows.iter())
            .map(|(source, _)| source.clone()),
    );
    (from, relation.rows)
}

/// When and how often something ran.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub calls: Option<u64>,
    pub last: Option<Timestamp>,
    /// In order.
    pub days: Vec<DayRead>,
}

impl Tally {
    pub fn add_run(&mut self, ran: Ran) {
        let (calls, last, is_dated) = match ran {
            Ran::Unknown => return,
            Ran::At(at) => (1, Some(at), true),
            Ran::OnDay { calls, last } => (calls, Some(last), true),
            Ran::Counted { calls, last } => (calls, last, false),
        };
        self.add_calls(Some(calls), last);
        if let Some(last) = last.filter(|_| is_dated) {
            let day = Offset::UTC.to_datetime(last).date();
            self.add_day(DayRead { day, calls });
        }
    }

    pub fn add_calls(&mut self, calls: Option<u64>, last: Option<Timestamp>) {
        if let Some(calls) = calls {
            self.calls = Some(self.calls.unwrap_or(0).saturating_add(calls));
        }
        self.last = self.last.max(last);
    }

    pub fn add_day(&mut self, read: DayRead) {
        match self.days.binary_search_by_key(&read.day, |own| own.day) {
            Ok(at) => self.days[at].calls = self.days[at].calls.saturating_add(read.calls),
            Err(at) => {
                // Most tallies have one day, and there may be a million of them.
                self.days.reserve_exact(1);
                self.days.insert(at, read);
            }
        }
    }
}
