//! Reviews of the subscriptions that cover personal data.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Decision, ReviewState, reading, reminders};
use crate::access::Action;
use crate::audit::Entry;
use crate::contracts::Current;
use crate::notifications::{Notice, NoticeKind};
use crate::store::{Json, Store, Tx};
use crate::subscriptions::{self, Renames, Subscription};
use crate::{Actor, Catalog, Error, Page, Paging, Result, input};

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct AccessReview {
        pub id: i64,
        pub subscription: i64,
        pub contract: String,
        pub contract_title: String,
        pub owner: String,
        /// The team that reads.
        pub team: String,
        pub name: String,
        pub purpose: String,
        /// The personal data that it covers.
        pub fields: Vec<String>,
        /// The contract's usage terms when the review opened, as Markdown.
        pub terms: Option<String>,
        pub state: ReviewState,
        pub comment: Option<String>,
        pub decided_by: Option<String>,
        #[schema(value_type = Option<String>, format = DateTime)]
        pub decided_at: Option<Timestamp>,
        #[schema(value_type = String, format = DateTime)]
        pub opened_at: Timestamp,
        #[serde(skip)]
        involves_governance: bool,
    }
}

impl AccessReview {
    /// The reviewer is of neither team.
    pub fn actions(&self) -> [Action<'_>; 2] {
        [&self.owner, &self.team].map(|team| Action::ReviewPii {
            owner: team,
            owner_is_governance: self.involves_governance,
        })
    }
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AccessFilter {
    /// Only those of the contract with this id.
    pub contract: Option<String>,
    /// Only those of the team that reads.
    pub team: Option<String>,
    /// Only those in this state.
    #[param(inline)]
    pub state: Option<ReviewState>,
}

const ACCESS: &str = "
    SELECT a.*, s.team, s.name, c.title AS contract_title, c.owner,
        o.governance + t.governance AS involves_governance
    FROM access_reviews a JOIN subscriptions s ON s.id = a.subscription JOIN teams t ON t.slug = s.team
    JOIN contracts c ON c.id = a.contract JOIN teams o ON o.slug = c.owner";

/// A decision lasts until the purpose changes or the subscription covers more. `only` names the
/// team if nothing can have changed for another.
pub(crate) async fn sync(
    tx: &mut Tx,
    current: &Current,
    only: Option<&str>,
    renames: &Renames,
) -> Result<()> {
    let mut personal = reading::live(tx, &current.id).await?;
    personal.retain(|review| review.confirmed);
    let stored: Vec<AccessReview> = sql!(
        format!("{ACCESS} WHERE a.contract = $1 [filters]"),
        current.id
    )
    .filter("s.team = ?", only)
    .all(tx)
    .await?;
    if personal.is_empty() && stored.is_empty() {
        return Ok(());
    }
    let stored: HashMap<i64, AccessReview> = stored
        .into_iter()
        .map(|review| (review.subscription, review))
        .collect();
    let mut asking = Vec::new();
    for subscription in subscriptions::of_team(tx, &current.id, only).await? {
        let paths = personal.iter().map(|review| &review.path);
        let covered: Vec<&String> = paths
            .filter(|path| subscription.team != current.owner && subscription.reads(path))
            .collect();
        if let Some(review) = stored.get(&subscription.id) {
            let known: std::collections::HashSet<String> = review
                .fields
                .iter()
                .map(|path| renames.apply(path))
                .collect();
            let is_within_review = review.purpose == subscription.purpose
                && covered.iter().all(|path| known.contains(*path));
            if is_within_review && !covered.is_empty() {
                if !review.fields.iter().eq(covered.iter().copied()) {
                    sql!(
                        "UPDATE access_reviews SET fields = $2 WHERE id = $1",
                        review.id,
                        Json(&covered)
                    )
                    .run(tx)
                    .await?;
                }
                continue;
            }
            sql!("DELETE FROM access_reviews WHERE id = $1", review.id)
                .run(tx)
                .await?;
        }
        if !covered.is_empty() {
            open(tx, current, &subscription, &covered).await?;
            asking.push(subscription.team);
        }
    }
    asking.dedup();
    if asking.is_empty() {
        return Ok(());
    }
    let involved: Vec<&str> = asking
        .iter()
        .chain([&current.owner])
        .map(String::as_str)
        .collect();
    let reviewers = super::reviewers(tx, &involved).await?;
    Notice::new(
        NoticeKind::AccessReviewNeeded,
        &current.id,
        format!(
            "Access to the personal data of {} needs a review",
            current.title()
        ),
    )
    .text(format!("It is read by {}.", crate::words::list(&asking)))
    .send_all(tx, reviewers)
    .await?;
    reminders::schedule_first(tx, &current.id).await
}

/// It gets a new id each time, so that a stale page cannot approve more than it showed.
async fn open(
    tx: &mut Tx,
    current: &Current,
    subscription: &Subscription,
    covered: &[&String],
) -> Result<()> {
    let terms = &current.model.terms;
    let compliance = Some(terms.compliance.join(", ")).filter(|all| !all.is_empty());
    let parts = [
        ("Purpose", &terms.purpose),
        ("Usage", &terms.usage),
        ("Limitations", &terms.limitations),
        ("Compliance", &compliance),
    ];
    let parts: Vec<String> = parts
        .iter()
        .filter_map(|(name, text)| Some(format!("**{name}:** {}", text.as_ref()?.trim())))
        .collect();
    let id = tx.next_number("access_reviews").await?;
    sql!(
        "INSERT INTO access_reviews (id, subscription, contract, purpose, fields, terms, state, opened_at)
         VALUES ($1, $2, $3, $4, $5, $6, 'pending', $7)",
        id,
        subscription.id,
        current.id,
        subscription.purpose,
        Json(covered),
        Some(parts.join("\n\n")).filter(|text| !text.is_empty()),
        tx.now
    )
    .run(tx)
    .await
    .map(drop)
}

async fn get(store: &mut Store, id: i64) -> Result<AccessReview> {
    sql!(format!("{ACCESS} WHERE a.id = $1"), id)
        .optional(store)
        .await?
        .ok_or_else(|| {
            Error::NotFound(format!(
                "There is no access review {id}. Its subscription may have changed or ended."
            ))
        })
}

impl Catalog {
    /// Oldest first.
    pub async fn access_reviews(
        &self,
        actor: &Actor,
        filter: &AccessFilter,
        paging: &Paging,
    ) -> Result<Page<AccessReview>> {
        actor.require(Action::ReadInternal)?;
        let reviews = sql!(
            format!("{ACCESS} WHERE a.id > $1 [filters] ORDER BY a.id LIMIT $2"),
            paging.key(0_i64)?,
            paging.rows()
        )
        .filter("a.contract = ?", filter.contract.as_ref())
        .filter("s.team = ?", filter.team.as_ref())
        .filter("a.state = ?", filter.state)
        .all(&mut self.read().await?)
        .await?;
        Ok(paging.page(reviews, |review: &AccessReview| review.id))
    }

    pub async fn access_review(&self, actor: &Actor, id: i64) -> Result<AccessReview> {
        actor.require(Action::ReadInternal)?;
        get(&mut self.read().await?, id).await
    }

    /// A rejected subscription stays, and counts for notices, until its team ends it.
    pub async fn decide_access(
        &self,
        actor: &Actor,
        id: i64,
        decision: Decision,
        comment: Option<&str>,
    ) -> Result<AccessReview> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.write(actor).await?;
        let review = get(&mut tx, id).await?;
        for action in review.actions() {
            actor.require(action)?;
        }
        let comment = input::optional_text("comment", comment)?;
        match decision {
            Decision::Dismiss => {
                return Err(Error::invalid(
                    "decision",
                    "Access is approved or rejected. Only a suspicion is dismissed.",
                ));
            }
            Decision::Reject if comment.is_none() => {
                return Err(Error::invalid(
                    "comment",
                    "Say in the comment why the access must end.",
                ));
            }
            _ => {}
        }
        let state = decision.state();
        if (review.state, &review.comment) == (state, &comment) {
            return Ok(review);
        }
        sql!(
            "UPDATE access_reviews SET state = $2, comment = $3, decided_by = $4, decided_at = $5 WHERE id = $1",
            id,
            state,
            comment,
            actor.name,
            tx.now
        )
        .run(&mut tx)
        .await?;
        let AccessReview {
            team,
            name,
            owner,
            purpose,
            ..
        } = &review;
        let what = format!(
            "{} the access of `{name}` of {team} to {}",
            state.as_str(),
            super::quoted(&review.fields)
        );
        Entry::new(
            "access.decided",
            format!("{what}, for the purpose “{purpose}”"),
        )
        .contract(&review.contract)
        .comment(comment.as_deref())
        .record(&mut tx)
        .await?;
        let title = format!(
            "Governance {} the access of {team} to {}",
            state.as_str(),
            review.contract_title
        );
        let (kind, next, told) = match state {
            ReviewState::Rejected => (
                NoticeKind::AccessRejected,
                format!(
                    "{team} must stop reading {} with `{name}`, and end or narrow that subscription. {owner} must revoke the access where the data lives.",
                    super::quoted(&review.fields)
                ),
                vec![team.clone(), owner.clone()],
            ),
            _ => (
                NoticeKind::AccessApproved,
                String::new(),
                vec![team.clone()],
            ),
        };
        Notice::new(kind, &review.contract, title)
            .text(comment.unwrap_or_default())
            .text(next)
            .send_all(&mut tx, told)
            .await?;
        let decided = get(&mut tx, id).await?;
        tx.commit().await?;
        Ok(decided)
    }
}
