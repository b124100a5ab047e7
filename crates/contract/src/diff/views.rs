//! Views whose logic the old side recorded: how each column is computed, and from which rows.

use std::collections::{HashMap, HashSet};

use super::rules::{VIEW_COLUMN_CHANGED, VIEW_QUERY_CHANGED};
use super::{Differ, locating};
use crate::sql::likeness::{Column, Likeness, Side, columns_of, of_columns, same_rows};
use crate::redact::{blanked, rule_blanked};
use crate::words::excerpt;
use crate::{Contract, Field, Object};

/// The tables that views may read, by their names in the database, in lower case.
#[derive(Default)]
struct Tables<'a> {
    columns: HashMap<String, HashMap<String, &'a Field>>,
    /// From a former name to today's. A table is a column without a name.
    renamed: HashMap<Column, String>,
}

fn stored(field: &Field) -> String {
    let name = field.physical_name.as_ref().unwrap_or(&field.name);
    name.to_lowercase()
}

impl<'a> Tables<'a> {
    fn of(contract: &'a Contract) -> Self {
        let mut tables = Self::default();
        for table in &contract.objects {
            let name = locating::key(table);
            for former in &table.former_names {
                let former = (former.to_lowercase(), String::new());
                tables.renamed.insert(former, name.clone());
            }
            for field in &table.fields {
                for former in &field.former_names {
                    let former = (name.clone(), former.to_lowercase());
                    tables.renamed.insert(former, stored(field));
                }
            }
            let columns = table.fields.iter().map(|field| (stored(field), field));
            tables.columns.entry(name).or_default().extend(columns);
        }
        tables
    }

    /// `orders_2` is how a query names `orders` the second time.
    fn get(&self, (table, column): &Column) -> Option<&'a Field> {
        let repeated = || self.columns.get(table.rsplit_once('_')?.0);
        let columns = self.columns.get(table).or_else(repeated)?;
        columns.get(column).copied()
    }

    fn follow(&self, (table, column): Column) -> Column {
        let table = (self.renamed.get(&(table.clone(), String::new())).cloned()).unwrap_or(table);
        match self.renamed.get(&(table.clone(), column.clone())) {
            Some(name) if !column.is_empty() => (table, name.clone()),
            _ => (table, column),
        }
    }

    /// Tries the old side as it stands, and then with the renames that the new side declares.
    fn judge<T: Ord>(&self, old: &str, new: &str, compare: impl Fn(Side, Side) -> T) -> T {
        let unchanged = |column| column;
        let side = |sql, rename| Side { sql, rename };
        let plain = compare(side(old, &unchanged), side(new, &unchanged));
        if self.renamed.is_empty() {
            return plain;
        }
        let follow = |column| self.follow(column);
        plain.min(compare(side(old, &follow), side(new, &unchanged)))
    }

    fn type_of(&self, column: &Column) -> Option<String> {
        self.get(column)?.physical_type.clone()
    }
}

impl Differ {
    pub(super) fn views(&mut self, old: &Contract, new: &Contract) {
        if !old.has_view_logic() {
            return;
        }
        let tables = [old, new].map(Tables::of);
        let objects = new.objects.iter();
        let objects: HashMap<&str, &Object> = objects.map(|one| (&*one.name, one)).collect();
        for before in &old.objects {
            if let Some(rows) = before.view_rows()
                && !self.is_removed(&before.name)
                && let Some(after) = objects.get(&*self.translate(&before.name))
            {
                self.view_rows(&before.name, rows, after.view_rows(), &tables[1]);
                self.view_columns(before, after, &tables);
            }
        }
    }

    fn view_rows(&mut self, path: &str, old: &str, new: Option<&str>, tables: &Tables) {
        let (old, new) = (blanked(old), new.map(blanked));
        let differ = |old: Side, new: Side| !same_rows(old, new, &|own| tables.type_of(own));
        let message = match &new {
            Some(new) if *new == old || !tables.judge(&old, new, differ) => return,
            Some(new) => format!(
                "The view `{path}` may have other rows: it read `{}` and now reads `{}`",
                excerpt(&old, 120),
                excerpt(new, 120)
            ),
            None => format!("Nothing says any more which rows `{path}` has"),
        };
        self.report(&VIEW_QUERY_CHANGED, path, message)
            .about("rows")
            .values(Some(&old), new.as_deref());
    }

    fn view_columns(&mut self, old: &Object, new: &Object, tables: &[Tables; 2]) {
        let path = |object: &Object, field: &Field| format!("{}.{}", object.name, field.name);
        let columns = new.fields.iter().map(|field| (path(new, field), field));
        let columns: HashMap<String, &Field> = columns.collect();
        let is_of_tables = self.partial.is_some() || self.between_schemas;
        for field in &old.fields {
            let path = path(old, field);
            let column = columns.get(&self.translate(&path));
            let column = column.filter(|_| !self.is_removed(&path));
            let (Some(before), Some(column)) = (field.transform_logic(), column) else {
                continue;
            };
            let after = new.view_rows().and(column.transform_logic());
            let (before, after) = (rule_blanked(before), after.map(rule_blanked));
            let likeness = match &after {
                Some(after) if *after == before => continue,
                Some(after) => likeness(&before, after, tables, is_of_tables),
                None if is_of_tables => Likeness::Unsure,
                // Any other logic could follow unseen.
                None => Likeness::Different,
            };
            let (rule, verb) = match likeness {
                Likeness::Same => continue,
                Likeness::Unsure => (&VIEW_QUERY_CHANGED, "may be"),
                Likeness::Different => (&VIEW_COLUMN_CHANGED, "is"),
            };
            let was = excerpt(&before, 120);
            let message = match &after {
                Some(after) => format!(
                    "`{path}` {verb} computed otherwise: it was `{was}` and is now `{}`",
                    excerpt(after, 120)
                ),
                None => format!("`{path}` was computed as `{was}`, and nothing says so any more"),
            };
            self.report(rule, &path, message)
                .values(Some(&before), after.as_deref());
        }
    }
}

fn likeness(old: &str, new: &str, [before, after]: &[Tables; 2], is_of_tables: bool) -> Likeness {
    let type_of = |column: &Column| after.type_of(column).or_else(|| before.type_of(column));
    let found = after.judge(old, new, |old, new| of_columns(old, new, &type_of));
    if found != Likeness::Different {
        return found;
    }
    // A database keeps no history: a column that is gone may be the one that the view reads now.
    let [was, is] = [old, new].map(columns_of);
    let only_in = |own: &[Column], other: &[Column]| {
        let other: HashSet<&Column> = other.iter().collect();
        Vec::from_iter(own.iter().filter(|one| !other.contains(one)).cloned())
    };
    let mut heirs: HashMap<Column, Column> = only_in(&was, &is)
        .into_iter()
        .zip(only_in(&is, &was))
        .collect();
    heirs.retain(|gone, heir| {
        let is_gone = after.get(gone).is_none() && (is_of_tables || before.get(gone).is_some());
        match after.columns.contains_key(&gone.0) {
            true => is_gone && gone.0 == heir.0,
            false => is_gone && gone.1 == heir.1,
        }
    });
    let old = Side {
        sql: old,
        rename: &|column| heirs.get(&column).cloned().unwrap_or(column),
    };
    let new = Side {
        sql: new,
        rename: &|column| column,
    };
    of_columns(old, new, &type_of).max(Likeness::Unsure)
}
