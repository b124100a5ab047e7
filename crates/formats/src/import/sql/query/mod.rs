//! What a view computes: an expression for each column, and the clauses that choose its rows. Both
//! name only tables, so they do not depend on aliases, `WITH`, `*` or the views in between.

mod aliases;
mod origins;
mod printing;
mod resolving;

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
}

#[derive(Clone)]
enum Piece {
    Text(String),
    Table(Source),
    /// With its place, if the table is known.
    Column(Source, Option<usize>, String),
    /// Around a subquery that is a value.
    Open,
    Close,
}

#[derive(Clone, Default)]
pub(super) struct Logic {
    /// In the view's order. Empty if they could not be told.
    columns: Vec<Vec<Piece>>,
    rows: Vec<Piece>,
    /// Whether it only passes on columns of one source. Then `rows` is that source, without `FROM`.
    is_passage: bool,
}

fn unread(sql: &str) -> String {
    format!("{UNREAD}'{}'", contract::SchemaParts::digest(sql))
}

impl Database {
    pub(super) fn logic_of(&self, view: &Table, query: Cursor<'_>) -> Logic {
        let found = resolving::resolve(self, query).map(|(_, logic)| logic);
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
            Ok(tokens) => self.logic_of(view, Cursor::new(&sql, &tokens)),
            Err(_) => Logic {
                rows: vec![Piece::Text(unread(&sql))],
                ..Logic::default()
            },
        })
    }
}
