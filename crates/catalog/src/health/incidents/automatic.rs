//! Going bad opens one incident and tells each team once. Recovery resolves it.

use super::{INCIDENTS, Incident, IncidentCause, IncidentOrigin, Opening};
use crate::audit::Entry;
use crate::contracts::Current;
use crate::health::state::Evidence;
use crate::health::{HealthState, Keeping};
use crate::notifications::{Notice, NoticeKind};
use crate::store::{Json, Tx};
use crate::{Actor, Result, subscriptions, words};

/// The timeline names Countersign, not the token whose report happened to arrive.
pub(in crate::health) async fn follow(
    tx: &mut Tx,
    current: &Current,
    before: HealthState,
    state: HealthState,
    evidence: &Evidence,
) -> Result<()> {
    let reporter = std::mem::replace(&mut tx.actor, Actor::system());
    let outcome = follow_as_system(tx, current, before, state, evidence).await;
    tx.actor = reporter;
    outcome
}

async fn follow_as_system(
    tx: &mut Tx,
    current: &Current,
    before: HealthState,
    state: HealthState,
    evidence: &Evidence,
) -> Result<()> {
    let open: Option<Incident> = sql!(
        format!("{INCIDENTS} WHERE i.contract = $1 AND i.state = 'open' AND i.origin = 'health'"),
        current.id
    )
    .optional(tx)
    .await?;
    let summary = complaints(evidence);
    let title = format!("{} is {}", current.title(), state.as_str());
    let alert = Notice::new(NoticeKind::Incident, &current.id, title).text(&summary);
    let Some(incident) = open else {
        if !state.is_bad() {
            return Ok(());
        }
        let opening = Opening {
            origin: IncidentOrigin::Health,
            cause: match state {
                HealthState::Stale => IncidentCause::Stale,
                _ => IncidentCause::Failing,
            },
            teams: affected_teams(tx, current, evidence).await?,
            summary,
            proposal: None,
            opened_at: tx.now,
        };
        let incident = opening.insert(tx, current).await?;
        let told = words::list(incident.everyone());
        let summary = format!("opened incident {} and told {told}", incident.id);
        incident
            .record(tx, Entry::new("incident.opened", summary))
            .await?;
        return alert.send_all(tx, incident.everyone()).await;
    };

    if state != before {
        incident.take_last_event(tx).await?;
    }
    // Evidence that merely expires, or data that cannot be reached, is no recovery.
    if current.model.status == contract::Status::Retired
        || (!state.is_bad() && evidence.is_enough())
    {
        return incident.resolve(tx, None).await;
    }
    if !state.is_bad() {
        return Ok(());
    }
    let mut newly_affected = affected_teams(tx, current, evidence).await?;
    let told = incident.everyone();
    newly_affected.retain(|team| !told.contains(team));
    if newly_affected.is_empty() {
        return Ok(());
    }
    let mut teams = [incident.teams.as_slice(), newly_affected.as_slice()].concat();
    teams.sort();
    sql!(
        "UPDATE incidents SET teams = $2 WHERE id = $1",
        incident.id,
        Json(teams)
    )
    .run(tx)
    .await?;
    let summary = format!(
        "told {} of incident {}",
        words::list(&newly_affected),
        incident.id
    );
    incident
        .record(tx, Entry::new("incident.widened", summary))
        .await?;
    alert.send_all(tx, newly_affected).await
}

fn complaints(evidence: &Evidence) -> String {
    let failed = evidence.results.iter().filter(|result| result.is_failure());
    let failed = words::list(failed.map(|result| words::one_line(&result.name, 200)));
    let failed = (!failed.is_empty()).then(|| format!("Failed: {}.", failed.trim_end_matches('.')));
    let broken = evidence
        .promises
        .iter()
        .filter(|promise| promise.keeping == Keeping::Broken);
    let sentences: Vec<String> = failed
        .into_iter()
        .chain(broken.map(|p| p.complaint()))
        .collect();
    sentences.join(" ")
}

/// A broken promise concerns everyone, and so could a check on a path that the contract lacks.
async fn affected_teams(
    tx: &mut Tx,
    current: &Current,
    evidence: &Evidence,
) -> Result<Vec<String>> {
    let fields = current.model.fields();
    let known = |path: &&String| {
        fields
            .iter()
            .any(|at| contract::path::is_within(&at.path, path))
    };
    let failed = evidence.results.iter().filter(|result| result.is_failure());
    let paths: Option<Vec<&String>> = failed
        .map(|result| result.path.as_ref().filter(known))
        .collect();
    let paths = paths.filter(|_| {
        evidence
            .promises
            .iter()
            .all(|p| p.keeping != Keeping::Broken)
    });
    let mut subscriptions = subscriptions::all(tx, &current.id).await?;
    subscriptions.retain(|s| {
        paths
            .as_ref()
            .is_none_or(|paths| paths.iter().any(|path| s.reads(path)))
    });
    let mut teams: Vec<String> = subscriptions.into_iter().map(|s| s.team).collect();
    teams.sort();
    teams.dedup();
    Ok(teams)
}

/// Call it right after the release's own event, which starts the timeline. The release's notice
/// has told everyone.
pub(crate) async fn open_for_emergency(
    tx: &mut Tx,
    current: &Current,
    proposal: i64,
    summary: &str,
    teams: Vec<String>,
) -> Result<()> {
    let opening = Opening {
        origin: IncidentOrigin::Release,
        cause: IncidentCause::EmergencyRelease,
        summary: words::one_line(summary, 1000),
        teams,
        proposal: Some(proposal),
        opened_at: tx.now,
    };
    opening.insert(tx, current).await?.take_last_event(tx).await
}
