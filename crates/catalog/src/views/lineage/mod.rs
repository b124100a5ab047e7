//! What a contract is built from, what it feeds, and whom a change to it would reach.

mod fields;
mod graph;
mod impact;
mod personal;
mod readers;

pub use fields::{FieldTrace, LinkedField, ViaField};
pub use graph::{Edge, FieldEdge, FieldRow, Graph, MAX_STEPS, Node, NodeKind, Unfolding};
pub use impact::{HitSubscription, HitTeam, Impact};
pub use personal::PersonalFlow;
pub use readers::FieldsReader;

use api::{BuiltTable, Page};

use crate::base::access::Action;
use crate::base::db::Db;
use crate::base::lineage::{Direction, Neighbour, Spared, walk};
use crate::base::{Actor, Paging, Result, contracts};
use crate::features::field_lineage;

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
        walk(&mut store, id, direction, &Spared::default(), paging).await
    }

    /// Those without a contract, with the fields that they are built from.
    pub async fn built_tables(self, actor: &Actor, paging: &Paging) -> Result<Page<BuiltTable>> {
        actor.require(Action::ReadInternal)?;
        field_lineage::without_contract(&mut self.db.read().await?, paging).await
    }
}
