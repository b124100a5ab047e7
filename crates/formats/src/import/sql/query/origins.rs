//! The tables and columns that a query reads, and the names and types that it takes from them.

use contract::sql::cursor::Cursor;
use contract::sql::syntax::MAX_DEPTH;
use contract::{Field, Problem};

use super::{Logic, Piece, Source, resolving};
use crate::import::sql::table::Table;
use crate::import::sql::{Database, MAX_FIELDS_AND_VALUES, weight};

impl Logic {
    /// The places of the tables that it is known to read.
    pub fn sources(&self) -> impl Iterator<Item = usize> {
        let pieces = self.columns.iter().flatten().chain(&self.rows);
        pieces.filter_map(|piece| match piece {
            Piece::Table(source) => source.at,
            _ => None,
        })
    }
}

/// The column as a query passes it on.
fn passed_on(column: &Field) -> Field {
    let mut typed = column.clone();
    typed.required = false;
    typed.set_invisible(false);
    typed
}

impl Database {
    /// Where the table is gone, another of its name has taken its place.
    pub(super) fn source(&self, source: &Source) -> Option<(usize, &Table)> {
        let own = source.at.filter(|at| self.tables[*at].is_some());
        let at = own.or_else(|| self.find(&source.path))?;
        Some((at, self.tables[at].as_ref()?))
    }

    /// With the table's place, and its own in the table.
    pub(super) fn source_column(
        &self,
        source: &Source,
        place: Option<usize>,
        name: &str,
    ) -> Option<(usize, usize, &Field)> {
        let (at, table) = self.source(source)?;
        let own = place.filter(|place| source.at == Some(at) && table.columns[*place].is_some());
        let place = own.or_else(|| table.place(name))?;
        Some((at, place, table.columns[place].as_ref()?))
    }

    /// The column that `sql` passes on unchanged, through any views.
    pub(super) fn origin<'a>(&'a self, mut sql: &'a [Piece]) -> Option<&'a Field> {
        for _ in 0..4 * MAX_DEPTH {
            let [Piece::Column(source, place, name)] = sql else {
                return None;
            };
            let (at, place, field) = self.source_column(source, *place, name)?;
            let table = self.tables[at].as_ref()?;
            let logic = table.logic.as_ref().filter(|_| table.borrows_types);
            match logic.and_then(|logic| logic.columns.get(place)) {
                Some(inner) => sql = inner,
                None => return Some(field),
            }
        }
        None
    }

    /// For a view or table whose statement gives no types. Adds its columns if it has none yet.
    pub(in crate::import::sql) fn complete_from_query(
        &mut self,
        table: &mut Table,
        query: Cursor<'_>,
    ) -> Result<(), Problem> {
        let Some((names, logic)) = resolving::resolve(self, query) else {
            return Ok(());
        };
        if table.columns.is_empty() {
            for name in names.into_iter().flatten() {
                let field = Field {
                    name,
                    ..Field::default()
                };
                self.count(&field, &query)?;
                table.add(field);
            }
        }
        if logic.columns.len() != table.columns.len() {
            return Ok(());
        }
        table.borrows_types = table.is_view;
        for (place, sql) in logic.columns.iter().enumerate() {
            let is_untyped = table.column(place).physical_type.is_none();
            if let Some(typed) = self.origin(sql).filter(|_| is_untyped).map(passed_on) {
                self.count(&typed, &query)?;
                table.retype(place, typed);
            }
        }
        Ok(())
    }

    /// A view shows the type that its table's column has now, where a database lets that change.
    pub(in crate::import::sql) fn refresh_view_types(&mut self) {
        let mut size = 0;
        for at in 0..self.tables.len() {
            let view = self.tables[at].as_ref().filter(|view| view.borrows_types);
            let Some(logic) = view.and_then(|view| view.logic.clone()) else {
                continue;
            };
            for (place, sql) in logic.columns.iter().enumerate() {
                let origin = self.origin(sql).filter(|_| size <= MAX_FIELDS_AND_VALUES);
                let typed = origin.map(passed_on).unwrap_or_default();
                size += weight(&typed);
                let view = self.tables[at].as_mut();
                if let Some(view) = view.filter(|view| view.columns[place].is_some()) {
                    view.retype(place, typed);
                }
            }
        }
    }
}
