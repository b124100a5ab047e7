//! The open proposals on which their own team has the next move.

use api::{BlockerReason, Page};
use jiff::Timestamp;
use store::Query;

use super::{Task, TaskKind};
use crate::base::contracts::Current;
use crate::base::db::Store;
use crate::base::proposals::Proposal;
use crate::base::{Paging, Result, words};
use crate::workflow::proposals::Case;

const OBJECTS: &str = "EXISTS (SELECT 1 FROM questions q WHERE q.proposal = p.number
    AND q.answer = 'object' AND q.waiver IS NULL)";

/// No notice, silence, review or release time holds it.
const IS_CLEAR: &str = "(p.release_at IS NULL OR p.release_missed = 1)
    AND NOT EXISTS (SELECT 1 FROM questions q WHERE q.proposal = p.number AND (
        (p.notice_ends_at > $3 AND COALESCE(q.answer, '') <> 'ready')
        OR (q.answer IS NULL AND q.waiver IS NULL AND (COALESCE(p.proceeds_on_silence, 1) = 0
            OR q.asked_at + (p.notice_ends_at - p.notice_started_at) / 2 > $3))))
    AND NOT EXISTS (SELECT 1 FROM pii_holds h JOIN pii_reviews r ON r.id = h.review
        WHERE h.proposal = p.number AND r.state NOT IN ('approved', 'dismissed'))";

/// Blockers cost too much to work out for every open proposal. So the stored rows say which may be
/// a task of this kind, and the blockers of those decide.
fn candidates(kind: TaskKind, teams: &[&str], now: Timestamp, after: i64, limit: i64) -> Query {
    let select = |condition: &str| {
        format!(
            "SELECT p.* FROM contracts c JOIN proposals p ON p.contract = c.id AND p.state = 'open'
             WHERE c.owner IN [list] AND p.number > $1 AND {condition} ORDER BY p.number LIMIT $2"
        )
    };
    let query = match kind {
        TaskKind::Objection => sql!(select(OBJECTS), after, limit),
        TaskKind::Outdated => {
            let condition = format!("COALESCE(p.is_outdated, 1) = 1 AND NOT {OBJECTS}");
            sql!(select(&condition), after, limit)
        }
        _ => {
            let condition =
                format!("COALESCE(p.is_outdated, 0) = 0 AND NOT {OBJECTS} AND {IS_CLEAR}");
            sql!(select(&condition), after, limit, now)
        }
    };
    query.list(teams.to_vec())
}

/// The oldest first. `kind` is an objection, an outdated proposal or a release.
pub(super) async fn tasks(
    store: &mut Store,
    teams: &[&str],
    kind: TaskKind,
    paging: &Paging,
) -> Result<Page<Task>> {
    let (mut after, mut tasks) = (paging.key(0_i64)?, Vec::new());
    loop {
        let missing = paging.size() + 1 - tasks.len();
        let query = candidates(kind, teams, store.now, after, missing as i64);
        let proposals: Vec<Proposal> = query.all(store).await?;
        let is_last = proposals.len() < missing;
        for proposal in proposals {
            after = proposal.number;
            if proposal.require_open(store.now).is_ok() {
                let current = Current::get(store, &proposal.contract).await?;
                let case = Case::gather(store, proposal, current).await?;
                tasks.extend(task(&case).filter(|task| task.kind == kind));
            }
        }
        if is_last || tasks.len() > paging.size() {
            return Ok(paging.page(tasks, |task| task.number.unwrap_or_default()));
        }
    }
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
