//! Contracts as lists show them.

use std::sync::LazyLock;

use api::ContractSummary;
use store::Query;

use crate::base::db::Store;
use crate::base::error::Result;

/// How many incidents of the contract `c` are open. It reads one index and no row.
pub(crate) const OPEN_INCIDENTS: &str =
    "(SELECT COUNT(*) FROM incidents i WHERE i.contract = c.id AND i.state = 'open')";

/// With a review's state in a `WHERE`, SQLite reads all the pending reviews for each contract.
pub(crate) static SUMMARIES: LazyLock<String> = LazyLock::new(|| {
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

pub(crate) fn summary_query(id: &str) -> Query {
    sql!(format!("{} WHERE c.id = $1", *SUMMARIES), id)
}

pub(crate) async fn summary(store: &mut Store, id: &str) -> Result<ContractSummary> {
    summary_query(id)
        .optional(store)
        .await?
        .ok_or_else(|| super::not_found(id))
}
