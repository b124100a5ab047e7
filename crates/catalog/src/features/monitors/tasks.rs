//! The schedule: what each monitor covers, what is due, and who has it now.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use api::{FinishedTask, Heartbeat, Lease, MonitorTask, TaskOutcome};
use jiff::Timestamp;
use store::Insert;

use crate::base::clock::{self, DAY};
use crate::base::contracts::Transition;
use crate::base::db::Tx;
use crate::base::{Error, Result};
use crate::features::health;

const TASKS: Insert = Insert {
    table: "monitor_tasks",
    columns: "contract, server, due_at",
    on_conflict: "ON CONFLICT DO NOTHING",
};
const COVERS: Insert = Insert::into("monitor_covers", "monitor, contract, server");

const MOST_LEASES: u32 = 64;
const LONGEST_WAIT: Duration = DAY.saturating_mul(31);
const LONGEST_SERVER: usize = 500;
const LONGEST_MEMO: usize = 1 << 20;

/// A contract, and one of its servers.
pub(super) type Key = (String, String);

record! {
    struct Waiting {
        contract: String,
        server: String,
        due_at: Timestamp,
        outcome: Option<String>,
        repeats: i64,
        memo: Option<String>,
    }
}

/// A new version is checked at once.
pub(crate) async fn follow_version(tx: &mut Tx, transition: &Transition<'_>) -> Result<()> {
    if transition.old.is_none() {
        return Ok(());
    }
    sql!(
        "UPDATE monitor_tasks SET due_at = $2, repeats = 0 WHERE contract = $1",
        transition.new.id,
        tx.now
    )
    .run(tx)
    .await
    .map(drop)
}

pub(super) async fn covered(tx: &mut Tx, id: &str) -> Result<Vec<Key>> {
    sql!(
        "SELECT contract, server FROM monitor_covers WHERE monitor = $1",
        id
    )
    .all(tx)
    .await
}

/// Returns the tasks that it has given up. A contract that is not its teams' is left out, since
/// it may have changed hands a moment ago.
pub(super) async fn cover(
    tx: &mut Tx,
    id: &str,
    team: &str,
    owners: &[String],
    covers: &[MonitorTask],
) -> Result<Vec<Key>> {
    let own = sql!("SELECT id FROM contracts WHERE owner IN [list]").list(owners);
    let own = HashSet::<String>::from_iter(own.all(tx).await?);
    let key = |task: &MonitorTask| match task.contract.as_str() {
        _ if task.server.len() > LONGEST_SERVER || task.server.contains('\0') => None,
        // What a team finds is reported in its name, so no other can do it for it.
        "" => Some((String::new(), format!("{team}/{}", task.server))),
        contract => (own.contains(contract)).then(|| (contract.to_owned(), task.server.clone())),
    };
    let now = BTreeSet::from_iter(covers.iter().filter_map(key));
    let before = BTreeSet::from_iter(covered(tx, id).await?);

    let (at, added) = (tx.now, now.difference(&before));
    let rows = added
        .clone()
        .map(|(contract, server)| row![contract, server, at]);
    tx.insert_now(&TASKS, rows.collect()).await?;
    let rows = added.map(|(contract, server)| row![id, contract, server]);
    tx.insert_now(&COVERS, rows.collect()).await?;
    let dropped = Vec::from_iter(before.difference(&now).cloned());
    for (contract, server) in &dropped {
        sql!(
            "DELETE FROM monitor_covers WHERE monitor = $1 AND contract = $2 AND server = $3",
            id,
            contract,
            server
        )
        .run(tx)
        .await?;
    }
    Ok(dropped)
}

/// It counts only while the monitor still has the lease.
pub(super) async fn finish(tx: &mut Tx, id: &str, finished: &FinishedTask) -> Result<()> {
    let MonitorTask { contract, server } = &finished.task;
    if (finished.memo.as_ref()).is_some_and(|memo| memo.len() > LONGEST_MEMO) {
        return Err(Error::invalid("memo", "A memo has 1 MiB at most."));
    }
    let was_unwatched = sql!(
        "SELECT unwatched_at FROM monitor_tasks
         WHERE contract = $1 AND server = $2 AND unwatched_at IS NOT NULL",
        contract,
        server
    );
    let was_unwatched = was_unwatched.exists(tx).await?;
    let wait = Duration::from_millis(finished.next_in_millis).min(LONGEST_WAIT);
    sql!(
        "UPDATE monitor_tasks SET holder = NULL, due_at = COALESCE(due_at, $4), finished_at = $5,
             repeats = CASE WHEN outcome = $6 THEN repeats + 1 ELSE 0 END, outcome = $6,
             memo = COALESCE($7, memo), unwatched_at = NULL
         WHERE contract = $1 AND server = $2 AND holder = $3",
        contract,
        server,
        id,
        clock::after(tx.now, wait),
        tx.now,
        finished.outcome.as_str(),
        finished.memo
    )
    .run(tx)
    .await?;
    match was_unwatched {
        true => health::evaluate(tx, contract).await,
        false => Ok(()),
    }
}

/// Ends the monitor's leases but for those that it is `holding`. Their tasks are due again.
pub(super) async fn release(tx: &mut Tx, id: &str, holding: &[MonitorTask]) -> Result<()> {
    let held = sql!(
        "SELECT contract, server FROM monitor_tasks WHERE holder = $1",
        id
    );
    let held: Vec<Key> = held.all(tx).await?;
    for (contract, server) in held {
        if !(holding.iter()).any(|task| task.contract == contract && task.server == server) {
            sql!(
                "UPDATE monitor_tasks SET holder = NULL, due_at = $3 WHERE contract = $1 AND server = $2",
                contract,
                server,
                tx.now
            )
            .run(tx)
            .await?;
        }
    }
    Ok(())
}

/// The longest overdue first. Also returns when the next of the others is due.
pub(super) async fn lease(
    tx: &mut Tx,
    id: &str,
    beat: &Heartbeat,
) -> Result<(Vec<Lease>, Option<Timestamp>)> {
    let wants = beat.wants.min(MOST_LEASES) as usize;
    if wants == 0 {
        return Ok((Vec::new(), None));
    }
    // Readers are looked for once a day, however often the checks are asked for.
    let waiting: Vec<Waiting> = sql!(
        "SELECT t.contract, t.server, t.outcome, t.repeats, t.memo,
             CASE WHEN $3 = 1 AND t.contract <> '' THEN 0 ELSE t.due_at END AS due_at
         FROM monitors m JOIN monitor_covers c ON c.monitor = m.id
             JOIN monitor_tasks t ON t.contract = c.contract AND t.server = c.server
         WHERE m.id = $1 AND t.holder IS NULL
             AND ($2 = 0 OR t.finished_at IS NULL OR t.finished_at < m.started_at)
         ORDER BY 6, 1, 2 LIMIT $4",
        id,
        beat.once,
        beat.once && beat.takes_all,
        (wants + 1 + beat.holding.len()) as i64
    )
    .all(tx)
    .await?;
    let mut leases = Vec::new();
    for one in waiting {
        if one.due_at > tx.now || leases.len() == wants {
            return Ok((leases, Some(one.due_at)));
        }
        sql!(
            "UPDATE monitor_tasks SET holder = $3, due_at = NULL WHERE contract = $1 AND server = $2",
            one.contract,
            one.server,
            id
        )
        .run(tx)
        .await?;
        let task = MonitorTask {
            contract: one.contract,
            server: one.server,
        };
        // It was silent for a while, and has gone on with this one.
        if !beat.holding.contains(&task) {
            leases.push(Lease {
                task,
                outcome: one.outcome.as_deref().and_then(TaskOutcome::parse),
                repeats: u32::try_from(one.repeats).unwrap_or(u32::MAX),
                memo: one.memo,
            });
        }
    }
    Ok((leases, None))
}
