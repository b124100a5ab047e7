//! The columns of a table or query, as far as they are known.

use std::cell::OnceCell;
use std::collections::HashMap;

use api::Flow;

use super::lineage::{Key, Lineage, Name, Part, Why};
use crate::tables::TableId;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Column {
    /// None where the database makes one up, since that may quote a literal.
    pub name: Option<Name>,
    /// A field's `name` beside its `physicalName`.
    pub label: Option<Key>,
    pub from: Lineage,
}

impl Column {
    pub fn new(name: Option<Name>, from: Lineage) -> Self {
        Self {
            name,
            label: None,
            from,
        }
    }

    pub fn key(&self) -> Option<&Key> {
        self.name.as_ref().map(|name| &name.key)
    }

    pub fn is_called(&self, key: &Key) -> bool {
        self.key() == Some(key) || self.label.as_ref() == Some(key)
    }
}

/// Where the columns come from that are not listed.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Rest {
    /// The table's column of the same name.
    Table {
        table: TableId,
        except: Vec<Key>,
        /// Its columns are believed to be listed, though a contract may leave some out.
        is_listed: bool,
    },
    /// What is nested in this value under that name.
    Members(Lineage),
    Any(Lineage),
}

impl Rest {
    pub fn column(&self, name: &Key) -> Lineage {
        match self {
            Self::Table { except, .. } if except.contains(name) => Lineage::default(),
            Self::Table { table, .. } => {
                Lineage::of(*table, Part::Column(name.clone()), Flow::Copied)
            }
            Self::Members(of) => of.clone().member(std::slice::from_ref(name)),
            Self::Any(from) => from.clone(),
        }
    }

    fn weight(&self) -> usize {
        match self {
            Self::Table { except, .. } => except.len(),
            Self::Members(from) | Self::Any(from) => from.len(),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Relation {
    columns: Vec<Column>,
    pub rest: Vec<Rest>,
    /// What decides which rows it has.
    pub rows: Lineage,
    index: OnceCell<Index>,
}

#[derive(Debug, Clone, Default)]
struct Index {
    named: HashMap<Key, Vec<usize>>,
    unnamed: Lineage,
}

impl Relation {
    pub fn of(columns: Vec<Column>) -> Self {
        Self {
            columns,
            ..Self::default()
        }
    }

    /// One whose columns are not known, and may each come from this.
    pub fn opaque(from: Lineage) -> Self {
        Self {
            rows: from.clone().as_flow(Flow::Filters),
            rest: vec![Rest::Any(from)],
            ..Self::default()
        }
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn columns_mut(&mut self) -> &mut Vec<Column> {
        self.index.take();
        &mut self.columns
    }

    /// Whether the list of its columns is believed to be whole.
    pub fn is_known(&self) -> bool {
        let is_listed = |rest: &Rest| {
            matches!(
                rest,
                Rest::Table {
                    is_listed: true,
                    ..
                }
            )
        };
        self.rest.iter().all(is_listed)
    }

    pub fn take_as_listed(&mut self) {
        for rest in &mut self.rest {
            if let Rest::Table { is_listed, .. } = rest {
                *is_listed = true;
            }
        }
    }

    /// About how much work it is to copy it.
    pub fn weight(&self) -> usize {
        let columns = self.columns.iter().map(|column| column.from.len());
        let rest = self.rest.iter().map(Rest::weight);
        columns.chain(rest).map(|weight| weight + 1).sum::<usize>() + self.rows.len()
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            index.named.reserve(self.columns.len());
            for (at, column) in self.columns.iter().enumerate() {
                for key in column.key().into_iter().chain(&column.label) {
                    index.named.entry(key.clone()).or_default().push(at);
                }
                if column.name.is_none() {
                    index.unnamed.add(&column.from, Flow::Computed);
                }
            }
            index
        })
    }

    /// The listed columns of this name.
    pub fn listed(&self, name: &Key) -> Option<Lineage> {
        let places = self.index().named.get(name)?;
        // One field's label may be another's stored name.
        let is_stored = |at: &usize| self.columns[*at].key() == Some(name);
        let has_stored = places.iter().any(is_stored);
        let mut from = Lineage::default();
        for at in places.iter().filter(|at| !has_stored || is_stored(at)) {
            from.add(&self.columns[*at].from, Flow::Copied);
        }
        Some(from)
    }

    /// What a column of this name comes from, if there is one that is not listed.
    pub fn unlisted(&self, name: &Key) -> Lineage {
        let mut from = self.index().unnamed.clone();
        for rest in &self.rest {
            from.add(&rest.column(name), Flow::Copied);
        }
        from
    }

    pub fn column(&self, name: &Key) -> Lineage {
        self.listed(name).unwrap_or_else(|| self.unlisted(name))
    }

    /// What the columns come from whose names are not known.
    pub fn others(&self) -> Lineage {
        let mut from = self.index().unnamed.clone();
        for rest in &self.rest {
            match rest {
                Rest::Table { table, .. } => from.add(
                    &Lineage::of(*table, Part::Others, Flow::Copied),
                    Flow::Copied,
                ),
                Rest::Members(of) => from.add(of, Flow::Computed),
                Rest::Any(any) => from.add(any, Flow::Copied),
            }
        }
        from
    }

    /// What any of its columns comes from.
    pub fn all(&self) -> Lineage {
        let mut all = Lineage::default();
        for column in &self.columns {
            all.add(&column.from, Flow::Copied);
        }
        for rest in &self.rest {
            match rest {
                Rest::Table {
                    is_listed: true, ..
                } => {}
                Rest::Table { table, .. } => {
                    all.add(
                        &Lineage::of(*table, Part::All(Why::Asked), Flow::Copied),
                        Flow::Copied,
                    );
                }
                Rest::Members(from) | Rest::Any(from) => all.add(from, Flow::Copied),
            }
        }
        all
    }

    pub fn add_rest(&mut self, rest: &[Rest]) {
        for rest in rest {
            if !self.rest.contains(rest) {
                self.rest.push(rest.clone());
            }
        }
    }

    /// Puts the other's columns after its own.
    pub fn append(&mut self, other: &Self) {
        self.columns_mut().extend_from_slice(&other.columns);
        self.add_rest(&other.rest);
    }

    /// No column that is not listed has this name any more.
    fn hide(&mut self, name: &Key) {
        for rest in &mut self.rest {
            if let Rest::Table { except, .. } = rest {
                except.push(name.clone());
            }
        }
    }

    pub fn remove(&mut self, name: &Key) {
        let removed = Vec::from_iter(
            self.columns_mut()
                .extract_if(.., |column| column.is_called(name)),
        );
        for key in removed.iter().filter_map(Column::key).chain([name]) {
            self.hide(key);
        }
    }

    /// Puts a column in the place of the one of this name.
    pub fn replace(&mut self, name: &Key, with: Column) {
        let at = self
            .columns
            .iter()
            .position(|column| column.is_called(name));
        self.remove(name);
        let at = at.unwrap_or(self.columns.len());
        self.columns_mut().insert(at, with);
    }

    /// Gives its first columns these names. Where places are not known, each may be any column.
    pub fn rename(&mut self, names: &[Name]) {
        if self.is_known() && names.len() <= self.columns.len() {
            for (at, name) in names.iter().enumerate() {
                let old = std::mem::take(&mut self.columns_mut()[at]);
                old.key().into_iter().for_each(|old| self.hide(old));
                self.columns[at] = Column::new(Some(name.clone()), old.from);
            }
        } else if !names.is_empty() {
            let all = self.all();
            let renamed = names
                .iter()
                .map(|name| Column::new(Some(name.clone()), all.clone()));
            self.columns_mut().splice(..0, renamed);
        }
    }

    /// Adds the other's values to the columns that are in the same places.
    pub fn merge_by_place(&mut self, other: &Self) {
        let has_same_names = || {
            let is_shared =
                |column: &Column| column.key().is_some_and(|key| other.listed(key).is_some());
            self.columns.iter().all(is_shared)
        };
        // A contract need not list its fields in the table's order.
        let is_order_sure = self.rest.is_empty() && other.rest.is_empty();
        let is_aligned =
            self.is_known() && other.is_known() && self.columns.len() == other.columns.len();
        if is_aligned && (is_order_sure || !has_same_names()) {
            for (own, other) in self.columns.iter_mut().zip(&other.columns) {
                own.from.add(&other.from, Flow::Copied);
            }
            self.index.take();
        } else if (is_aligned || !(self.is_known() || other.is_known())) && !other.has_unnamed() {
            self.merge_by_name(other);
        } else {
            let all = other.all();
            for own in self.columns_mut() {
                own.from.add(&all, Flow::Copied);
            }
            if !self.is_known() {
                self.add_rest(&[Rest::Any(all)]);
            }
        }
    }

    fn has_unnamed(&self) -> bool {
        self.columns.iter().any(|column| column.name.is_none())
    }

    pub fn merge_by_name(&mut self, other: &Self) {
        let is_new = |column: &&Column| column.key().is_none_or(|key| self.listed(key).is_none());
        let mut new = Vec::from_iter(other.columns.iter().filter(is_new).cloned());
        for column in &mut new {
            if let Some(own) = column
                .key()
                .filter(|_| !self.is_known())
                .map(|key| self.unlisted(key))
            {
                column.from.add(&own, Flow::Copied);
            }
        }
        for own in self.columns_mut() {
            if let Some(from) = own.key().map(|key| other.column(key)) {
                own.from.add(&from, Flow::Copied);
            }
        }
        self.columns.append(&mut new);
        self.add_rest(&other.rest);
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.columns == other.columns && self.rest == other.rest && self.rows == other.rows
    }
}
