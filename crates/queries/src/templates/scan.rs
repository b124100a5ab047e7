//! Just enough of SQL's spelling to tell where a hole lies, and which tables a text names.

use std::collections::{BTreeSet, HashSet};

use super::holes::is_hole;
use super::{Context, Relation};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// White space or a comment.
    Space,
    Literal,
    /// A word or number with its quotes and dots: `shop."Orders"`.
    Name,
    Sign,
}

/// Also says whether every quote is closed.
pub(super) fn tokens(sql: &str) -> (Vec<(Kind, &str)>, bool) {
    let standard = split(sql, false);
    if standard.1 {
        standard
    } else {
        split(sql, true)
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$' | '.') || is_hole(c)
}

fn split(sql: &str, has_escapes: bool) -> (Vec<(Kind, &str)>, bool) {
    let (mut tokens, mut is_closed) = (Vec::<(Kind, &str)>::new(), true);
    let mut at = 0;
    while let Some(first) = sql[at..].chars().next() {
        let rest = &sql[at..];
        let until = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let run = |test: fn(char) -> bool| rest.find(|c| !test(c)).unwrap_or(rest.len());
        let (kind, length) = match first {
            '-' if rest.starts_with("--") => (Kind::Space, until("\n")),
            '/' if rest.starts_with("/*") => (Kind::Space, until("*/")),
            '\'' | '"' | '`' => {
                let mut is_escaped = false;
                let end = rest[1..].find(|c| {
                    let is_end = c == first && !is_escaped;
                    is_escaped = has_escapes && c == '\\' && !is_escaped;
                    is_end
                });
                is_closed &= end.is_some();
                let kind = if first == '\'' {
                    Kind::Literal
                } else {
                    Kind::Name
                };
                (kind, end.map_or(rest.len(), |end| end + 2))
            }
            _ if first.is_whitespace() => (Kind::Space, run(char::is_whitespace)),
            _ if is_in_word(first) => (Kind::Name, run(is_in_word)),
            _ => (Kind::Sign, first.len_utf8()),
        };
        // `from"orders"` is two words, and `shop."orders"` is one name.
        let continues = |last: &str| last.ends_with('.') || first == '.' || last.ends_with(first);
        match tokens.last_mut() {
            Some((Kind::Name, last)) if kind == Kind::Name && continues(last) => {
                *last = &sql[at - last.len()..at + length];
            }
            _ => tokens.push((kind, &rest[..length])),
        }
        at += length;
    }
    (tokens, is_closed)
}

/// The names outside comments and literals, in lower case and without quotes. Of `a.b.c` they are
/// `b.c` and `c`.
pub(crate) fn names(sql: &str) -> HashSet<String> {
    let mut names = HashSet::new();
    for (_, name) in tokens(sql).0.iter().filter(|token| token.0 == Kind::Name) {
        let name = name.replace(['"', '`'], "").to_lowercase();
        for (dot, _) in name.rmatch_indices('.').take(2) {
            names.insert(name[dot + 1..].to_owned());
        }
        names.insert(name);
    }
    names
}

/// A query for each name that follows `from` or `join`. Without its tags, a template may have
/// several in a row.
pub(super) fn tables_only(sql: &str) -> Vec<String> {
    let (mut tables, mut is_in_from) = (BTreeSet::new(), false);
    for (kind, text) in tokens(sql).0 {
        match (kind, text.to_lowercase().as_str()) {
            (Kind::Name, "from" | "join") => is_in_from = true,
            (Kind::Name, "where" | "on" | "using" | "select" | "group" | "order") => {
                is_in_from = false
            }
            (Kind::Name, _) if is_in_from => drop(tables.insert(text.replace(['"', '`'], ""))),
            _ => {}
        }
    }
    let query = |table: &String| format!("select 1 from \"{}\"", table.replace('.', "\".\""));
    tables.iter().map(query).collect()
}

/// The tables that calls of `ref` and `source` name outright, in code that is not run.
pub(crate) fn referred_in(code: &str, context: &dyn Context) -> BTreeSet<Relation> {
    let mut tables = BTreeSet::new();
    for function in ["ref(", "source("] {
        for call in code.split(function).skip(1) {
            let call = call.split(')').next().unwrap_or_default();
            let version = call
                .split_once('=')
                .map(|parts| parts.1.trim_matches([' ', '\'', '"']));
            let call = call.split('=').next().unwrap_or_default();
            let names = Vec::from_iter(call.split(['\'', '"']).skip(1).step_by(2));
            tables.extend(match (function, &names[..]) {
                ("source(", [source, table]) => Some(context.source(source, table)),
                ("ref(", [name]) => Some(context.model(None, name, version)),
                ("ref(", [package, name]) => Some(context.model(Some(package), name, version)),
                _ => None,
            });
        }
    }
    tables
}

/// The text with each `{#` broken up that would open a comment in a literal or a comment of SQL,
/// and close it outside. None if there is no such one.
pub(super) fn without_false_comments(text: &str) -> Option<String> {
    let (mut mended, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(['\'', '"', '-', '/', '{']) {
        let (before, from) = rest.split_at(start);
        let (open, close) = match from.as_bytes() {
            [b'\'' | b'"', ..] => (1, &from[..1]),
            [b'-', b'-', ..] => (2, "\n"),
            [b'/', b'*', ..] => (2, "*/"),
            [b'{', b'#', ..] => (2, "#}"),
            _ => (1, ""),
        };
        let end = from[open..].find(close);
        let (token, after) = from.split_at(end.map_or(from.len(), |at| open + at + close.len()));
        let is_left_open = (token.rfind("{#")).is_some_and(|at| !token[at..].contains("#}"));
        mended.push_str(before);
        match is_left_open && close != "#}" {
            true => mended.push_str(&token.replace("{#", "{ #")),
            false => mended.push_str(token),
        }
        rest = after;
    }
    Some(mended + rest).filter(|mended| mended.len() > text.len())
}

/// For a template that cannot be run.
pub(super) fn without_tags(text: &str) -> String {
    let (mut bare, mut rest) = (String::new(), text);
    while let Some(start) = rest.find('{') {
        let (closing, stand_in) = match rest.as_bytes().get(start + 1) {
            Some(b'{') => ("}}", "_"),
            Some(b'%') => ("%}", " "),
            Some(b'#') => ("#}", " "),
            _ => ("{", "{"),
        };
        let Some(length) = rest[start..].find(closing) else {
            break;
        };
        bare.extend([&rest[..start], stand_in]);
        bare.extend(rest[start..start + length].matches('\n'));
        rest = &rest[start + length + closing.len()..];
    }
    bare + rest
}
