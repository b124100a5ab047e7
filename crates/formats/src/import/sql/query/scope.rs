//! What the names in one `SELECT` can stand for.

use std::ops::Range;

use contract::sql::cursor::Cursor;
use contract::sql::syntax::written;

use super::sql::{Columns, Sql, is_same, named, optional, text};
use super::{Piece, Source};
use crate::import::sql::table::Table;

/// What a name after `FROM` stands for.
pub(super) enum Rows<'a> {
    Table(Source, Option<&'a Table>),
    Query(Columns),
    /// A function that gives rows, the columns that it is known to have, and whether that is all.
    Call(Sql, Columns, bool),
}

pub(super) struct Relation<'a> {
    pub alias: String,
    pub rows: Rows<'a>,
    /// The number of the first table that it reads.
    pub first_table: usize,
}

/// The columns that `USING` makes of the pairs that it joins.
pub(super) struct Merge {
    pub relations: Range<usize>,
    pub columns: Columns,
}

#[derive(Default)]
pub(super) struct Scope<'a> {
    pub relations: Vec<Relation<'a>>,
    pub merges: Vec<Merge>,
    pub windows: Vec<(String, Cursor<'a>)>,
    /// The select list so far, which some databases let later parts refer to.
    pub outputs: Columns,
    /// In `HAVING` and `QUALIFY`, where a name is likely to be one of `outputs`.
    pub expects_outputs: bool,
    /// The order in which its sources give their rows.
    pub order: Sql,
    /// Above zero while a query is read that is not meant to see it.
    pub hidden: usize,
}

impl Relation<'_> {
    /// `is_meant` if the query says that it has the column, though that may not be known here.
    pub fn column(&self, name: &str, is_meant: bool) -> Option<Sql> {
        match &self.rows {
            Rows::Table(source, table) => {
                let place = table.and_then(|table| table.place(name));
                let column = || Piece::Column(source.clone(), place, name.to_owned());
                (is_meant || place.is_some()).then(|| vec![column()])
            }
            Rows::Query(columns) => named(columns, name).cloned(),
            Rows::Call(call, columns, _) => named(columns, name).cloned().or_else(|| {
                let folded = name.to_lowercase();
                let is_named = folded == self.alias;
                let is_only = columns.len() <= 1 && (is_named || folded == "value");
                let member = (!is_only).then(|| text(format!(".{folded}")));
                (is_meant || (is_only && is_named))
                    .then(|| call.iter().cloned().chain(member).collect())
            }),
        }
    }

    pub fn is_known(&self) -> bool {
        match &self.rows {
            Rows::Table(_, table) => table.is_some(),
            Rows::Query(_) => true,
            Rows::Call(.., is_whole) => *is_whole,
        }
    }

    /// Those that `*` stands for.
    pub fn columns(&self) -> Option<Columns> {
        match &self.rows {
            Rows::Table(_, table) => {
                let shown = (*table)?.columns.iter().flatten();
                let shown = shown.filter(|column| !column.is_invisible());
                let column = |name: &String| Some((name.clone(), self.column(name, true)?));
                shown.map(|own| column(&own.name)).collect()
            }
            Rows::Query(columns) | Rows::Call(_, columns, _) => {
                self.is_known().then(|| columns.clone())
            }
        }
    }
}

impl Merge {
    fn is_within(&self, relations: &Range<usize>) -> bool {
        relations.start <= self.relations.start && self.relations.end <= relations.end
    }
}

impl Scope<'_> {
    pub fn all(&self) -> Range<usize> {
        0..self.relations.len()
    }

    /// The column of this name that these relations are known to have.
    pub fn known(&self, relations: Range<usize>, name: &str) -> Option<Sql> {
        let merges = self.merges.iter().rev();
        let mut merges = merges.filter(|merge| merge.is_within(&relations));
        let merged = merges.find_map(|merge| named(&merge.columns, name).cloned());
        let mut own = self.relations[relations].iter();
        merged.or_else(|| own.find_map(|relation| relation.column(name, false)))
    }

    /// The column of this name, which one of these relations must have.
    pub fn meant(&self, relations: Range<usize>, name: &str) -> Sql {
        let unknown = self.relations[relations.clone()].iter();
        let mut unknown = unknown.filter(|relation| !relation.is_known());
        let only = unknown.next().filter(|_| unknown.next().is_none());
        let found = self.known(relations, name);
        let found = found.or_else(|| only?.column(name, true));
        found.unwrap_or_else(|| vec![text(written(name))])
    }

    /// What `*` gives of these relations: the merged columns of a join come once, and first.
    pub fn columns(&self, relations: Range<usize>, max_count: usize) -> Option<Columns> {
        let mut all = Vec::new();
        for at in relations.clone() {
            let own = self.relations[at].columns()?;
            all.extend(own.into_iter().map(|column| (at, column)));
            (all.len() * (1 + self.merges.len()) <= max_count).then_some(())?;
        }
        for merge in self.merges.iter().filter(|own| own.is_within(&relations)) {
            let is_merged = |name: &str| merge.columns.iter().any(|(own, _)| is_same(own, name));
            all.retain(|(at, (name, _))| !(merge.relations.contains(at) && is_merged(name)));
            let first = merge.relations.start;
            let place = all.partition_point(|(at, _)| *at < first);
            let merged = merge.columns.iter().map(|column| (first, column.clone()));
            all.splice(place..place, merged);
        }
        Some(all.into_iter().map(|(_, column)| column).collect())
    }

    /// For the side of an outer join that may have no row. Returns how much work that was.
    pub fn make_optional(&mut self, relations: Range<usize>) -> usize {
        let mut work = relations.len() + self.merges.len();
        let mut mark = |columns: &mut Columns, first: usize| {
            for (_, sql) in columns {
                work += sql.len();
                *sql = optional(std::mem::take(sql), first);
            }
        };
        for merge in &mut self.merges {
            if merge.is_within(&relations) {
                mark(&mut merge.columns, 0);
            }
        }
        for relation in &mut self.relations[relations] {
            match &mut relation.rows {
                Rows::Table(source, _) => source.is_optional = true,
                Rows::Query(columns) => mark(columns, relation.first_table),
                Rows::Call(..) => {}
            }
        }
        work
    }
}
