//! Which contracts are built from which, by their `upstream` lists.

use std::collections::HashSet;

use serde::Serialize;

use crate::health::HealthState;
use crate::{Actor, Catalog, Page, Paging, Result};

words! {
    pub enum Direction {
        Upstream = "upstream",
        Downstream = "downstream",
    }
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Neighbour {
        pub id: String,
        pub title: String,
        pub owner: String,
        pub health: HealthState,
        /// 1 for a direct neighbour.
        pub depth: usize = 0,
    }
}

impl Catalog {
    /// Nearest first. Each contract appears once, so a cycle ends.
    pub async fn lineage(
        &self,
        actor: &Actor,
        id: &str,
        direction: Direction,
        paging: &Paging,
    ) -> Result<Page<Neighbour>> {
        let mut store = self.browse(actor).await?;
        super::owner(&mut store, id).await?;
        let (near, far) = match direction {
            Direction::Upstream => ("contract", "upstream"),
            Direction::Downstream => ("upstream", "contract"),
        };
        let skipped: usize = paging.key(0_u32)? as usize;
        let end = skipped + paging.size();
        let mut seen = HashSet::from([id.to_owned()]);
        let mut frontier = vec![id.to_owned()];
        let mut found = Vec::new();
        for depth in 1.. {
            let mut level: Vec<Neighbour> = Vec::new();
            for ids in frontier.chunks(1000) {
                let query = sql!(format!(
                    "SELECT c.id, c.title, c.owner, c.health
                     FROM (SELECT contract, upstream FROM upstreams
                         UNION ALL SELECT contract, upstream FROM observed_upstreams) u
                     JOIN contracts c ON c.id = u.{far} WHERE u.{near} IN [list]"
                ));
                level.extend(query.list(ids).all::<Neighbour>(&mut store).await?);
            }
            level.retain(|neighbour| seen.insert(neighbour.id.clone()));
            level.sort_by(|a, b| a.id.cmp(&b.id));
            frontier = level.iter().map(|neighbour| neighbour.id.clone()).collect();
            found.extend(
                level
                    .into_iter()
                    .map(|neighbour| Neighbour { depth, ..neighbour }),
            );
            if frontier.is_empty() || found.len() > end {
                break;
            }
        }
        Ok(paging.page(found.into_iter().skip(skipped).collect(), |_| end))
    }
}
