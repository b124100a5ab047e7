//! What a database says of its columns, kept in custom properties.

use super::{Field, Object, Value};

const INVISIBLE: &str = "invisible";
const COLUMN_ORDER: &str = "columnOrder";

impl Field {
    /// Whether `SELECT *` leaves it out.
    pub(crate) fn is_invisible(&self) -> bool {
        self.extra.property(INVISIBLE) == Some(&Value::Bool(true))
    }

    pub(crate) fn set_invisible(&mut self, is_invisible: bool) {
        match is_invisible {
            true => self.extra.set_property(INVISIBLE, Value::Bool(true)),
            false => self.extra.remove_property(INVISIBLE),
        }
    }
}

impl Object {
    /// For a table of a database in which no column ever moves. The list outlives the author's
    /// edits, which may leave fields out or put them in another order.
    pub fn record_column_order(&mut self) {
        if self.physical_type.as_deref() == Some("table") {
            let names = self.fields.iter().map(|field| field.name.clone());
            let names = Value::List(names.map(Value::Text).collect());
            self.extra.set_property(COLUMN_ORDER, names);
        }
    }

    pub(crate) fn column_order(&self) -> Vec<&str> {
        match self.extra.property(COLUMN_ORDER) {
            Some(Value::List(names)) => names.iter().filter_map(Value::as_str).collect(),
            _ => Vec::new(),
        }
    }
}
