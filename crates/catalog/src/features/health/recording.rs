//! Stores a contract's runs, and judges its health once after all of them.
//!
//! The evidence is stored first, beside that of other contracts. The runs' ids, the events, the
//! incident and its notices come last, under the write lock.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use api::{HealthState, Run};
use store::{Insert, Json};

use super::evidence::Evidence;
use super::filing::place_of;
use super::layout::Layout;
use super::reports::Prepared;
use super::state::{self, Judgement, Renewal};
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

const RECENT_RUNS: usize = 30;

/// Reports whose evidence is stored.
pub(super) struct Recording<'a> {
    current: &'a Current,
    reports: &'a [Prepared],
    /// By digest.
    known: HashMap<String, Run>,
    health: Health<'a>,
}

enum Health<'a> {
    /// No new run counts.
    Untouched(HealthState),
    Renewed(Box<Renewal<'a>>),
}

/// A report that is sent twice counts once.
pub(super) async fn start<'a>(
    tx: &mut Tx,
    current: &'a Current,
    reports: &'a [Prepared],
) -> Result<Recording<'a>> {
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
    let mut seen = HashSet::<&String>::from_iter(known.keys());
    let mut new = Vec::from_iter(reports);
    new.retain(|report| seen.insert(&report.digest));
    if !new.is_empty() {
        roll_up::schedule(tx, id).await?;
    }
    new.retain(|report| report.run.production);
    let health = if new.is_empty() {
        let stored = sql!("SELECT health FROM contracts WHERE id = $1", id);
        Health::Untouched(stored.one(tx).await?)
    } else {
        keep_evidence(tx, current, &new).await?;
        let before = summarise(tx, id, &new).await?;
        let evidence = Evidence::load(tx, id).await?;
        Health::Renewed(Box::new(
            state::judge(tx, current, before, &evidence).await?,
        ))
    };
    Ok(Recording {
        current,
        reports,
        known,
        health,
    })
}

impl Recording<'_> {
    /// Returns each run, and the contract's health after them. Other writes wait from here on.
    pub(super) async fn finish(mut self, tx: &mut Tx) -> Result<(Vec<Run>, Judgement)> {
        tx.lock().await?;
        let mut runs = Vec::new();
        for report in self.reports {
            if !self.known.contains_key(&report.digest) {
                let run = insert(tx, self.current, report).await?;
                self.known.insert(report.digest.clone(), run);
            }
            runs.push(self.known[&report.digest].clone());
        }
        let health = match self.health {
            Health::Untouched(state) => Judgement {
                state,
                reason: None,
            },
            Health::Renewed(renewal) => renewal.announce(tx, &HashSet::new()).await?,
        };
        Ok((runs, health))
    }
}

async fn keep_evidence(tx: &mut Tx, current: &Current, counting: &[&Prepared]) -> Result<()> {
    let id = &current.id;
    checks::keep_newest(tx, id, counting.iter().flat_map(|report| &report.checks)).await?;
    let observed = parts::counted(tx, id, counting).await?;
    observations::keep_newest(tx, id, observed).await?;
    let layout = Layout::of(&current.model);
    for report in counting {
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
    Ok(())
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

/// Copies what lists show to the contract's row, and returns the state that it has there. The
/// `new` runs have no rows yet.
async fn summarise(tx: &mut Tx, id: &str, new: &[&Prepared]) -> Result<HealthState> {
    let stored: Vec<(HealthState, jiff::Timestamp)> = sql!(
        "SELECT outcome, checked_at FROM runs WHERE contract = $1 AND production = 1
         ORDER BY checked_at DESC, id DESC LIMIT $2",
        id,
        RECENT_RUNS as i64
    )
    .all(tx)
    .await?;
    let new = new.iter().rev().map(|own| &own.run);
    let mut recent = Vec::from_iter(new.map(|run| (run.outcome, run.checked_at)).chain(stored));
    recent.sort_by_key(|(_, at)| Reverse(at.as_millisecond()));
    recent.truncate(RECENT_RUNS);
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
