//! What a contract is built from, what it feeds, and whom a change to it would reach.

mod graph;
mod impact;

use std::collections::HashSet;

pub use graph::{Edge, Graph, MAX_STEPS, Node, NodeKind, Unfolding};
pub use impact::{HitSubscription, HitTeam, Impact};

use api::Page;

use crate::base::db::Db;
use crate::base::lineage::{Direction, Neighbour, walk};
use crate::base::{Actor, Paging, Result, contracts};

/// What a contract is built from, and whom a change would reach.
#[derive(Clone, Copy)]
pub struct LineageArea<'a> {
    pub(crate) db: &'a Db,
}

impl LineageArea<'_> {
    /// Nearest first.
    pub async fn neighbours(
        self,
        actor: &Actor,
        id: &str,
        direction: Direction,
        paging: &Paging,
    ) -> Result<Page<Neighbour>> {
        let mut store = self.db.browse(actor).await?;
        contracts::owner(&mut store, id).await?;
        walk(&mut store, id, direction, &HashSet::new(), paging).await
    }
}
