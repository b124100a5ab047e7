//! Stores a contract's runs, and judges its health once after all of them.

use std::collections::{HashMap, HashSet};

use api::{HealthState, Run};
use store::{Insert, Json};

use super::filing::place_of;
use super::layout::Layout;
use super::reports::Prepared;
use super::state::{self, Judgement};
use super::{CheckResult, checks, observations, parts, roll_up};
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::Current;
use crate::base::db::Tx;
use crate::base::{Result, words};

const RUNS: Insert = Insert::into(
    "runs",
    "id, contract, digest, source, server, object, production, outcome, passed, failed, checked_at, \
     data_updated_at, rows, completeness, error, part",
);

/// Returns each run, and the contract's health after them. A report that is sent twice counts once.
pub(super) async fn record(
    tx: &mut Tx,
    current: &Current,
    reports: &[Prepared],
) -> Result<(Vec<Run>, Judgement)> {
    let id = &current.id;
    let mut known = HashMap::new();
    for some in reports.chunks(200) {
        let digests = some.iter().map(|report| &report.digest);
        let query = sql!(
            "SELECT * FROM runs WHERE contract = $1 AND digest IN [list]",
            id
        );
        let found: Vec<Stored> = query.list(digests).all(tx).await?;
        known.extend(found.into_iter().map(|Stored(digest, run)| (digest, run)));
    }
    let (mut runs, mut counting, mut has_new) = (Vec::new(), Vec::new(), false);
    for report in reports {
        if !known.contains_key(&report.digest) {
            let run = insert(tx, current, report).await?;
            counting.extend(run.production.then_some(report));
            known.insert(report.digest.clone(), run);
            has_new = true;
        }
        runs.push(known[&report.digest].clone());
    }
    if has_new {
        roll_up::schedule(tx, id).await?;
    }
    if counting.is_empty() {
        let health = sql!("SELECT health FROM contracts WHERE id = $1", id);
        let state = health.one(tx).await?;
        return Ok((
            runs,
            Judgement {
                state,
                reason: None,
            },
        ));
    }

    checks::keep_newest(tx, id, counting.iter().flat_map(|report| &report.checks)).await?;
    let observed = parts::counted(tx, id, &counting).await?;
    observations::keep_newest(tx, id, observed).await?;
    let layout = Layout::of(&current.model);
    for report in &counting {
        parts::follow(tx, &layout, report).await?;
    }
    sql!(
        "DELETE FROM observations WHERE contract = $1 AND identity = 'carried'",
        id
    )
    .run(tx)
    .await?;
    roll_up::add(tx, id, counting.iter().map(|report| &report.run)).await?;
    for report in counting.iter().filter(|report| !report.complete.is_empty()) {
        retire_dropped_checks(tx, current, report).await?;
    }
    let before = summarise(tx, id).await?;
    let health = state::renew(tx, current, before, &HashSet::new()).await?;
    Ok((runs, health))
}

struct Stored(String, Run);

impl store::FromRow for Stored {
    fn from_row(row: &store::Row) -> store::Result<Self> {
        let digest = store::Column::named(row, "digest")?;
        Ok(Self(digest, Run::from_row(row)?))
    }
}

async fn insert(tx: &mut Tx, current: &Current, report: &Prepared) -> Result<Run> {
    let run = Run {
        id: tx.next_number("runs").await?,
        ..report.run.clone()
    };
    let row = row![
        run.id,
        current.id,
        report.digest,
        run.source,
        run.server,
        run.object,
        run.production,
        run.outcome,
        run.passed as i64,
        run.failed as i64,
        run.checked_at,
        run.data_updated_at,
        run.rows,
        run.completeness,
        run.error,
        run.part
    ];
    tx.insert_later(&RUNS, [row]);
    let checks = words::count(report.check_count, "check");
    let summary = match &run.error {
        Some(_) => format!("reported that {} could not reach the data", run.source),
        None => format!(
            "reported {checks} from {}, {} failed",
            run.source, run.failed
        ),
    };
    Entry::new(EventKind::RunReported, summary)
        .team(&current.owner)
        .contract(&current.id)
        .record(tx)
        .await?;
    Ok(run)
}

/// A check that a tool took from an earlier version, and no longer runs, has left the contract.
async fn retire_dropped_checks(tx: &mut Tx, current: &Current, report: &Prepared) -> Result<()> {
    let (id, run) = (&current.id, &report.run);
    let mut older: Vec<CheckResult> = sql!(
        "SELECT r.*, r.identity AS id FROM check_results r
         WHERE contract = $1 AND source = $2 AND retired = 0 AND checked_at < $3 AND checked_at <=
             (SELECT published_at FROM versions WHERE contract = $1 AND number = $4)",
        id,
        run.source,
        run.checked_at,
        current.number
    )
    .all(tx)
    .await?;
    if older.is_empty() {
        return Ok(());
    }
    let layout = Layout::of(&current.model);
    let server = |name: &Option<String>| {
        layout
            .server(name.as_deref().unwrap_or_default())
            .to_owned()
    };
    let places: HashMap<usize, _> = report
        .complete
        .iter()
        .map(|(at, origin, part)| (*at, (place_of(origin), part)))
        .collect();
    older.retain(|check| {
        let place = layout
            .object_of_path(check.path.as_deref())
            .and_then(|at| places.get(&at));
        server(&check.server) == server(&run.server)
            && !check.is_drift()
            && place.is_some_and(|(place, part)| {
                (part.is_none() || **part == check.part)
                    && place.contradiction(&place_of(&check.origin)).is_none()
            })
    });
    checks::delete(tx, id, &Vec::from_iter(older.iter().map(|check| &check.id))).await
}

/// Copies what lists show to the contract's row, and returns the state that it has there.
async fn summarise(tx: &mut Tx, id: &str) -> Result<HealthState> {
    let recent: Vec<(HealthState, jiff::Timestamp)> = sql!(
        "SELECT outcome, checked_at FROM runs WHERE contract = $1 AND production = 1
         ORDER BY checked_at DESC, id DESC LIMIT 30",
        id
    )
    .all(tx)
    .await?;
    sql!(
        "UPDATE contracts SET recent_runs = $2,
             checked_at = CASE WHEN checked_at > $3 THEN checked_at ELSE $3 END
         WHERE id = $1 RETURNING health",
        id,
        Json(Vec::from_iter(
            recent.iter().rev().map(|(outcome, _)| *outcome)
        )),
        recent.first().map(|(_, at)| *at)
    )
    .one(tx)
    .await
}
