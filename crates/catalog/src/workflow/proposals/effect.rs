//! What a revision would do to the answers and the clock.

use api::{Answer, Consumer};
use jiff::Timestamp;

use super::keys::{asked_keys, need_notice};
use super::{Candidate, Case};
use crate::base::clock;
use crate::base::contracts::Submission;

#[derive(Debug, Clone, Default)]
pub struct RevisionEffect {
    /// The teams that would get a new question.
    pub asked: Vec<String>,
    /// Those of them whose `ack` or `ready` would no longer count.
    pub voided: Vec<String>,
    /// Set if the notice would start again.
    pub new_notice_ends_at: Option<Timestamp>,
}

impl RevisionEffect {
    pub(crate) fn of(before: &Case, submission: &Submission, candidate: &Candidate) -> Self {
        let Case {
            proposal, current, ..
        } = before;
        let mut effect = Self::default();
        if submission.digest == proposal.digest
            && candidate.meaning_changed == proposal.meaning_changed
        {
            return effect;
        }
        let Candidate {
            changes, consumers, ..
        } = candidate;
        let agrees = |team: &Consumer| matches!(team.answer, Some(Answer::Ack | Answer::Ready));
        for new in consumers.iter().filter(|team| team.affected) {
            let found = before.consumers.binary_search_by(|c| c.team.cmp(&new.team));
            let old = found.ok().map(|found| &before.consumers[found]);
            if old.is_none_or(|old| old.fingerprint != new.fingerprint) {
                effect.asked.push(new.team.clone());
                let voided = old.filter(|old| agrees(old));
                effect.voided.extend(voided.map(|old| old.team.clone()));
            }
        }
        let restarts = need_notice(current, changes, consumers)
            && !asked_keys(changes, consumers).is_subset(&before.asked_keys());
        effect.new_notice_ends_at =
            restarts.then(|| clock::after(before.now, current.model.policy.notice_period));
        effect
    }
}
