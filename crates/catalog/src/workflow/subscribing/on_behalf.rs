//! A platform team subscribes for another team. It never answers for one, so it cannot take away
//! what the team has made its own, or what the team is being asked about.

use crate::base::access::Action;
use crate::base::db::{Store, Tx};
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::{Actor, Error, Result};
use crate::features::subscriptions::Subscription;

pub(crate) const ADVICE: &str = "Your team is asked before a change breaks what it subscribes to. \
    It can change or end each subscription on its page.";

pub(crate) fn platform_team(actor: &Actor) -> Option<&str> {
    let team = actor.teams.iter().find(|team| team.platform);
    team.map(|team| team.slug.as_str())
}

/// The platform team as which the actor acts for `team`, if it has no other right to.
pub(super) fn acting_as(actor: &Actor, team: &str) -> Option<String> {
    let platform = platform_team(actor).filter(|_| !actor.may(Action::Subscribe(team)));
    platform.map(str::to_owned)
}

pub(crate) fn may_change(actor: &Actor, subscription: &Subscription) -> bool {
    actor.may(match subscription.subscribed_by {
        Some(_) => Action::SubscribeFor(&subscription.team),
        None if subscription.is_discovered() => Action::SubscribeFor(&subscription.team),
        None => Action::Subscribe(&subscription.team),
    })
}

pub(super) fn require_may_change(actor: &Actor, subscription: &Subscription) -> Result<()> {
    match may_change(actor, subscription) {
        true => Ok(()),
        false => actor.require(Action::Subscribe(&subscription.team)),
    }
}

/// Whether an open proposal of the contract asks the subscription's team.
pub(crate) async fn is_asked(store: &mut Store, subscription: &Subscription) -> Result<bool> {
    sql!(
        "SELECT p.number FROM proposals p JOIN questions q ON q.proposal = p.number
         WHERE p.contract = $1 AND p.state = 'open' AND q.team = $2",
        subscription.contract,
        subscription.team
    )
    .exists(store)
    .await
}

/// For a change to what the subscription covers, or its end.
pub(super) async fn require_unasked(tx: &mut Tx, subscription: &Subscription) -> Result<()> {
    let Subscription { team, contract, .. } = subscription;
    if acting_as(&tx.actor, team).is_none() || !is_asked(tx, subscription).await? {
        return Ok(());
    }
    Err(Error::Conflict(format!(
        "An open proposal of `{contract}` asks {team}. Until it closes, only {team} or an admin can change what this subscription covers."
    )))
}

/// Tells the team what a platform team `did` to its subscription.
pub(super) async fn tell(tx: &mut Tx, subscription: &Subscription, did: &str) -> Result<()> {
    let Subscription {
        team,
        name,
        contract_title,
        ..
    } = subscription;
    let Some(platform) = acting_as(&tx.actor, team) else {
        return Ok(());
    };
    let title = format!("{platform} {did} the subscription `{name}` of {team} to {contract_title}");
    Notice::new(NoticeKind::Subscribed, &subscription.contract, title)
        .text(&subscription.purpose)
        .text(ADVICE)
        .send(tx, team)
        .await
}
