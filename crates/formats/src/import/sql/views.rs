//! What can be told of a query without a database: its columns, and the tables that it reads.

use contract::sql::cursor::Cursor;
use contract::sql::syntax::starts_with_star;
use contract::sql::token::Kind;
use contract::{Field, Problem};

use super::Database;
use super::dependents::Dependence;
use super::table::Table;

/// A view that only passes on columns of one table, with all of its rows.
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
        let inside = ahead.group()?;
        let has_suffix = inside.is_some() && ahead.peek().is_some();
        query = inside.unwrap_or(query);
        let is_plain = query.at("select");
        if !query.skip_past("select")? {
            return Ok(());
        }
        let is_distinct = query.eat("distinct");
        if is_distinct && query.eat("on") {
            query.group()?;
        }
        let mut tables = query;
        let mut has_tables = false;
        while !has_tables && tables.peek().is_some() {
            has_tables = tables.eat("from");
            let is_comparison =
                tables.eat("is distinct from") || tables.eat("is not distinct from");
            if !has_tables && !is_comparison {
                tables.skip()?;
            }
        }
        let length = match has_tables {
            true => query.rest.len() - tables.rest.len() - 1,
            false => query.rest.len(),
        };
        let items = query.take(length).split_commas();
        let source = self.only_source(tables).filter(|_| is_plain);
        let has_every_row =
            !is_distinct && !has_suffix && source.is_some_and(|(_, is_whole)| is_whole);
        let base = source.and_then(|(at, _)| Some((at, self.tables[at].clone()?)));
        let (mut fields, mut places) = (Vec::new(), Vec::new());
        for item in items {
            match (item.rest, &base) {
                ([star] | [_, _, star], Some((_, base))) if star.is("*") && !base.is_opaque() => {
                    for (place, column) in base.columns.iter().enumerate() {
                        let Some(column) = column.as_ref().filter(|own| !own.is_invisible()) else {
                            continue;
                        };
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
                    // Under the name of another column, it shows other values than that name had.
                    places.push(read.and_then(|((_, base), column)| {
                        let place = base.place(column)?;
                        let was_so_called =
                            base.columns[place].as_ref()?.former_names.contains(&name);
                        (was_so_called || base.place(&name).is_none_or(|own| own == place))
                            .then_some(place)
                    }));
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
        let mirror = base.zip(columns).filter(|_| table.is_view && has_every_row);
        table.mirror = mirror.and_then(|((at, base), columns)| match base.mirror {
            Some(inner) => Some(Mirror {
                table: inner.table,
                columns: (columns
                    .iter()
                    .map(|place| inner.columns.get(*place).copied()))
                .collect::<Option<_>>()?,
            }),
            None => (!base.is_view).then_some(Mirror { table: at, columns }),
        });
        Ok(())
    }

    /// For a view that lists its columns itself, as those of a live database do.
    pub(super) fn find_mirror(
        &mut self,
        view: &mut Table,
        query: Cursor<'_>,
    ) -> Result<(), Problem> {
        let mut selected = Table::default();
        selected.is_view = true;
        self.fill_from_query(&mut selected, query)?;
        let [listed, found] = [&*view, &selected].map(|table| {
            let columns = table.columns.iter().flatten();
            Vec::from_iter(columns.map(|column| column.name.to_lowercase()))
        });
        view.mirror = selected.mirror.filter(|_| listed == found);
        Ok(())
    }

    /// The table after `FROM`, if at most an alias and a `WHERE` follow it, and whether no `WHERE` does.
    fn only_source(&self, mut tables: Cursor<'_>) -> Option<(usize, bool)> {
        let path = tables.qualified_name("a table").ok()?;
        tables.eat("as");
        tables.advance_if(|token| token.is_name() && !token.is("where"));
        let mut rest = tables.rest.iter();
        let combines = rest.any(|token| token.is_any("union except intersect minus group"));
        let is_alone = tables.peek().is_none() || (tables.at("where") && !combines);
        self.find(&path)
            .filter(|_| is_alone)
            .map(|at| (at, tables.peek().is_none()))
    }

    /// Notes which tables the view at `view` reads, for a later `DROP ... CASCADE`.
    pub(super) fn depend_on_sources(&mut self, view: usize, query: Cursor<'_>) {
        let logic = self.tables[view].as_ref().and_then(|own| own.logic.clone());
        // A recursive query names itself as it would a table.
        if let Some(logic) = logic.filter(|_| !query.at("with recursive")) {
            for at in logic.sources() {
                let dependents = self.dependents.entry(at).or_default();
                dependents.push((view, Dependence::View));
            }
        }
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

    /// The tables that were renamed from this view's name.
    pub(super) fn predecessors(&self, view: &Table) -> Vec<usize> {
        let holders = self.former_holders.get(&view.name.to_lowercase());
        let mut found = Vec::from_iter(holders.into_iter().flatten().copied());
        found.retain(|at| {
            self.tables[*at]
                .as_ref()
                .is_some_and(|table| !table.is_view && table.is_in(view.schema.as_deref()))
        });
        found
    }

    /// The view as a table, with the types and constraints of the columns that it passes on.
    pub(super) fn as_mirrored(
        &self,
        view: &Table,
        predecessors: &[usize],
    ) -> Option<(Table, &Table)> {
        let mirror = view.mirror.as_ref()?;
        if !predecessors.is_empty() && !predecessors.contains(&mirror.table) {
            return None;
        }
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
            column.set_invisible(false);
        }
        Some((shown, base))
    }
}

fn name_of(item: Cursor<'_>) -> Option<String> {
    match item.rest {
        _ if starts_with_star(item) => None,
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
