//! What is known of a stored table's columns.

use std::collections::HashSet;

use api::Flow;

use super::{Kind, TableId, Tables};
use crate::analysis::{
    Column, Key, Lineage, Name, Note, Part, Relation, Rest, Write, Writing, key,
};

impl Tables<'_> {
    /// Takes the names of a table's columns from what defines it.
    pub fn define(&mut self, write: &Write) {
        if write.kind == Writing::Changes {
            return;
        }
        let is_open = self.is_open(&write.content);
        let table = &mut self.all[write.table];
        table.is_open |= is_open;
        let (names, is_known) = names_of(&write.content);
        let old = HashSet::<Key>::from_iter(table.columns.iter().map(|name| name.key.clone()));
        table.is_known |= is_known;
        table
            .columns
            .extend(names.into_iter().filter(|name| !old.contains(&name.key)));
    }

    fn is_open(&self, content: &Relation) -> bool {
        content.rest.iter().any(|rest| match rest {
            Rest::Table { table, .. } => {
                self.all[*table].is_open || self.contract_of(*table).is_some()
            }
            Rest::Members(_) | Rest::Any(_) => true,
        })
    }

    /// Whether a table is built, and nothing says where a column of another name would come from.
    pub fn is_closed(&self, table: TableId, own: &[Write]) -> bool {
        let opens = |write: &Write| {
            write.table == table && write.kind != Writing::Changes && self.is_open(&write.content)
        };
        match self.all[table].kind {
            Kind::Plain => !self.all[table].is_open && !own.iter().any(opens),
            Kind::Earlier(earlier) => earlier.others.is_empty(),
            Kind::Contract(_) | Kind::Saved => false,
        }
    }

    /// As [`Relation::is_known`], but an earlier survey's list of columns is believed too.
    pub fn are_columns_known(&self, relation: &Relation) -> bool {
        relation.rest.iter().all(|rest| match rest {
            Rest::Table {
                table, is_listed, ..
            } => *is_listed || matches!(self.all[*table].kind, Kind::Earlier(_)),
            Rest::Members(_) | Rest::Any(_) => false,
        })
    }

    pub fn listed_columns(&self, table: TableId) -> &[Name] {
        &self.all[table].columns
    }

    /// The tables as one. `own` is what the script that asks has written so far.
    pub fn relation(&mut self, tables: &[TableId], own: &[Write]) -> Relation {
        let mut all = tables.iter().map(|table| self.one(*table, own));
        let mut whole = all.next().unwrap_or_default();
        for other in all {
            // Each has a column that another lists, if it is the same table.
            let is_known = whole.is_known() || other.is_known();
            whole.merge_by_name(&other);
            whole.rows.add(&other.rows, Flow::Filters);
            if is_known && whole.columns().len() == other.columns().len() {
                whole.take_as_listed();
            }
        }
        whole
    }

    fn one(&mut self, table: TableId, own: &[Write]) -> Relation {
        let column = |name: Name, label: Option<Key>| Column {
            from: Lineage::of(table, Part::Column(name.key.clone()), Flow::Copied),
            label: label.filter(|label| *label != name.key),
            name: Some(name),
        };
        let defined = own
            .iter()
            .rfind(|write| write.table == table && write.kind != Writing::Changes);
        let (columns, is_listed) = if let Some((_, object)) = self.contract_of(table) {
            let fields = object.map_or(&[][..], |object| &object.fields);
            let columns = fields.iter().map(|field| match &field.physical_name {
                Some(stored) => column(Name::new(stored), Some(key(&field.name))),
                None => column(Name::new(&field.name), None),
            });
            (Vec::from_iter(columns), !fields.is_empty())
        } else {
            let known = &self.all[table];
            let (names, is_known) = match defined {
                Some(write) => names_of(&write.content),
                None => {
                    self.awaited
                        .extend((!known.definers.is_empty()).then_some(table));
                    (
                        known.columns.clone(),
                        known.is_known && known.definers.is_empty(),
                    )
                }
            };
            (
                names.into_iter().map(|name| column(name, None)).collect(),
                is_known,
            )
        };
        let mut relation = Relation::of(columns);
        relation.rest.push(Rest::Table {
            table,
            except: Vec::new(),
            is_listed,
        });
        relation.rows = Lineage::of(table, Part::Rows, Flow::Filters);
        relation
    }

    pub fn has_contract(&self, relation: &Relation) -> bool {
        relation
            .rows
            .iter()
            .any(|(source, _)| self.contract_of(source.table).is_some())
    }

    /// For a column that a table does not list, if that is a contract's own table.
    pub fn lacks(&self, table: &Relation, column: &str) -> Option<Note> {
        let [Rest::Table { table: id, .. }] = table.rest.as_slice() else {
            return None;
        };
        let object = self.contract_of(*id).filter(|_| self.takes_notes())?.1?;
        Some(Note::NoSuchField {
            object: object.name.clone(),
            column: column.to_owned(),
        })
    }
}

/// And whether they are all.
fn names_of(content: &Relation) -> (Vec<Name>, bool) {
    let names = Vec::from_iter(
        content
            .columns()
            .iter()
            .filter_map(|column| column.name.clone()),
    );
    let is_known = content.is_known() && names.len() == content.columns().len();
    (names, is_known)
}
