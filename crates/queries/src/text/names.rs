//! The tables that a text names, for when it cannot be parsed.

use std::collections::HashSet;

use sqlparser::ast::Ident;

use super::{Dialect, Kind, Lexer};

const MAX_STRING_DEPTH: usize = 3;
const MAX_NAME_BYTES: usize = 256;
/// What programs mark the part of a name with that they fill in.
const HOLE_MARKS: [char; 7] = ['{', '%', ':', '$', '<', '&', '?'];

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
        if let Some(position) = position {
            names.extend(with_holes(&text[token.at..]).map(|name| (name, position)));
        }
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
                    "in" if dialect.has_in_table() && !lexer.sees("(") => {
                        expected = Some(Position::Other);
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

/// The name at the start of a text, if SQL would not take it for one: `{schema}.orders`,
/// `:"schema".orders`, `%s.orders`, or BigQuery's old `[project:shop.orders]`.
fn with_holes(text: &str) -> Option<Vec<Ident>> {
    let text = &text[..text.floor_char_boundary(MAX_NAME_BYTES)];
    let (mut closing, mut previous) = (None, ' ');
    let end = text.find(|letter: char| {
        match (closing, std::mem::replace(&mut previous, letter), letter) {
            (Some(awaited), ..) => closing = closing.filter(|_| letter != awaited),
            (None, _, '{') => closing = Some('}'),
            (None, '%', '(') => closing = Some(')'),
            _ => return letter.is_whitespace() || "(),;'".contains(letter),
        }
        false
    });
    let mut name = &text[..end.unwrap_or(text.len())];
    if !name.contains(HOLE_MARKS) {
        return None;
    }
    if let Some(inner) = name.strip_prefix('[') {
        name = inner.split_once(':').map_or(inner, |(_, rest)| rest);
    }
    let part = |part: &str| {
        let bare = part.trim_matches(['"', '`', '[', ']']);
        match bare.split_once(HOLE_MARKS) {
            Some((fixed, _)) => Ident::new(format!("{fixed}*")),
            None if part.starts_with('"') => Ident::with_quote('"', bare),
            None => Ident::new(bare),
        }
    };
    // A hole may have a dot of its own.
    let parts = name
        .split('.')
        .filter(|own| !own.contains('}') || own.contains('{'));
    let parts = Vec::from_iter(parts.map(part));
    parts
        .last()
        .is_some_and(|last| last.value != "*")
        .then_some(parts)
}
