//! Reviews as people and scripts see them.

use std::collections::HashMap;

use api::{Page, ReviewState};
use contract::matching::Matcher;
use serde::{Deserialize, Serialize};

use super::{
    ACCESS_WAITS, FIELD_WAITS, FieldReview, NO_GOVERNANCE, PersonalDataArea, PiiReview, ReviewStage,
};
use crate::base::access::Action;
use crate::base::db::Store;
use crate::base::{Actor, Error, Paging, Result};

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
    /// If true, only those that wait for governance.
    pub waiting: Option<bool>,
    /// Words of the path, the contract, its owner, the kind of data, the category or the decision.
    pub q: Option<String>,
}

impl ReviewFilter {
    pub(super) fn matcher(&self) -> Matcher {
        Matcher::new(self.q.as_deref().unwrap_or_default())
    }
}

record! {
    #[derive(Debug, Clone, Copy, Serialize, utoipa::ToSchema)]
    pub struct PiiCounts {
        /// The reviews that wait: declared and suspected fields, and held changes.
        pub pending: usize,
        /// Those, and the ones that are decided. A retired contract's fields count for neither.
        pub total: usize,
        /// The subscriptions that wait for a review.
        pub pending_access: usize,
    }
}

fn reviews(condition: &str) -> String {
    format!(
        "SELECT r.*, c.title AS contract_title, c.owner, t.name AS owner_name,
             t.governance + {NO_GOVERNANCE} AS falls_to_admins,
             CAST(CASE WHEN c.status = 'retired' THEN 1 ELSE 0 END AS BIGINT) AS retired,
             CAST(CASE WHEN r.suspected_as IS NULL THEN 0 ELSE 1 END AS BIGINT) AS suspected,
             (SELECT MIN(h.proposal) FROM pii_holds h WHERE h.review = r.id) AS proposal
         FROM pii_reviews r JOIN contracts c ON c.id = r.contract JOIN teams t ON t.slug = c.owner
         WHERE {condition}"
    )
}

/// Puts the reviews of the current versions after every one that holds a release.
/// The index `pii_reviews_holds_first` has the same number.
const AFTER_HOLDS: i64 = 1_099_511_627_776;

#[derive(Clone, Copy)]
pub(super) enum Order {
    Oldest,
    HoldsFirst,
}

impl Order {
    fn column(self) -> String {
        match self {
            Self::Oldest => "r.id".to_owned(),
            Self::HoldsFirst => {
                format!("(r.id + CASE WHEN r.stage = 'live' THEN {AFTER_HOLDS} ELSE 0 END)")
            }
        }
    }

    fn key(self, review: &PiiReview) -> i64 {
        match (self, review.stage) {
            (Self::HoldsFirst, ReviewStage::Live) => review.id + AFTER_HOLDS,
            _ => review.id,
        }
    }
}

/// `texts` is what the filter's words are looked for in.
pub(super) async fn select(
    store: &mut Store,
    (condition, order): (&str, Order),
    filter: &ReviewFilter,
    paging: &Paging,
    texts: impl Fn(&PiiReview) -> Vec<String>,
) -> Result<Page<PiiReview>> {
    let cause = match filter.cause {
        None => "",
        Some(ReviewCause::Hold) => "AND r.stage = 'proposed'",
        Some(ReviewCause::Declared) => "AND r.kind = 'field' AND r.suspected_as IS NULL",
        Some(ReviewCause::Suspected) => "AND r.suspected_as IS NOT NULL",
        Some(ReviewCause::Renewal) => "AND r.renewal = 1",
    };
    let waiting = match filter.waiting {
        Some(true) => format!("AND {FIELD_WAITS}"),
        _ => String::new(),
    };
    let column = order.column();
    let text = reviews(&format!(
        "{condition} {cause} {waiting} AND {column} > $1 [filters] ORDER BY {column} LIMIT $2"
    ));
    let query = |after: i64, limit: i64| {
        sql!(text.clone(), after, limit)
            .filter("r.contract = ?", filter.contract.as_ref())
            .filter("r.state = ?", filter.state)
            .filter("c.owner = ?", filter.owner.as_ref())
    };
    let key = |review: &PiiReview| order.key(review);
    let found = paging
        .select_matching(store, &filter.matcher(), 0, query, key, texts)
        .await?;
    Ok(paging.page(found, key))
}

impl PersonalDataArea<'_> {
    /// Oldest first.
    pub async fn pii_reviews(
        self,
        actor: &Actor,
        filter: &ReviewFilter,
        paging: &Paging,
    ) -> Result<Page<PiiReview>> {
        actor.require(Action::ReadInternal)?;
        let (mut store, list) = (self.db.read().await?, ("r.stage <> 'past'", Order::Oldest));
        select(&mut store, list, filter, paging, PiiReview::texts).await
    }

    /// Those that hold a release first, then the oldest.
    pub async fn review_queue(
        self,
        actor: &Actor,
        filter: &ReviewFilter,
        paging: &Paging,
    ) -> Result<Page<PiiReview>> {
        actor.require(Action::ReadInternal)?;
        let (mut store, list) = (
            self.db.read().await?,
            ("r.stage <> 'past'", Order::HoldsFirst),
        );
        select(&mut store, list, filter, paging, PiiReview::texts).await
    }

    pub async fn pii_review(self, actor: &Actor, id: i64) -> Result<PiiReview> {
        actor.require(Action::ReadInternal)?;
        let mut found = by_ids(&mut self.db.read().await?, &[id]).await?;
        found.pop().ok_or_else(|| not_found(id))
    }

    /// The review of each declared or suspected field of a contract's current version, by path.
    pub async fn field_reviews(
        self,
        actor: &Actor,
        id: &str,
    ) -> Result<HashMap<String, FieldReview>> {
        let reviews = live(&mut self.db.browse(actor).await?, id).await?;
        Ok(reviews
            .into_iter()
            .map(|review| (review.path.clone(), review))
            .collect())
    }

    /// How many reviews wait, and how many there are.
    pub async fn pii_totals(self, actor: &Actor) -> Result<(usize, usize)> {
        let counts = self.pii_counts(actor).await?;
        Ok((counts.pending, counts.total))
    }

    pub async fn pii_counts(self, actor: &Actor) -> Result<PiiCounts> {
        actor.require(Action::ReadInternal)?;
        sql!(format!(
            "SELECT COUNT(*) FILTER (WHERE {FIELD_WAITS}) AS pending, COUNT(*) AS total,
                 (SELECT COUNT(*) FROM access_reviews a JOIN contracts c ON c.id = a.contract
                  WHERE {ACCESS_WAITS}) AS pending_access
             FROM pii_reviews r JOIN contracts c ON c.id = r.contract
             WHERE r.stage = 'proposed' OR (r.stage = 'live' AND c.status <> 'retired')"
        ))
        .one(&mut self.db.read().await?)
        .await
    }
}

/// How many reviews wait for the actor. Counts to 100 at most.
pub(crate) async fn waiting_for(store: &mut Store, actor: &Actor) -> Result<usize> {
    let is_governance = actor.teams.iter().any(|team| team.governance);
    if !is_governance && !actor.admin {
        return Ok(0);
    }
    let may_decide = |parties: &str| match is_governance {
        true => String::new(),
        false => format!("AND {parties} + {NO_GOVERNANCE} > 0"),
    };
    let fields = may_decide("o.governance");
    let access = may_decide("o.governance + t.governance");
    // Nothing is `NOT IN` an empty list, and no slug is a space.
    let own = Vec::from_iter(
        actor
            .teams
            .iter()
            .map(|team| team.slug.as_str())
            .chain([" "]),
    );
    sql!(format!(
        "SELECT COUNT(*) FROM (
             SELECT r.id FROM pii_reviews r JOIN contracts c ON c.id = r.contract
             JOIN teams o ON o.slug = c.owner WHERE {FIELD_WAITS} AND c.owner NOT IN [list] {fields}
             UNION ALL
             SELECT a.id FROM access_reviews a JOIN contracts c ON c.id = a.contract
             JOIN teams o ON o.slug = c.owner JOIN teams t ON t.slug = a.team
             WHERE {ACCESS_WAITS} AND c.owner NOT IN [list] AND a.team NOT IN [list] {access}
             LIMIT 100) AS waiting"
    ))
    .list(own)
    .one(store)
    .await
}

pub(crate) async fn live(store: &mut Store, contract: &str) -> Result<Vec<FieldReview>> {
    live_query(contract).all(store).await
}

pub(crate) fn live_query(contract: &str) -> store::Query {
    sql!(
        "SELECT path, state, confirmed, reason, handling, CASE WHEN state = 'rejected' THEN comment END AS comment
         FROM pii_reviews WHERE contract = $1 AND stage = 'live' ORDER BY id",
        contract
    )
}

/// A contract's reviews, those of earlier versions too. Newest first.
pub(crate) async fn history(
    store: &mut Store,
    contract: &str,
    paging: &Paging,
) -> Result<Page<PiiReview>> {
    let text = reviews("r.contract = $1 AND r.id < $2 ORDER BY r.id DESC LIMIT $3");
    let reviews = sql!(text, contract, paging.key(i64::MAX)?, paging.rows())
        .all(store)
        .await?;
    Ok(paging.page(reviews, |review: &PiiReview| review.id))
}

/// Fails if one is missing.
pub(super) async fn by_ids(store: &mut Store, ids: &[i64]) -> Result<Vec<PiiReview>> {
    let query = sql!(reviews("r.id IN [list] ORDER BY r.id"));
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
