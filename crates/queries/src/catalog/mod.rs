//! What is known before a survey starts.

pub(crate) mod fields;
mod finder;
mod outline;

use api::{BuiltTable, Outline};

pub(crate) use finder::{Finder, Match, Unmatched, skeletons};
pub use outline::outline;

/// Every contract, and the tables without one that earlier surveys found.
#[derive(Debug, Default)]
pub struct Catalog {
    /// In the order of their ids.
    pub(crate) outlines: Vec<Outline>,
    pub(crate) built: Vec<BuiltTable>,
    /// Tables match by the last part of any of their names, in any place and letter case.
    pub(crate) is_by_name: bool,
}

impl Catalog {
    pub fn new(
        outlines: impl IntoIterator<Item = Outline>,
        built: impl IntoIterator<Item = BuiltTable>,
    ) -> Self {
        let mut outlines = Vec::from_iter(outlines);
        outlines.sort_by(|a, b| a.id.cmp(&b.id));
        outlines.dedup_by(|a, b| a.id == b.id);
        let mut built = Vec::from_iter(built);
        built.retain(|table| table.contract.is_none());
        built.sort_by_cached_key(|table| (table.address.to_string(), table.reader.clone()));
        Self {
            outlines,
            built,
            is_by_name: false,
        }
    }

    /// For a query whose author has said which contract it reads.
    pub(crate) fn of_one(outline: Outline) -> Self {
        Self {
            is_by_name: true,
            ..Self::new([outline], [])
        }
    }

    pub fn outline(&self, contract: &str) -> Option<&Outline> {
        let at = self
            .outlines
            .binary_search_by(|o| o.id.as_str().cmp(contract));
        at.ok().map(|at| &self.outlines[at])
    }
}
