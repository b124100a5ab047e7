//! Two incidents about one failure become one, which counts once.

use store::Json;

use super::{
    INCIDENTS, Incident, IncidentCause, IncidentOrigin, IncidentState, IncidentsArea, hours, union,
};
use crate::base::access::Action;
use crate::base::audit::{self, Entry, EventKind, Subject};
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::{Actor, Error, Result};

const MAX_CANDIDATES: i64 = 50;

impl Incident {
    /// The higher one stays. What is open stays open, and an open automatic incident must remain
    /// the one that recovery finds.
    fn claim_to_stay(&self) -> (bool, bool) {
        (
            self.state == IncidentState::Open,
            self.origin == IncidentOrigin::Health,
        )
    }

    fn counts_as(&self) -> i64 {
        self.merged_into.unwrap_or(self.id)
    }

    async fn take_in(&self, tx: &mut Tx, other: &Self) -> Result<()> {
        let first = match other.opened_at < self.opened_at {
            true => other,
            false => self,
        };
        let cause = match self.cause {
            IncidentCause::Other => other.cause,
            own => own,
        };
        let taken_in = [other.merged_from.as_slice(), &[other.id]].concat();
        sql!(
            "UPDATE incidents SET opened_at = $2, owner = $3, resolved_at = $4, cause = $5, teams = $6,
                 stated_minutes = $7, proposal = $8, merged_from = $9, merged_reporters = $10
             WHERE id = $1",
            self.id,
            first.opened_at,
            first.owner,
            self.resolved_at.and(self.resolved_at.max(other.resolved_at)),
            cause,
            Json(union(&self.teams, &other.teams)),
            // Each figure is the cost of the whole failure, so their sum would count it twice.
            self.stated_minutes.max(other.stated_minutes),
            self.proposal.or(other.proposal),
            Json(union(&self.merged_from, &taken_in)),
            Json(union(&self.merged_reporters, &other.reporters()))
        )
        .run(tx)
        .await?;
        // What the other had taken in moves too, so that there are no chains to follow.
        sql!(
            "UPDATE incidents SET state = 'merged', merged_into = $1, merged_from = '[]',
                 resolved_at = COALESCE(resolved_at, $2)
             WHERE id IN [list]",
            self.id,
            tx.now
        )
        .list(taken_in)
        .run(tx)
        .await?;
        sql!(
            "INSERT INTO incident_events (incident, event)
             SELECT $1, event FROM incident_events WHERE incident = $2 ON CONFLICT DO NOTHING",
            self.id,
            other.id
        )
        .run(tx)
        .await
        .map(drop)
    }

    /// On both timelines, with the words and the figure that the merged one brought.
    async fn record_merge(&self, tx: &mut Tx, other: &Self) -> Result<()> {
        let mut summary = format!("merged incident {} into incident {}", other.id, self.id);
        if let Some((own, others)) = self.stated_minutes.zip(other.stated_minutes)
            && own != others
        {
            let (kept, dropped) = (hours(own.max(others)), hours(own.min(others)));
            summary += &format!(", which counts {kept} hours lost rather than {dropped}");
        }
        let entry =
            Entry::new(EventKind::IncidentMerged, summary).comment(Some(other.summary.as_str()));
        self.record(tx, entry).await?;
        audit::watch_subject(tx, EventKind::IncidentMerged, Subject::Incident(other.id));
        other.take_last_event(tx).await
    }

    /// A merge is news only to those who took the failure to be over.
    async fn tell_of_reopening(&self, tx: &mut Tx, other: &Self) -> Result<()> {
        if self.state != IncidentState::Open || other.state == IncidentState::Open {
            return Ok(());
        }
        let (aware, mut teams) = (self.everyone(), other.teams.clone());
        teams.retain(|team| !aware.contains(team));
        let title = format!("An incident on {} is still open", self.contract_title);
        Notice::new(NoticeKind::Incident, &self.contract, title)
            .text(&self.summary)
            .send_all(tx, teams)
            .await
    }
}

impl IncidentsArea<'_> {
    /// For those who may change both. Returns the one that stays: the open one, else the automatic
    /// one, else `other`. The same merge again changes nothing.
    pub async fn merge(self, actor: &Actor, id: i64, other: i64) -> Result<Incident> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let one = Incident::get(&mut tx, id).await?;
        one.require_changer(actor)?;
        let other = match Incident::get(&mut tx, other).await {
            Err(Error::NotFound(message)) => return Err(Error::invalid("with", message)),
            found => found?,
        };
        if one.id == other.id {
            let message = "An incident cannot be merged with itself.";
            return Err(Error::invalid("with", message));
        }
        if one.contract != other.contract {
            let message = format!(
                "Incident {} is about `{}`. Only incidents of one contract can be merged.",
                other.id, other.contract
            );
            return Err(Error::invalid("with", message));
        }
        other.require_changer(actor)?;
        if one.counts_as() == other.counts_as() {
            return Incident::get(&mut tx, one.counts_as()).await;
        }
        // A merge cannot be undone, so it is not passed on to an incident that was not named.
        one.require_unmerged()?;
        other.require_unmerged()?;
        let (stays, goes) = match one.claim_to_stay() > other.claim_to_stay() {
            true => (one, other),
            false => (other, one),
        };
        stays.take_in(&mut tx, &goes).await?;
        stays.record_merge(&mut tx, &goes).await?;
        stays.tell_of_reopening(&mut tx, &goes).await?;
        let merged = Incident::get(&mut tx, stays.id).await?;
        tx.commit().await?;
        Ok(merged)
    }

    /// The incidents that the actor could merge with this one, those that began nearest to it first.
    pub async fn merge_candidates(self, actor: &Actor, with: &Incident) -> Result<Vec<Incident>> {
        if with.merged_into.is_some() || !with.may_be_changed_by(actor) {
            return Ok(Vec::new());
        }
        let mut store = self.db.browse(actor).await?;
        let others: Vec<Incident> = sql!(
            format!(
                "{INCIDENTS} WHERE i.contract = $1 AND i.id <> $2 AND i.state <> 'merged'
                 ORDER BY ABS(i.opened_at - $3), i.id LIMIT $4"
            ),
            with.contract,
            with.id,
            with.opened_at,
            MAX_CANDIDATES
        )
        .all(&mut store)
        .await?;
        let allowed = others
            .into_iter()
            .filter(|one| one.may_be_changed_by(actor));
        Ok(allowed.map(|one| one.costed(store.now)).collect())
    }
}
