//! The columns of a table or query, as far as they are known.

use std::cell::OnceCell;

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
            rows: from.clone().with_flow(Flow::Filters),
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

    /// The places of the columns that may have this name.
    fn places(&self, name: &str) -> impl Iterator<Item = usize> + Clone {
        let index = self.index.get_or_init(|| Index::of(&self.columns));
        let last = index.last[bucket(name, index.last.len())];
        let entries = std::iter::successors(last, |entry| index.entries[*entry as usize].1);
        entries.map(|entry| index.entries[entry as usize].0 as usize)
    }

    /// What the columns without a name come from.
    fn unnamed(&self) -> Lineage {
        let mut from = Lineage::default();
        for column in self
            .places("")
            .map(|at| &self.columns[at])
            .filter(|column| column.name.is_none())
        {
            from.add(&column.from, Flow::Computed);
        }
        from
    }

    /// The listed columns of this name.
    pub fn listed(&self, name: &Key) -> Option<Lineage> {
        let columns = self.places(name).map(|at| &self.columns[at]);
        // One field's label may be another's stored name.
        let has_stored = columns.clone().any(|column| column.key() == Some(name));
        let mut columns = columns.filter(|column| match has_stored {
            true => column.key() == Some(name),
            false => column.is_called(name),
        });
        let mut from = columns.next()?.from.clone();
        columns.for_each(|column| from.add(&column.from, Flow::Copied));
        Some(from)
    }

    /// What a column of this name comes from, if there is one that is not listed.
    pub fn unlisted(&self, name: &Key) -> Lineage {
        let mut from = self.unnamed();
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
        let mut from = self.unnamed();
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

/// A hash table of the columns' names. One is built for nearly each query, so it allocates only twice.
#[derive(Debug, Clone)]
struct Index {
    /// The last entry of each bucket.
    last: Vec<Option<u32>>,
    /// A column's place, and the entry before it in its bucket.
    entries: Vec<(u32, Option<u32>)>,
}

impl Index {
    fn of(columns: &[Column]) -> Self {
        let mut last = vec![None; (columns.len() * 2).next_power_of_two()];
        let mut entries = Vec::with_capacity(columns.len());
        for (column, place) in columns.iter().zip(0..) {
            let name = column.key().map_or("", |key| key);
            for name in std::iter::once(name).chain(column.label.as_deref()) {
                let bucket = bucket(name, last.len());
                entries.push((place, last[bucket].replace(entries.len() as u32)));
            }
        }
        Self { last, entries }
    }
}

/// `count` is a power of two.
fn bucket(name: &str, count: usize) -> usize {
    let (words, rest) = name.as_bytes().as_chunks::<8>();
    let rest = rest
        .iter()
        .fold(0, |word, byte| word << 8 | u64::from(*byte));
    let words = words.iter().map(|word| u64::from_le_bytes(*word));
    let mix =
        |hash: u64, word: u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mix(words.fold(0, mix), rest) >> 32) as usize & (count - 1)
}
