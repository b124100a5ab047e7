//! Many rows in few statements.

use super::query::MOST_KEPT_PARAMETERS;
use super::{Parameter, Statement};

/// One row for an [`Insert`].
macro_rules! row {
    ($($value:expr),* $(,)?) => {
        vec![$($crate::store::ToParameter::to_parameter(&$value)),*]
    };
}

/// Where rows go. See [`Tx::insert_later`](super::Tx::insert_later).
#[derive(PartialEq)]
pub(crate) struct Insert {
    pub(crate) table: &'static str,
    pub(crate) columns: &'static str,
    pub(crate) on_conflict: &'static str,
}

impl Insert {
    pub(crate) const fn into(table: &'static str, columns: &'static str) -> Self {
        Self {
            table,
            columns,
            on_conflict: "",
        }
    }

    /// Each is short enough to stay prepared.
    pub(super) fn statements(&self, rows: Vec<Vec<Parameter>>) -> Vec<Statement> {
        let Self {
            table,
            columns,
            on_conflict,
        } = self;
        let at_once = MOST_KEPT_PARAMETERS / columns.split(',').count();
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
