//! What a view computes: an expression for each column, and the clauses that choose its rows. Both
//! name only tables, so they do not depend on aliases, `WITH`, `*` or the views in between.

mod aliases;
mod origins;
mod printing;
mod resolving;
mod scope;
mod sources;
mod sql;
mod values;

pub(super) use self::printing::Printer;
use contract::sql::cursor::Cursor;
use contract::sql::lexer::tokenize;
use contract::sql::likeness::UNREAD;

use super::Database;
use super::table::Table;

/// A table as a view found it. The view follows it through later renames.
#[derive(Clone)]
struct Source {
    at: Option<usize>,
    path: Vec<String>,
    /// Another for each time that the query names a table.
    id: usize,
    /// Whether an outer join may find no row of it.
    is_optional: bool,
}

#[derive(Clone)]
enum Piece {
    Text(String),
    Table(Source),
    /// With its place, if the table is known.
    Column(Source, Option<usize>, String),
    /// All the columns that the table has in the end, as one value.
    Row(Source),
    /// The `ORDER BY` of its rows, if it is a view that has one.
    Order(Source),
    /// Around a subquery that is a value.
    Open,
    Close,
}

#[derive(Clone, Default)]
pub(super) struct Logic {
    /// In the view's order. Empty if they could not be told.
    columns: Vec<Vec<Piece>>,
    rows: Vec<Piece>,
    /// It counts only for the views that read this one.
    order: Vec<Piece>,
    /// Whether it only passes on columns of one source. Then `rows` is that source, without `FROM`.
    is_passage: bool,
}

fn unread(sql: &str) -> String {
    format!("{UNREAD}'{}'", contract::SchemaParts::digest(sql))
}

impl Database {
    pub(super) fn logic_of(&self, view: &Table, query: Cursor<'_>) -> Logic {
        self.logic(view, query, false)
    }

    fn logic(&self, view: &Table, query: Cursor<'_>, is_by_name: bool) -> Logic {
        let found = resolving::resolve(self, query).map(|(names, mut logic)| {
            if let Some(names) = names.filter(|_| is_by_name) {
                let places = names.iter().map(|name| view.place(name));
                if let Some(places) = places.collect::<Option<Vec<_>>>() {
                    let mut placed = Vec::from_iter(places.into_iter().zip(logic.columns));
                    placed.sort_by_key(|(place, _)| *place);
                    logic.columns = placed.into_iter().map(|(_, sql)| sql).collect();
                }
            }
            logic
        });
        let fits = |found: &Logic| found.columns.len() == view.columns.len();
        found.filter(fits).unwrap_or_else(|| Logic {
            rows: vec![Piece::Text(unread(&query.spelling()))],
            ..Logic::default()
        })
    }

    /// `DEFINED BY 'hex'`, in which a live database gives a query. So nothing in it can be taken
    /// for the end of the statement.
    pub(super) fn encoded_logic(&self, view: &Table, mut clauses: Cursor<'_>) -> Option<Logic> {
        clauses.eat("defined by").then_some(())?;
        let hex = clauses.text()?;
        let byte = |at: usize| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
        let bytes: Option<Vec<u8>> = (0..hex.len()).step_by(2).map(byte).collect();
        let sql = String::from_utf8(bytes?).ok()?;
        Some(match tokenize(&sql) {
            Ok(tokens) => {
                // SQLite's `*` does not put the merged columns of a join first.
                let has = |words| tokens.iter().any(|token| token.is_any(words));
                let is_by_name = has("*") && has("using natural");
                self.logic(view, Cursor::new(&sql, &tokens), is_by_name)
            }
            Err(_) => Logic {
                rows: vec![Piece::Text(unread(&sql))],
                ..Logic::default()
            },
        })
    }
}
