//! Keeps a contract's stored state, its history and its incident in step with the evidence.

use std::collections::HashSet;

use api::HealthState;

use super::evidence::{Assessment, Evidence};
use super::layout::Layout;
use super::{Finding, Incident, history, incidents, results};
use crate::base::Result;
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::Current;
use crate::base::db::Tx;
use crate::base::timers::Timer;

const REVIEWED_AT_ONCE: i64 = 100;

pub(super) struct Judgement {
    pub(super) state: HealthState,
    /// What the state comes from, as a sentence.
    pub(super) reason: Option<String>,
}

/// The stored state, unless the contract has never been checked.
pub(super) async fn stored(tx: &mut Tx, id: &str) -> Result<Option<HealthState>> {
    sql!(
        "SELECT health FROM contracts WHERE id = $1 AND checked_at IS NOT NULL",
        id
    )
    .optional(tx)
    .await
}

pub(crate) async fn evaluate(tx: &mut Tx, id: &str) -> Result<()> {
    if let Some(before) = stored(tx, id).await? {
        let current = Current::get(tx, id).await?;
        renew(tx, &current, before, &HashSet::new()).await?;
    }
    Ok(())
}

/// Lists the tables and judges the health of the contracts after this id, a few in each write.
/// A migration asks for it where the rules have changed.
pub(crate) async fn review(tx: &mut Tx, after: &str) -> Result<()> {
    let ids: Vec<String> = sql!(
        "SELECT id FROM contracts WHERE id > $1 ORDER BY id LIMIT $2",
        after,
        REVIEWED_AT_ONCE
    )
    .all(tx)
    .await?;
    for id in &ids {
        let current = Current::get(tx, id).await?;
        results::replace_tables(tx, &current.model).await?;
        evaluate(tx, id).await?;
    }
    match ids.last() {
        Some(last) => Timer::ReviewHealth.set(tx, last, Some(tx.now)).await,
        None => Ok(()),
    }
}

/// `retired` are the identities of the checks and promises that the owner has just given up.
pub(super) async fn renew(
    tx: &mut Tx,
    current: &Current,
    before: HealthState,
    retired: &HashSet<String>,
) -> Result<Judgement> {
    let evidence = Evidence::load(tx, &current.id).await?;
    let renewal = judge(tx, current, before, &evidence).await?;
    renewal.announce(tx, retired).await
}

/// A state that is stored, and that the audit log and the incident have yet to follow.
pub(super) struct Renewal<'a> {
    current: &'a Current,
    layout: Layout<'a>,
    assessment: Assessment,
    state: HealthState,
    has_changed: bool,
    incident: Option<Incident>,
}

/// Stores the state, and sets a timer for when the clock alone could change it. That concerns no
/// other contract, so it needs no write lock.
pub(super) async fn judge<'a>(
    tx: &mut Tx,
    current: &'a Current,
    before: HealthState,
    evidence: &Evidence,
) -> Result<Renewal<'a>> {
    let id = &current.id;
    let layout = Layout::of(&current.model);
    let assessment = evidence.assess(&layout, tx.now);
    let state = match current.model.status {
        contract::Status::Retired => HealthState::Unknown,
        _ => assessment.state(),
    };
    Timer::Health.set(tx, id, assessment.next_change).await?;
    history::note(tx, id, state, &assessment).await?;
    sql!(
        "UPDATE contracts SET data_updated_at = $2, health = $3,
             health_since = CASE WHEN health = $3 THEN health_since ELSE $4 END
         WHERE id = $1",
        id,
        assessment.data_updated_at(),
        state,
        tx.now
    )
    .run(tx)
    .await?;
    Ok(Renewal {
        current,
        layout,
        assessment,
        state,
        has_changed: state != before,
        incident: incidents::standing(tx, id).await?,
    })
}

impl Renewal<'_> {
    /// Call it under the write lock.
    pub(super) async fn announce(
        self,
        tx: &mut Tx,
        retired: &HashSet<String>,
    ) -> Result<Judgement> {
        let state = self.state;
        if self.has_changed {
            Entry::new(
                EventKind::HealthChanged,
                format!("found it {}", state.as_str()),
            )
            .contract(&self.current.id)
            .record(tx)
            .await?;
        }
        let news = incidents::News {
            current: self.current,
            layout: &self.layout,
            assessment: &self.assessment,
            state,
            has_changed: self.has_changed,
            retired,
        };
        incidents::follow(tx, &news, self.incident).await?;
        let reason = self.assessment.worst().map(Finding::describe);
        Ok(Judgement { state, reason })
    }
}
