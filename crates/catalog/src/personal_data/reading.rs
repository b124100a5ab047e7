//! Reviews as people and scripts see them.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Handling, PiiReview, ReviewStage, ReviewState};
use crate::access::Action;
use crate::store::{Query, Store};
use crate::{Actor, Catalog, Error, Page, Paging, Result, input};

words! {
    /// Why a field is reviewed.
    pub enum ReviewCause {
        /// A proposal needs the decision.
        Hold = "hold",
        Declared = "declared",
        Suspected = "suspected",
        Renewal = "renewal",
    }
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ReviewFilter {
    /// Only those of the contract with this id.
    pub contract: Option<String>,
    /// Only those in this state.
    #[param(inline)]
    pub state: Option<ReviewState>,
    /// Only those of this team's contracts.
    pub owner: Option<String>,
    /// Only those that are reviewed for this reason.
    #[param(inline)]
    pub cause: Option<ReviewCause>,
    /// A part of the path, the contract's id or the category.
    pub q: Option<String>,
}

record! {
    /// What a contract's page says about one field.
    #[derive(Debug, Clone)]
    pub struct FieldReview {
        pub path: String,
        pub state: ReviewState,
        pub confirmed: bool,
        pub reason: String,
        pub handling: Option<Handling>,
        /// Only that of a rejection.
        pub comment: Option<String>,
    }
}

record! {
    #[derive(Debug, Clone, Copy, Serialize, utoipa::ToSchema)]
    pub struct PiiCounts {
        /// The reviews that wait: declared and suspected fields, and held changes.
        pub pending: usize,
        /// The reviews in any state.
        pub total: usize,
        /// The live fields that are declared or confirmed as personal data.
        pub pii_fields: usize,
        /// Those of them that have a decision.
        pub reviewed_pii_fields: usize,
        /// The subscriptions that wait for a review.
        pub pending_access: usize,
    }
}

const REVIEWS: &str = "
    SELECT r.*, c.title AS contract_title, c.owner, t.governance AS owner_is_governance,
        CAST(CASE WHEN r.suspected_as IS NULL THEN 0 ELSE 1 END AS BIGINT) AS suspected,
        (SELECT MIN(h.proposal) FROM pii_holds h WHERE h.review = r.id) AS proposal
    FROM pii_reviews r JOIN contracts c ON c.id = r.contract JOIN teams t ON t.slug = c.owner";

/// Puts the reviews of the current versions after every one that holds a release.
const AFTER_HOLDS: i64 = 1 << 40;

/// `key` orders the list and is its cursor.
pub(super) fn select(
    condition: &str,
    key: &str,
    filter: &ReviewFilter,
    paging: &Paging,
) -> Result<Query> {
    let cause = match filter.cause {
        None => "",
        Some(ReviewCause::Hold) => "AND r.stage = 'proposed'",
        Some(ReviewCause::Declared) => "AND r.kind = 'field' AND r.suspected_as IS NULL",
        Some(ReviewCause::Suspected) => "AND r.suspected_as IS NOT NULL",
        Some(ReviewCause::Renewal) => "AND r.renewal = 1",
    };
    let text = format!(
        "{REVIEWS} WHERE {condition} {cause} AND {key} > $1 [filters] ORDER BY {key} LIMIT $2"
    );
    Ok(sql!(text, paging.key(0_i64)?, paging.rows())
        .filter("r.contract = ?", filter.contract.as_ref())
        .filter("r.state = ?", filter.state)
        .filter("c.owner = ?", filter.owner.as_ref())
        .filter(
            "LOWER(r.path || ' ' || r.contract || ' ' || COALESCE(r.category, '')) LIKE LOWER(?) ESCAPE '!'",
            input::containing(filter.q.as_deref())?,
        ))
}

impl Catalog {
    /// Oldest first.
    pub async fn pii_reviews(
        &self,
        actor: &Actor,
        filter: &ReviewFilter,
        paging: &Paging,
    ) -> Result<Page<PiiReview>> {
        actor.require(Action::ReadInternal)?;
        let query = select("r.stage <> 'past'", "r.id", filter, paging)?;
        let reviews = query.all(&mut self.read().await?).await?;
        Ok(paging.page(reviews, |review: &PiiReview| review.id))
    }

    /// Those that hold a release first, then the oldest.
    pub async fn review_queue(
        &self,
        actor: &Actor,
        filter: &ReviewFilter,
        paging: &Paging,
    ) -> Result<Page<PiiReview>> {
        actor.require(Action::ReadInternal)?;
        let key = format!("(r.id + CASE WHEN r.stage = 'live' THEN {AFTER_HOLDS} ELSE 0 END)");
        let query = select("r.stage <> 'past'", &key, filter, paging)?;
        let reviews = query.all(&mut self.read().await?).await?;
        Ok(paging.page(reviews, |review: &PiiReview| {
            review.id + i64::from(review.stage == ReviewStage::Live) * AFTER_HOLDS
        }))
    }

    pub async fn pii_review(&self, actor: &Actor, id: i64) -> Result<PiiReview> {
        actor.require(Action::ReadInternal)?;
        let mut found = by_ids(&mut self.read().await?, &[id]).await?;
        found.pop().ok_or_else(|| not_found(id))
    }

    /// The review of each declared or suspected field of a contract's current version, by path.
    pub async fn field_reviews(
        &self,
        actor: &Actor,
        id: &str,
    ) -> Result<HashMap<String, FieldReview>> {
        let reviews = live(&mut self.browse(actor).await?, id).await?;
        Ok(reviews
            .into_iter()
            .map(|review| (review.path.clone(), review))
            .collect())
    }

    /// The state of each of them.
    pub async fn pii_states(
        &self,
        actor: &Actor,
        id: &str,
    ) -> Result<HashMap<String, ReviewState>> {
        let reviews = self.field_reviews(actor, id).await?.into_iter();
        Ok(reviews.map(|(path, review)| (path, review.state)).collect())
    }

    /// How many reviews wait, and how many there are.
    pub async fn pii_totals(&self, actor: &Actor) -> Result<(usize, usize)> {
        let counts = self.pii_counts(actor).await?;
        Ok((counts.pending, counts.total))
    }

    pub async fn pii_counts(&self, actor: &Actor) -> Result<PiiCounts> {
        actor.require(Action::ReadInternal)?;
        sql!(
            "SELECT COUNT(*) FILTER (WHERE state = 'pending') AS pending, COUNT(*) AS total,
                 COUNT(*) FILTER (WHERE stage = 'live' AND confirmed = 1) AS pii_fields,
                 COUNT(*) FILTER (WHERE stage = 'live' AND confirmed = 1 AND state <> 'pending') AS reviewed_pii_fields,
                 (SELECT COUNT(*) FROM access_reviews WHERE state = 'pending') AS pending_access
             FROM pii_reviews WHERE stage <> 'past'"
        )
        .one(&mut self.read().await?)
        .await
    }
}

pub(crate) async fn live(store: &mut Store, contract: &str) -> Result<Vec<FieldReview>> {
    sql!(
        "SELECT path, state, confirmed, reason, handling, CASE WHEN state = 'rejected' THEN comment END AS comment
         FROM pii_reviews WHERE contract = $1 AND stage = 'live' ORDER BY id",
        contract
    )
    .all(store)
    .await
}

/// A contract's reviews, those of earlier versions too. Newest first.
pub(crate) async fn history(
    store: &mut Store,
    contract: &str,
    paging: &Paging,
) -> Result<Page<PiiReview>> {
    let text = format!("{REVIEWS} WHERE r.contract = $1 AND r.id < $2 ORDER BY r.id DESC LIMIT $3");
    let reviews = sql!(text, contract, paging.key(i64::MAX)?, paging.rows())
        .all(store)
        .await?;
    Ok(paging.page(reviews, |review: &PiiReview| review.id))
}

/// Fails if one is missing.
pub(super) async fn by_ids(store: &mut Store, ids: &[i64]) -> Result<Vec<PiiReview>> {
    let query = sql!(format!("{REVIEWS} WHERE r.id IN [list] ORDER BY r.id"));
    let reviews: Vec<PiiReview> = query.list(ids).all(store).await?;
    let is_missing = |id: &&i64| {
        reviews
            .binary_search_by_key(*id, |review| review.id)
            .is_err()
    };
    match ids.iter().find(is_missing) {
        Some(id) => Err(not_found(*id)),
        None => Ok(reviews),
    }
}

pub(super) fn not_found(id: i64) -> Error {
    Error::NotFound(format!(
        "There is no review {id}. Its field may have changed."
    ))
}
