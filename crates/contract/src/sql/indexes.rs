//! Unique indexes that are partial or on an expression. No field has words for them, so they are
//! kept as SQL: `UNIQUE (lower(email)) WHERE (deleted_at IS NULL)`.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::conditions::term_of;
use super::cursor::Cursor;
use super::lexer::tokenize;
use super::predicates::Predicate;
use super::spelling::{Shape, Term};
use super::token::Kind;
use super::values::{Type, Types, column_key};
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

/// The values whose being equal, and not null, makes the element so. The innermost comes last.
fn determinants(mut element: &Term) -> Vec<String> {
    let mut found = Vec::new();
    while let Shape::Applied(function, arguments) = &element.shape {
        found.extend(commuted(function, arguments).into_iter().flatten());
        element = match (function.as_str(), &arguments[..]) {
            ("lower" | "upper" | "btrim" | "ltrim" | "rtrim", [text]) if text.of == Type::Text => {
                text
            }
            ("coalesce", [first, ..]) => first,
            _ => break,
        };
        found.push(element.text.clone());
    }
    found
}

/// Trimming and a change of case can change places, so `lower(trim(a))` follows from `lower(a)`.
fn commuted(outer: &str, arguments: &[Term]) -> Option<[String; 2]> {
    let [only] = arguments else { return None };
    let Shape::Applied(inner, arguments) = &only.shape else {
        return None;
    };
    let [text] = &arguments[..] else { return None };
    let commute =
        |a: &str, b: &str| matches!((a, b), ("lower" | "upper", "btrim" | "ltrim" | "rtrim"));
    (text.of == Type::Text && (commute(outer, inner) || commute(inner, outer))).then_some(())?;
    let alone = format!("{outer}({})", text.text);
    Some([format!("{inner}({alone})"), alone])
}

fn column_name(spelled: &str) -> Option<&str> {
    let name = spelled.strip_prefix('"')?.strip_suffix('"')?;
    (!name.contains('"')).then_some(name)
}

/// What a key or a unique index demands, each part in one spelling.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Uniqueness {
    /// Each with its [`determinants`].
    elements: BTreeMap<String, Vec<String>>,
    conditions: BTreeSet<Predicate>,
    counts_nulls: bool,
}

impl Uniqueness {
    pub fn of_columns<'a>(names: impl Iterator<Item = &'a str>, types: &Types) -> Self {
        let spelled = |name: &str| (format!("\"{}\"", column_key(name, types)), Vec::new());
        Self {
            elements: names.map(spelled).collect(),
            conditions: BTreeSet::new(),
            counts_nulls: false,
        }
    }

    pub fn parse(sql: &str, types: &Types) -> Option<Self> {
        parsed(sql, |elements, mut rest| {
            let counts_nulls = rest.eat(COUNTS_NULLS);
            let conditions = match rest.eat("where") {
                true => Predicate::of(&term_of(&rest.spelling(), types), true).conjuncts(),
                false => BTreeSet::new(),
            };
            let spelled = |element: &Cursor<'_>| {
                let term = term_of(&element.spelling(), types);
                (term.text.clone(), determinants(&term))
            };
            let mut index = Self {
                elements: elements.iter().map(spelled).collect(),
                conditions,
                counts_nulls,
            };
            for given in index.unstated_conditions() {
                index.conditions.remove(&given);
            }
            index
        })
    }

    /// A row with a null in it collides with no other anyway.
    fn unstated_conditions(&self) -> Vec<Predicate> {
        let elements = self.elements.keys().filter(|_| !self.counts_nulls);
        elements.cloned().map(Predicate::NotNull).collect()
    }

    /// Its [`column_key`], if its only element is a column.
    pub fn sole_column(&self) -> Option<&str> {
        let only = self.elements.keys().next();
        column_name(only.filter(|_| self.elements.len() == 1)?)
    }

    /// By their [`column_key`], the columns that it keeps unique among all rows.
    pub fn key(&self) -> Option<BTreeSet<&str>> {
        (self.conditions.is_empty() && !self.elements.is_empty()).then_some(())?;
        let elements = self.elements.iter();
        elements
            .map(|(own, within)| column_name(within.last().unwrap_or(own)))
            .collect()
    }

    /// Whether any two rows that collide in `other` collide in this one too.
    pub fn implies(&self, other: &Self) -> bool {
        let is_equal = |(own, within): (&String, &Vec<String>)| {
            let within = within.iter().filter(|_| !other.counts_nulls);
            within
                .chain([own])
                .any(|one| other.elements.contains_key(one))
        };
        let covers_its_rows = || {
            let mut given = other.conditions.clone();
            given.extend(other.unstated_conditions());
            let wanted = self.conditions.difference(&given).cloned().collect();
            Predicate::All(given).implies(&Predicate::All(wanted))
        };
        !self.elements.is_empty()
            && self.elements.iter().all(is_equal)
            && (self.counts_nulls || !other.counts_nulls)
            && covers_its_rows()
    }
}
