//! What the audit log says about one field, or about one team's access. Newest first.

use api::Page;

use super::{AccessReview, PersonalDataArea, PiiReview};
use crate::base::access::Action;
use crate::base::audit::Subject;
use crate::base::event::Event;
use crate::base::{Actor, Paging, Result};

const MAX_EVENTS: usize = 10;
const MAX_REVIEWS: i64 = 200;

impl PersonalDataArea<'_> {
    /// Through every version and name of the field.
    pub async fn review_history(self, actor: &Actor, review: &PiiReview) -> Result<Page<Event>> {
        actor.require(Action::ReadInternal)?;
        let (mut store, paging) = (self.db.read().await?, Paging::first(MAX_EVENTS));
        let ids: Vec<i64> = sql!(
            "SELECT id FROM pii_reviews WHERE contract = $1 AND first_id = $2 ORDER BY id DESC LIMIT $3",
            review.contract,
            review.first_id,
            MAX_REVIEWS
        )
        .all(&mut store)
        .await?;
        let subjects = Vec::from_iter(ids.into_iter().map(|id| Subject::Review(id).key()));
        let events = sql!(
            "SELECT * FROM events WHERE about IN [list] ORDER BY number DESC LIMIT $1",
            paging.rows()
        )
        .list(subjects)
        .all(&mut store)
        .await?;
        Ok(paging.page(events, |event: &Event| event.number))
    }

    /// Of all the team's subscriptions to the contract, so that a new name hides no rejection.
    pub async fn access_history(self, actor: &Actor, review: &AccessReview) -> Result<Page<Event>> {
        actor.require(Action::ReadInternal)?;
        let paging = Paging::first(MAX_EVENTS);
        let events = sql!(
            "SELECT * FROM events WHERE contract = $1 AND about_team = $2 AND kind LIKE 'access.%'
             ORDER BY number DESC LIMIT $3",
            review.contract,
            review.team,
            paging.rows()
        )
        .all(&mut self.db.read().await?)
        .await?;
        Ok(paging.page(events, |event: &Event| event.number))
    }
}
