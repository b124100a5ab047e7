//! Approving and rejecting an access.

use api::ReviewState;

use super::{AccessReview, get};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind, Subject};
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::{Actor, Error, Result, input};
use crate::features::personal_data::{Decision, PersonalDataArea, all_quoted, quoted};

impl PersonalDataArea<'_> {
    /// A rejected subscription stays, and counts for notices, until its team ends it.
    pub async fn decide_access(
        self,
        actor: &Actor,
        id: i64,
        decision: Decision,
        comment: Option<&str>,
    ) -> Result<AccessReview> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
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
        if !review.changed && (review.state, &review.comment) == (state, &comment) {
            return Ok(review);
        }
        sql!(
            "UPDATE access_reviews SET state = $2, comment = $3, decided_by = $4, decided_at = $5,
                 changed = 0 WHERE id = $1",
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
            all_quoted(&review.fields)
        );
        Entry::new(
            EventKind::AccessDecided,
            format!("{what}, for the purpose “{purpose}”"),
        )
        .about(Subject::Access(id))
        .team(team)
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
                    quoted(&review.fields)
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
