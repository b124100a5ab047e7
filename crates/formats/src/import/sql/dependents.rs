//! What a change to one table does to others: foreign keys to it, views of it, and its heirs.

use contract::sql::cursor::Cursor;
use contract::{Field, Problem};

use super::Database;
use super::constraints::{Constraint, Origin, Rule};
use super::table::{Event, Table, split_name};
use super::touches::Touch;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dependence {
    Heir,
    View,
    /// A view whose query has the table's name, but perhaps for a column.
    Perhaps,
}

/// The statement that changes a table.
#[derive(Clone, Copy)]
pub(super) struct Cause<'a> {
    pub statement: Cursor<'a>,
    pub reaches_heirs: bool,
}

impl<'a> Cause<'a> {
    pub fn of(statement: Cursor<'a>) -> Self {
        Self {
            statement,
            reaches_heirs: true,
        }
    }

    fn cascades(&self) -> bool {
        let tokens = self.statement.rest;
        let mut pairs = tokens.windows(2);
        pairs.any(|pair| pair[1].is("cascade") && !pair[0].is_any("delete update"))
    }
}

impl Database {
    /// Changes the table of this name, if the file declares it.
    pub(super) fn change(
        &mut self,
        path: &[String],
        cause: Cause<'_>,
        change: impl FnOnce(&mut Self, &mut Table) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        match self.find(path) {
            Some(at) => self.change_at(at, cause, change),
            None => {
                self.notes.add(
                    "these tables are not declared here, so changes to them are left out",
                    path.join("."),
                );
                Ok(())
            }
        }
    }

    pub(super) fn change_at(
        &mut self,
        at: usize,
        cause: Cause<'_>,
        change: impl FnOnce(&mut Self, &mut Table) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let events = self.change_one(at, cause, change)?;
        let mut waiting = Vec::from_iter(cause.reaches_heirs.then_some((at, events)));
        while let Some((parent_at, events)) = waiting.pop() {
            let heirs = self.dependents_of(parent_at, &[Dependence::Heir]);
            let parent = self.tables[parent_at].as_ref();
            let Some(parent) = parent.filter(|_| !heirs.is_empty()).cloned() else {
                continue;
            };
            for heir in heirs {
                let passed_on = self.change_one(heir, cause, |database, table| {
                    // Each heir costs what the text does not show.
                    database.count(&Field::default(), &cause.statement)?;
                    for event in &events {
                        inherit(table, &parent, event);
                    }
                    table.inherit_checks(&parent, parent_at);
                    Ok(())
                })?;
                waiting.push((heir, passed_on));
            }
        }
        Ok(())
    }

    fn change_one(
        &mut self,
        at: usize,
        cause: Cause<'_>,
        change: impl FnOnce(&mut Self, &mut Table) -> Result<(), Problem>,
    ) -> Result<Vec<Event>, Problem> {
        let Some(mut table) = self.tables[at].take() else {
            return Ok(Vec::new());
        };
        let (before, counts) = (table.path(), table.counts());
        if let Err(problem) = change(self, &mut table) {
            self.put(at, table);
            return Err(problem);
        }
        let columns = table.touched_columns(&counts);
        if before != table.path() {
            self.touches.push(Touch::Left(at, before.clone()));
        }
        if before != table.path() || !columns.is_empty() {
            self.touch(at, columns);
        }
        let (after, events) = (table.path(), std::mem::take(&mut table.events));
        self.put(at, table);
        for event in &events {
            match event {
                Event::Renamed(old, new) => self.revise_keys_to(&before, |_, columns| {
                    let named = columns
                        .iter_mut()
                        .filter(|name| name.eq_ignore_ascii_case(old));
                    named.for_each(|name| name.clone_from(new));
                    true
                }),
                Event::Dropped(gone) => {
                    self.revise_keys_to(&before, |_, columns| {
                        !columns.iter().any(|name| name.eq_ignore_ascii_case(gone))
                    });
                    self.doubt_if_viewed(at, cause);
                }
                Event::KeyDropped {
                    columns: key,
                    has_twin,
                } => {
                    let mut took_one = false;
                    self.revise_keys_to(&before, |_, columns| {
                        took_one |= same_names(columns, key);
                        !same_names(columns, key)
                    });
                    // A foreign key rests on one index, and it may be the other.
                    if took_one && *has_twin {
                        self.doubt(cause.statement);
                    }
                }
                _ => {}
            }
        }
        if before != after {
            self.revise_keys_to(&before, |path, _| {
                path.clone_from(&after);
                true
            });
        }
        Ok(events)
    }

    /// `CASCADE` takes the views that read a column, and which those are is not known here.
    fn doubt_if_viewed(&mut self, at: usize, cause: Cause<'_>) {
        let views = self.dependents_of(at, &[Dependence::View, Dependence::Perhaps]);
        if !views.is_empty() && cause.cascades() {
            self.doubt(cause.statement);
        }
    }

    /// `revise` gets the table and the columns of each foreign key to `target`, and says if it stays.
    fn revise_keys_to(
        &mut self,
        target: &[String],
        mut revise: impl FnMut(&mut Vec<String>, &mut Vec<String>) -> bool,
    ) {
        let key = |path: &[String]| {
            let (schema, name) = split_name(path);
            (
                schema.map(|schema| schema.to_lowercase()),
                name.to_lowercase(),
            )
        };
        let wanted = key(target);
        for at in self.referrers.get(&wanted.1).cloned().unwrap_or_default() {
            let Some(mut table) = self.tables[at].take() else {
                continue;
            };
            table.constraints.retain_mut(|known| match &mut known.rule {
                Rule::ForeignKey { table, columns }
                    if key(table) == wanted || (table.len() == 1 && key(table).1 == wanted.1) =>
                {
                    revise(table, columns)
                }
                _ => true,
            });
            self.put(at, table);
        }
    }

    /// A table that is attached as a partition changes with its parent from then on.
    pub(super) fn move_partition(
        &mut self,
        parent: &[String],
        mut action: Cursor<'_>,
    ) -> Result<(), Problem> {
        let attaches = action.at("attach");
        action.take(2);
        let partition = self.find(&action.qualified_name("a partition")?);
        if let Some((parent, partition)) = self.find(parent).zip(partition) {
            let dependents = self.dependents.entry(parent).or_default();
            match attaches {
                true => dependents.push((partition, Dependence::Heir)),
                false => dependents.retain(|(other, _)| *other != partition),
            }
        }
        Ok(())
    }

    pub(super) fn dependents_of(&self, at: usize, kinds: &[Dependence]) -> Vec<usize> {
        let all = self.dependents.get(&at).into_iter().flatten();
        all.filter(|(other, kind)| kinds.contains(kind) && self.tables[*other].is_some())
            .map(|(other, _)| *other)
            .collect()
    }

    /// Without `CASCADE`, a foreign key waits for the next table of that name, as in SQLite and MySQL.
    pub(super) fn remove(
        &mut self,
        mut waiting: Vec<usize>,
        cascades: bool,
        statement: Cursor<'_>,
    ) {
        let mut unsure = Vec::new();
        while let Some(at) = waiting.pop() {
            let Some(table) = self.tables[at].take() else {
                continue;
            };
            self.touches.push(Touch::Left(at, table.path()));
            let names = table.former_names.iter().chain([&table.name]);
            self.remarks
                .dropped
                .extend(names.map(|name| name.to_lowercase()));
            if cascades {
                self.revise_keys_to(&table.path(), |_, _| false);
                waiting.extend(self.dependents_of(at, &[Dependence::Heir, Dependence::View]));
                unsure.extend(self.dependents_of(at, &[Dependence::Perhaps]));
            }
        }
        if unsure.into_iter().any(|at| self.tables[at].is_some()) {
            self.doubt(statement);
        }
    }
}

fn same_names(a: &[String], b: &[String]) -> bool {
    let is_in_b = |name: &String| b.iter().any(|other| other.eq_ignore_ascii_case(name));
    a.len() == b.len() && a.iter().all(is_in_b)
}

fn inherit(heir: &mut Table, parent: &Table, event: &Event) {
    let given = |place: usize| parent.columns[place].as_ref();
    match event {
        Event::Added(place) => {
            if given(*place).is_some() {
                heir.take_column(parent, *place);
            }
        }
        Event::Dropped(name) => {
            if let Some(place) = heir.place(name) {
                match heir.other_sources.get_mut(&place) {
                    Some(count @ 1..) => *count -= 1,
                    _ => heir.drop_column(place),
                }
            }
        }
        Event::Renamed(old, new) => {
            if let Some(place) = heir.place(old) {
                heir.rename_column(place, new.clone());
            }
        }
        Event::Retyped(theirs) => {
            if let Some(field) = given(*theirs)
                && let Some(place) = heir.place(&field.name)
            {
                let required = parent.required_by_type.contains(theirs);
                let typed = Field {
                    required,
                    ..field.clone()
                };
                heir.retype(place, typed);
            }
        }
        Event::Required(theirs, is_required) => {
            if let Some(place) = given(*theirs).and_then(|field| heir.place(&field.name)) {
                heir.require(place, *is_required);
            }
        }
        Event::KeyDropped { .. } => {}
    }
}

impl Table {
    /// Copies a column of another table, or merges it with the one of that name.
    pub fn take_column(&mut self, other: &Self, theirs: usize) {
        let Some(field) = &other.columns[theirs] else {
            return;
        };
        if let Some(place) = self.place(&field.name) {
            *self.other_sources.entry(place).or_default() += 1;
            self.column(place).required |= field.required;
            return;
        }
        let place = self.add(Field {
            former_names: Vec::new(),
            ..field.clone()
        });
        if other.required_by_type.contains(&theirs) {
            self.required_by_type.insert(place);
        }
    }

    pub fn inherit_checks(&mut self, parent: &Self, at: usize) {
        let origin = Origin::Parent(at);
        self.constraints.retain(|known| known.origin != origin);
        let is_passed_on =
            |known: &Constraint| known.is_check() && known.origin != Origin::TableOnly;
        for copy in self.copies_from(parent, is_passed_on) {
            self.keep(Constraint { origin, ..copy });
        }
    }
}
