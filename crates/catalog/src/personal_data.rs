//! The fields that are declared as personal data, and governance's decision on each.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::access::Action;
use crate::audit::Entry;
use crate::contracts::Current;
use crate::notifications::{Notice, NoticeKind};
use crate::store::Tx;
use crate::subscriptions::Renames;
use crate::{Actor, Catalog, Error, Page, Paging, Result, input, secrets};

words! {
    pub enum ReviewState {
        Pending = "pending",
        Approved = "approved",
        Rejected = "rejected",
    }
}

words! {
    pub enum Decision {
        Approve = "approve",
        Reject = "reject",
    }
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct PiiReview {
        pub id: i64,
        pub contract: String,
        pub contract_title: String,
        pub owner: String,
        pub path: String,
        pub category: Option<String>,
        pub meaning: Option<String>,
        pub state: ReviewState,
        /// False for a field that its contract declares as personal data.
        pub suspected: bool = false,
        pub comment: Option<String>,
        pub decided_by: Option<String>,
        #[schema(value_type = Option<String>, format = DateTime)]
        pub decided_at: Option<Timestamp>,
        #[schema(value_type = String, format = DateTime)]
        pub opened_at: Timestamp,
        #[serde(skip)]
        owner_is_governance: bool,
    }
}

impl PiiReview {
    /// What an actor must be allowed to do to decide it.
    pub fn action(&self) -> Action<'_> {
        Action::ReviewPii {
            owner: &self.owner,
            owner_is_governance: self.owner_is_governance,
        }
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
}

const REVIEWS: &str = "
    SELECT r.*, c.title AS contract_title, c.owner, t.governance AS owner_is_governance
    FROM pii_reviews r JOIN contracts c ON c.id = r.contract JOIN teams t ON t.slug = c.owner";

/// A decision lasts until the field's type, classification or meaning changes.
pub(crate) async fn sync(tx: &mut Tx, current: &Current, renames: &Renames) -> Result<()> {
    let stored: Vec<(i64, String, String)> = sql!(
        "SELECT id, path, reviewed_as FROM pii_reviews WHERE contract = $1",
        current.id
    )
    .all(tx)
    .await?;
    let mut gone: Vec<i64> = Vec::new();
    let mut by_path = HashMap::new();
    for (id, path, reviewed_as) in stored {
        gone.extend(
            by_path
                .insert(renames.apply(&path), (id, path, reviewed_as))
                .map(|old| old.0),
        );
    }
    for at in current.model.fields() {
        let (field, Some(pii)) = (at.field, at.field.declared_pii()) else {
            continue;
        };
        let texts = [&field.classification, &pii.category, &field.description];
        let texts = texts.map(|text| text.as_deref().unwrap_or_default());
        let reviewed_as =
            secrets::hash_parts([field.type_label().as_str()].into_iter().chain(texts));
        match by_path.remove(&at.path) {
            Some((id, path, before)) if before == reviewed_as => {
                if path != at.path {
                    sql!(
                        "UPDATE pii_reviews SET path = $2 WHERE id = $1",
                        id,
                        at.path
                    )
                    .run(tx)
                    .await?;
                }
            }
            outdated => {
                gone.extend(outdated.map(|(id, ..)| id));
                let id = tx.next_number("pii_reviews").await?;
                sql!(
                    "INSERT INTO pii_reviews (id, contract, path, category, meaning, reviewed_as, state, opened_at)
                     VALUES ($1, $2, $3, $4, $5, $6, 'pending', $7)",
                    id,
                    current.id,
                    at.path,
                    pii.category,
                    field.description,
                    reviewed_as,
                    tx.now
                )
                .run(tx)
                .await?;
            }
        }
    }
    gone.extend(by_path.into_values().map(|(id, ..)| id));
    for ids in gone.chunks(1000) {
        sql!("DELETE FROM pii_reviews WHERE id IN [list]")
            .list(ids)
            .run(tx)
            .await?;
    }
    Ok(())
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
        let reviews = sql!(
            format!("{REVIEWS} WHERE r.id > $1 [filters] ORDER BY r.id LIMIT $2"),
            paging.key(0_i64)?,
            paging.rows()
        )
        .filter("r.contract = ?", filter.contract.as_ref())
        .filter("r.state = ?", filter.state)
        .all(&mut self.read().await?)
        .await?;
        Ok(paging.page(reviews, |review: &PiiReview| review.id))
    }

    pub async fn pii_review(&self, actor: &Actor, id: i64) -> Result<PiiReview> {
        actor.require(Action::ReadInternal)?;
        get(&mut self.read().await?, id).await
    }

    /// The state of each PII field of a contract, by path.
    pub async fn pii_states(
        &self,
        actor: &Actor,
        id: &str,
    ) -> Result<HashMap<String, ReviewState>> {
        let states: Vec<(String, ReviewState)> = sql!(
            "SELECT path, state FROM pii_reviews WHERE contract = $1",
            id
        )
        .all(&mut self.browse(actor).await?)
        .await?;
        Ok(states.into_iter().collect())
    }

    /// How many PII fields wait for review, and how many there are.
    pub async fn pii_totals(&self, actor: &Actor) -> Result<(usize, usize)> {
        actor.require(Action::ReadInternal)?;
        sql!("SELECT COUNT(*) - COUNT(decided_at), COUNT(*) FROM pii_reviews")
            .one(&mut self.read().await?)
            .await
    }

    pub async fn decide_pii(
        &self,
        actor: &Actor,
        id: i64,
        decision: Decision,
        comment: Option<&str>,
    ) -> Result<PiiReview> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.write(actor).await?;
        let review = get(&mut tx, id).await?;
        actor.require(review.action())?;
        let comment = input::optional_text("comment", comment)?;
        let state = match decision {
            Decision::Approve => ReviewState::Approved,
            Decision::Reject if comment.is_none() => {
                return Err(Error::invalid(
                    "comment",
                    "Say in the comment what the owner must do.",
                ));
            }
            Decision::Reject => ReviewState::Rejected,
        };
        if (review.state, &review.comment) == (state, &comment) {
            return Ok(review);
        }
        sql!(
            "UPDATE pii_reviews SET state = $2, comment = $3, decided_by = $4, decided_at = $5 WHERE id = $1",
            id,
            state,
            comment,
            actor.name,
            tx.now
        )
        .run(&mut tx)
        .await?;
        Entry::new(
            "pii.decided",
            format!("{} the personal data in `{}`", state.as_str(), review.path),
        )
        .contract(&review.contract)
        .comment(comment.as_deref())
        .record(&mut tx)
        .await?;
        if state == ReviewState::Rejected {
            let title = format!(
                "Governance rejected `{}` in {}",
                review.path, review.contract_title
            );
            Notice::new(NoticeKind::PiiRejected, &review.contract, title)
                .text(comment.unwrap_or_default())
                .send(&mut tx, &review.owner)
                .await?;
        }
        let decided = get(&mut tx, id).await?;
        tx.commit().await?;
        Ok(decided)
    }
}

async fn get(store: &mut crate::store::Store, id: i64) -> Result<PiiReview> {
    sql!(format!("{REVIEWS} WHERE r.id = $1"), id)
        .optional(store)
        .await?
        .ok_or_else(|| {
            Error::NotFound(format!(
                "There is no review {id}. Its field may have changed."
            ))
        })
}
