//! Which tables and columns a statement changed, and on which of its lines.

use std::collections::HashMap;

use contract::sql::cursor::Cursor;

use super::Database;
use super::constraints::{Constraint, Rule};
use super::table::{Event, Table};

/// The words after which a statement names the column that it is about.
const BEFORE_A_COLUMN: &str = "( , column add drop alter modify change rename exists to";

/// A number is the place of a table.
pub(super) enum Touch {
    Table(usize),
    /// With whether the change can break a reader.
    Column(usize, String, bool),
    /// The table was renamed from this path, or dropped.
    Left(usize, Vec<String>),
}

/// Counts lines as the statements go by.
pub(super) struct LineCounter {
    offset: usize,
    line: usize,
}

impl LineCounter {
    pub fn after(lines: usize) -> Self {
        Self {
            offset: 0,
            line: lines + 1,
        }
    }

    fn line_at(&mut self, source: &str, offset: usize) -> usize {
        self.line += source[self.offset..offset].matches('\n').count();
        self.offset = offset;
        self.line
    }
}

/// How many constraints a table had, and had lost, before a change.
pub(super) struct Counts {
    kept: usize,
    dropped: usize,
}

impl Table {
    pub(super) fn counts(&self) -> Counts {
        Counts {
            kept: self.constraints.len(),
            dropped: self.dropped.len(),
        }
    }

    /// The columns that were changed, or gained or lost a constraint, each with whether that can break.
    pub(super) fn touched_columns(&self, before: &Counts) -> Vec<(String, bool)> {
        let dropped = self.dropped.get(before.dropped..).unwrap_or_default();
        let first_new = before.kept.saturating_sub(dropped.len());
        let added = self.constraints.get(first_new..).unwrap_or_default();
        let promises = |known: &&Constraint| !matches!(known.rule, Rule::Other);
        let mut places = Vec::new();
        for (constraints, may_break) in [(dropped, true), (added, false)] {
            let columns = constraints
                .iter()
                .filter(promises)
                .flat_map(|one| &one.columns);
            places.extend(columns.map(|place| (*place, may_break)));
        }
        let mut names = Vec::new();
        for event in &self.events {
            match event {
                Event::Added(place) | Event::Retyped(place) => places.push((*place, true)),
                Event::Required(place, is_required) => places.push((*place, !is_required)),
                Event::Dropped(name) => names.push((name.clone(), true)),
                Event::Renamed(old, new) => {
                    names.extend([(old.clone(), true), (new.clone(), true)])
                }
                Event::KeyDropped { .. } => {}
            }
        }
        for (place, may_break) in places {
            let column = self.columns[place].as_ref();
            names.extend(column.map(|column| (column.name.clone(), may_break)));
        }
        names
    }
}

impl Database {
    pub(super) fn touch(&mut self, at: usize, columns: Vec<(String, bool)>) {
        self.replacements.changed.insert(at);
        self.touches.push(Touch::Table(at));
        let columns = columns.into_iter();
        (self.touches).extend(columns.map(|(name, may_break)| Touch::Column(at, name, may_break)));
    }

    /// In a translation, a table and its columns stay where they are declared.
    pub(super) fn record_touches(
        &mut self,
        statement: Cursor<'_>,
        counter: &mut LineCounter,
        is_translated: bool,
    ) {
        let mut touches = std::mem::take(&mut self.touches);
        touches.retain(
            |(Touch::Table(at) | Touch::Column(at, ..) | Touch::Left(at, _))| {
                !(is_translated && self.lines.has(*at))
            },
        );
        if touches.is_empty() {
            return;
        }
        let first = counter.line_at(statement.source, statement.offset());
        let (mut named, mut depth) = (HashMap::new(), 0);
        for pair in statement.rest.windows(2) {
            depth += i32::from(pair[0].is("(")) - i32::from(pair[0].is(")"));
            if depth <= 1 && pair[1].is_name() && pair[0].is_any(BEFORE_A_COLUMN) {
                let line = counter.line_at(statement.source, pair[1].start);
                named.entry(pair[1].text.to_lowercase()).or_insert(line);
            }
        }
        for touch in touches {
            match touch {
                Touch::Table(at) => {
                    self.lines.set_table(at, first);
                    if let Some(table) = &self.tables[at] {
                        self.lines.set_name(at, &table.path(), None);
                    }
                }
                Touch::Column(at, name, may_break) => {
                    let name = name.to_lowercase();
                    let line = named.get(&name).copied().unwrap_or(first);
                    self.lines.set_column(at, name, line, may_break);
                }
                Touch::Left(at, path) => self.lines.set_name(at, &path, Some(first)),
            }
        }
    }
}
