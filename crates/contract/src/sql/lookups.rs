//! A column of a joined table holds what a subquery with the join's condition would give.

use std::collections::HashMap;

use super::cursor::Cursor;
use super::lexer::tokenize;
use super::syntax::{Clause, JOINS, MAX_DEPTH, UNION, arms, clauses, unwrapped, written};
use super::token::Kind;

/// The tables that a view reads.
#[derive(Default)]
pub(crate) struct Lookups {
    /// By alias.
    joined: HashMap<String, Lookup>,
    /// For the alias of each other table, the one that it would have without the joined ones.
    others: HashMap<String, String>,
    counts: HashMap<String, usize>,
}

/// A table, and the condition that finds its row.
struct Lookup {
    alias: String,
    /// One that does not depend on the table's place among the others.
    new_alias: String,
    /// From `FROM` on.
    clauses: String,
}

impl Lookups {
    pub fn of(rows: &str) -> Self {
        let mut found = Self::default();
        let tokens = tokenize(rows).unwrap_or_default();
        found.collect(Cursor::new(rows, &tokens), 0);
        found
    }

    fn collect(&mut self, rows: Cursor<'_>, depth: usize) {
        let all = clauses(rows);
        let mut in_sources = false;
        for (at, Clause { head, body }) in all.iter().enumerate() {
            if !head.at(",") {
                in_sources = head.at_any("from on using") || head.at_any(JOINS);
            }
            let inside = unwrapped(*body);
            let on = all.get(at + 1).filter(|next| next.head.at("on"));
            let on = on.filter(|_| head.at("join") || head.at("left join"));
            if inside.at("from") && depth < MAX_DEPTH {
                self.collect(inside, depth + 1);
            } else if let Some(lookup) = on.and_then(|on| Lookup::new(*body, on.body)) {
                self.joined.insert(lookup.alias.clone(), lookup);
            } else if in_sources
                && !head.at_any("on using")
                && let Some((path, alias)) = table(*body)
                && let Some(name) = path.last()
            {
                let count = self.counts.entry(name.to_lowercase()).or_default();
                *count += 1;
                self.others
                    .insert(alias, written(&format!("{name}_{count}")));
            }
        }
    }

    /// The column's logic, with each value that is looked up as the same kind of subquery.
    pub fn restate(&self, sql: &str) -> String {
        let Ok(tokens) = tokenize(sql) else {
            return sql.to_owned();
        };
        let restated = |arm: Cursor<'_>| self.subquery(arm).unwrap_or_else(|| arm.spelling());
        let all = arms(Cursor::new(sql, &tokens)).into_iter().map(restated);
        Vec::from_iter(all).join(UNION)
    }

    fn subquery(&self, arm: Cursor<'_>) -> Option<String> {
        match &clauses(unwrapped(arm))[..] {
            [value, from, filter]
                if value.head.rest.len() == 1
                    && value.head.at("select")
                    && from.head.at("from")
                    && filter.head.at("where") =>
            {
                Lookup::new(from.body, filter.body)?.subquery(value.body)
            }
            [value] => {
                let alias = owner(value.body)?;
                match self.joined.get(&alias) {
                    Some(lookup) => lookup.subquery(value.body),
                    None => Some(realiased(value.body, &alias, self.others.get(&alias)?)),
                }
            }
            _ => None,
        }
    }
}

impl Lookup {
    fn new(source: Cursor<'_>, condition: Cursor<'_>) -> Option<Self> {
        let (path, alias) = table(source)?;
        let new_alias = written(&format!("{}_0", path.last()?));
        let path = Vec::from_iter(path.iter().map(|part| written(part))).join(".");
        let condition = realiased(condition, &alias, &new_alias);
        Some(Self {
            clauses: format!("FROM {path} {new_alias} WHERE {condition}"),
            alias,
            new_alias,
        })
    }

    fn subquery(&self, value: Cursor<'_>) -> Option<String> {
        (owner(value)? == self.alias).then_some(())?;
        let value = realiased(value, &self.alias, &self.new_alias);
        Some(format!("(SELECT {value} {})", self.clauses))
    }
}

/// Its path, and its alias in lower case.
pub(super) fn table(mut source: Cursor<'_>) -> Option<(Vec<String>, String)> {
    let path = source.qualified_name("a table").ok()?;
    let alias = match source.rest {
        [] => path.last()?.to_lowercase(),
        [alias] => alias.text.to_lowercase(),
        _ => return None,
    };
    Some((path, alias))
}

/// Also where more words follow it. Gives those that choose among its rows, as `TABLESAMPLE` does.
pub(super) fn table_with_sample(
    mut source: Cursor<'_>,
) -> Option<(Vec<String>, String, Option<Cursor<'_>>)> {
    const HINTS: &str = "with use force ignore index";
    if let Some((path, alias)) = table(source) {
        return Some((path, alias, None));
    }
    let path = source.qualified_name("a table").ok()?;
    let name = path.last()?.to_lowercase();
    let numbered = format!("{name}_");
    let alias = source.advance_if(|own| own.text.to_lowercase().starts_with(&numbered));
    let alias = alias.map_or(name, |own| own.text.to_lowercase());
    let (is_call, is_hint) = (source.at("("), source.at_any(HINTS));
    source.eat("tablesample");
    (!is_call).then_some(())?;
    Some((path, alias, Some(source).filter(|_| !is_hint)))
}

pub(crate) fn realiased(sql: Cursor<'_>, alias: &str, new_alias: &str) -> String {
    let (mut text, mut copied) = (String::new(), sql.offset());
    for pair in sql.rest.windows(2) {
        if pair[1].is(".") && pair[0].is_name() && pair[0].text.to_lowercase() == alias {
            text.extend([&sql.source[copied..pair[0].start], new_alias]);
            copied = pair[0].end;
        }
    }
    text + &sql.source[copied..sql.rest.last().map_or(copied, |last| last.end)]
}

/// The table of `t.a` or `t.a::type`. Any other value need not be null where the row is missing.
fn owner(value: Cursor<'_>) -> Option<String> {
    let tokens = Vec::from_iter(value.rest.iter().filter(|token| !token.is_any("( )")));
    let [table, dot, _, cast @ ..] = &tokens[..] else {
        return None;
    };
    let is_plain = match cast {
        [first, second, name] => first.is(":") && second.is(":") && name.kind == Kind::Word,
        other => other.is_empty(),
    };
    (dot.is(".") && is_plain).then(|| table.text.to_lowercase())
}
