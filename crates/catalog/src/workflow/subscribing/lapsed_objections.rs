//! What the producer learns when a team reads less. An objection counts only while its team reads
//! what it objected to, and it must not go quietly.

use super::SubscribingArea;
use crate::base::audit::{Entry, EventKind};
use crate::base::db::{Store, Tx};
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::{Actor, Result, contracts, words};
use crate::features::subscriptions::Subscription;
use crate::workflow::proposals;

/// The open proposals that the team's objection holds up.
async fn objected_to(store: &mut Store, subscription: &Subscription) -> Result<Vec<i64>> {
    sql!(
        "SELECT p.number FROM proposals p JOIN questions q ON q.proposal = p.number
         WHERE p.contract = $1 AND p.state = 'open' AND q.team = $2
           AND q.answer = 'object' AND q.waiver IS NULL
         ORDER BY p.number",
        subscription.contract,
        subscription.team
    )
    .all(store)
    .await
}

/// Asks the team anew about the open proposals. Returns those that it no longer objects to.
async fn refresh_questions(tx: &mut Tx, subscription: &Subscription) -> Result<Vec<i64>> {
    let Subscription { contract, team, .. } = subscription;
    let mut lapsed = objected_to(tx, subscription).await?;
    proposals::refresh_all(tx, contract, Some(team)).await?;
    if !lapsed.is_empty() {
        let standing = objected_to(tx, subscription).await?;
        lapsed.retain(|number| !standing.contains(number));
    }
    for number in &lapsed {
        let summary = format!("ended the objection of {team}, which no longer reads those fields");
        Entry::new(EventKind::ProposalObjectionLapsed, summary)
            .team(team)
            .contract(contract)
            .proposal(*number)
            .record(tx)
            .await?;
    }
    Ok(lapsed)
}

async fn tell_owner(
    tx: &mut Tx,
    subscription: &Subscription,
    title: String,
    lapsed: &[i64],
) -> Result<()> {
    let owner = contracts::owner(tx, &subscription.contract).await?;
    if owner == subscription.team {
        return Ok(());
    }
    let mut notice = Notice::new(NoticeKind::Unsubscribed, &subscription.contract, title);
    if let Some(first) = lapsed.first() {
        let proposals = words::list(lapsed.iter().map(|number| format!("proposal {number}")));
        let text = format!("Its objection to {proposals} no longer counts. It has not agreed.");
        notice = notice.proposal(*first).text(text).needs_action_if(true);
    }
    notice.send(tx, &owner).await
}

pub(super) async fn after_change(tx: &mut Tx, before: &Subscription) -> Result<()> {
    let lapsed = refresh_questions(tx, before).await?;
    if lapsed.is_empty() {
        return Ok(());
    }
    let title = format!(
        "{} now reads less of {}",
        before.team, before.contract_title
    );
    tell_owner(tx, before, title, &lapsed).await
}

pub(super) async fn after_end(tx: &mut Tx, ended: &Subscription) -> Result<()> {
    let lapsed = refresh_questions(tx, ended).await?;
    let title = format!(
        "`{}` of {} no longer reads {}",
        ended.name, ended.team, ended.contract_title
    );
    tell_owner(tx, ended, title, &lapsed).await
}

impl SubscribingArea<'_> {
    /// The numbers of the contract's open proposals that the subscription's team objects to.
    pub async fn objected_proposals(
        self,
        actor: &Actor,
        subscription: &Subscription,
    ) -> Result<Vec<i64>> {
        objected_to(&mut self.db.browse(actor).await?, subscription).await
    }
}
