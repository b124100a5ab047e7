//! Columns whose name a migration gave to other values. The schema at the end does not show that.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use contract::Problem;
use contract::sql::conditions::bare;
use contract::sql::cursor::Cursor;
use contract::sql::token::Kind;

use super::Database;
use super::create::skip_modifiers;

/// The place of a table and that of its column. Both outlast a rename, and neither is used twice.
type Column = (usize, usize);
/// A column, with the migration that gave it its name.
type Holder = (Column, Arc<str>);

#[derive(Default)]
pub(super) struct Replacements {
    /// The tables that the migration in hand has changed.
    pub changed: BTreeSet<usize>,
    /// By table and column name, each column that had it at the end of a migration.
    holders: HashMap<(Vec<String>, String), Vec<Holder>>,
    /// The columns that each was filled from, unchanged.
    originals: HashMap<Column, Vec<Column>>,
    /// By name in lower case. Values may pass through them.
    temporary: HashMap<String, Vec<(String, Column)>>,
    temporary_count: usize,
}

impl Replacements {
    fn is_copy(&self, copy: Column, original: Column) -> bool {
        let (mut waiting, mut seen) = (vec![copy], HashSet::new());
        while let Some(column) = waiting.pop().filter(|_| !seen.contains(&original)) {
            if seen.insert(column) {
                waiting.extend(self.originals.get(&column).into_iter().flatten());
            }
        }
        seen.contains(&original)
    }

    /// The last migration that gave the name to a column which is no copy of the one before.
    pub fn migration(&self, table: Vec<String>, column: &str) -> Option<&str> {
        let holders = self.holders.get(&(table, column.to_lowercase()))?;
        let mut pairs = holders.windows(2).rev();
        let pair = pairs.find(|pair| !self.is_copy(pair[1].0, pair[0].0))?;
        Some(&pair[1].1)
    }
}

impl Database {
    /// In history, only who holds a name now is kept.
    pub(super) fn end_migration(&mut self, name: &str, is_history: bool) {
        let name = Arc::<str>::from(name);
        for at in std::mem::take(&mut self.replacements.changed) {
            let Some(table) = self.tables[at].as_ref().filter(|table| !table.is_view) else {
                continue;
            };
            for (column, id) in self.columns_at(at) {
                let holders = self.replacements.holders.entry((table.path(), column));
                let holders = holders.or_default();
                if is_history {
                    holders.clear();
                }
                if holders.last().is_none_or(|(last, _)| *last != id) {
                    holders.push((id, name.clone()));
                }
            }
        }
    }

    fn columns_at(&self, at: usize) -> Vec<(String, Column)> {
        let columns = self.tables[at].iter().flat_map(|table| &table.columns);
        let named = |(place, column): (usize, &Option<contract::Field>)| {
            Some((column.as_ref()?.name.to_lowercase(), (at, place)))
        };
        columns.enumerate().filter_map(named).collect()
    }

    /// Those of the table that the cursor names.
    fn columns_named(&self, cursor: &mut Cursor<'_>) -> Result<Vec<(String, Column)>, Problem> {
        cursor.eat("only");
        let path = Self::table_name(cursor)?;
        let name = path.last().map(|name| name.to_lowercase());
        Ok(match self.find(&path) {
            Some(at) => self.columns_at(at),
            None => (name
                .and_then(|name| self.replacements.temporary.get(&name))
                .cloned())
            .unwrap_or_default(),
        })
    }

    /// Notes which columns a statement fills with the values of others. It has been applied.
    pub(super) fn follow_values(&mut self, mut rest: Cursor<'_>) -> Result<(), Problem> {
        let (whole, is_update) = (rest, rest.at("update"));
        let copies = if rest.eat_any("insert replace") && rest.skip_past("into")? {
            let targets = self.columns_named(&mut rest)?;
            let listed = match rest.at("( select") {
                true => None,
                false => rest.group()?,
            };
            let targets: Vec<_> = match listed {
                Some(list) => first_names(list)
                    .map(|name| id_of(&targets, &name))
                    .collect(),
                None => targets.iter().map(|(_, id)| Some(*id)).collect(),
            };
            let values = self.selected(rest)?.into_iter().map(|(_, id)| id);
            Vec::from_iter(targets.into_iter().zip(values).map(<[_; 2]>::from))
        } else if rest.eat("update") {
            self.assigned(rest)?
        } else if rest.eat("create") {
            self.created(rest)?
        } else {
            Vec::new()
        };
        if copies.is_empty() || takes_no_row(whole) {
            return Ok(());
        }
        let is_whole = !{ whole }.skip_past("where")?;
        for [copy, original] in copies {
            let originals = &mut self.replacements.originals;
            match (copy, original) {
                (Some(copy), Some(original)) => originals.entry(copy).or_default().push(original),
                // Other values take the place of the copy.
                (Some(copy), None) if is_update && is_whole => drop(originals.remove(&copy)),
                _ => {}
            }
        }
        Ok(())
    }

    fn created(&mut self, mut rest: Cursor<'_>) -> Result<Vec<[Option<Column>; 2]>, Problem> {
        let modifiers = skip_modifiers(&mut rest);
        if !rest.eat("table") {
            return Ok(Vec::new());
        }
        rest.eat("if not exists");
        let mut named = rest;
        let name = Self::table_name(&mut rest)?.pop().unwrap_or_default();
        let listed = rest.group()?;
        let values = self.selected(rest)?;
        if (modifiers.rest.iter()).any(|word| word.is_any("temporary temp volatile")) {
            let names = match listed {
                Some(list) => Vec::from_iter(first_names(list)),
                None => values.iter().map(|(name, _)| name.clone()).collect(),
            };
            self.replacements.temporary_count += 1;
            let at = usize::MAX - self.replacements.temporary_count;
            let columns = (names.into_iter().zip(0..)).map(|(name, place)| (name, (at, place)));
            (self.replacements.temporary).insert(name.to_lowercase(), columns.collect());
        }
        let pairs = self.columns_named(&mut named)?.into_iter().zip(values);
        Ok(pairs.map(|((_, copy), (_, id))| [Some(copy), id]).collect())
    }

    fn assigned(&self, mut rest: Cursor<'_>) -> Result<Vec<[Option<Column>; 2]>, Problem> {
        let own = self.columns_named(&mut rest)?;
        rest.skip_past("set")?;
        let list = until(&mut rest, "from where returning")?;
        let joined = match rest.eat("from") && !rest.at("(") {
            true => self.columns_named(&mut rest)?,
            false => Vec::new(),
        };
        let pair = |mut item: Cursor<'_>| {
            let name = item.qualified_name("a column").ok()?.pop()?.to_lowercase();
            let original = copied(item.eat("=").then_some(item)?);
            let original = original.and_then(|name| id_of(&joined, &name).or(id_of(&own, &name)));
            Some([id_of(&own, &name), original])
        };
        Ok(list.split_commas().into_iter().filter_map(pair).collect())
    }

    /// The names of a query's columns, each with the column of its first table that it passes on.
    fn selected(&self, mut rest: Cursor<'_>) -> Result<Vec<(String, Option<Column>)>, Problem> {
        let all = |columns: &[(String, Column)]| {
            Vec::from_iter(columns.iter().map(|(name, id)| (name.clone(), Some(*id))))
        };
        until(&mut rest, "select table values (")?;
        if rest.at("( select") {
            rest = rest.group()?.unwrap_or(rest);
        }
        if rest.eat("table") {
            return Ok(all(&self.columns_named(&mut rest)?));
        } else if !rest.eat("select") {
            return Ok(Vec::new());
        }
        rest.eat_any("distinct all");
        let list = until(&mut rest, "from")?;
        rest.eat("from");
        let (columns, mut found) = (self.columns_named(&mut rest)?, Vec::new());
        for item in list.split_commas() {
            match item.rest.last() {
                Some(last) if last.is("*") => found.extend(all(&columns)),
                last => found.push((
                    last.map(|name| name.text.to_lowercase())
                        .unwrap_or_default(),
                    copied(item).and_then(|name| id_of(&columns, &name)),
                )),
            }
        }
        Ok(found)
    }
}

/// The usual ways to copy only a table's shape.
fn takes_no_row(statement: Cursor<'_>) -> bool {
    let tokens = bare(statement);
    (0..tokens.len()).any(|at| {
        let rest = Cursor::new(statement.source, &tokens[at..]);
        match rest.rest {
            [word, a, sign, b, ..] if word.is_any("where and") && sign.is("=") => {
                a.text != b.text && a.kind == Kind::Number && b.kind == Kind::Number
            }
            [word, value, ..] if word.is_any("limit top where") && value.text == "0" => true,
            _ => rest.at("with no data") || rest.at("where false") || rest.at("and false"),
        }
    })
}

fn id_of(columns: &[(String, Column)], name: &str) -> Option<Column> {
    let found = columns.iter().find(|(own, _)| own == name);
    found.map(|(_, id)| *id)
}

fn first_names(list: Cursor<'_>) -> impl Iterator<Item = String> {
    let items = list.split_commas().into_iter();
    items.filter_map(|item| Some(item.peek()?.text.to_lowercase()))
}

/// Moves up to the first of the words outside parentheses, and returns what came before.
fn until<'a>(rest: &mut Cursor<'a>, words: &str) -> Result<Cursor<'a>, Problem> {
    let mut start = *rest;
    while rest.peek().is_some() && !rest.at_any(words) {
        rest.skip()?;
    }
    Ok(start.take(start.rest.len() - rest.rest.len()))
}

/// The column whose values an expression gives, perhaps cast or with a default for null.
fn copied(expression: Cursor<'_>) -> Option<String> {
    let tokens = bare(expression);
    let mut rest = Cursor::new(expression.source, &tokens);
    while rest.rest.len() > 1 && rest.eat_any("cast coalesce ifnull nvl") {}
    let name = rest.qualified_name("a column").ok()?.pop()?;
    let ends = rest.rest.len() < 2 || rest.at_any("as ,");
    let computes = (rest.rest.iter().enumerate()).any(|(at, token)| {
        let is_sign = token.is("-") && at > 0 && rest.rest[at - 1].is(",");
        token.kind == Kind::Symbol && !token.is_any(", .") && !is_sign
    });
    (ends && !computes).then(|| name.to_lowercase())
}
