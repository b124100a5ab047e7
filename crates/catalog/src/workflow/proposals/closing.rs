//! The end of a proposal: closing it, its expiry, and calling off its release.

use api::ProposalState;
use store::Json;

use super::{Case, ProposalsArea};
use crate::base::access::Action;
use crate::base::audit::EventKind;
use crate::base::db::Tx;
use crate::base::outbox::NoticeKind;
use crate::base::timers::Timer;
use crate::base::{Actor, Result, proposals, words};
use crate::features::personal_data::holds;
use crate::features::{requests, subscriptions};

impl ProposalsArea<'_> {
    /// Calls off the timed release. The proposal then waits for the button or a publish.
    pub async fn clear_release_time(self, actor: &Actor, number: i64) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let case = Case::get(&mut tx, number).await?;
        let Case { proposal, .. } = &case;
        actor.require(Action::CloseProposal(&case.current.owner))?;
        proposal.require_open(tx.now)?;
        let Some(planned) = proposal.release_at.map(words::exact_time) else {
            return Ok(());
        };
        sql!(
            "UPDATE proposals SET release_at = NULL, release_missed = 0 WHERE number = $1",
            number
        )
        .run(&mut tx)
        .await?;
        let summary = format!("called off the release planned for {planned}");
        proposal
            .entry(EventKind::ProposalRevised, summary)
            .team(&case.current.owner)
            .record(&mut tx)
            .await?;
        let title = format!("{} no longer has a release time", case.name());
        proposal
            .notice(NoticeKind::Revised, title)
            .text(format!("It was planned for {planned}."))
            .send_all(&mut tx, case.subscribers())
            .await?;
        proposals::touch(&mut tx, number).await?;
        tx.commit().await
    }
}

/// Its version was undone, so the requests that it answered are open again.
pub(crate) async fn undo_release(tx: &mut Tx, contract: &str, number: i64) -> Result<()> {
    sql!(
        "UPDATE proposals SET state = $2 WHERE number = $1",
        number,
        ProposalState::Undone
    )
    .run(tx)
    .await?;
    requests::reopen(tx, contract, number).await
}

pub(super) async fn expire(tx: &mut Tx, case: &Case) -> Result<()> {
    close(tx, case, ProposalState::Expired).await?;
    case.proposal
        .entry(EventKind::ProposalExpired, "closed it after 30 idle days")
        .record(tx)
        .await?;
    case.proposal
        .notice(
            NoticeKind::Expired,
            format!("The proposal for {} has expired", case.name()),
        )
        .text("The same change would need a new notice. Only objections would still count.")
        .send_all(tx, case.everyone())
        .await
}

/// Keeps the changes and the answers as they stand, whatever happens to the subscriptions later.
pub(crate) async fn close(tx: &mut Tx, case: &Case, state: ProposalState) -> Result<()> {
    let number = case.proposal.number;
    sql!(
        "UPDATE proposals SET state = $2, closed_at = $3, changes = $4, final_consumers = $5,
             final_unasked = $6
         WHERE number = $1",
        number,
        state,
        tx.now,
        Json(&case.changes),
        Json(&case.consumers),
        Json(&case.unasked)
    )
    .run(tx)
    .await?;
    if state != ProposalState::Released {
        requests::reopen(tx, &case.current.id, number).await?;
        subscriptions::choices::after_proposal(tx, &case.current, &case.model).await?;
    }
    holds::ask(tx, &case.current, number, &[]).await?;
    Timer::Proposal.set(tx, &number.to_string(), None).await
}
