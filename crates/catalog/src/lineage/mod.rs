//! What a contract is built from, what it feeds, and whom a change to it would reach.

mod graph;
mod impact;

pub use graph::{Edge, Graph, MOST_STEPS, Node, NodeKind, Unfolding};
pub use impact::{HitSubscription, HitTeam, Impact};

use crate::contracts::Direction;

words! {
    /// How a link is known.
    pub enum LinkSource {
        /// The `upstream` list of the contract that is built.
        Upstream = "upstream",
        Subscription = "subscription",
        Dbt = "dbt",
        OpenLineage = "openlineage",
    }
}

impl LinkSource {
    pub fn label(self) -> &'static str {
        match self {
            Self::Upstream => "declared",
            Self::Subscription => "subscription",
            Self::Dbt => "dbt",
            Self::OpenLineage => "OpenLineage",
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
        pub(crate) job: Option<String>,
    }
}

impl Evidence {
    pub(crate) fn sources(&self) -> Vec<LinkSource> {
        let all = [
            (self.declared, LinkSource::Upstream),
            (self.dbt, LinkSource::Dbt),
            (self.openlineage, LinkSource::OpenLineage),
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
        "SELECT near, far, {} AS declared, {} AS dbt, {} AS openlineage, MAX(job) AS job
         FROM (SELECT {near} AS near, {far} AS far, source, job
               FROM observed_upstreams WHERE {near} IN [list]
               UNION ALL SELECT {near}, {far}, 'upstream', NULL FROM upstreams WHERE {near} IN [list]) e
         GROUP BY near, far",
        has("upstream"),
        has("dbt"),
        has("openlineage"),
    )
}
