//! Starting, changing and ending a subscription, with what follows for the reviews of personal data
//! and for the open proposals.

mod lapsed_objections;
pub(crate) mod upstream;

use api::Subscribe;

use crate::base::access::Action;
use crate::base::contracts::{Current, Renames};
use crate::base::db::{Db, Tx};
use crate::base::{Actor, Result, input};
use crate::features::subscriptions::{
    self, Subscribed, Subscription, SubscriptionKey, Terms, choices,
};
use crate::features::{accounts, personal_data};
use crate::workflow::proposals;

/// Starting, changing and ending subscriptions.
#[derive(Clone, Copy)]
pub struct SubscribingArea<'a> {
    pub(crate) db: &'a Db,
}

impl SubscribingArea<'_> {
    pub async fn subscribe(
        self,
        actor: &Actor,
        key: SubscriptionKey<'_>,
        request: &Subscribe,
    ) -> Result<Subscribed> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let team = match actor.acting_team(key.team) {
            Ok(team) => team,
            Err(refusal) => {
                subscriptions::existing(&mut tx, actor, key)
                    .await
                    .map_err(|_| refusal)?
                    .team
            }
        };
        actor.require(Action::Subscribe(&team))?;
        accounts::team(&mut tx, &team).await?;
        let current = Current::get(&mut tx, key.contract).await?;
        let name = input::url_segment("name", key.name, 255)?;
        let before = subscriptions::find(&mut tx, key.contract, &team, &name).await?;
        let terms = subscriptions::check(&mut tx, &current, request, before.as_ref()).await?;
        let id = match &before {
            None => start(&mut tx, &current, &team, &name, &terms).await?,
            Some(before) => change(&mut tx, &current, before, &terms).await?,
        };
        let subscription = subscriptions::get(&mut tx, id).await?;
        tx.commit().await?;
        Ok(Subscribed {
            created: before.is_none(),
            subscription,
        })
    }

    pub async fn unsubscribe(self, actor: &Actor, key: SubscriptionKey<'_>) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let subscription = subscriptions::existing(&mut tx, actor, key).await?;
        actor.require(Action::Subscribe(&subscription.team))?;
        if !upstream::take_over(&mut tx, &subscription).await? {
            end(&mut tx, &subscription).await?;
        }
        tx.commit().await
    }
}

async fn start(
    tx: &mut Tx,
    current: &Current,
    team: &str,
    name: &str,
    terms: &Terms,
) -> Result<i64> {
    let id = subscriptions::insert(tx, current, team, name, terms).await?;
    personal_data::access::sync(tx, current, Some(team), &Renames::of(&[])).await?;
    proposals::refresh_all(tx, &current.id, Some(team)).await?;
    Ok(id)
}

async fn change(
    tx: &mut Tx,
    current: &Current,
    before: &Subscription,
    terms: &Terms,
) -> Result<i64> {
    if !terms.are_those_of(before) {
        subscriptions::update(tx, before, terms).await?;
        personal_data::access::sync(tx, current, Some(&before.team), &Renames::of(&[])).await?;
        lapsed_objections::after_change(tx, before).await?;
    }
    Ok(before.id)
}

async fn end(tx: &mut Tx, subscription: &Subscription) -> Result<()> {
    personal_data::access::end(tx, subscription.id).await?;
    subscriptions::delete(tx, subscription).await?;
    lapsed_objections::after_end(tx, subscription).await
}

/// After an upgrade: subscribes the contract's owner to all that it lists as upstream, and makes
/// choices of the fields that its own readers have lost.
pub(crate) async fn review(tx: &mut Tx, id: &str) -> Result<()> {
    let current = Current::get(tx, id).await?;
    upstream::relink(tx, &current).await?;
    choices::mark_missing(tx, &current).await.map(drop)
}
