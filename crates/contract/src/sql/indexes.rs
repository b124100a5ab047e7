//! Unique indexes that are partial or on an expression. No field has words for them, so they are
//! kept as SQL: `UNIQUE (lower(email)) WHERE (deleted_at IS NULL)`.

use std::collections::{BTreeSet, HashSet};

use super::conditions::demands_of;
use super::cursor::Cursor;
use super::lexer::tokenize;
use super::token::Kind;
use super::values::{Types, Zones};
use crate::Problem;

const COUNTS_NULLS: &str = "nulls not distinct";

/// MySQL's `email(20)` is a column.
pub fn is_expression(element: &Cursor<'_>) -> bool {
    match without_options(*element).rest {
        [_, open, size, close] if open.is("(") && close.is(")") => size.kind != Kind::Number,
        [_, collate, ..] if collate.is("collate") => false,
        tokens => tokens.iter().any(|token| token.kind == Kind::Symbol),
    }
}

/// Without its order and its operator class, which do not decide what is equal.
fn without_options(mut element: Cursor<'_>) -> Cursor<'_> {
    loop {
        let length = match element.rest {
            [_, .., nulls, end] if nulls.is("nulls") && end.is_any("first last") => 2,
            [_, .., order] if order.is_any("asc desc") => 1,
            [_, .., _, dot, class] if dot.is(".") && class.text.ends_with("_ops") => 3,
            [.., before, class]
                if class.text.ends_with("_ops") && (before.is_name() || before.is(")")) =>
            {
                1
            }
            _ => return element,
        };
        element = element.take(element.rest.len() - length);
    }
}

/// `cursor` is at the index's elements. `None` if they are columns and it covers every row.
pub fn spelling(mut cursor: Cursor<'_>) -> Result<Option<String>, Problem> {
    let elements = cursor.group()?.map(Cursor::split_commas);
    let elements = elements.unwrap_or_default();
    let counts_nulls = { cursor }.skip_past(COUNTS_NULLS)?;
    let is_partial = cursor.skip_past("where")?;
    if elements.is_empty() || !(is_partial || elements.iter().any(is_expression)) {
        return Ok(None);
    }
    let elements = elements
        .into_iter()
        .map(|one| without_options(one).spelling());
    let mut sql = format!("UNIQUE ({})", Vec::from_iter(elements).join(", "));
    if counts_nulls {
        sql.push_str(" NULLS NOT DISTINCT");
    }
    if is_partial {
        // SQL Server goes on to say how the index is stored.
        let mut end = cursor;
        while end.peek().is_some() && !end.at("with (") && !end.at("on") {
            end.skip()?;
        }
        let condition = cursor.take(cursor.rest.len() - end.rest.len());
        sql.push_str(&format!(" WHERE ({})", unwrapped(condition).spelling()));
    }
    Ok(Some(sql))
}

/// Without a pair of parentheses around the whole.
fn unwrapped(whole: Cursor<'_>) -> Cursor<'_> {
    let mut rest = whole;
    let inside = rest.group().ok().flatten();
    inside.filter(|_| rest.peek().is_none()).unwrap_or(whole)
}

/// Calls `read` with the elements and what follows them, if [`spelling`] gave this SQL.
fn parsed<T>(sql: &str, read: impl FnOnce(Vec<Cursor<'_>>, Cursor<'_>) -> T) -> Option<T> {
    let tokens = tokenize(sql).ok()?;
    let mut cursor = Cursor::new(sql, &tokens);
    cursor.eat("unique").then_some(())?;
    let elements = cursor.group().ok()??.split_commas();
    Some(read(elements, cursor))
}

/// What PostgreSQL calls each element when it makes up the index's name.
pub fn element_names(sql: &str) -> Option<Vec<String>> {
    let name = |element: Cursor<'_>| {
        let mut rest = unwrapped(element);
        let name = rest.qualified_name("a column").ok()?.pop()?;
        rest.group().ok()?;
        (rest.peek().is_none() || rest.at_any(": collate")).then(|| name.to_lowercase())
    };
    parsed(sql, |elements, _| {
        let (mut seen, mut repeats) = (HashSet::new(), 0);
        let numbered = |name: String| match seen.insert(name.clone()) {
            true => name,
            false => {
                repeats += 1;
                format!("{name}{repeats}")
            }
        };
        let names = elements.into_iter().map(name);
        let names = names.map(|name| name.unwrap_or("expr".to_owned()));
        names.map(numbered).collect()
    })
}

/// What a key or a unique index demands, each part in one spelling.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Uniqueness {
    elements: BTreeSet<String>,
    conditions: BTreeSet<String>,
    counts_nulls: bool,
}

impl Uniqueness {
    pub fn of_columns<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let spelled = |name: &str| format!("\"{}\"", name.to_lowercase());
        Self {
            elements: names.map(spelled).collect(),
            conditions: BTreeSet::new(),
            counts_nulls: false,
        }
    }

    pub fn parse(sql: &str, types: &Types) -> Option<Self> {
        let demands = |sql: &str| demands_of(sql, types, Zones::Instant);
        parsed(sql, |elements, mut rest| {
            let counts_nulls = rest.eat(COUNTS_NULLS);
            let mut conditions = match rest.eat("where") {
                true => BTreeSet::from_iter(demands(&rest.spelling())),
                false => BTreeSet::new(),
            };
            // A row with a null in it collides with no other anyway.
            for element in elements.iter().filter(|_| !counts_nulls) {
                for part in demands(&format!("{} IS NOT NULL", element.spelling())) {
                    conditions.remove(&part);
                }
            }
            let spelled = |element: &Cursor<'_>| demands(&element.spelling()).join(" and ");
            Self {
                elements: elements.iter().map(spelled).collect(),
                conditions,
                counts_nulls,
            }
        })
    }

    /// In lower case, if its only element is a column.
    pub fn sole_column(&self) -> Option<&str> {
        let only = self.elements.first().filter(|_| self.elements.len() == 1)?;
        let name = only.strip_prefix('"')?.strip_suffix('"')?;
        (!name.contains('"')).then_some(name)
    }

    /// Whether it forbids all that `other` does: on fewer elements, or among more rows.
    pub fn implies(&self, other: &Self) -> bool {
        !self.elements.is_empty()
            && self.elements.is_subset(&other.elements)
            && self.conditions.is_subset(&other.conditions)
            && (self.counts_nulls || !other.counts_nulls)
    }
}
