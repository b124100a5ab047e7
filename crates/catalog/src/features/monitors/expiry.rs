//! A monitor that is gone. Its leases end, what nothing else covers is no longer green, and its
//! team is told.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;

use super::tasks::{self, Key};
use super::{Monitor, MonitorState};
use crate::base::audit::{Entry, EventKind};
use crate::base::clock::{self, DAY};
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::timers::Timer;
use crate::base::{Result, words};
use crate::features::health;

/// How long one that is gone stays in the list.
const LISTED_FOR: Duration = DAY.saturating_mul(7);
/// A timer that is later than this shows that the server was down, and could hear no heartbeat.
const LATE: Duration = Duration::from_secs(5);
const AFTER_OUTAGE: Duration = Duration::from_secs(30);

/// Each team's contracts that have lost their last monitor.
type Abandoned = BTreeMap<String, BTreeSet<String>>;

pub(crate) async fn on_timer(tx: &mut Tx, id: &str, due: Timestamp) -> Result<()> {
    let monitor = Monitor::get(tx, id).await?;
    let Some(expires_at) = monitor.expires_at else {
        return remove(tx, id).await;
    };
    if due == expires_at && clock::between(due, tx.now) > LATE {
        let later = clock::after(tx.now, AFTER_OUTAGE);
        return Timer::Monitor.set(tx, id, Some(later)).await;
    }
    let is_lost = monitor.state == MonitorState::Running;
    sql!(
        "UPDATE monitors SET expires_at = NULL, state = $2 WHERE id = $1",
        id,
        if is_lost {
            MonitorState::Lost
        } else {
            monitor.state
        }
    )
    .run(tx)
    .await?;
    (Timer::Monitor.set(tx, id, Some(clock::after(tx.now, LISTED_FOR)))).await?;
    tasks::release(tx, id, &[]).await?;
    if !monitor.watches {
        return Ok(());
    }
    let covered = tasks::covered(tx, id).await?;
    let abandoned = abandon(tx, covered).await?;
    let has_successor = sql!(
        "SELECT id FROM monitors WHERE team = $1 AND name = $2 AND started_at >= $3 AND id <> $4
             AND watches = 1 AND expires_at IS NOT NULL",
        monitor.team,
        monitor.name,
        monitor.seen_at,
        id
    );
    match (abandoned.is_empty(), has_successor.exists(tx).await?) {
        (true, true) => remove(tx, id).await,
        (true, false) if !is_lost => Ok(()),
        _ => tell(tx, &monitor, &abandoned).await,
    }
}

async fn remove(tx: &mut Tx, id: &str) -> Result<()> {
    for statement in [
        "DELETE FROM monitor_covers WHERE monitor = $1",
        "DELETE FROM monitors WHERE id = $1",
    ] {
        sql!(statement, id).run(tx).await?;
    }
    Timer::Monitor.set(tx, id, None).await
}

/// Takes the place of the monitors of its name that have ended, and returns the tasks that they
/// watched and it does not. A run by hand does not stand in for one that was to go on.
pub(super) async fn replace_predecessors(tx: &mut Tx, id: &str) -> Result<Vec<Key>> {
    let earlier: Vec<(String, bool)> = sql!(
        "SELECT other.id, other.watches
         FROM monitors own JOIN monitors other ON other.team = own.team AND other.name = own.name
         WHERE own.id = $1 AND other.id <> $1 AND other.state <> 'running'
             AND other.owners = own.owners AND other.watches <= own.watches",
        id
    )
    .all(tx)
    .await?;
    let mut left = BTreeSet::new();
    for (other, watches) in earlier {
        if watches {
            left.extend(tasks::covered(tx, &other).await?);
        }
        remove(tx, &other).await?;
    }
    for kept in tasks::covered(tx, id).await? {
        left.remove(&kept);
    }
    Ok(left.into_iter().collect())
}

/// Marks those of the tasks that no monitor watches any more. They are due for the next one.
pub(super) async fn abandon(tx: &mut Tx, tasks: Vec<Key>) -> Result<Abandoned> {
    let mut abandoned = Abandoned::new();
    for (contract, server) in tasks {
        let owner = sql!(
            "SELECT owner FROM contracts WHERE id = $1 AND status <> 'retired'",
            contract
        );
        let Some::<String>(owner) = owner.optional(tx).await? else {
            continue;
        };
        let marked = sql!(
            "UPDATE monitor_tasks SET unwatched_at = $3, due_at = $3
             WHERE contract = $1 AND server = $2 AND unwatched_at IS NULL AND NOT EXISTS (
                 SELECT 1 FROM monitor_covers c JOIN monitors m ON m.id = c.monitor
                 WHERE c.contract = $1 AND c.server = $2 AND m.watches = 1 AND m.expires_at IS NOT NULL)",
            contract,
            server,
            tx.now
        );
        if marked.run(tx).await? > 0 {
            health::evaluate(tx, &contract).await?;
            abandoned.entry(owner).or_default().insert(contract);
        }
    }
    Ok(abandoned)
}

async fn tell(tx: &mut Tx, monitor: &Monitor, abandoned: &Abandoned) -> Result<()> {
    let Monitor { name, team, .. } = monitor;
    let summary = format!("found that the monitor {name} has stopped");
    let entry = Entry::new(EventKind::MonitorStopped, summary);
    entry.team(team).record(tx).await?;
    for audience in BTreeSet::from_iter(abandoned.keys().chain([team])) {
        let theirs = (abandoned.iter()).filter(|(owner, _)| audience == team || audience == *owner);
        let ids = theirs.flat_map(|(_, ids)| ids).map(|id| format!("`{id}`"));
        let outcome = match words::list(ids) {
            ids if ids.is_empty() => "No contract is left without a monitor.".to_owned(),
            ids => format!(
                "No other monitor checks {ids}. None of them counts as healthy until it is checked again."
            ),
        };
        let title = format!("The monitor `{name}` of {team} has stopped");
        let last = words::exact_time(monitor.seen_at);
        Notice::new(NoticeKind::MonitorStopped, "", title)
            .text(format!("It was last heard from on {last}."))
            .text(outcome)
            .send(tx, audience)
            .await?;
    }
    Ok(())
}
