//! Which contracts are built from which: the stored links, and the walk along them.

use std::collections::{BTreeMap, HashSet};

use api::{HealthState, Page};
use serde::Serialize;
use store::{Column, Row};

use crate::base::contracts::OPEN_INCIDENTS;
use crate::base::db::Store;
use crate::base::error::Result;
use crate::base::paging::Paging;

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
        /// Left out in a list that has only failing and stale contracts.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub open_incidents: Option<usize> = None,
        /// 1 for a direct neighbour.
        pub depth: usize = 0,
        /// The contract one step nearer, through which it was reached.
        pub via: Option<String> = None,
        /// How that step is known.
        pub sources: Vec<LinkSource> = Vec::new(),
        /// The job that OpenLineage named for that step.
        pub job: Option<String> = None,
    }
}

struct Step(Neighbour, Evidence);

impl store::FromRow for Step {
    fn from_row(row: &Row) -> store::Result<Self> {
        let neighbour = Neighbour {
            open_incidents: Column::named(row, "open_incidents")?,
            ..Neighbour::from_row(row)?
        };
        Ok(Self(neighbour, Evidence::from_row(row)?))
    }
}

/// The links that a change to one field does not travel along.
#[derive(Default)]
pub(crate) struct Spared {
    /// Direct neighbours that have said that they read other fields.
    pub(crate) neighbours: HashSet<String>,
    /// The pairs of contracts between which field links carry it. Other pairs with field links
    /// are spared. `None` spares none of them.
    pub(crate) carriers: Option<HashSet<(String, String)>>,
}

/// Nearest first, with one query for each step. Each contract appears once, so a cycle ends.
pub(crate) async fn walk(
    store: &mut Store,
    id: &str,
    direction: Direction,
    spared: &Spared,
    paging: &Paging,
) -> Result<Page<Neighbour>> {
    let skipped = paging.key(0_u32)? as usize;
    let end = skipped + paging.size();
    let mut seen = HashSet::from([id.to_owned()]);
    let mut frontier = vec![id.to_owned()];
    // Those of which any field may be hit, since the way to them has a link without fields.
    let mut wholly_hit = HashSet::new();
    let mut found = Vec::new();
    for depth in 1.. {
        let mut steps: Vec<Step> = Vec::new();
        for ids in frontier.chunks(5000) {
            let query = sql!(format!(
                "SELECT l.*, c.id, c.title, c.owner, c.health, {OPEN_INCIDENTS} AS open_incidents
                 FROM ({}) l JOIN contracts c ON c.id = l.far",
                links(direction)
            ));
            steps.extend(query.list(ids).all::<Step, _>(store).await?);
        }
        steps.sort_by(|a, b| a.1.near.cmp(&b.1.near));
        let mut level = BTreeMap::new();
        frontier.clear();
        for Step(neighbour, evidence) in steps {
            let (near, far) = (&evidence.near, &neighbour.id);
            let carriers = spared.carriers.as_ref();
            let carries = carriers.is_some_and(|all| all.contains(&(near.clone(), far.clone())));
            let is_vague = carriers.is_none() || !evidence.has_fields || wholly_hit.contains(near);
            if !carries && (!is_vague || (depth == 1 && spared.neighbours.contains(far))) {
                continue;
            }
            let is_new = seen.insert(far.clone());
            let is_wider = is_vague && far != id && wholly_hit.insert(far.clone());
            frontier.extend((is_new || is_wider).then(|| far.clone()));
            if is_new {
                let reached = Neighbour {
                    depth,
                    sources: evidence.sources(),
                    via: Some(evidence.near),
                    job: evidence.job.filter(|_| !store.is_for_guest),
                    ..neighbour
                };
                level.insert(reached.id.clone(), reached);
            }
        }
        found.extend(level.into_values());
        if frontier.is_empty() || found.len() > end {
            break;
        }
    }
    Ok(paging.page(found.into_iter().skip(skipped).collect(), |_| end))
}

words! {
    /// How a link is known.
    pub enum LinkSource {
        /// The `upstream` list of the contract that is built.
        Upstream = "upstream",
        Subscription = "subscription",
        Dbt = "dbt",
        OpenLineage = "openlineage",
        /// Links between their fields, which `discover` found.
        Discovered = "discovered",
    }
}

impl LinkSource {
    pub fn label(self) -> &'static str {
        match self {
            Self::Upstream => "declared",
            Self::Subscription => "subscription",
            Self::Dbt => "dbt",
            Self::OpenLineage => "OpenLineage",
            Self::Discovered => "discovered",
        }
    }
}

record! {
    /// A row of [`links`], without its far end.
    pub(crate) struct Evidence {
        pub(crate) near: String,
        declared: bool,
        dbt: bool,
        openlineage: bool,
        has_fields: bool,
        pub(crate) job: Option<String>,
    }
}

impl Evidence {
    pub(crate) fn sources(&self) -> Vec<LinkSource> {
        let all = [
            (self.declared, LinkSource::Upstream),
            (self.dbt, LinkSource::Dbt),
            (self.openlineage, LinkSource::OpenLineage),
            // The reports of those two tools give field links too.
            (
                self.has_fields && !self.dbt && !self.openlineage,
                LinkSource::Discovered,
            ),
        ];
        all.into_iter()
            .filter_map(|(holds, source)| holds.then_some(source))
            .collect()
    }
}

/// The query for the links that lead on from the contracts in `[list]`, one row for each pair.
pub(crate) fn links(direction: Direction) -> String {
    let (near, far) = match direction {
        Direction::Upstream => ("contract", "upstream"),
        Direction::Downstream => ("upstream", "contract"),
    };
    let has = |source: &str| {
        format!("CAST(MAX(CASE WHEN source = '{source}' THEN 1 ELSE 0 END) AS BIGINT)")
    };
    format!(
        "SELECT near, far, {} AS declared, {} AS dbt, {} AS openlineage, {} AS has_fields,
             MAX(job) AS job
         FROM (SELECT {near} AS near, {far} AS far, source, job
               FROM observed_upstreams WHERE {near} IN [list]
               UNION ALL SELECT {near}, {far}, 'upstream', NULL FROM upstreams WHERE {near} IN [list]) e
         GROUP BY near, far",
        has("upstream"),
        has("dbt"),
        has("openlineage"),
        has("discovered"),
    )
}
