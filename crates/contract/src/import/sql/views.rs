//! What can be told of a query without a database: its columns, and the tables that it reads.

use super::Database;
use super::cursor::Cursor;
use super::dependents::Dependence;
use super::table::Table;
use super::token::Kind;
use crate::{Field, Problem};

/// A view that only passes on columns of one table.
#[derive(Clone)]
pub(super) struct Mirror {
    pub table: usize,
    /// For each of the view's columns, its place in the table.
    pub columns: Vec<usize>,
}

impl Database {
    /// Leaves the table without columns unless the name of each is known.
    pub(super) fn fill_from_query(
        &mut self,
        table: &mut Table,
        mut query: Cursor<'_>,
    ) -> Result<(), Problem> {
        let mut ahead = query;
        query = ahead.group()?.unwrap_or(query);
        let is_plain = query.at("select");
        if !query.skip_past("select")? {
            return Ok(());
        }
        if query.eat("distinct") && query.eat("on") {
            query.group()?;
        }
        let mut tables = query;
        let length = match tables.skip_past("from")? {
            true => query.rest.len() - tables.rest.len() - 1,
            false => query.rest.len(),
        };
        let items = query.take(length).split_commas();
        let base = self.only_source(tables).filter(|_| is_plain);
        let base = base.and_then(|at| Some((at, self.tables[at].clone()?)));
        let (mut fields, mut places) = (Vec::new(), Vec::new());
        for item in items {
            match (item.rest, &base) {
                ([star] | [_, _, star], Some((_, base))) if star.is("*") && !base.is_opaque() => {
                    for (place, column) in base.columns.iter().enumerate() {
                        let Some(column) = column else { continue };
                        self.count(column, &item)?;
                        places.push(Some(place));
                        fields.push(Field {
                            required: false,
                            former_names: Vec::new(),
                            description: None,
                            ..column.clone()
                        });
                    }
                }
                _ => {
                    let Some(name) = name_of(item) else {
                        return Ok(());
                    };
                    let read = base.as_ref().zip(column_read(item));
                    places.push(read.and_then(|((_, base), column)| base.place(column)));
                    fields.push(Field {
                        name,
                        ..Field::default()
                    });
                }
            }
        }
        for field in fields {
            if table.place(&field.name).is_none() {
                table.add(field);
            }
        }
        let columns: Option<Vec<usize>> = places.into_iter().collect();
        let mirror = base.zip(columns).filter(|_| table.is_view);
        table.mirror = mirror.map(|((table, _), columns)| Mirror { table, columns });
        Ok(())
    }

    /// The table after `FROM`, if at most an alias and a `WHERE` follow it.
    fn only_source(&self, mut tables: Cursor<'_>) -> Option<usize> {
        let path = tables.qualified_name("a table").ok()?;
        tables.eat("as");
        tables.advance_if(|token| token.is_name() && !token.is("where"));
        let mut rest = tables.rest.iter();
        let combines = rest.any(|token| token.is_any("union except intersect minus group"));
        let is_alone = tables.peek().is_none() || (tables.at("where") && !combines);
        self.find(&path).filter(|_| is_alone)
    }

    /// Notes which tables the view at `view` reads, for a later `DROP ... CASCADE`.
    pub(super) fn depend_on_sources(&mut self, view: usize, query: Cursor<'_>) {
        let mut rest = query;
        let mut is_source = false;
        while let Some(token) = rest.peek() {
            let path = token.is_name().then(|| rest.qualified_name("a table").ok());
            let Some(path) = path.flatten() else {
                is_source &= token.is("(");
                rest.advance();
                continue;
            };
            let sure = self.find(&path).filter(|_| is_source && !query.at("with"));
            let (sources, kind) = match (sure, path.last()) {
                (Some(at), _) => (vec![at], Dependence::View),
                (None, Some(name)) => (self.namesakes(name), Dependence::Perhaps),
                (None, None) => continue,
            };
            for at in sources.into_iter().filter(|at| *at != view) {
                self.dependents.entry(at).or_default().push((view, kind));
            }
            is_source = token.is_any("from join") && path.len() == 1;
        }
    }

    /// The view as a table, with the types and constraints of the columns that it passes on.
    pub(super) fn as_mirrored(&self, view: &Table) -> Option<(Table, &Table)> {
        let mirror = view.mirror.as_ref()?;
        let base = self.tables[mirror.table].as_ref()?;
        let mut shown = base.clone();
        let names = view.columns.iter().flatten().map(|field| &field.name);
        let kept: std::collections::HashMap<_, _> = mirror.columns.iter().zip(names).collect();
        if kept.len() != view.columns.len() {
            return None;
        }
        for place in (0..base.columns.len()).filter(|place| base.columns[*place].is_some()) {
            match kept.get(&place) {
                Some(name) => shown.rename_column(place, (*name).clone()),
                None => shown.drop_column(place),
            }
        }
        for column in shown.columns.iter_mut().flatten() {
            column.former_names.clear();
        }
        Some((shown, base))
    }
}

fn name_of(item: Cursor<'_>) -> Option<String> {
    match item.rest {
        [alias, equals, ..]
            if alias.is_name()
                && equals.is("=")
                && !item.rest.iter().any(|token| token.is("as")) =>
        {
            Some(alias.text.to_string())
        }
        [.., before, _] if before.kind == Kind::Symbol && !before.is_any(". ) ] >") => None,
        [.., last] if last.is_name() && !last.is_any("end null") => {
            Some(last.text.to_string()).filter(|name| !name.trim().is_empty())
        }
        _ => None,
    }
}

/// The column of `a`, `t.a` or `t.a AS b`.
fn column_read<'a>(item: Cursor<'a>) -> Option<&'a str> {
    let value = match item.rest {
        [value @ .., word, _] if word.is("as") => value,
        value => value,
    };
    match value {
        [column] if column.is_name() => Some(&column.text),
        [_, dot, column] if dot.is(".") => Some(&column.text),
        _ => None,
    }
}
