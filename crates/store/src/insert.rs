//! Many rows in few statements.

use crate::query::{MAX_CACHED_PARAMETERS, Statement};
use crate::{Parameter, tables};

/// Longer statements come in so many sizes that their combinations would not stay prepared.
const MAX_JOINED_PARAMETERS: usize = 48;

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

/// Makes one statement of short inserts that follow each other, to save round trips to PostgreSQL.
/// Its parts do not see each other's rows, so no two may be for one table.
pub(crate) fn joined(inserts: Vec<Statement>) -> Vec<Statement> {
    let can_join = |a: &Statement, b: &Statement| {
        a.parameters.len().max(b.parameters.len()) <= MAX_JOINED_PARAMETERS
            && tables::named_in(&a.text).first() != tables::named_in(&b.text).first()
    };
    let mut groups: Vec<Vec<Statement>> = Vec::new();
    for insert in inserts {
        match groups.last_mut() {
            Some(group) if group.iter().all(|own| can_join(own, &insert)) => group.push(insert),
            _ => groups.push(vec![insert]),
        }
    }
    groups.into_iter().filter_map(join).collect()
}

fn join(mut inserts: Vec<Statement>) -> Option<Statement> {
    let mut whole = inserts.pop()?;
    let mut parts = Vec::new();
    for (number, insert) in inserts.into_iter().enumerate() {
        let text = renumbered(&insert.text, whole.parameters.len());
        parts.push(format!("part_{number} AS ({text})"));
        whole.parameters.extend(insert.parameters);
    }
    if !parts.is_empty() {
        whole.text = format!("WITH {} {}", parts.join(", "), whole.text).into();
    }
    Some(whole)
}

/// An insert's text has its parameters in order, each once, and no other `$`.
fn renumbered(text: &str, earlier: usize) -> String {
    let mut pieces = text.split('$');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for (piece, number) in pieces.zip(earlier + 1..) {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        text += &format!("${number}{rest}");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_inserts_are_joined_unless_they_share_a_table() {
        let insert = |table, rows| Insert::into(table, "x").statements(vec![row![1_i64]; rows]);
        let inserts = [
            insert("a", 2),
            insert("b", 1),
            insert("a", 1),
            insert("c", 49),
        ];
        let joined = joined(inserts.into_iter().flatten().collect());
        assert_eq!(
            joined[0].text,
            "WITH part_0 AS (INSERT INTO a (x) VALUES ($2), ($3) ) INSERT INTO b (x) VALUES ($1) "
        );
        let sizes = Vec::from_iter(joined.iter().map(|own| own.parameters.len()));
        assert_eq!(sizes, [3, 1, 49]);
    }
}
