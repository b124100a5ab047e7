//! A view's logic as SQL, with the names that its tables and columns have in the end.

use std::collections::HashMap;
use std::rc::Rc;

use contract::sql::syntax::{MAX_DEPTH, written};
use contract::Object;

use super::{Piece, Source, unread};
use crate::import::sql::Database;
use crate::import::sql::table::{Table, split_name};

/// Of longer SQL, only a digest is kept.
const MAX_BYTES: usize = 8_000;
/// Views of views repeat what they read, which costs memory that the text does not show.
const MAX_BYTES_IN_ALL: usize = 32 << 20;

struct Printed {
    columns: Vec<String>,
    rows: String,
}

pub(in crate::import::sql) struct Printer<'a> {
    database: &'a Database,
    /// By a view's place. `None` while it is being printed.
    views: HashMap<usize, Option<Rc<Printed>>>,
    depth: usize,
    bytes: usize,
}

impl<'a> Printer<'a> {
    pub fn new(database: &'a Database) -> Self {
        Self {
            database,
            views: HashMap::new(),
            depth: 0,
            bytes: 0,
        }
    }

    /// Gives `object` the logic of the view at this place, if it is one.
    pub fn record(&mut self, at: usize, object: &mut Object) {
        let (Some(printed), Some(view)) = (self.view(at), &self.database.tables[at]) else {
            return;
        };
        object.set_view_rows(printed.rows.clone());
        for field in &mut object.fields {
            let place = view.place(&field.name);
            if let Some(sql) = place.and_then(|place| printed.columns.get(place)) {
                field.set_transform_logic(sql.clone());
            }
        }
    }

    fn view(&mut self, at: usize) -> Option<Rc<Printed>> {
        if let Some(known) = self.views.get(&at) {
            return known.clone();
        }
        let logic = self.database.tables[at].as_ref()?.logic.as_ref()?;
        (self.depth < 4 * MAX_DEPTH).then_some(())?;
        self.views.insert(at, None);
        self.depth += 1;
        let printed = Rc::new(Printed {
            columns: logic.columns.iter().map(|sql| self.sql(sql)).collect(),
            rows: self.sql(&logic.rows),
        });
        self.depth -= 1;
        self.views.insert(at, Some(printed.clone()));
        Some(printed)
    }

    /// Where the table is gone, another of its name has taken its place.
    fn find(&self, source: &Source) -> Option<(usize, &'a Table)> {
        let tables = &self.database.tables;
        let own = source.at.filter(|at| tables[*at].is_some());
        let at = own.or_else(|| self.database.find(&source.path))?;
        Some((at, tables[at].as_ref()?))
    }

    fn sql(&mut self, pieces: &[Piece]) -> String {
        let limit = if self.bytes < MAX_BYTES_IN_ALL {
            MAX_BYTES
        } else {
            100
        };
        let (mut sql, mut is_cut) = (String::new(), false);
        for piece in pieces {
            match piece {
                Piece::Text(text) if sql.ends_with(['(', ' ']) => sql.push_str(text.trim_start()),
                Piece::Text(text) => sql.push_str(text),
                Piece::Table(source) => sql.push_str(&self.table(source)),
                Piece::Column(source, place, name) => {
                    let column = self.column(source, *place, name);
                    let is_name = |c: char| c.is_alphanumeric() || "._\"".contains(c);
                    match pieces.len() == 1 || column.chars().all(is_name) {
                        true => sql.push_str(&column),
                        false => sql.extend(["(", &column, ")"]),
                    }
                }
            }
            if sql.len() > limit {
                (sql, is_cut) = (unread(&sql), true);
            }
        }
        self.bytes += sql.len();
        if is_cut {
            unread(&sql)
        } else {
            sql.trim().to_owned()
        }
    }

    /// The schema, the name, and the name by which the query's columns refer to it.
    fn names(&self, source: &Source) -> (Option<String>, String, String) {
        let path = self.find(source).map(|(_, table)| table.path());
        let (schema, name) = split_name(path.as_ref().unwrap_or(&source.path));
        let alias = match source.repeat {
            1 => name.clone(),
            repeat => format!("{name}_{repeat}"),
        };
        (
            schema.as_deref().map(written),
            written(&name),
            written(&alias),
        )
    }

    fn table(&mut self, source: &Source) -> String {
        if let Some(view) = self.find(source).and_then(|(at, _)| self.view(at)) {
            return format!("({})", view.rows);
        }
        let (schema, name, alias) = self.names(source);
        let schema = schema.map_or(String::new(), |schema| schema + ".");
        match source.repeat {
            1 => format!("{schema}{name}"),
            _ => format!("{schema}{name} {alias}"),
        }
    }

    fn column(&mut self, source: &Source, place: Option<usize>, name: &str) -> String {
        let found = self.find(source).and_then(|(at, table)| {
            let own =
                place.filter(|place| source.at == Some(at) && table.columns[*place].is_some());
            let place = own.or_else(|| table.place(name))?;
            Some((at, place, &table.columns[place].as_ref()?.name))
        });
        // The two sides of a view that is joined with itself must stay apart.
        if let Some((at, place, _)) = found.filter(|_| source.repeat == 1)
            && let Some(sql) = self
                .view(at)
                .and_then(|view| view.columns.get(place).cloned())
        {
            return sql;
        }
        let name = found.map_or(name, |(.., name)| name);
        format!("{}.{}", self.names(source).2, written(name))
    }
}
