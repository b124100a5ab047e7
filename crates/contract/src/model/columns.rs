//! What a database says of its columns, kept in custom properties.

use std::collections::HashMap;

use super::{Contract, Field, Object, Value};

const INVISIBLE: &str = "invisible";
const REPLACED_IN: &str = "replacedIn";
const COLUMN_ORDER: &str = "columnOrder";
const UNORDERED: &str = "countersign:unordered";
/// Only where an object has it is a field's `transformLogic` SQL, and a promise.
const VIEW_ROWS: &str = "viewRows";
const TRANSFORM_LOGIC: &str = "transformLogic";

impl Field {
    pub fn transform_logic(&self) -> Option<&str> {
        let mut keys = self.extra.keys.iter();
        keys.find(|(key, _)| key == TRANSFORM_LOGIC)?.1.as_str()
    }

    pub fn set_transform_logic(&mut self, sql: String) {
        let entry = (TRANSFORM_LOGIC.to_owned(), Value::Text(sql));
        self.extra.keys.push(entry);
    }

    pub fn replace_transform_logic(&mut self, sql: Option<&str>) {
        self.extra.keys.retain(|(key, _)| key != TRANSFORM_LOGIC);
        sql.into_iter()
            .for_each(|sql| self.set_transform_logic(sql.into()));
    }

    /// The last migration that gave its name to a column with other values.
    pub fn replaced_in(&self) -> Option<&str> {
        self.extra.property(REPLACED_IN)?.as_str()
    }

    pub fn set_replaced_in(&mut self, migration: &str) {
        if self.replaced_in() != Some(migration) {
            (self.extra).set_property(REPLACED_IN, Value::Text(migration.to_owned()));
        }
    }

    /// Whether `SELECT *` leaves it out.
    pub fn is_invisible(&self) -> bool {
        self.extra.property(INVISIBLE) == Some(&Value::Bool(true))
    }

    pub fn set_invisible(&mut self, is_invisible: bool) {
        match is_invisible {
            true => self.extra.set_property(INVISIBLE, Value::Bool(true)),
            false => self.extra.remove_property(INVISIBLE),
        }
    }
}

impl Contract {
    pub fn has_view_logic(&self) -> bool {
        self.objects.iter().any(|view| view.view_rows().is_some())
    }

    pub fn forget_view_logic(&mut self) {
        for view in &mut self.objects {
            view.extra.remove_property(VIEW_ROWS);
            for field in &mut view.fields {
                field.extra.keys.retain(|(key, _)| key != TRANSFORM_LOGIC);
            }
        }
    }
}

impl Object {
    /// The clauses of a view's query that choose its rows.
    pub fn view_rows(&self) -> Option<&str> {
        self.extra.property(VIEW_ROWS)?.as_str()
    }

    pub fn set_view_rows(&mut self, sql: String) {
        self.extra.set_property(VIEW_ROWS, Value::Text(sql));
    }

    pub fn replace_view_rows(&mut self, sql: Option<&str>) {
        match sql {
            Some(sql) => self.set_view_rows(sql.into()),
            None => self.extra.remove_property(VIEW_ROWS),
        }
    }

    /// A materialized one too.
    pub fn is_view(&self) -> bool {
        let kind = self.physical_type.as_deref();
        kind.is_some_and(|kind| kind.to_lowercase().contains("view"))
    }

    /// For a table of a database in which no column ever moves. The list outlives the author's
    /// edits, which may leave fields out or put them in another order.
    pub fn record_column_order(&mut self) {
        if self.physical_type.as_deref() == Some("table") {
            let names = self.fields.iter().map(|field| field.name.clone());
            let names = Value::List(names.map(Value::Text).collect());
            self.extra.set_property(COLUMN_ORDER, names);
        }
    }

    /// For a table of a model, which lists the columns in an order of its own.
    pub fn mark_unordered(&mut self) {
        self.tags.push(UNORDERED.to_owned());
    }

    pub(crate) fn is_unordered(&self) -> bool {
        self.tags.iter().any(|tag| tag == UNORDERED)
    }

    /// Brings the list up to date, if it has one.
    pub fn follow_column_order(&mut self, table: &Self) {
        let old = self.column_order();
        let mut new = Vec::from_iter(table.fields.iter().map(|field| field.name.as_str()));
        if table.is_unordered() {
            // The database adds a column at the end, wherever the model has it.
            let places: HashMap<&str, usize> = old.iter().copied().zip(0..).collect();
            new.sort_by_key(|name| places.get(name).copied().unwrap_or(usize::MAX));
        }
        if !old.is_empty() && old != new {
            let names = new.into_iter().map(|name| Value::Text(name.to_owned()));
            (self.extra).set_property(COLUMN_ORDER, Value::List(names.collect()));
        }
    }

    pub(crate) fn column_order(&self) -> Vec<&str> {
        match self.extra.property(COLUMN_ORDER) {
            Some(Value::List(names)) => names.iter().filter_map(Value::as_str).collect(),
            _ => Vec::new(),
        }
    }
}
