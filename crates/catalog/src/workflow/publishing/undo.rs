//! Taking back the latest publish: one step, for 72 hours, with no notice.

use std::collections::{BTreeSet, HashSet};

use contract::Contract;

use super::PublishingArea;
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::{self, Current, Renames, changes_between};
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::{Actor, Error, Result, input, words};
use crate::features::personal_data::holds;
use crate::features::readers::has_unclaimed;
use crate::features::registry::binding;
use crate::features::subscriptions;
use crate::workflow::{proposals, versions};

impl PublishingArea<'_> {
    /// Returns the version that is current again. `seen` is the number of the publish that the
    /// actor means, so that a stale page does not undo a newer one.
    pub async fn undo(
        self,
        actor: &Actor,
        id: &str,
        reason: &str,
        seen: Option<i64>,
    ) -> Result<String> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let current = Current::get(&mut tx, id).await?;
        actor.require(Action::SpeakFor(&current.owner))?;
        let reason = input::text("reason", reason)?;
        let latest = contracts::numbered(&mut tx, id, i64::MAX).await?;
        if seen.is_some_and(|seen| seen != latest.number) {
            let version = &latest.version;
            return Err(Error::Conflict(format!(
                "{version} has been published since, or revised. Look at it first."
            )));
        }
        if let Some(refusal) = latest.undo_refusal(tx.now) {
            return Err(Error::Conflict(refusal));
        }
        let previous =
            contracts::numbered(&mut tx, id, latest.replaces.unwrap_or_default()).await?;
        let restored = contracts::load(&mut tx, &previous.digest).await?;
        // A draft needs no notice, so going back to one would let every later change through too.
        if contracts::is_draft(&restored) && !current.is_draft() {
            let mut readers = subscriptions::teams(&mut tx, id).await?;
            readers.retain(|team| *team != current.owner);
            if has_unclaimed(&mut tx, id).await? {
                readers.push("unclaimed readers".to_owned());
            }
            if !readers.is_empty() {
                return Err(Error::Conflict(format!(
                    "An undo would turn it back into a draft, and take its promises from {}. Publish a corrected version instead.",
                    words::list(readers)
                )));
            }
        }
        let renames = Renames::of(&latest.changes)
            .reversed()
            .within(&current.model);
        if let Some(path) = unflagged_by_undo(&current.model, &restored, &renames) {
            return Err(Error::Conflict(format!(
                "An undo would remove the PII flag from `{path}`. Publish a corrected version instead."
            )));
        }
        let changes = changes_between(&current.model, &restored, &[]);
        let objectors = proposals::objectors(&mut tx, &current, &changes).await?;
        if !objectors.is_empty() {
            return Err(Error::Conflict(format!(
                "An undo would make a change that is held by an objection from {}.",
                words::list(objectors)
            )));
        }
        let held = holds::between(&mut tx, &current, (&current.model, &restored), &changes).await?;
        if let Some(hold) = held.iter().find(|hold| !hold.state.is_clear()) {
            return Err(Error::Conflict(format!(
                "An undo would make a change that governance must review. {}. Publish it as a new version instead.",
                hold.message
            )));
        }
        binding::before_undo(&mut tx, &current, &previous.digest).await?;

        sql!(
            "UPDATE versions SET state = 'retired', undo_reason = $3 WHERE contract = $1 AND number = $2",
            id,
            latest.number,
            reason
        )
        .run(&mut tx)
        .await?;
        sql!(
            "UPDATE versions SET state = 'current', sunset_at = NULL WHERE contract = $1 AND number = $2",
            id,
            previous.number
        )
        .run(&mut tx)
        .await?;
        let (undone, version) = (&latest.version, previous.version);
        Entry::new(
            EventKind::ContractUndone,
            format!("undid {undone}; {version} is current again"),
        )
        .team(&current.owner)
        .contract(id)
        .proposal(latest.proposal)
        .comment(Some(&reason))
        .record(&mut tx)
        .await?;
        if let Some(number) = latest.proposal {
            proposals::undo_release(&mut tx, id, number).await?;
        }
        let mut migrated = subscriptions::all(&mut tx, id).await?;
        migrated.retain(|subscription| subscription.undone && subscription.version == *undone);
        let migrated = BTreeSet::from_iter(migrated.into_iter().map(|own| own.team));
        let mut others = subscriptions::teams(&mut tx, id).await?;
        others.push(current.owner.clone());
        others.retain(|team| !migrated.contains(team));
        let advice = format!(
            "Your team is built against {undone}. Go back to {version}, then say so in your subscription."
        );
        for (teams, advice) in [(others, ""), (Vec::from_iter(migrated), advice.as_str())] {
            let title = format!("{} {undone} was undone", current.title());
            Notice::new(NoticeKind::Undone, id, title)
                .text(&reason)
                .text(format!("{version} is current again."))
                .text(advice)
                .text(words::change_lines(&changes))
                .send_all(&mut tx, teams)
                .await?;
        }
        versions::after_replacing(&mut tx, &current, &renames).await?;
        tx.commit().await?;
        Ok(version)
    }
}

/// A field that is PII now and would still be there afterwards, without its flag.
fn unflagged_by_undo(current: &Contract, restored: &Contract, renames: &Renames) -> Option<String> {
    let restored = restored.fields().into_iter();
    let plain: HashSet<String> = restored
        .filter(|at| at.field.declared_pii().is_none())
        .map(|at| at.path)
        .collect();
    let flagged = current
        .fields()
        .into_iter()
        .filter(|at| at.field.declared_pii().is_some());
    flagged
        .map(|at| at.path)
        .find(|path| plain.contains(&renames.apply(path)))
}
