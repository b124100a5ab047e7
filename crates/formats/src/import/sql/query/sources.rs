//! What follows `FROM`: tables, queries and functions, and how they are joined.

use std::ops::Range;

use contract::sql::ambiguities::place_comment;
use contract::sql::cursor::Cursor;
use contract::sql::syntax::{Clause, JOINS, UNION, clauses, written};
use contract::sql::values::Type;

use super::resolving::{Resolver, Usage, is_query};
use super::scope::{Merge, Relation, Rows};
use super::sql::{Columns, Query, Sql, called, enclosed, keywords, named, names, rename, text};
use super::{Piece, Source};
use crate::import::sql::table::Table;

/// Its keywords, and the places of the relations on each side.
struct Join<'a> {
    head: Cursor<'a>,
    left: Range<usize>,
    right: Range<usize>,
}

impl Join<'_> {
    fn is_any(&self, words: &str) -> bool {
        self.head.rest.iter().any(|word| word.is_any(words))
    }
}

impl<'a> Resolver<'a> {
    fn relation_count(&self) -> usize {
        self.scopes.last().map_or(0, |scope| scope.relations.len())
    }

    /// Returns the clauses after them.
    pub(super) fn sources<'c>(
        &mut self,
        all: &'c [Clause<'a>],
        rows: &mut Sql,
    ) -> Option<&'c [Clause<'a>]> {
        let mut first = self.relation_count();
        // The joins that wait for their condition, each with the place of its right side.
        let mut open: Vec<(Cursor<'a>, usize)> = Vec::new();
        for (at, &Clause { head, mut body }) in all.iter().enumerate() {
            let count = self.relation_count();
            if head.at_any("on using") {
                let (words, middle) = open.pop().unwrap_or((head, count));
                let join = Join {
                    head: words,
                    left: open.last().map_or(first, |(_, start)| *start)..middle,
                    right: middle..count,
                };
                rows.push(text(" ON "));
                let mut merged = Vec::new();
                if head.at("on") {
                    rows.extend(self.value(body)?);
                } else {
                    merged = names(body.group().ok()?);
                    body.peek().is_none().then_some(())?;
                }
                self.join(&join, &merged, rows)?;
                continue;
            }
            if head.peek().is_some() && !head.at_any("from ,") && !head.at_any(JOINS) {
                return Some(&all[at..]);
            }
            let mut source = Vec::new();
            self.source(body, &mut source)?;
            let join = Join {
                head,
                left: open.last().map_or(first, |(_, start)| *start)..count,
                right: count..self.relation_count(),
            };
            let common = match head.at("natural") {
                true => self.common_names(&join)?,
                false => Vec::new(),
            };
            let is_outer = join.is_any("left right full");
            if head.at("cross") || (head.at("natural") && common.is_empty() && !is_outer) {
                rows.push(text(" CROSS JOIN "));
                // No condition shows where its right side ends.
                rows.extend(match join.right.len() {
                    1 => source,
                    _ => enclosed([vec![text("FROM ")], source].concat()),
                });
                continue;
            }
            rows.extend(head.peek().map(|_| text(keywords(head))));
            rows.extend(source);
            if head.at("natural") {
                rows.push(text(if common.is_empty() {
                    " ON TRUE"
                } else {
                    " ON "
                }));
                self.join(&join, &common, rows)?;
            } else if head.at_any(JOINS) {
                open.push((head, count));
            } else {
                (first, open) = (count, Vec::new());
            }
        }
        Some(&[])
    }

    fn common_names(&mut self, join: &Join<'_>) -> Option<Vec<String>> {
        let scope = self.scopes.last()?;
        let left = scope.columns(join.left.clone(), self.budget)?;
        let right = scope.columns(join.right.clone(), self.budget)?;
        self.spend(left.len() + left.len() * right.len() / 16)?;
        let names = left.into_iter().map(|(name, _)| name);
        Some(names.filter(|name| named(&right, name).is_some()).collect())
    }

    /// Adds the condition that `USING` with these names stands for.
    fn join(&mut self, join: &Join<'_>, merged: &[String], rows: &mut Sql) -> Option<()> {
        let pair = |this: &mut Self, name: &str| {
            let scope = this.scopes.last()?;
            let pair = [&join.left, &join.right].map(|side| scope.meant(side.clone(), name));
            this.spend(join.right.end + pair[0].len() + pair[1].len())?;
            Some(pair)
        };
        for (at, name) in merged.iter().enumerate() {
            rows.extend((at > 0).then(|| text(" AND ")));
            rows.extend(pair(self, name)?.map(enclosed).join(&text(" = ")));
        }
        for (side, kinds) in [(&join.left, "right full"), (&join.right, "left full")] {
            if join.is_any(kinds) {
                let work = self.scopes.last_mut()?.make_optional(side.clone());
                self.spend(work)?;
            }
        }
        let mut columns = Vec::new();
        for name in merged {
            let [left, right] = pair(self, name)?;
            let sql = if join.is_any("full") {
                called("coalesce", [left, right].map(enclosed).join(&text(", ")))
            } else if join.is_any("right") || (!join.is_any("left") && self.widens(&left, &right)) {
                right
            } else {
                left
            };
            columns.push((name.clone(), sql));
        }
        let relations = join.left.start..join.right.end;
        let merge = (!columns.is_empty()).then_some(Merge { relations, columns });
        self.scopes.last_mut()?.merges.extend(merge);
        Some(())
    }

    /// Of two equal numbers, PostgreSQL shows the one of the wider type.
    fn widens(&self, left: &[Piece], right: &[Piece]) -> bool {
        let number = |sql| {
            let stated = self.database.origin(sql)?.physical_type.as_deref()?;
            Some(Type::parse(stated).0).filter(Type::is_number)
        };
        (number(left).zip(number(right))).is_some_and(|(left, right)| left < right)
    }

    fn source(&mut self, mut rest: Cursor<'a>, rows: &mut Sql) -> Option<()> {
        let unseen = self.scopes.len() - usize::from(!rest.eat("lateral"));
        if rest.eat("only") {
            rows.push(text("ONLY "));
        }
        let (start, first_table) = (rest, self.tables + 1);
        let (mut name, mut arguments) = (String::new(), None);
        let mut found = if let Some(inside) = rest.group().ok()? {
            if !is_query(inside) && !inside.at("values") {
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
            let query = self.apart(unseen, inside)?;
            self.inline(query, rows)?
        } else {
            let path = rest.qualified_name("a table").ok()?;
            name = path.last()?.to_lowercase();
            arguments = rest.group().ok()?;
            let named = self.named.iter().rposition(|own| own.name == name);
            if arguments.is_some() {
                let call = self.value({ start }.take(start.rest.len() - rest.rest.len()))?;
                Rows::Call(call, Vec::new(), false)
            } else if let Some(at) = named.filter(|_| path.len() == 1) {
                let query = self.named_query(at)?;
                self.inline(query, rows)?
            } else {
                self.table(path, rows)?
            }
        };
        let is_numbered = rest.eat("with ordinality");
        rest.eat("as");
        let alias = rest.advance_if(|own| own.is_name() && !own.is_any("with tablesample"));
        let alias = alias.map_or(name.clone(), |alias| alias.text.to_lowercase());
        let list = rest.group().ok()?;
        if let Rows::Call(call, columns, is_whole) = &mut found {
            if is_numbered {
                *call = called("with_ordinality", std::mem::take(call));
            }
            let count = list.map_or(0, |list| list.rest.len());
            self.spend(count * call.len() / 4)?;
            *columns = members(&name, arguments?, is_numbered, call, list);
            *is_whole = list.is_some();
            rows.extend(call.iter().cloned());
        }
        let mut relation = Relation {
            alias,
            rows: found,
            first_table,
        };
        if list.is_some() && arguments.is_none() {
            let mut columns = relation.columns()?;
            self.spend(columns.len())?;
            rename(&mut columns, &names(list));
            relation.rows = Rows::Query(columns);
        }
        if rest.peek().is_some() {
            rows.push(text(format!(" {}", rest.spelling())));
            // What is not understood, such as `PIVOT`, may use any column.
            if let Rows::Query(columns) = &relation.rows {
                rows.push(text(" "));
                rows.extend(self.row(columns));
            }
        }
        self.scopes.last_mut()?.relations.push(relation);
        Some(())
    }

    fn table(&mut self, path: Vec<String>, rows: &mut Sql) -> Option<Rows<'a>> {
        let database = self.database;
        let at = database.find(&path);
        let table = at.and_then(|at| database.tables[at].as_ref());
        self.tables += 1;
        let source = Source {
            at,
            path: table.map_or(path, Table::path),
            id: self.tables,
            is_optional: false,
        };
        rows.push(Piece::Table(source.clone()));
        let order = &mut self.scopes.last_mut()?.order;
        order.push(Piece::Order(source.clone()));
        let table = table.filter(|table| !table.is_opaque());
        Some(Rows::Table(source, table))
    }

    fn inline(&mut self, query: Query, rows: &mut Sql) -> Option<Rows<'a>> {
        rows.extend(match query.is_passage {
            true => query.rows.into_iter().skip(1).collect(),
            false => called("", query.rows),
        });
        self.scopes.last_mut()?.order.extend(query.order);
        Some(Rows::Query(query.columns))
    }

    /// Reads a query that is not meant to see the scopes from `unseen` on.
    fn apart(&mut self, unseen: usize, query: Cursor<'a>) -> Option<Query> {
        for scope in self.scopes.iter_mut().skip(unseen) {
            scope.hidden += 1;
        }
        let found = self.nested(|this| this.query(query, Usage::Table))?;
        for scope in self.scopes.iter_mut().skip(unseen) {
            scope.hidden -= 1;
        }
        Some(found.closed())
    }

    fn named_query(&mut self, at: usize) -> Option<Query> {
        // It sees only those before it, so its own name ends a recursion.
        let later = self.named.split_off(at);
        let own = &later[0];
        let mut found = self.apart(own.scopes, own.query)?;
        rename(&mut found.columns, &own.columns);
        let has_arms = |(_, sql): &(String, Sql)| {
            (sql.iter()).any(|piece| matches!(piece, Piece::Text(text) if text == UNION))
        };
        let is_named = |name: &String| name.to_lowercase() == own.name;
        let is_itself = |piece: &Piece| matches!(piece, Piece::Table(source) if source.path.last().is_some_and(is_named));
        // Each column may feed any other in the next round, and decide when the rounds end.
        if found.columns.first().is_some_and(has_arms) && found.rows.iter().any(is_itself) {
            let head = vec![text(" SELECT ALL ")];
            found.rows = [head, self.row(&found.columns), found.rows].concat();
            found.is_passage = false;
            self.spend(found.rows.len())?;
        }
        self.named.extend(later);
        Some(found)
    }
}

/// A list names a function's columns by place. PostgreSQL prints one even where none was written,
/// so a name can stand for its place only where that is known without the list too.
fn members(
    function: &str,
    arguments: Cursor<'_>,
    is_numbered: bool,
    call: &Sql,
    list: Option<Cursor<'_>>,
) -> Columns {
    let items = list.map(Cursor::split_commas).unwrap_or_default();
    let arrays = arguments.split_commas().len();
    let is_json = function.starts_with("json");
    let is_typed = items.iter().any(|item| item.rest.len() > 1);
    let places = |count: usize| Vec::from_iter((1..=count).map(|at| format!("column{at}")));
    // An empty name is the function's only value.
    let mut own = match function.trim_end_matches("_text") {
        "json_each" | "jsonb_each" => vec!["key".into(), "value".into()],
        "unnest" if arrays > 1 => places(arrays),
        _ if is_typed && is_json => Vec::new(),
        _ if is_typed => places(items.len()),
        _ if (1..=1 + usize::from(is_numbered)).contains(&items.len()) => vec![String::new()],
        _ => Vec::new(),
    };
    own.extend((is_numbered && !own.is_empty()).then(|| "ordinality".to_owned()));
    let column = |at: usize| {
        let mut item = items.get(at).copied();
        let given = item.as_mut().and_then(Cursor::advance);
        let name = given.map_or_else(|| own[at].clone(), |name| name.text.to_string());
        let member = own.get(at).cloned().unwrap_or(name.to_lowercase());
        let mut sql = call.clone();
        sql.extend((!member.is_empty()).then(|| text(format!(".{}", written(&member)))));
        sql.extend((own.is_empty() && !is_typed).then(|| text(place_comment(at + 1))));
        if let Some(stated) = item.filter(|rest| rest.peek().is_some()) {
            sql = enclosed(sql);
            sql.push(text(format!("::{}", stated.spelling())));
        }
        (name, sql)
    };
    (0..items.len().max(own.len())).map(column).collect()
}
