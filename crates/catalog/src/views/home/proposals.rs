//! The open proposals on which their own team has the next move.

use api::BlockerReason;

use super::{MOST_TASKS, Task, TaskKind};
use crate::base::contracts::Current;
use crate::base::db::Store;
use crate::base::proposals::Proposal;
use crate::base::{Result, words};
use crate::workflow::proposals::Case;

/// Blockers are worked out for each, so a team with hundreds has only the likeliest looked at.
const MAX_EXAMINED: usize = 5 * MOST_TASKS;

pub(super) async fn tasks(store: &mut Store, teams: Vec<&str>) -> Result<Vec<Task>> {
    let any = |condition: &str| {
        format!("EXISTS (SELECT 1 FROM questions q WHERE q.proposal = p.number AND {condition})")
    };
    let objects = any("q.answer = 'object' AND q.waiver IS NULL");
    let is_silent = any("q.answer IS NULL AND q.waiver IS NULL");
    let needs_notice = any("COALESCE(q.answer, '') <> 'ready'");
    let proposals: Vec<Proposal> = sql!(
        format!(
            "SELECT p.* FROM contracts c
             JOIN proposals p ON p.contract = c.id AND p.state = 'open'
             JOIN versions v ON v.contract = c.id AND v.state = 'current'
             WHERE c.owner IN [list] AND ({objects} OR p.base_digest <> v.digest
                 OR ((p.release_at IS NULL OR p.release_missed = 1)
                     AND (p.notice_ends_at <= $1 OR NOT {needs_notice})))
             ORDER BY CASE WHEN {objects} THEN 0 WHEN {is_silent} THEN 2 ELSE 1 END, p.number
             LIMIT {MAX_EXAMINED}"
        ),
        store.now
    )
    .list(teams)
    .all(store)
    .await?;
    let mut tasks: Vec<Task> = Vec::new();
    for proposal in proposals {
        if proposal.require_open(store.now).is_err() {
            continue;
        }
        let current = Current::get(store, &proposal.contract).await?;
        let task = task(&Case::gather(store, proposal, current).await?);
        let has_room =
            |new: &Task| tasks.iter().filter(|t| t.kind == new.kind).count() < MOST_TASKS;
        let task = task.filter(has_room);
        tasks.extend(task);
    }
    Ok(tasks)
}

fn task(case: &Case) -> Option<Task> {
    let Case {
        proposal, current, ..
    } = case;
    let blockers = case.blockers();
    let objections = (blockers.iter()).filter(|own| own.reason == BlockerReason::Objection);
    let objectors = words::list(objections.filter_map(|blocker| blocker.team.as_ref()));
    let ships_by_itself = proposal.release_at.is_some() && !proposal.release_missed;
    let (kind, team) = if !objectors.is_empty() {
        (TaskKind::Objection, objectors)
    } else if case.outdated.is_some() {
        (TaskKind::Outdated, current.owner.clone())
    } else if blockers.is_empty() && !ships_by_itself {
        (TaskKind::Release, current.owner.clone())
    } else {
        return None;
    };
    Some(Task {
        kind,
        contract: current.id.clone(),
        title: current.title().to_owned(),
        subject: proposal.version.clone(),
        team,
        number: Some(proposal.number),
    })
}
