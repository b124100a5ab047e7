//! One answer to all that a change set asks of a team.

use api::{NewAnswer, ProposalState};

use super::{ChangeSetsArea, fingerprint, members, too_late};
use crate::base::access::Action;
use crate::base::{Actor, Error, Result};
use crate::workflow::proposals::{self, Case};

impl ChangeSetsArea<'_> {
    /// Answers every open proposal that asks the team, or none. `only` narrows them, so that earlier
    /// answers to the others stand. The `fingerprint` is that of the team in the whole change set.
    pub async fn answer(
        self,
        actor: &Actor,
        number: i64,
        new: &NewAnswer,
        only: Option<&[i64]>,
    ) -> Result<()> {
        let team = actor.acting_team(new.team.as_deref())?;
        actor.require(Action::SpeakFor(&team))?;
        let mut tx = self.db.write_answer(actor).await?;
        let mut open = members(&mut tx, number).await?;
        open.retain(|proposal| proposal.state_at(tx.now) == ProposalState::Open);
        if open.is_empty() {
            return Err(too_late(number));
        }
        let mut asked = Vec::new();
        for proposal in open {
            let case = Case::for_team(&mut tx, proposal.number, &team).await?;
            let own = case.affected().find(|consumer| consumer.team == team);
            asked.extend(own.map(|own| (proposal.number, own.fingerprint.clone())));
        }
        if asked.is_empty() {
            return Err(Error::Forbidden(format!(
                "Change set {number} does not ask {team} for an answer."
            )));
        }
        let seen = new.fingerprint.as_ref();
        if seen.is_some_and(|seen| *seen != fingerprint(asked.iter().cloned())) {
            return Err(Error::Conflict(
                "What affects your team has changed since you read this, so nothing was answered. \
                 Read it again, then answer."
                    .to_owned(),
            ));
        }
        asked.retain(|(own, _)| only.is_none_or(|only| only.contains(own)));
        if asked.is_empty() {
            let message = format!("None of these proposals asks {team} for an answer.");
            return Err(Error::invalid("proposals", message));
        }
        let new = NewAnswer {
            fingerprint: None,
            ..new.clone()
        };
        for (proposal, _) in asked {
            proposals::answer(&mut tx, proposal, &team, &new).await?;
        }
        tx.commit().await
    }
}
