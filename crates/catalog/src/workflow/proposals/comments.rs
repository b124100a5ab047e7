//! The discussion on a proposal.

use api::ProposalState;

use super::{Case, ProposalsArea};
use crate::base::access::Action;
use crate::base::audit::EventKind;
use crate::base::outbox::NoticeKind;
use crate::base::{Actor, Result, input, proposals};

impl ProposalsArea<'_> {
    pub async fn comment(self, actor: &Actor, number: i64, comment: &str) -> Result<()> {
        actor.require(Action::Comment)?;
        let comment = input::text("comment", comment)?;
        let mut tx = self.db.write(actor).await?;
        let case = Case::get(&mut tx, number).await?;
        let Case { proposal, .. } = &case;
        let entry = proposal
            .entry(EventKind::ProposalCommented, "commented")
            .comment(Some(&comment));
        if entry.is_repeat(&mut tx).await? {
            return Ok(());
        }
        entry.record(&mut tx).await?;

        // The owner, the teams that were asked and those that have joined the thread.
        let mut told: Vec<String> = sql!(
            "SELECT team FROM questions WHERE proposal = $1 UNION SELECT team FROM events
             WHERE proposal = $1 AND kind = 'proposal.commented' AND team IS NOT NULL",
            number
        )
        .all(&mut tx)
        .await?;
        told.push(case.current.owner.clone());
        told.retain(|team| Some(team.as_str()) != actor.team());
        let who = actor.team().unwrap_or(&actor.name);
        proposal
            .notice(
                NoticeKind::Commented,
                format!("{}: {who} commented", case.name()),
            )
            .text(&comment)
            .send_all(&mut tx, told)
            .await?;
        if proposal.state_at(tx.now) == ProposalState::Open {
            proposals::touch(&mut tx, number).await?;
        }
        tx.commit().await
    }
}
