//! Many rows in few statements.

use crate::Parameter;
use crate::query::{MAX_CACHED_PARAMETERS, Statement};

/// One row for an [`Insert`].
#[macro_export]
macro_rules! row {
    ($($value:expr),* $(,)?) => {
        vec![$($crate::ToParameter::to_parameter(&$value)),*]
    };
}

/// Where rows go. See [`Transaction::insert_later`](crate::Transaction::insert_later).
#[derive(PartialEq)]
pub struct Insert {
    pub table: &'static str,
    pub columns: &'static str,
    pub on_conflict: &'static str,
}

impl Insert {
    pub const fn into(table: &'static str, columns: &'static str) -> Self {
        Self {
            table,
            columns,
            on_conflict: "",
        }
    }

    /// Each is short enough to stay prepared.
    pub(crate) fn statements(&self, rows: Vec<Vec<Parameter>>) -> Vec<Statement> {
        let Self {
            table,
            columns,
            on_conflict,
        } = self;
        let at_once = MAX_CACHED_PARAMETERS / columns.split(',').count();
        let (mut rows, mut statements) = (rows.into_iter().peekable(), Vec::new());
        while rows.peek().is_some() {
            let (mut parameters, mut tuples) = (Vec::new(), Vec::new());
            for row in rows.by_ref().take(at_once) {
                let numbers = parameters.len() + 1..=parameters.len() + row.len();
                let marks: Vec<String> = numbers.map(|number| format!("${number}")).collect();
                tuples.push(format!("({})", marks.join(", ")));
                parameters.extend(row);
            }
            let tuples = tuples.join(", ");
            let text = format!("INSERT INTO {table} ({columns}) VALUES {tuples} {on_conflict}");
            statements.push(Statement {
                text: text.into(),
                parameters,
            });
        }
        statements
    }
}
