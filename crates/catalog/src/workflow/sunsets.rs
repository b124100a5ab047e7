//! The end of an old version's migration window, and the sunset dates of deprecated fields.

use contract::Contract;
use jiff::Timestamp;

use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::{Current, Transition};
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::timers::Timer;
use crate::base::{Result, words};
use crate::features::subscriptions;

/// Each field's sunset as the start of its day in UTC.
fn field_sunsets(model: &Contract) -> Vec<(String, Timestamp)> {
    let start = |day: jiff::civil::Date| format!("{day}T00:00:00Z").parse().ok();
    let fields = model.fields().into_iter();
    fields
        .filter_map(|at| Some((at.path, start(at.field.sunset?)?)))
        .collect()
}

pub(crate) async fn follow_version(tx: &mut Tx, transition: &Transition<'_>) -> Result<()> {
    let new = transition.new;
    if transition.old.is_none() && next_of_fields(&new.model, tx.now).is_none() {
        return Ok(());
    }
    schedule(tx, new).await
}

fn next_of_fields(model: &Contract, now: Timestamp) -> Option<Timestamp> {
    let times = field_sunsets(model).into_iter().map(|(_, at)| at);
    times.filter(|at| *at > now).min()
}

async fn schedule(tx: &mut Tx, current: &Current) -> Result<()> {
    let version: Option<Timestamp> = sql!(
        "SELECT MIN(sunset_at) FROM versions WHERE contract = $1 AND state = 'deprecated'",
        current.id
    )
    .one(tx)
    .await?;
    let field = next_of_fields(&current.model, tx.now);
    let next = field.into_iter().chain(version).min();
    Timer::Sunset.set(tx, &current.id, next).await
}

pub(crate) async fn on_timer(tx: &mut Tx, id: &str, due: Timestamp) -> Result<()> {
    let current = Current::get(tx, id).await?;
    retire_versions(tx, &current).await?;
    let subscriptions = subscriptions::all(tx, id).await?;
    for (path, at) in field_sunsets(&current.model) {
        if at < due || at > tx.now {
            continue;
        }
        let readers = subscriptions.iter().filter(|s| s.reads(&path));
        let mut told: Vec<String> = readers.map(|s| s.team.clone()).collect();
        told.push(current.owner.clone());
        let title = format!("`{path}` in {} has reached its sunset", current.title());
        Notice::new(NoticeKind::Sunset, id, title)
            .text("Removing it is still a breaking change: the teams that read it will be asked.")
            .send_all(tx, told)
            .await?;
    }
    schedule(tx, &current).await
}

async fn retire_versions(tx: &mut Tx, current: &Current) -> Result<()> {
    let ended: Vec<(String, i64)> = sql!(
        "UPDATE versions SET state = 'retired'
         WHERE contract = $1 AND state = 'deprecated' AND sunset_at <= $2 RETURNING version, line",
        current.id,
        tx.now
    )
    .all(tx)
    .await?;
    for (version, line) in ended {
        let subscriptions = subscriptions::all(tx, &current.id).await?;
        let behind = subscriptions.iter().filter(|s| s.line == Some(line));
        let mut told: Vec<String> = behind.map(|s| s.team.clone()).collect();
        told.dedup();
        let who = match told.as_slice() {
            [] => "No team is still on it.".to_owned(),
            teams => format!("Still on it: {}.", words::list(teams)),
        };
        told.push(current.owner.clone());
        Entry::new(
            EventKind::VersionRetired,
            format!("retired {version} at the end of its migration window"),
        )
        .contract(&current.id)
        .record(tx)
        .await?;
        let title = format!("{} {version} is no longer supported", current.title());
        Notice::new(NoticeKind::Sunset, &current.id, title)
            .text(format!("The current version is {}. {who}", current.version))
            .send_all(tx, told)
            .await?;
    }
    Ok(())
}
