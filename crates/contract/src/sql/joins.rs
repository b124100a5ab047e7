//! The conditions that decide which row of a table a view's value comes from.

use std::collections::BTreeSet;
use std::ops::Range;

use super::cursor::Cursor;
use super::lexer::tokenize;
use super::lookups::table_with_sample;
use super::stages::Makeup;
use super::syntax::{
    Clause, IF_MATCHED, JOINS, MAX_DEPTH, SET_OPERATORS, clauses, column_length, unwrapped,
};
use super::token::Kind;

pub(crate) type Aliases = BTreeSet<String>;

/// A part that `AND` joins.
pub(crate) struct Condition {
    pub sql: String,
    pub reads: Aliases,
    /// The tables whose row it finds. None if it is only a filter.
    pub decides: Aliases,
    /// Whether those tables give null where it fails.
    pub is_outer: bool,
    is_on: bool,
    /// Its place in the text.
    at: usize,
}

#[derive(Default)]
pub(crate) struct Joins {
    /// Each alias and its table's name, in the order of the query.
    pub tables: Vec<(String, String)>,
    pub conditions: Vec<Condition>,
    /// The tables of the subqueries that an outer join may find no row of.
    optional_queries: Aliases,
}

/// What the value of one column depends on, in one arm of a `UNION`.
#[derive(Default)]
pub(crate) struct Origin<'a> {
    pub tables: Aliases,
    pub conditions: Vec<&'a Condition>,
}

/// A table or subquery after `FROM`.
struct Source {
    tables: Aliases,
    is_query: bool,
    is_optional: bool,
    /// The place of the first condition that is in it or after it.
    start: usize,
}

impl Condition {
    fn new(sql: Cursor<'_>, is_on: bool) -> Self {
        Self {
            sql: sql.spelling(),
            reads: reads(sql, 0),
            decides: Aliases::new(),
            is_outer: false,
            is_on,
            at: sql.offset(),
        }
    }
}

impl Joins {
    pub fn of(rows: &str) -> Self {
        let mut found = Self::default();
        let tokens = tokenize(rows).unwrap_or_default();
        found.query(Cursor::new(rows, &tokens), 0);
        found
    }

    fn query(&mut self, rows: Cursor<'_>, depth: usize) {
        let all = clauses(rows);
        let subtracts = |own: &Clause| own.head.at_any("except minus intersect");
        if all.iter().any(subtracts) {
            // Its list of columns says which rows are equal.
            let listed = all.iter().skip(1).take_while(|own| own.head.at(","));
            self.add_choice(&all[..=listed.count()]);
        }
        for arm in all.chunk_by(|_, next| !next.head.at_any(SET_OPERATORS)) {
            self.select(arm, depth);
        }
    }

    fn select(&mut self, all: &[Clause<'_>], depth: usize) {
        let (start, mut sources) = (self.conditions.len(), Vec::<Source>::new());
        // The joins that wait for their condition, and the first source since the last comma.
        let (mut open, mut first) = (Vec::<(Cursor<'_>, usize)>::new(), 0);
        for list in all.chunk_by(|_, next| next.head.at(",")) {
            let Clause { head, body } = list[0];
            let mut listed = list;
            if head.at("on") && !sources.is_empty() {
                let (words, middle) = open.pop().unwrap_or((head, sources.len()));
                let left = open.last().map_or(first, |(_, start)| *start)..middle;
                let own = self.conditions.len();
                self.add(body, true);
                if words.at_any("left full") {
                    self.make_optional(middle..sources.len(), &mut sources, own);
                } else if words.at("right") {
                    self.make_optional(left, &mut sources, own);
                }
                listed = &list[1..];
            } else if !head.at("from") && !head.at_any(JOINS) {
                if head.at_any("where having qualify") {
                    self.add(body, false);
                } else if head.at_any("on order limit offset fetch") {
                    self.add_choice(list);
                }
                continue;
            }
            for &Clause { head, body } in listed {
                if head.at(",") {
                    (first, open) = (sources.len(), Vec::new());
                } else if head.at_any(JOINS) && !head.at("cross") {
                    open.push((head, sources.len()));
                }
                sources.push(self.source(body, depth));
            }
        }
        self.link(&sources, start);
    }

    fn source(&mut self, mut body: Cursor<'_>, depth: usize) -> Source {
        let (start, known) = (self.conditions.len(), self.tables.len());
        body.eat("only");
        let inside = { body }.group().ok().flatten();
        if let Some(inside) = inside.filter(|_| depth < MAX_DEPTH) {
            self.query(inside, depth + 1);
        } else if let Some((mut path, alias, sample)) = table_with_sample(body) {
            (self.conditions).extend(sample.map(|own| Condition::new(own, false)));
            self.tables.extend(path.pop().map(|name| (alias, name)));
        }
        let aliases = self.tables[known..].iter().map(|(alias, _)| alias.clone());
        Source {
            tables: aliases.collect(),
            is_query: inside.is_some(),
            is_optional: false,
            start,
        }
    }

    fn add(&mut self, whole: Cursor<'_>, is_on: bool) {
        let parts = conjuncts(whole, 0).into_iter();
        (self.conditions).extend(parts.map(|part| Condition::new(part, is_on)));
    }

    /// An order or a limit chooses among rows as a filter does.
    fn add_choice(&mut self, list: &[Clause<'_>]) {
        let words = |own: &Clause| format!(" {} {}", own.head.spelling(), own.body.spelling());
        self.conditions.push(Condition {
            sql: format!("(SELECT 1{})", String::from_iter(list.iter().map(words))),
            reads: Aliases::new(),
            ..Condition::new(list[0].head, false)
        });
    }

    /// The join's conditions, from `own` on, and every filter within the side decide its values.
    fn make_optional(&mut self, side: Range<usize>, sources: &mut [Source], own: usize) {
        let start = |at: usize| sources.get(at).map_or(own, |source| source.start);
        let within = start(side.start)..start(side.end);
        let tables = tables_of(&sources[side.clone()]);
        for at in within.chain(own..self.conditions.len()) {
            let condition = &mut self.conditions[at];
            if !condition.is_outer {
                (condition.decides, condition.is_outer) = (tables.clone(), true);
            }
        }
        let has_query = sources[side.clone()].iter().any(|source| source.is_query);
        (self.optional_queries).extend(tables.into_iter().filter(|_| has_query));
        for source in &mut sources[side] {
            source.is_optional = true;
        }
    }

    /// From the first source on, each other one is found by the conditions that tie it to those
    /// found so far. `WHERE` counts only if `ON` has none.
    fn link(&mut self, sources: &[Source], start: usize) {
        let mut left = Vec::from_iter(sources.iter().filter(|source| !source.is_optional));
        let mut unfound = tables_of(left.iter().copied());
        let (all, own) = (tables_of(sources), &mut self.conditions[start..]);
        let mut is_first = true;
        while !left.is_empty() {
            let ties = |source: &Source, condition: &Condition| {
                let mut others = condition.reads.difference(&source.tables);
                condition.decides.is_empty()
                    && !condition.is_outer
                    && !condition.reads.is_disjoint(&source.tables)
                    && others.clone().any(|alias| all.contains(alias))
                    && !others.any(|alias| unfound.contains(alias))
            };
            let is_tied = |source: &&Source| own.iter().any(|one| ties(source, one));
            let next = left.iter().position(is_tied).filter(|_| !is_first);
            let source = left.remove(next.unwrap_or(0));
            let has_on = own.iter().any(|one| one.is_on && ties(source, one));
            for condition in own.iter_mut() {
                if !is_first && condition.is_on == has_on && ties(source, condition) {
                    condition.decides.clone_from(&source.tables);
                }
            }
            unfound.retain(|alias| !source.tables.contains(alias));
            is_first = false;
        }
    }

    /// Without the conditions that only choose the rows of an aggregate.
    pub fn origin(&self, value: Cursor<'_>, makeup: &Makeup) -> Origin<'_> {
        let mut plain = makeup.plain.clone();
        // A constant names no table, so it depends on each that it may be of.
        let is_constant = plain.is_empty() && makeup.grouped.is_empty();
        if is_constant && value.rest.iter().any(|token| token.is(IF_MATCHED)) {
            plain.clone_from(&self.optional_queries);
        }
        let mut found = self.leading_to(&plain | &makeup.grouped);
        let plain = self.leading_to(plain).tables;
        found.conditions.retain(|own| {
            let is_covered = makeup.covered.iter().any(|span| span.contains(&own.at));
            !is_covered || !own.decides.is_disjoint(&plain)
        });
        found
    }

    fn leading_to(&self, mut tables: Aliases) -> Origin<'_> {
        loop {
            let decides = |own: &&Condition| !own.decides.is_disjoint(&tables);
            let conditions = Vec::from_iter(self.conditions.iter().filter(decides));
            let count = tables.len();
            tables.extend(conditions.iter().flat_map(|own| own.reads.clone()));
            if tables.len() == count {
                return Origin { tables, conditions };
            }
        }
    }
}

fn tables_of<'a>(sources: impl IntoIterator<Item = &'a Source>) -> Aliases {
    let all = sources.into_iter();
    all.flat_map(|source| source.tables.clone()).collect()
}

/// Takes the parentheses that come next, if they hold a query that is a value.
pub(super) fn subquery<'a>(rest: &mut Cursor<'a>) -> Option<Cursor<'a>> {
    rest.at("( select").then(|| rest.group().ok())??
}

/// The tables whose columns it names, but for those that a subquery in it reads itself.
pub(super) fn reads(value: Cursor<'_>, depth: usize) -> Aliases {
    let (mut rest, mut found) = (value, Aliases::new());
    while let Some(token) = rest.peek().filter(|_| depth < MAX_DEPTH) {
        if let Some(inside) = subquery(&mut rest) {
            found.extend(reads(inside, depth + 1));
            continue;
        }
        if column_length(value.rest, value.rest.len() - rest.rest.len()) == Some(3) {
            found.insert(token.text.to_lowercase());
        }
        rest.advance();
    }
    match value.at("select") {
        true => &found - &declared(value, depth),
        false => found,
    }
}

fn declared(query: Cursor<'_>, depth: usize) -> Aliases {
    let all = clauses(query);
    let lists = all.chunk_by(|_, next| next.head.at(","));
    let lists = lists.filter(|list| list[0].head.at_any("from on") || list[0].head.at_any(JOINS));
    let sources = lists.flatten().filter(|own| !own.head.at("on"));
    let aliases = |own: &Clause| match { own.body }.group() {
        Ok(Some(inside)) if depth < MAX_DEPTH => declared(inside, depth + 1),
        _ => Aliases::from_iter(table_with_sample(own.body).map(|(_, alias, _)| alias)),
    };
    sources.flat_map(aliases).collect()
}

/// The parts that `AND` joins.
pub(super) fn conjuncts(whole: Cursor<'_>, depth: usize) -> Vec<Cursor<'_>> {
    let whole = unwrapped(whole);
    let (mut rest, mut parts) = (whole, Vec::new());
    let (mut open, mut is_range, mut length) = (0, false, 0);
    for token in whole.rest {
        open += i32::from(token.is_any("( [ case")) - i32::from(token.is_any(") ] end"));
        is_range |= open == 0 && token.is("between");
        length += 1;
        if open == 0 && token.is_any("or xor union select") {
            return vec![whole];
        } else if open == 0 && token.is("and") && !std::mem::take(&mut is_range) {
            parts.push(rest.take(std::mem::take(&mut length) - 1));
            rest.advance();
        }
    }
    if parts.is_empty() || depth == MAX_DEPTH {
        return vec![without_truth(whole)];
    }
    let parts = parts.into_iter().chain([rest]);
    parts.flat_map(|part| conjuncts(part, depth + 1)).collect()
}

/// `t.a` for `t.a = true`, for `t.a IS TRUE`, and for MySQL's `0 <> t.a`.
fn without_truth(mut whole: Cursor<'_>) -> Cursor<'_> {
    match whole.rest {
        [_, dot, _, sign, truth] if dot.is(".") && sign.is_any("= is") && truth.is("true") => {
            whole.take(3)
        }
        [zero, less, more, _, dot, _]
            if zero.kind == Kind::Number
                && zero.text == "0"
                && less.is("<")
                && more.is(">")
                && dot.is(".") =>
        {
            whole.take(3);
            whole
        }
        _ => whole,
    }
}
