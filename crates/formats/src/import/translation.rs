//! DDL that stands for a schema in another language, and keeps its line numbers.

use contract::problem::failure;
use contract::{Position, Problem};

use super::sql::{Author, Piece};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Engine {
    Postgres,
    MySql,
    Sqlite,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Postgres => "PostgreSQL",
            Self::MySql => "MySQL",
            Self::Sqlite => "SQLite",
        }
    }
}

pub(super) struct Statement {
    text: String,
    first_line: usize,
    line: usize,
    has_columns: bool,
}

impl Statement {
    pub fn new(at: Position, text: String) -> Self {
        Self {
            text,
            first_line: at.line,
            line: at.line,
            has_columns: false,
        }
    }

    /// Adds to the list in parentheses, on the line that the source has it on.
    pub fn add_column(&mut self, at: Position, definition: &str) {
        self.text.push(if self.has_columns { ',' } else { '(' });
        self.has_columns = true;
        let gap = at.line.saturating_sub(self.line);
        self.text.extend(std::iter::repeat_n('\n', gap));
        self.text.push_str(definition);
        self.line += gap + definition.matches('\n').count();
    }

    /// Ends the list, and adds what follows it.
    pub fn close(mut self, clauses: &str) -> Self {
        self.text
            .push_str(if self.has_columns { ")" } else { "()" });
        self.text.push_str(clauses);
        self
    }

    pub fn into_piece(self) -> Piece<'static> {
        Piece {
            migration: None,
            is_history: false,
            text: self.text.into(),
            lines_before: self.first_line - 1,
            author: Author::Translator,
        }
    }
}

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(super) fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// The clause that describes a table or a column, on one line.
pub(super) fn comment(text: Option<&str>) -> String {
    text.map_or(String::new(), |text| {
        let escaped = text.replace('\\', "\\\\").replace('\n', "\\n");
        format!(" COMMENT {}", literal(&escaped))
    })
}

/// `name(1,2)`, or the bare name.
pub(super) fn sized<T: ToString>(name: &str, sizes: impl IntoIterator<Item = T>) -> String {
    let sizes: Vec<_> = sizes.into_iter().map(|size| size.to_string()).collect();
    match sizes.is_empty() {
        true => name.to_owned(),
        false => format!("{name}({})", sizes.join(",")),
    }
}

pub(super) fn problem_at(rule: &'static str, at: Position, message: impl Into<String>) -> Problem {
    Problem {
        position: Some(at),
        ..failure(rule, message)
    }
}

/// Walks a text, and knows the place of what comes next.
pub(super) struct Scanner<'a> {
    pub rest: &'a str,
    pub at: Position,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, lines_before: usize) -> Self {
        let line = lines_before + 1;
        Self {
            rest: text,
            at: Position { line, column: 1 },
        }
    }

    pub fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        let end = Position::after(taken);
        self.at.column = end.column + if end.line == 1 { self.at.column - 1 } else { 0 };
        self.at.line += end.line - 1;
        taken
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    pub fn eat(&mut self, start: &str) -> bool {
        let found = self.rest.starts_with(start);
        if found {
            self.take(start.len());
        }
        found
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    /// What stands between the quote that comes next and its twin, with the escapes as written.
    pub fn quotation(&mut self) -> Option<&'a str> {
        let mut chars = self.rest.char_indices();
        let (_, quote) = chars.next()?;
        while let Some((at, c)) = chars.next() {
            if c == '\\' {
                chars.next();
            } else if c == quote {
                return Some(&self.take(at + 1)[1..at]);
            }
        }
        None
    }
}
