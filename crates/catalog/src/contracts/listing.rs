//! Contracts as lists show them.

use std::sync::LazyLock;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::health::Health;
use crate::store::{FromRow, Row, Store};
use crate::{Actor, Catalog, Page, Paging, Result};

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct ContractSummary {
    #[serde(flatten)]
    pub facts: ContractFacts,
    pub health: Health,
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct ContractFacts {
        pub id: String,
        pub title: String,
        pub version: String,
        pub status: String,
        pub owner: String,
        /// The team that has been offered the ownership.
        pub offered_to: Option<String>,
        #[schema(value_type = String, format = DateTime)]
        pub published_at: Timestamp,
        /// How many other teams subscribe.
        pub consumers: usize,
        pub pii_fields: usize,
        pub unreviewed_pii_fields: usize,
        /// The version that the oldest open proposal would publish.
        pub proposed_version: Option<String>,
        #[serde(skip)]
        pub(crate) digest: String,
    }
}

impl std::ops::Deref for ContractSummary {
    type Target = ContractFacts;

    fn deref(&self) -> &ContractFacts {
        &self.facts
    }
}

impl FromRow for ContractSummary {
    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            facts: ContractFacts::from_row(row)?,
            health: Health::from_row(row)?,
        })
    }
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ContractFilter {
    /// The slug of the owning team.
    pub owner: Option<String>,
    /// The slug of a team that has been offered the ownership.
    pub offered_to: Option<String>,
}

/// How many incidents of the contract `c` are open. It reads one index and no row.
pub(crate) const OPEN_INCIDENTS: &str =
    "(SELECT COUNT(*) FROM incidents i WHERE i.contract = c.id AND i.state = 'open')";

/// With a review's state in a `WHERE`, SQLite reads all the pending reviews for each contract.
static SUMMARIES: LazyLock<String> = LazyLock::new(|| {
    format!(
        "
    SELECT c.id, c.title, c.status, c.owner, c.offered_to, v.version, v.published_at, v.digest,
        c.health AS state, c.health_since AS since, c.checked_at, c.data_updated_at, c.recent_runs,
        {OPEN_INCIDENTS} AS open_incidents,
        (SELECT COUNT(DISTINCT s.team) FROM subscriptions s
         WHERE s.contract = c.id AND s.team <> c.owner) AS consumers,
        (SELECT COUNT(*) FROM pii_reviews r
         WHERE r.contract = c.id AND r.stage = 'live' AND r.confirmed = 1) AS pii_fields,
        (SELECT COUNT(CASE WHEN r.state = 'pending' THEN 1 END) FROM pii_reviews r
         WHERE r.contract = c.id AND r.stage = 'live' AND r.confirmed = 1) AS unreviewed_pii_fields,
        (SELECT p.version FROM proposals p WHERE p.contract = c.id AND p.state = 'open'
         ORDER BY p.number LIMIT 1) AS proposed_version
    FROM contracts c JOIN versions v ON v.contract = c.id AND v.state = 'current'"
    )
});

/// In no particular order.
pub(crate) async fn summaries(store: &mut Store, ids: &[String]) -> Result<Vec<ContractSummary>> {
    sql!(format!("{} WHERE c.id IN [list]", *SUMMARIES))
        .list(ids)
        .all(store)
        .await
}

pub(super) async fn summary(store: &mut Store, id: &str) -> Result<ContractSummary> {
    sql!(format!("{} WHERE c.id = $1", *SUMMARIES), id)
        .optional(store)
        .await?
        .ok_or_else(|| super::not_found(id))
}

impl Catalog {
    pub async fn contract(&self, actor: &Actor, id: &str) -> Result<ContractSummary> {
        summary(&mut self.browse(actor).await?, id).await
    }

    /// In the order of their ids.
    pub async fn contracts(
        &self,
        actor: &Actor,
        filter: &ContractFilter,
        paging: &Paging,
    ) -> Result<Page<ContractSummary>> {
        let contracts = sql!(
            format!(
                "{} WHERE c.id > $1 [filters] ORDER BY c.id LIMIT $2",
                *SUMMARIES
            ),
            paging.key(String::new())?,
            paging.rows()
        )
        .filter("c.owner = ?", filter.owner.as_ref())
        .filter("c.offered_to = ?", filter.offered_to.as_ref())
        .all(&mut self.browse(actor).await?)
        .await?;
        Ok(paging.page(contracts, |contract: &ContractSummary| contract.id.clone()))
    }
}
