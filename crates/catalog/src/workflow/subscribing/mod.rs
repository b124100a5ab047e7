//! Starting, changing and ending a subscription, with what follows for the reviews of personal data
//! and for the open proposals.

pub(crate) mod discovered;
mod lapsed_objections;
mod lost_readers;
pub(crate) mod on_behalf;
pub(crate) mod upstream;

use api::Subscribe;

use crate::base::access::Action;
use crate::base::contracts::{Current, Renames};
use crate::base::db::{Db, Tx};
use crate::base::{Actor, Error, Result, input};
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
        actor.require(Action::SubscribeFor(&team))?;
        accounts::team(&mut tx, &team).await?;
        let current = Current::get(&mut tx, key.contract).await?;
        let name = input::url_segment("name", key.name, 255)?;
        let before = subscriptions::find(&mut tx, key.contract, &team, &name).await?;
        let key = (&current, team.as_str(), name.as_str());
        let (id, terms) = save(&mut tx, key, before.as_ref(), request, Owner::Told).await?;
        let subscription = subscriptions::get(&mut tx, id).await?;
        match &before {
            None => on_behalf::tell(&mut tx, &subscription, "started").await?,
            Some(before) if terms.are_those_of(before) => {}
            Some(_) => on_behalf::tell(&mut tx, &subscription, "changed").await?,
        }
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
        if stop(&mut tx, &subscription).await? {
            on_behalf::tell(&mut tx, &subscription, "ended").await?;
        }
        tx.commit().await
    }
}

/// When the contract's owner hears of a new subscription.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Owner {
    Told,
    /// By the caller, which starts many.
    ToldLater,
}

/// Starts or changes the subscription to a contract of a team under a name, if the actor may.
pub(crate) async fn save(
    tx: &mut Tx,
    (current, team, name): (&Current, &str, &str),
    before: Option<&Subscription>,
    request: &Subscribe,
    owner: Owner,
) -> Result<(i64, Terms)> {
    match before {
        None => tx.actor.require(Action::SubscribeFor(team))?,
        Some(before) => on_behalf::require_may_change(&tx.actor, before)?,
    }
    let mut terms = subscriptions::check(tx, current, request, before).await?;
    let Some(before) = before else {
        terms.subscribed_by = on_behalf::acting_as(&tx.actor, team);
        return Ok((start(tx, current, team, name, &terms, owner).await?, terms));
    };
    if tx.actor.is_member(team) {
        terms.subscribed_by = None;
    } else if before.is_discovered() {
        terms.subscribed_by = on_behalf::acting_as(&tx.actor, team);
    }
    if (&terms.fields, terms.is_strict) != (&before.fields, before.is_strict) {
        on_behalf::require_unasked(tx, before).await?;
    }
    Ok((change(tx, current, before, &terms).await?, terms))
}

/// Ends it, if the actor may. Returns false if an `upstream` entry has taken it over.
pub(crate) async fn stop(tx: &mut Tx, subscription: &Subscription) -> Result<bool> {
    on_behalf::require_may_change(&tx.actor, subscription)?;
    if subscription.is_discovered() {
        return Err(Error::Conflict(format!(
            "`{}` was discovered, and would be found again. Mute the reader with a reason instead.",
            subscription.name
        )));
    }
    on_behalf::require_unasked(tx, subscription).await?;
    if upstream::take_over(tx, subscription).await? {
        return Ok(false);
    }
    end(tx, subscription).await.map(|()| true)
}

async fn start(
    tx: &mut Tx,
    current: &Current,
    team: &str,
    name: &str,
    terms: &Terms,
    owner: Owner,
) -> Result<i64> {
    let id = subscriptions::insert(tx, current, team, name, terms).await?;
    discovered::follow_declared(tx, &current.id, name).await?;
    if owner == Owner::Told {
        subscriptions::announce(tx, current, team, name, terms).await?;
    }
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
        let reader = before.reader.as_ref().unwrap_or(&before.name);
        discovered::follow_declared(tx, &current.id, reader).await?;
        personal_data::access::sync(tx, current, Some(&before.team), &Renames::of(&[])).await?;
        lapsed_objections::after_change(tx, before).await?;
    }
    Ok(before.id)
}

async fn end(tx: &mut Tx, subscription: &Subscription) -> Result<()> {
    personal_data::access::end(tx, subscription.id).await?;
    subscriptions::delete(tx, subscription).await?;
    let reader = subscription.reader.as_ref().unwrap_or(&subscription.name);
    discovered::follow_declared(tx, &subscription.contract, reader).await?;
    lapsed_objections::after_end(tx, subscription).await
}

/// After an upgrade: subscribes the contract's owner to all that it lists as upstream, and makes
/// choices of the fields that its own readers have lost.
pub(crate) async fn review(tx: &mut Tx, id: &str) -> Result<()> {
    let current = Current::get(tx, id).await?;
    upstream::relink(tx, &current).await?;
    choices::mark_missing(tx, &current).await.map(drop)
}
