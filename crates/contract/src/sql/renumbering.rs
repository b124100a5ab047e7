//! A query numbers the tables that it reads more than once, `orders` and `orders_2`, in its own
//! order. So another join can move the numbers of those that were there.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::cursor::Cursor;
use super::joins::{Joins, reads, subquery};
use super::lexer::tokenize;
use super::likeness::{Column, Side, spelling};
use super::lookups::table;
use super::syntax::{Clause, JOINS, MAX_DEPTH, clauses, column_length, written};

/// The work grows with the square of their number.
const MAX_TABLES: usize = 100;

/// For an alias of the new query, its table's name and the alias that it is to have.
#[derive(Clone)]
pub(crate) struct Renumbering(HashMap<String, (String, String)>);

/// For each table, the conditions that find its row, without any numbers.
fn conditions(joins: &Joins) -> Vec<BTreeSet<String>> {
    let names: HashMap<_, _> = joins.tables.iter().cloned().collect();
    let of_table = |(alias, _): &(String, String)| {
        let rename = &|(own, column): Column| match names.get(&own) {
            _ if own == *alias => (String::new(), column),
            Some(name) => (name.to_lowercase(), column),
            None => (own, column),
        };
        let all = joins.conditions.iter();
        let all = all.filter(|own| own.decides.contains(alias));
        let spelled = |sql| spelling(Side { sql, rename }, &|_| None);
        all.map(|own| spelled(&own.sql)).collect()
    };
    joins.tables.iter().map(of_table).collect()
}

impl Renumbering {
    /// Gives each table of `new` the alias of the one in `old` that is joined most like it.
    pub fn between(old: &str, new: &str) -> Option<Self> {
        let [old, new] = [old, new].map(Joins::of);
        let is_numbered = |(alias, name): &(String, String)| *alias != name.to_lowercase();
        let mut all = old.tables.iter().chain(&new.tables);
        (old.tables.len().max(new.tables.len()) <= MAX_TABLES && all.any(is_numbered))
            .then_some(())?;
        let [was, is] = [&old, &new].map(conditions);
        let mut pairs = Vec::new();
        for ((former, name), was) in old.tables.iter().zip(&was) {
            for ((alias, own), is) in new.tables.iter().zip(&is) {
                let fit = (was == is, was.intersection(is).count(), former == alias);
                pairs.extend(
                    own.eq_ignore_ascii_case(name)
                        .then_some((fit, alias, own, former)),
                );
            }
        }
        pairs.sort_by_key(|pair| Reverse(pair.0));
        let (mut moves, mut taken) = (HashMap::new(), HashSet::new());
        for (_, alias, name, former) in pairs {
            if !moves.contains_key(alias) && taken.insert(former.clone()) {
                moves.insert(alias.clone(), (name.clone(), former.clone()));
            }
        }
        for (alias, name) in &new.tables {
            if !moves.contains_key(alias) {
                let mut numbered = (2..).map(|number| format!("{name}_{number}").to_lowercase());
                let free = numbered.find(|own| taken.insert(own.clone()))?;
                moves.insert(alias.clone(), (name.clone(), free));
            }
        }
        moves.retain(|alias, (_, to)| alias != to);
        (!moves.is_empty()).then_some(Self(moves))
    }

    /// To the new query's rows, or to one of its columns.
    pub fn apply(&self, sql: &str) -> String {
        let (tokens, mut edits) = (tokenize(sql).unwrap_or_default(), Vec::new());
        self.query(Cursor::new(sql, &tokens), 0, &mut edits);
        let mut sql = sql.to_owned();
        for (range, text) in edits.into_iter().rev() {
            sql.replace_range(range, &text);
        }
        sql
    }

    fn query(&self, whole: Cursor<'_>, depth: usize, edits: &mut Vec<(Range<usize>, String)>) {
        let mut in_sources = false;
        for Clause { head, mut body } in clauses(whole) {
            if !head.at_any(", on") {
                in_sources = head.at("from") || head.at_any(JOINS);
            }
            let is_source = in_sources && !head.at("on");
            body.eat("only");
            let inside = { body }.group().ok().flatten();
            match (inside, table(body), body.rest) {
                (Some(inside), ..) if is_source && depth < MAX_DEPTH => {
                    self.query(inside, depth + 1, edits);
                }
                (_, Some((path, alias)), [.., last]) if is_source => {
                    let Some((name, to)) = self.0.get(&alias) else {
                        continue;
                    };
                    let mut text = Vec::from_iter(path.iter().map(|part| written(part))).join(".");
                    if !to.eq_ignore_ascii_case(name) {
                        text.extend([" ", &written(to)]);
                    }
                    edits.push((body.offset()..last.end, text));
                }
                _ => self.value(body, depth, edits),
            }
        }
    }

    fn value(&self, value: Cursor<'_>, depth: usize, edits: &mut Vec<(Range<usize>, String)>) {
        let mut rest = value;
        while let Some(token) = rest.peek().filter(|_| depth < MAX_DEPTH) {
            let at = value.rest.len() - rest.rest.len();
            if let Some(inside) = subquery(&mut rest) {
                self.within(inside).query(inside, depth + 1, edits);
                continue;
            }
            let moved = self.0.get(&token.text.to_lowercase());
            if let Some((_, to)) = moved.filter(|_| column_length(value.rest, at) == Some(3)) {
                edits.push((token.start..token.end, written(to)));
            }
            rest.advance();
        }
    }

    /// A subquery numbers its own tables, past those around it that it reads. So one whose alias
    /// is taken gets the alias that comes free.
    fn within(&self, subquery: Cursor<'_>) -> Self {
        let (outside, mut moves) = (reads(subquery, 0), self.0.clone());
        moves.retain(|alias, _| outside.contains(alias));
        let taken = Vec::from_iter(moves.values().cloned());
        let mut free = Vec::from_iter(moves.clone());
        free.retain(|(alias, _)| taken.iter().all(|(_, to)| to != alias));
        free.sort();
        for (name, alias) in BTreeSet::from_iter(taken) {
            let at = free.iter().position(|(_, (own, _))| *own == name);
            if let Some(at) = at.filter(|_| !moves.contains_key(&alias)) {
                moves.insert(alias, (name, free.remove(at).0));
            }
        }
        Self(moves)
    }
}
