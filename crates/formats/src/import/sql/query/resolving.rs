//! Follows each name in a query to the table that it comes from.

use std::collections::HashSet;

use contract::sql::cursor::Cursor;
use contract::sql::syntax::{
    Clause, JOINS, MAX_DEPTH, SET_OPERATORS, UNION, clauses, column_length, default_name,
    is_column, split_alias, starts_with_star, unwrapped,
};
use contract::sql::token::Kind;

use super::{Logic, Piece, Source};
use crate::import::sql::Database;
use crate::import::sql::table::Table;

/// With these, `*` gives other columns than its sources have.
const RESHAPING: &str = "pivot unpivot match_recognize semi anti";

type Sql = Vec<Piece>;

#[derive(Default)]
struct Query {
    /// Each with its name, which is empty if it is not known.
    columns: Vec<(String, Sql)>,
    rows: Sql,
    /// Whether it only passes on columns of one source. Then `rows` is `FROM` and that source.
    is_passage: bool,
}

/// What a name after `FROM` stands for.
enum Relation<'a> {
    Table(Source, Option<&'a Table>),
    Query(Vec<(String, Sql)>),
    /// A function that gives rows, with the names of its columns where they are listed.
    Call(Sql, Vec<String>),
}

struct Resolver<'a> {
    database: &'a Database,
    /// The queries of `WITH`, each with its name and the names of its columns.
    named: Vec<(String, Vec<String>, Cursor<'a>)>,
    /// For each open `SELECT`, its relations by alias.
    scopes: Vec<Vec<(String, Relation<'a>)>>,
    /// How often it has named a table.
    tables: usize,
    depth: usize,
    /// Queries that use each other twice would double the work at each step.
    budget: usize,
}

/// With the names of its columns, if each is known.
pub(super) fn resolve<'a>(
    database: &'a Database,
    mut query: Cursor<'a>,
) -> Option<(Option<Vec<String>>, Logic)> {
    let suffixes = "with no data,with data,with check option,with local,with cascaded,with read only,with no schema";
    for suffix in suffixes.split(',') {
        let mut rest = query;
        if rest.skip_past(suffix).ok()? {
            query = query.take(query.rest.len() - rest.rest.len() - suffix.split(' ').count());
        }
    }
    let mut resolver = Resolver {
        database,
        named: Vec::new(),
        scopes: Vec::new(),
        tables: 0,
        depth: 0,
        budget: 20_000 + 100 * query.rest.len(),
    };
    let mut found = resolver.query(query)?;
    found.rows.drain(..usize::from(found.is_passage));
    let (names, columns): (Vec<String>, _) = found.columns.into_iter().unzip();
    let mut seen = HashSet::new();
    let is_usable = |name: &String| !name.trim().is_empty() && seen.insert(name.to_lowercase());
    let are_known =
        names.iter().all(is_usable) && !query.rest.iter().any(|own| own.is_any(RESHAPING));
    let logic = Logic {
        columns,
        rows: found.rows,
        is_passage: found.is_passage,
    };
    Some((are_known.then_some(names), logic))
}

fn is_same(name: &str, other: &str) -> bool {
    name.eq_ignore_ascii_case(other)
        || (!name.is_ascii() && name.to_lowercase() == other.to_lowercase())
}

fn text(words: impl Into<String>) -> Piece {
    Piece::Text(words.into())
}

fn enclosed(sql: Sql) -> Sql {
    match sql.len() {
        1 => sql,
        _ => [vec![text("(")], sql, vec![text(")")]].concat(),
    }
}

fn listed(columns: &[(String, Sql)]) -> Sql {
    Vec::from_iter(columns.iter().map(|(_, sql)| sql.clone())).join(&text(", "))
}

/// With a space before and after, and without the words that change nothing.
fn keywords(head: Cursor<'_>) -> Piece {
    let words = head.rest.iter().filter(|word| !word.is_any("inner outer"));
    let words = Vec::from_iter(words.map(|word| word.text.to_uppercase())).join(" ");
    match words.as_str() {
        "," => text(", "),
        "UNION DISTINCT" => text(" UNION "),
        _ => text(format!(" {words} ")),
    }
}

fn names(list: Option<Cursor<'_>>) -> Vec<String> {
    let items = list.map(Cursor::split_commas).unwrap_or_default();
    Vec::from_iter(items.iter().map(|item| item.rest[0].text.to_string()))
}

fn is_query(inside: Cursor<'_>) -> bool {
    let mut first = inside
        .rest
        .iter()
        .take(MAX_DEPTH)
        .skip_while(|token| token.is("("));
    let starts_like_one = first.next().is_some_and(|word| word.is_any("select with"));
    let combines = |clause: &Clause| clause.head.at_any(SET_OPERATORS);
    starts_like_one && (!unwrapped(inside).at("(") || clauses(inside).iter().any(combines))
}

impl<'a> Resolver<'a> {
    fn spend(&mut self, work: usize) -> Option<()> {
        self.budget = self.budget.checked_sub(work)?;
        Some(())
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let found = (self.depth <= MAX_DEPTH).then(|| read(self))?;
        self.depth -= 1;
        found
    }

    fn query(&mut self, whole: Cursor<'a>) -> Option<Query> {
        self.spend(whole.rest.len())?;
        let (mut rest, known) = (unwrapped(whole), self.named.len());
        if rest.eat("with") {
            rest.eat("recursive");
            loop {
                let name = rest.name("a query").ok()?.to_lowercase();
                let columns = names(rest.group().ok()?);
                while rest.eat_any("as not materialized") {}
                self.named.push((name, columns, rest.group().ok()??));
                if !rest.eat(",") {
                    break;
                }
            }
        }
        let all = clauses(rest);
        let mut whole = Query::default();
        for mut arm in all.chunk_by(|_, next| !next.head.at_any(SET_OPERATORS)) {
            let operator = arm[0].head;
            let is_first = !operator.at_any(SET_OPERATORS);
            let found = if !arm[0].head.at("select") && arm[0].body.at("(") {
                let mut found = self.nested(|this| this.query(arm[0].body))?;
                self.tail(&arm[1..], &mut found)?;
                found
            } else {
                arm = &arm[usize::from(!is_first)..];
                self.nested(|this| this.select(arm))?
            };
            if is_first {
                whole = found;
                continue;
            }
            for ((_, own), (_, more)) in whole.columns.iter_mut().zip(found.columns) {
                own.push(text(UNION));
                own.extend(more);
            }
            whole.is_passage = false;
            whole.rows.push(keywords(operator));
            whole.rows.extend(found.rows);
        }
        self.named.truncate(known);
        Some(whole)
    }

    fn select(&mut self, all: &[Clause<'a>]) -> Option<Query> {
        let head = all.first()?.head;
        head.at("select").then_some(())?;
        let mut found = Query::default();
        let mut items = vec![all[0].body];
        let mut rest = &all[1..];
        let mut keys = None;
        if let Some(on) = rest.first().filter(|next| next.head.at("on")) {
            items[0] = on.body;
            keys = items[0].group().ok()?;
            rest = &rest[1..];
        }
        let count = rest.iter().take_while(|next| next.head.at(",")).count();
        items.extend(rest[..count].iter().map(|item| item.body));
        self.scopes.push(Vec::new());
        let (mut sources, rest) = (Vec::new(), &rest[count..]);
        let rest = self.sources(rest, &mut sources)?;
        let is_plain =
            |item: &Cursor<'_>| starts_with_star(*item) || is_column(split_alias(*item).0);
        found.is_passage = self.scopes.last()?.len() == 1
            && !head.at("select distinct")
            && items.iter().all(is_plain);
        for item in items {
            self.item(item, &mut found.columns)?;
        }
        if head.at("select distinct") {
            found.rows.push(text("SELECT DISTINCT "));
            found.rows.extend(match keys {
                Some(keys) => [vec![text("ON ")], self.value(keys)?].concat(),
                None => listed(&found.columns),
            });
        }
        found.rows.extend(sources);
        self.tail(rest, &mut found)?;
        if keys.is_some() {
            self.keys(
                rest.iter().skip_while(|own| !own.head.at("order")),
                &mut found,
            )?;
        }
        self.scopes.pop();
        Some(found)
    }

    /// From `WHERE` on. An order chooses no rows, unless a limit follows it.
    fn tail(&mut self, all: &[Clause<'a>], found: &mut Query) -> Option<()> {
        let is_limit = |clause: &Clause| clause.head.at_any("limit offset fetch");
        let is_limited = all.iter().any(is_limit);
        let lists = all.chunk_by(|_, next| next.head.at(","));
        for list in lists.filter(|list| is_limited || !list[0].head.at("order")) {
            found.is_passage = false;
            self.keys(list.iter(), found)?;
        }
        Some(())
    }

    /// `GROUP BY` and `ORDER BY` may name a column of the result, or count to one.
    fn keys<'c>(
        &mut self,
        list: impl Iterator<Item = &'c Clause<'a>>,
        found: &mut Query,
    ) -> Option<()>
    where
        'a: 'c,
    {
        let mut first = None;
        for Clause { head, body } in list {
            let first = *first.get_or_insert(*head);
            let mut rest = *body;
            let end = rest
                .rest
                .iter()
                .position(|own| own.is_any("asc desc nulls"));
            let key = rest.take(end.filter(|_| first.at("order")).unwrap_or(usize::MAX));
            self.spend(found.columns.len() / 16)?;
            let shown = match key.rest {
                [_] if !first.at_any("group order") => None,
                [only] if only.kind == Kind::Number => {
                    (found.columns).get(only.text.parse::<usize>().ok()?.checked_sub(1)?)
                }
                [only] if first.at("order") || self.known(&only.text).is_none() => found
                    .columns
                    .iter()
                    .find(|(own, _)| is_same(own, &only.text)),
                _ => None,
            };
            let sql = match shown {
                Some((_, sql)) => sql.clone(),
                None => self.value(key)?,
            };
            self.spend(sql.len())?;
            found.rows.push(keywords(*head));
            found.rows.extend(sql);
            rest.eat("asc");
            (found.rows).extend(rest.peek().map(|_| text(format!(" {}", rest.spelling()))));
        }
        Some(())
    }

    /// Returns the clauses after them.
    fn sources<'c>(&mut self, all: &'c [Clause<'a>], rows: &mut Sql) -> Option<&'c [Clause<'a>]> {
        for (at, Clause { head, body }) in all.iter().enumerate() {
            if head.peek().is_some() {
                if !head.at_any("from , on using") && !head.at_any(JOINS) {
                    return Some(&all[at..]);
                }
                rows.push(keywords(*head));
            }
            if head.at("using") {
                rows.push(text(body.spelling()));
            } else if head.at("on") {
                rows.extend(self.value(*body)?);
            } else {
                self.source(*body, rows)?;
            }
        }
        Some(&[])
    }

    fn source(&mut self, mut rest: Cursor<'a>, rows: &mut Sql) -> Option<()> {
        rest.eat("lateral");
        if rest.eat("only") {
            rows.push(text("ONLY "));
        }
        let start = rest;
        let (mut alias, mut query) = (String::new(), None);
        let mut relation = Relation::Query(Vec::new());
        if let Some(inside) = rest.group().ok()? {
            if is_query(inside) {
                query = Some(self.nested(|this| this.query(inside))?);
            } else if inside.at("values") {
                relation = Relation::Call(enclosed(self.value(inside)?), Vec::new());
            } else {
                // A database puts each join of a chain in parentheses.
                let joined = clauses(inside);
                let depth = self.depth;
                self.depth -= usize::from(inside.at("(") && depth > 0);
                self.spend(inside.rest.len().max(100))?;
                (inside.rest.iter().take(64).any(|own| !own.is("("))).then_some(())?;
                let left = self.nested(|this| this.sources(&joined, rows))?;
                self.depth = depth;
                return (left.is_empty() && rest.peek().is_none()).then_some(());
            }
        } else {
            let path = rest.qualified_name("a table").ok()?;
            alias = path.last()?.to_lowercase();
            let named = self.named.iter().rposition(|(name, ..)| *name == alias);
            if rest.group().ok()?.is_some() {
                rest.eat("with ordinality");
                let call = { start }.take(start.rest.len() - rest.rest.len());
                relation = Relation::Call(self.value(call)?, Vec::new());
            } else if let Some(at) = named.filter(|_| path.len() == 1) {
                // It sees only those before it, so its own name ends a recursion.
                let later = self.named.split_off(at);
                let mut found = self.nested(|this| this.query(later[0].2))?;
                for ((own, _), name) in found.columns.iter_mut().zip(&later[0].1) {
                    own.clone_from(name);
                }
                self.named.extend(later);
                query = Some(found);
            } else {
                let at = self.database.find(&path);
                let table = at.and_then(|at| self.database.tables[at].as_ref());
                self.tables += 1;
                let source = Source {
                    at,
                    path: table.map_or(path, Table::path),
                    id: self.tables,
                };
                rows.push(Piece::Table(source.clone()));
                relation = Relation::Table(source, table.filter(|table| !table.is_opaque()));
            }
        }
        if let Some(found) = query {
            if found.is_passage {
                rows.extend(found.rows.into_iter().skip(1));
            } else {
                rows.push(text("("));
                rows.extend(found.rows);
                rows.push(text(")"));
            }
            relation = Relation::Query(found.columns);
        }
        rest.eat("as");
        if let Some(name) = rest.advance_if(|own| own.is_name() && !own.is_any("with tablesample"))
        {
            alias = name.text.to_lowercase();
        }
        let renamed = names(rest.group().ok()?);
        match &mut relation {
            Relation::Table(..) => renamed.is_empty().then_some(())?,
            Relation::Query(columns) => {
                for ((own, _), name) in columns.iter_mut().zip(renamed) {
                    *own = name;
                }
            }
            Relation::Call(call, columns) => {
                rows.extend(call.iter().cloned());
                *columns = renamed;
            }
        }
        rows.extend(rest.peek().map(|_| text(format!(" {}", rest.spelling()))));
        self.scopes.last_mut()?.push((alias, relation));
        Some(())
    }

    fn item(&mut self, item: Cursor<'a>, columns: &mut Vec<(String, Sql)>) -> Option<()> {
        let owner = match item.rest {
            [star] if star.is("*") => None,
            [.., owner, dot, star] if dot.is(".") && star.is("*") => {
                Some(owner.text.to_lowercase())
            }
            _ if starts_with_star(item) => return None,
            _ => {
                let (value, alias) = split_alias(item);
                let value = unwrapped(value);
                value.peek()?;
                let name = alias.or_else(|| default_name(value, self.database.looks_like_postgres));
                columns.push((name.unwrap_or_default(), self.value(value)?));
                return Some(());
            }
        };
        let first = columns.len();
        let is_meant = |alias: &String| owner.as_ref().is_none_or(|owner| owner == alias);
        for (alias, relation) in self.scopes.last()?.iter().filter(|(own, _)| is_meant(own)) {
            let names = match relation {
                Relation::Table(_, table) => {
                    let shown = (*table)?.columns.iter().flatten();
                    let shown = shown.filter(|column| !column.is_invisible());
                    shown.map(|column| column.name.clone()).collect()
                }
                Relation::Query(own) => {
                    columns.extend(own.iter().cloned());
                    Vec::new()
                }
                Relation::Call(_, names) => Some(names.clone()).filter(|all| !all.is_empty())?,
            };
            for name in names {
                columns.push((name.clone(), relation.column(alias, &name, true)?));
            }
            (columns.len() <= self.budget).then_some(())?;
        }
        self.spend(columns[first..].iter().map(|(_, sql)| sql.len()).sum())
    }

    /// The column of this name in the nearest scope that is known to have one.
    fn known(&self, name: &str) -> Option<Sql> {
        let mut scopes = self.scopes.iter().rev().flatten();
        scopes.find_map(|(alias, relation)| relation.column(alias, name, false))
    }

    fn column(&self, owner: Option<&str>, name: &str) -> Option<Sql> {
        let mut all = self.scopes.iter().rev().flatten();
        let (alias, relation) = match (owner, self.scopes.last()?.as_slice()) {
            (Some(owner), _) => all.find(|(alias, _)| *alias == owner.to_lowercase())?,
            (None, [only @ (_, Relation::Table(_, None))]) => only,
            (None, _) => return self.known(name),
        };
        relation.column(alias, name, true)
    }

    fn value(&mut self, value: Cursor<'a>) -> Option<Sql> {
        let (mut sql, mut rest) = (Vec::new(), unwrapped(value));
        if rest.at_any("select with") {
            return self.subquery(rest, false);
        }
        let tokens = rest.rest;
        let mut open = 0_usize;
        while let Some(token) = rest.peek() {
            let at = tokens.len() - rest.rest.len();
            if at > 0 && tokens[at - 1].end < token.start {
                sql.push(text(" "));
            }
            let starts_query = token.is("(")
                && tokens
                    .get(at + 1)
                    .is_some_and(|own| own.is_any("select with"));
            let pieces = if starts_query {
                let inside = rest.group().ok()??;
                self.subquery(inside, at > 0 && tokens[at - 1].is("exists"))?
            } else if let Some(length) = column_length(tokens, at) {
                self.spend(self.scopes.iter().map(Vec::len).sum())?;
                let path = rest.take(length);
                let owner = length.checked_sub(3).map(|at| &*path.rest[at].text);
                let found = self.column(owner, &path.rest[length - 1].text);
                found.unwrap_or_else(|| vec![text(path.spelling())])
            } else {
                open =
                    (open + usize::from(token.is("("))).saturating_sub(usize::from(token.is(")")));
                (open <= 4 * MAX_DEPTH).then_some(())?;
                vec![text(rest.take(1).spelling())]
            };
            self.spend(pieces.len())?;
            match starts_query || (at == 0 && rest.peek().is_none()) {
                true => sql.extend(pieces),
                false => sql.extend(enclosed(pieces)),
            }
        }
        Some(sql)
    }

    /// `EXISTS` asks only for rows.
    fn subquery(&mut self, inside: Cursor<'a>, only_rows: bool) -> Option<Sql> {
        let found = self.nested(|this| this.query(inside))?;
        let columns = match only_rows {
            true => vec![text("1")],
            false => listed(&found.columns),
        };
        Some([vec![Piece::Open], columns, found.rows, vec![Piece::Close]].concat())
    }
}

impl Relation<'_> {
    /// `is_meant` if the query says that it has the column, though that may not be known here.
    fn column(&self, alias: &str, name: &str, is_meant: bool) -> Option<Sql> {
        let folded = name.to_lowercase();
        match self {
            Self::Table(source, table) => {
                let place = table.and_then(|table| table.place(name));
                let column = || Piece::Column(source.clone(), place, name.to_owned());
                (is_meant || place.is_some()).then(|| vec![column()])
            }
            Self::Query(columns) => {
                let (_, sql) = columns.iter().find(|(own, _)| is_same(own, name))?;
                Some(sql.clone())
            }
            Self::Call(call, columns) => {
                let is_named = folded == alias || columns.iter().any(|own| is_same(own, name));
                let is_only = columns.len() <= 1 && (is_named || folded == "value");
                let member = (!is_only).then(|| text(format!(".{folded}")));
                (is_meant || is_named).then(|| call.iter().cloned().chain(member).collect())
            }
        }
    }
}
