//! Inner joins give the same rows in any order, and wherever their conditions stand.

use super::cursor::Cursor;
use super::lexer::tokenize;
use super::lookups::table;
use super::syntax::{Clause, JOINS, MAX_DEPTH, SET_OPERATORS, clauses};

#[derive(Default)]
struct Flat {
    tables: Vec<String>,
    left_joins: String,
    conditions: Vec<String>,
}

/// The rows with their tables sorted and their conditions in one `WHERE`, if that is known to be the same.
pub(crate) fn flattened(rows: &str) -> Option<String> {
    let tokens = tokenize(rows).ok()?;
    let all = clauses(Cursor::new(rows, &tokens));
    (!all.iter().any(|own| own.head.at_any(SET_OPERATORS))).then_some(())?;
    let (before, rest) = all.split_at(all.iter().position(|own| own.head.at("from"))?);
    let mut flat = Flat::default();
    let after = flat.add(rest, 0)?;
    flat.tables.sort();
    Some(format!(
        "{} FROM {}{} WHERE ({}){}",
        spelled(before),
        flat.tables.join(", "),
        flat.left_joins,
        flat.conditions.join(") AND ("),
        spelled(after)
    ))
}

fn spelled(all: &[Clause<'_>]) -> String {
    let words = |own: &Clause| format!(" {} {}", own.head.spelling(), own.body.spelling());
    all.iter().map(words).collect()
}

impl Flat {
    /// Returns the clauses after `WHERE`.
    fn add<'c, 'a>(&mut self, mut all: &'c [Clause<'a>], depth: usize) -> Option<&'c [Clause<'a>]> {
        while let [Clause { head, body }, rest @ ..] = all {
            if head.at("left") {
                rest.first().filter(|next| next.head.at("on"))?;
                self.left_joins += &spelled(&all[..2]);
                all = &all[2..];
                continue;
            } else if head.at_any("on where") {
                self.conditions.push(body.spelling());
            } else if head.at_any("from , join cross") {
                self.source(*body, depth)?;
            } else {
                return (!head.at_any(JOINS)).then_some(all);
            }
            all = rest;
        }
        Some(all)
    }

    fn source(&mut self, body: Cursor<'_>, depth: usize) -> Option<()> {
        let mut rest = body;
        match rest.group().ok()? {
            Some(inside) if inside.at("from") && rest.peek().is_none() && depth < MAX_DEPTH => {
                let all = clauses(inside);
                self.add(&all, depth + 1)?.is_empty().then_some(())
            }
            _ => table(body).map(|_| self.tables.push(body.spelling())),
        }
    }
}
