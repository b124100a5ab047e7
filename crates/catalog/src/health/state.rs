//! The health that follows from the evidence and the clock. Nothing is green without evidence.

use std::time::Duration;

use contract::Contract;
use jiff::Timestamp;

use super::measures::Measures;
use super::promises::{self, Keeping, PromiseKind, PromiseStanding};
use super::{
    CheckResult, HealthSettings, HealthState, NewRun, Severity, checks, history, incidents,
};
use crate::audit::Entry;
use crate::contracts::Current;
use crate::store::{Store, Tx};
use crate::timers::Timer;
use crate::{Result, clock};

/// All that counts for a contract's health at one moment.
pub(super) struct Evidence {
    pub(super) results: Vec<CheckResult>,
    pub(super) measures: Measures,
    pub(super) promises: Vec<PromiseStanding>,
    pub(super) settings: HealthSettings,
}

impl Evidence {
    pub(super) async fn load(store: &mut Store, current: &Current) -> Result<Self> {
        let settings = HealthSettings::load(store, &current.id).await?;
        let measures = Measures::load(store, &current.id).await?;
        let measures = measures.unexpired(store.now, settings.life());
        Ok(Self {
            results: checks::live(store, &current.id, settings.life()).await?,
            promises: promises::standings(&current.model, &measures, store.now),
            measures,
            settings,
        })
    }

    fn outcomes(&self) -> Vec<(Severity, Option<bool>)> {
        self.results
            .iter()
            .map(|r| (r.severity, r.passed))
            .collect()
    }

    /// Whether it could be green, were nothing wrong.
    pub(super) fn is_enough(&self) -> bool {
        is_enough(&self.outcomes(), &self.promises, &self.measures)
    }

    /// When the clock alone could next change the state.
    fn next_change(&self, model: &Contract, now: Timestamp) -> Option<Timestamp> {
        let stale_at = (model.freshness().zip(self.measures.data_updated_at()))
            .map(|(limit, at)| clock::after(at, limit.saturating_add(Duration::from_millis(1))));
        let life = self.settings.life();
        let results = self.results.iter().map(|result| result.checked_at);
        let expiries = results
            .chain(self.measures.times())
            .map(|at| clock::after(at, life));
        expiries.chain(stale_at).filter(|at| *at > now).min()
    }
}

fn is_enough(
    outcomes: &[(Severity, Option<bool>)],
    promises: &[PromiseStanding],
    measures: &Measures,
) -> bool {
    let is_measured = |promise: &PromiseStanding| promise.keeping != Keeping::NotMeasured;
    let has_result = outcomes.iter().any(|(_, passed)| passed.is_some());
    let lacks_age = promises
        .iter()
        .any(|p| p.kind == PromiseKind::Freshness && !is_measured(p));
    measures.reached() == Some(true)
        && (has_result || promises.iter().any(is_measured))
        && !outcomes.contains(&(Severity::Error, None))
        && !lacks_age
}

/// The first state that applies. `outcomes` are whether each check passed.
fn judge(
    outcomes: &[(Severity, Option<bool>)],
    promises: &[PromiseStanding],
    measures: &Measures,
) -> HealthState {
    let failed = |severity| outcomes.contains(&(severity, Some(false)));
    let broken = |kind| promises::is_kept(promises, kind) == Some(false);
    if failed(Severity::Error) || broken(PromiseKind::Volume) || broken(PromiseKind::Completeness) {
        HealthState::Failing
    } else if broken(PromiseKind::Freshness) {
        HealthState::Stale
    } else if failed(Severity::Warning) || promises.iter().any(|p| p.keeping == Keeping::NearLimit)
    {
        HealthState::Degraded
    } else if is_enough(outcomes, promises, measures) {
        HealthState::Healthy
    } else {
        HealthState::Unknown
    }
}

/// The health that one run gives by itself, on what it looked at.
pub(super) fn judge_run(model: &Contract, run: &NewRun) -> HealthState {
    let measures = Measures::of(run);
    let mut promises = promises::standings(model, &measures, run.checked_at);
    promises.retain(|promise| promise.keeping != Keeping::NotMeasured);
    let outcomes: Vec<_> = run.checks.iter().map(|c| (c.level(), c.passed)).collect();
    judge(&outcomes, &promises, &measures)
}

/// The stored state, unless the contract has never been checked.
async fn stored(tx: &mut Tx, id: &str) -> Result<Option<HealthState>> {
    sql!(
        "SELECT health FROM contracts WHERE id = $1 AND checked_at IS NOT NULL",
        id
    )
    .optional(tx)
    .await
}

/// Stores the state, and sets a timer for when the clock alone could change it.
pub(crate) async fn evaluate(tx: &mut Tx, id: &str) -> Result<()> {
    let Some(before) = stored(tx, id).await? else {
        return Ok(());
    };
    let current = Current::get(tx, id).await?;
    renew(tx, &current, before).await
}

/// The same for a new version. With the old one's promises, it can only change whom an incident
/// concerns.
pub(crate) async fn evaluate_version(tx: &mut Tx, old: &Contract, current: &Current) -> Result<()> {
    let new = &current.model;
    let promises_the_same = old.service_levels == new.service_levels && old.status == new.status;
    match stored(tx, &current.id).await? {
        Some(before) if before.is_bad() || !promises_the_same => renew(tx, current, before).await,
        _ => Ok(()),
    }
}

async fn renew(tx: &mut Tx, current: &Current, before: HealthState) -> Result<()> {
    let id = &current.id;
    let evidence = Evidence::load(tx, current).await?;
    let state = match current.model.status {
        contract::Status::Retired => HealthState::Unknown,
        _ => judge(&evidence.outcomes(), &evidence.promises, &evidence.measures),
    };
    let next = evidence.next_change(&current.model, tx.now);
    Timer::Health.set(tx, id, next).await?;
    history::note(tx, id, state, &evidence).await?;
    if state != before {
        sql!(
            "UPDATE contracts SET health = $2, health_since = $3 WHERE id = $1",
            id,
            state,
            tx.now
        )
        .run(tx)
        .await?;
        Entry::new("health.changed", format!("found it {}", state.as_str()))
            .contract(id)
            .record(tx)
            .await?;
    }
    incidents::follow(tx, current, before, state, &evidence).await
}
