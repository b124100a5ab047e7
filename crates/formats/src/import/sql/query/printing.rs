//! A view's logic as SQL, with the names that its tables and columns have in the end, and with the
//! logic of the views that it reads in their place.

use std::collections::HashMap;
use std::rc::Rc;

use contract::Object;
use contract::sql::syntax::{IF_MATCHED, MAX_DEPTH, UNION};

use super::aliases::{Aliases, Name, Part, own_tables, push_text};
use super::sql::literal;
use super::values::ROW;
use super::{Piece, Source, unread};
use crate::import::sql::Database;
use crate::import::sql::table::split_name;

/// Of longer SQL, only a digest is kept.
const MAX_BYTES: usize = 8_000;
/// Views of views repeat what they read, which costs memory that the text does not show.
const MAX_BYTES_IN_ALL: usize = 32 << 20;
/// Of the tables behind a digest, so many keep their numbers.
const MAX_UNSEEN: usize = 200;

struct Sql {
    text: String,
    /// For the views that read this one.
    parts: Vec<Part>,
}

struct Printed {
    names: Vec<Rc<Name>>,
    columns: Vec<Sql>,
    rows: Sql,
    order: Sql,
    is_passage: bool,
}

/// The tables of the view in hand.
#[derive(Default)]
struct Tables {
    aliases: Aliases,
    /// By a source's number and, if that is a view, the table's number in it.
    ids: HashMap<(usize, Option<usize>), usize>,
}

pub(in crate::import::sql) struct Printer<'a> {
    database: &'a Database,
    /// By a view's place. `None` while it is being printed.
    views: HashMap<usize, Option<Rc<Printed>>>,
    depth: usize,
    bytes: usize,
}

impl Tables {
    fn id(&mut self, key: (usize, Option<usize>), name: impl FnOnce() -> Rc<Name>) -> usize {
        *self.ids.entry(key).or_insert_with(|| {
            self.aliases.names.push(name());
            self.aliases.names.len() - 1
        })
    }

    /// Each time that a view is read, it reads tables of its own.
    fn inline(&mut self, source: &Source, view: &Printed, sql: &Sql) -> Vec<Part> {
        let mut own = |id: &usize| self.id((source.id, Some(*id)), || view.names[*id].clone());
        let copy = |part: &Part| match part {
            Part::Table(id) => Part::Table(own(id)),
            Part::Unseen(id) => Part::Unseen(own(id)),
            Part::Column(id, name) => Part::Column(own(id), name.clone()),
            other => other.clone(),
        };
        sql.parts.iter().map(copy).collect()
    }

    /// About as many bytes as it is printed in.
    fn size(&self, part: &Part) -> usize {
        let table = |id: &usize| self.aliases.names[*id].table.len();
        match part {
            Part::Text(text) => text.len(),
            Part::Table(id) => table(id),
            Part::Column(id, name) => table(id) + 1 + name.len(),
            Part::Open => "(SELECT ".len(),
            Part::Close | Part::Unseen(_) => 1,
        }
    }

    fn digest(&mut self, parts: &[Part]) -> Vec<Part> {
        let text = Part::Text(unread(&self.aliases.print(parts)));
        let tables = own_tables(parts).take(MAX_UNSEEN).map(Part::Unseen);
        tables.chain([text]).collect()
    }
}

fn enclosed(parts: Vec<Part>) -> Vec<Part> {
    called("", parts)
}

fn called(function: &str, parts: Vec<Part>) -> Vec<Part> {
    let [open, close] = [format!("{function}("), ")".into()].map(Part::Text);
    [open].into_iter().chain(parts).chain([close]).collect()
}

/// The rows of a view that passes on those of one table or query.
fn passed_on(source: &str) -> String {
    let query = source
        .strip_prefix('(')
        .and_then(|own| own.strip_suffix(')'));
    let is_query = |own: &&str| own.starts_with("FROM ") || own.starts_with("SELECT ");
    (query.filter(is_query)).map_or_else(|| format!("FROM {source}"), str::to_owned)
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
        object.set_view_rows(match printed.is_passage {
            true => passed_on(&printed.rows.text),
            false => printed.rows.text.clone(),
        });
        for field in &mut object.fields {
            let place = view.place(&field.name);
            if let Some(sql) = place.and_then(|place| printed.columns.get(place)) {
                field.set_transform_logic(sql.text.clone());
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
        let mut tables = Tables::default();
        // First, since they give the tables their numbers.
        let rows = self.sql(&logic.rows, &mut tables);
        let columns = logic.columns.iter();
        let columns = columns.map(|sql| self.sql(sql, &mut tables)).collect();
        let order = self.sql(&logic.order, &mut tables);
        let printed = Rc::new(Printed {
            names: tables.aliases.names,
            columns,
            rows,
            order,
            is_passage: logic.is_passage,
        });
        self.depth -= 1;
        self.views.insert(at, Some(printed.clone()));
        Some(printed)
    }

    fn sql(&mut self, pieces: &[Piece], tables: &mut Tables) -> Sql {
        let limit = if self.bytes < MAX_BYTES_IN_ALL {
            MAX_BYTES
        } else {
            100
        };
        let ends_arm = |at: Option<usize>| {
            let piece = at.and_then(|at| pieces.get(at));
            piece.is_none_or(|piece| matches!(piece, Piece::Text(text) if text == UNION))
        };
        let (mut parts, mut size, mut is_cut) = (Vec::new(), 0, false);
        for (at, piece) in pieces.iter().enumerate() {
            let more = match piece {
                Piece::Text(text) => vec![Part::Text(text.clone())],
                Piece::Open => vec![Part::Open],
                Piece::Close => vec![Part::Close],
                Piece::Table(source) => self.table(source, tables),
                Piece::Row(source) => self.row(source, tables),
                Piece::Order(source) => self.order(source, tables),
                Piece::Column(source, place, name) => {
                    let column = self.column(source, *place, name, tables);
                    match matches!(column[..], [Part::Column(..)])
                        || (ends_arm(at.checked_sub(1)) && ends_arm(Some(at + 1)))
                    {
                        true => column,
                        false => enclosed(column),
                    }
                }
            };
            for part in more {
                size += tables.size(&part);
                match (parts.last_mut(), part) {
                    (Some(Part::Text(text)), Part::Text(next)) => push_text(text, &next),
                    (_, part) => parts.push(part),
                }
            }
            if size > limit {
                (parts, size, is_cut) = (tables.digest(&parts), 0, true);
            }
        }
        if is_cut {
            parts = tables.digest(&parts);
        }
        let text = tables.aliases.print(&parts);
        self.bytes += text.len() + 8 * parts.len() + std::mem::take(&mut tables.aliases.work);
        Sql { text, parts }
    }

    fn id(&self, source: &Source, tables: &mut Tables) -> usize {
        tables.id((source.id, None), || {
            let path = self.database.source(source).map(|(_, table)| table.path());
            let (schema, table) = split_name(path.as_ref().unwrap_or(&source.path));
            Rc::new(Name { schema, table })
        })
    }

    fn table(&mut self, source: &Source, tables: &mut Tables) -> Vec<Part> {
        let at = self.database.source(source).map(|(at, _)| at);
        match at.and_then(|at| self.view(at)) {
            Some(view) if view.is_passage => tables.inline(source, &view, &view.rows),
            Some(view) => enclosed(tables.inline(source, &view, &view.rows)),
            None => vec![Part::Table(self.id(source, tables))],
        }
    }

    fn order(&mut self, source: &Source, tables: &mut Tables) -> Vec<Part> {
        let at = self.database.source(source).map(|(at, _)| at);
        let view = at.and_then(|at| self.view(at));
        view.map_or_else(Vec::new, |view| tables.inline(source, &view, &view.order))
    }

    fn row(&mut self, source: &Source, tables: &mut Tables) -> Vec<Part> {
        let table = self.database.source(source).map(|(_, table)| table);
        let columns = table
            .iter()
            .flat_map(|table| table.columns.iter().flatten());
        let (mut parts, mut size) = (Vec::new(), 0);
        for column in columns {
            let comma = if parts.is_empty() { "" } else { ", " };
            let key = literal(&column.name.to_lowercase());
            let key = Part::Text(format!("{comma}{key}, "));
            let value = match self.column(source, None, &column.name, tables) {
                plain if plain.len() == 1 => plain,
                other => enclosed(other),
            };
            size += value.iter().map(|part| tables.size(part)).sum::<usize>();
            self.bytes += value.len();
            parts.extend([key].into_iter().chain(value));
            if size > MAX_BYTES {
                (parts, size) = (tables.digest(&parts), 0);
            }
        }
        if parts.is_empty() {
            parts = self.column(source, None, "*", tables);
        }
        called(ROW, parts)
    }

    fn column(
        &mut self,
        source: &Source,
        place: Option<usize>,
        name: &str,
        tables: &mut Tables,
    ) -> Vec<Part> {
        let database = self.database;
        let found = database.source_column(source, place, name);
        if let Some((at, place, _)) = found
            && let Some(view) = self.view(at)
            && let Some(sql) = view.columns.get(place)
        {
            let parts = tables.inline(source, &view, sql);
            return match source.is_optional && !matches!(parts[..], [Part::Column(..)]) {
                true => called(IF_MATCHED, parts),
                false => parts,
            };
        }
        let name = found.map_or(name, |(.., field)| &field.name);
        vec![Part::Column(self.id(source, tables), name.to_owned())]
    }
}
