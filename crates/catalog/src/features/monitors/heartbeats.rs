//! A monitor says that it lives, hands in what it has done, and takes more.

use std::time::Duration;

use api::{Assignment, Heartbeat};
use store::Json;

use super::{MonitorState, MonitorsArea, expiry, tasks};
use crate::base::access::Action;
use crate::base::db::{Store, Tx};
use crate::base::timers::Timer;
use crate::base::{Actor, Error, Result, clock, input};
use crate::features::accounts;

const LONGEST_LEASE: u32 = 3600;
const MOST_TEAMS: usize = 200;
const MOST_TASKS: usize = 100_000;

/// Returns the teams whose contracts it takes.
fn checked(actor: &Actor, team: &str, beat: &Heartbeat) -> Result<Vec<String>> {
    let mut owners = beat.teams.clone();
    owners.sort();
    owners.dedup();
    owners.extend(owners.is_empty().then(|| team.to_owned()));
    for owner in &owners {
        actor.require(Action::Publish(owner))?;
    }
    let covers = beat.covers.as_deref().unwrap_or_default();
    let (field, message) = if owners.len() > MOST_TEAMS {
        (
            "teams",
            format!("A monitor has {MOST_TEAMS} teams at most."),
        )
    } else if covers.len().max(beat.finished.len()) > MOST_TASKS {
        (
            "covers",
            format!("A monitor has {MOST_TASKS} tasks at most."),
        )
    } else if !(1..=LONGEST_LEASE).contains(&beat.lease_seconds) {
        let message = format!("A lease lasts from 1 to {LONGEST_LEASE} seconds.");
        ("lease_seconds", message)
    } else {
        return Ok(owners);
    };
    Err(Error::invalid(field, message))
}

/// Each publish, release and undo changes the sum or the time.
async fn revision(store: &mut Store, owners: &[String]) -> Result<String> {
    let (count, numbers, last): (i64, Option<i64>, Option<i64>) = sql!(
        "SELECT COUNT(*), CAST(SUM(v.number) AS BIGINT), MAX(v.published_at)
         FROM contracts c JOIN versions v ON v.contract = c.id AND v.state = 'current'
         WHERE c.owner IN [list]"
    )
    .list(owners)
    .one(store)
    .await?;
    let (numbers, last) = (numbers.unwrap_or(0), last.unwrap_or(0));
    Ok(format!("{count}.{numbers}.{last}"))
}

/// Returns whether the monitor is new.
async fn note(
    tx: &mut Tx,
    id: &str,
    team: &str,
    owners: &[String],
    beat: &Heartbeat,
) -> Result<bool> {
    let known = sql!("SELECT team FROM monitors WHERE id = $1", id);
    let known: Option<String> = known.optional(tx).await?;
    match &known {
        Some(other) if other != team => {
            let message = format!("This monitor belongs to {other}. Choose another id.");
            return Err(Error::Conflict(message));
        }
        Some(_) => {}
        None => {
            for owner in owners {
                accounts::team(tx, owner).await?;
            }
        }
    }
    // One that stops keeps its cover for a lease, so that a restart changes no health.
    let (state, lasts) = match (beat.stopping, beat.once) {
        (false, _) => (MonitorState::Running, beat.lease_seconds),
        (true, false) => (MonitorState::Stopped, beat.lease_seconds),
        (true, true) => (
            MonitorState::Finished,
            beat.back_within_seconds.unwrap_or(0),
        ),
    };
    let expires_at = clock::after(tx.now, Duration::from_secs(lasts.into()));
    sql!(
        "INSERT INTO monitors (id, team, name, version, owners, state, watches, without_connection,
             started_at, seen_at, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9, $10)
         ON CONFLICT (id) DO UPDATE
         SET owners = excluded.owners, state = excluded.state, seen_at = excluded.seen_at,
             without_connection = excluded.without_connection, expires_at = excluded.expires_at",
        id,
        team,
        input::line("name", &beat.name, 200)?,
        input::optional_line("version", Some(&beat.version), 50)?.unwrap_or_default(),
        Json(owners),
        state,
        !beat.once || beat.back_within_seconds.is_some(),
        i64::from(beat.without_connection),
        tx.now,
        expires_at
    )
    .run(tx)
    .await?;
    Timer::Monitor.set(tx, id, Some(expires_at)).await?;
    Ok(known.is_none())
}

impl MonitorsArea<'_> {
    /// A heartbeat that is sent again, since its answer was lost, does no harm.
    pub async fn heartbeat(self, actor: &Actor, id: &str, beat: &Heartbeat) -> Result<Assignment> {
        let team = actor.acting_team(None)?;
        let owners = checked(actor, &team, beat)?;
        let id = &input::url_segment("id", id, 100)?;
        let revision = revision(&mut self.db.read().await?, &owners).await?;

        let mut write = self.db.write(actor).await?;
        let tx = &mut write;
        let is_new = note(tx, id, &team, &owners, beat).await?;
        for finished in &beat.finished {
            tasks::finish(tx, id, finished).await?;
        }
        let holding = if beat.stopping {
            &[][..]
        } else {
            &beat.holding
        };
        tasks::release(tx, id, holding).await?;
        if let Some(covers) = &beat.covers {
            let mut dropped = tasks::cover(tx, id, &team, &owners, covers).await?;
            dropped.extend(expiry::replace_predecessors(tx, id).await?);
            expiry::abandon(tx, dropped).await?;
        }
        let (leases, next) = match beat.stopping {
            true => (Vec::new(), None),
            false => tasks::lease(tx, id, beat).await?,
        };
        let next_in_millis = next.map(|due| clock::between(tx.now, due).as_millis() as u64);
        write.commit().await?;
        Ok(Assignment {
            leases,
            next_in_millis,
            teams: owners,
            revision,
            is_new,
        })
    }
}
