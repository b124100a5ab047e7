//! What is known before a survey starts.

mod outline;

use api::{BuiltTable, Outline};

pub use outline::outline;

/// Every contract, and the tables without one that earlier surveys found.
#[derive(Debug, Default)]
pub struct Catalog {
    /// In the order of their ids.
    pub(crate) outlines: Vec<Outline>,
    pub(crate) built: Vec<BuiltTable>,
}

impl Catalog {
    pub fn new(
        outlines: impl IntoIterator<Item = Outline>,
        built: impl IntoIterator<Item = BuiltTable>,
    ) -> Self {
        let mut outlines = Vec::from_iter(outlines);
        outlines.sort_by(|a, b| a.id.cmp(&b.id));
        outlines.dedup_by(|a, b| a.id == b.id);
        Self {
            outlines,
            built: Vec::from_iter(built),
        }
    }

    pub fn outline(&self, contract: &str) -> Option<&Outline> {
        let at = self
            .outlines
            .binary_search_by(|o| o.id.as_str().cmp(contract));
        at.ok().map(|at| &self.outlines[at])
    }
}
