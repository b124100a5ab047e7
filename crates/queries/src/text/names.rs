//! The tables that a text names, for when it cannot be parsed.

use std::collections::HashSet;

use sqlparser::ast::Ident;

use super::{Dialect, Kind, Lexer};

const MAX_STRING_DEPTH: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Position {
    /// In a `FROM` clause.
    From,
    /// After another word that a table follows, such as `INTO`.
    Other,
}

/// Each once, in order. SQL in strings counts too.
pub(crate) fn named_tables(text: &str, dialect: Dialect) -> Vec<(Vec<Ident>, Position)> {
    let mut names = Vec::new();
    scan(text, dialect, 0, &mut names);
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    names
}

fn scan(text: &str, dialect: Dialect, depth: usize, names: &mut Vec<(Vec<Ident>, Position)>) {
    let mut lexer = Lexer::new(text, dialect);
    let (mut is_in_from, mut outer) = (false, Vec::new());
    let mut expected = None;
    while let Some(token) = lexer.next() {
        let position = expected.take();
        match token.kind {
            Kind::Mark(b'(') => {
                outer.push(is_in_from);
                (is_in_from, expected) = (position == Some(Position::From), position);
            }
            Kind::Mark(b')') => is_in_from = outer.pop().unwrap_or(is_in_from),
            Kind::Mark(b',') if is_in_from => expected = Some(Position::From),
            Kind::Mark(b';') => is_in_from = false,
            Kind::String if position.is_none() || token.text.contains(char::is_whitespace) => {
                if depth < MAX_STRING_DEPTH && token.text.len() > "'from t".len() {
                    scan(&token.content(), dialect, depth + 1, names);
                }
            }
            Kind::Word | Kind::Quoted | Kind::String => {
                let lower = token.text.get(..token.text.len().min(16));
                match lower.unwrap_or_default().to_ascii_lowercase().as_str() {
                    "from" | "join" | "straight_join" => {
                        (is_in_from, expected) = (true, Some(Position::From))
                    }
                    "into" | "update" | "merge" | "insert" | "table" | "view" | "using"
                    | "copy" | "clone" | "pivot" | "unpivot" | "summarize" | "handler" => {
                        expected = position.or(Some(Position::Other));
                    }
                    "only" | "lateral" | "if" | "not" | "exists" | "identifier" | "overwrite"
                    | "ignore" => expected = position,
                    "select" | "where" | "group" | "order" | "having" | "set" | "values" => {
                        is_in_from = false;
                    }
                    _ => {
                        if let Some(position) = position {
                            lexer.at = token.at;
                            names.push((lexer.name(), position));
                        }
                    }
                }
            }
            _ => {}
        }
    }
}
