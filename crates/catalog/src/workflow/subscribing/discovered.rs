//! Keeps a subscription for each standing reader that has a team. A declared subscription is never
//! touched: what a reader of its name reads beyond it gets a discovered one beside it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use api::SubscriptionOrigin;
use jiff::Timestamp;
use store::{Insert, Json};

use super::{lapsed_objections, lost_readers};
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::{Current, Renames};
use crate::base::db::Tx;
use crate::base::proposals::open_proposals;
use crate::base::timers::Timer;
use crate::base::{Result, words};
use crate::features::personal_data::access;
use crate::features::readers::{Batch, NAMES_AT_ONCE, ReaderState, Teams};
use crate::features::subscriptions::{self, Subscription, uncovered, union};
use crate::workflow::proposals;

const SUBSCRIPTIONS: Insert = Insert::into(
    "subscriptions",
    "id, contract, team, name, reader, purpose, fields, version, url, last_read_at, origin,
     created_at, confirmed_at",
);

/// What a team's readers of one name come to.
#[derive(Default)]
struct Wanted {
    /// `None` if none of them stands.
    fields: Option<Vec<String>>,
    url: Option<String>,
    purpose: Option<String>,
    last_read_at: Option<Timestamp>,
}

fn wanted(batch: &Batch) -> BTreeMap<(String, String), Wanted> {
    let mut all: BTreeMap<_, Wanted> = BTreeMap::new();
    for row in &batch.rows {
        let Some(team) = &row.team else { continue };
        let own = all.entry((team.clone(), row.name.clone())).or_default();
        own.last_read_at = own.last_read_at.max(row.last_read_at);
        own.purpose = own.purpose.take().or_else(|| row.purpose.clone());
        if row.state == ReaderState::Subscribed {
            own.fields = Some(union(
                own.fields.as_ref().unwrap_or(&row.fields),
                &row.fields,
            ));
            own.url = own.url.take().or_else(|| row.url.clone());
        }
    }
    all
}

/// The subscriptions that a batch has started, changed and ended.
#[derive(Default)]
struct Changes {
    started: Vec<String>,
    changed: Vec<Subscription>,
    ended: Vec<Subscription>,
    teams: BTreeSet<String>,
}

/// Judges and stores the readers, with all that follows from them.
pub(crate) async fn settle(
    tx: &mut Tx,
    current: &Current,
    teams: &Teams,
    batch: &mut Batch,
) -> Result<()> {
    batch.judge(teams, &current.owner, tx.now);
    let changes_unclaimed = batch.changes_unclaimed();
    batch.save(tx).await?;
    Box::pin(lost_readers::tell(tx, current, teams, batch)).await?;
    let changes = sync(tx, current, batch).await?;
    let quoted = |name: &String| format!("`{name}`");
    let names = |all: &[Subscription]| words::list(all.iter().map(|own| quoted(&own.name)));
    let parts = [
        ("now asks", words::list(changes.started.iter().map(quoted))),
        ("updates", names(&changes.changed)),
        ("no longer asks", names(&changes.ended)),
    ];
    let parts = parts.iter().filter(|(_, names)| !names.is_empty());
    let parts = parts.map(|(verb, names)| format!("{verb} {names}"));
    let unclaimed = changes_unclaimed.then(|| "has other unclaimed readers".to_owned());
    let parts = Vec::from_iter(parts.chain(unclaimed));
    if parts.is_empty() {
        return Ok(());
    }
    let summary = format!("changed its discovered readers: it {}", parts.join("; "));
    let entry = Entry::new(EventKind::ReadersChanged, summary);
    entry.contract(&current.id).record(tx).await?;
    if changes.teams.is_empty() {
        return Ok(());
    }
    access::sync(tx, current, None, &Renames::of(&[])).await?;
    if open_proposals(tx, &current.id).await?.is_empty() {
        return Ok(());
    }
    for team in &changes.teams {
        let mut before = changes.changed.iter().chain(&changes.ended);
        match before.find(|own| own.team == *team) {
            Some(before) => lapsed_objections::after_change(tx, before).await?,
            None => proposals::refresh_all(tx, &current.id, Some(team)).await?,
        }
    }
    Ok(())
}

async fn sync(tx: &mut Tx, current: &Current, batch: &Batch) -> Result<Changes> {
    let stored = subscriptions::for_readers(tx, &current.id, &batch.names).await?;
    let mut taken = HashSet::new();
    let mut discovered = BTreeMap::new();
    let mut declared: HashMap<_, Vec<&Subscription>> = HashMap::new();
    for own in &stored {
        taken.insert((own.team.clone(), own.name.clone()));
        let reader = own.reader.as_ref().unwrap_or(&own.name);
        let key = (own.team.clone(), reader.clone());
        match own.origin {
            SubscriptionOrigin::Declared => declared.entry(key).or_default().push(own),
            // That of another reader may have the name of one of these.
            _ if batch.names.binary_search(reader).is_err() => {}
            SubscriptionOrigin::Discovered => drop(discovered.insert(key, own)),
        }
    }
    let (mut changes, mut rows) = (Changes::default(), Vec::new());
    for (key, wanted) in wanted(batch) {
        let mut fields = wanted.fields;
        for own in declared.get(&key).into_iter().flatten() {
            fields = fields.and_then(|fields| uncovered(&fields, &own.fields));
            if own.last_read_at < wanted.last_read_at {
                let update = "UPDATE subscriptions SET last_read_at = $2 WHERE id = $1";
                sql!(update, own.id, wanted.last_read_at).run(tx).await?;
            }
        }
        let Some(fields) = fields else { continue };
        let (purpose, (team, reader)) = (wanted.purpose.unwrap_or_default(), &key);
        let Some(own) = discovered.remove(&key) else {
            let name = free_name(tx, current, &mut taken, &key).await?;
            let id = tx.next_number("subscriptions").await?;
            rows.push(row![
                id,
                current.id,
                team,
                name,
                reader,
                purpose,
                Json(fields),
                current.version,
                wanted.url,
                wanted.last_read_at,
                SubscriptionOrigin::Discovered,
                tx.now,
                tx.now
            ]);
            changes.started.push(name);
            changes.teams.insert(team.clone());
            continue;
        };
        let differs = (&own.fields, &own.purpose) != (&fields, &purpose);
        if differs || (&own.url, own.last_read_at) != (&wanted.url, wanted.last_read_at) {
            sql!(
                "UPDATE subscriptions SET fields = $2, purpose = $3, url = $4, last_read_at = $5
                 WHERE id = $1",
                own.id,
                Json(fields),
                purpose,
                wanted.url,
                wanted.last_read_at
            )
            .run(tx)
            .await?;
        }
        if differs {
            changes.changed.push(own.clone());
            changes.teams.insert(team.clone());
        }
    }
    for own in discovered.into_values() {
        access::end(tx, own.id).await?;
        let delete = sql!("DELETE FROM subscriptions WHERE id = $1", own.id);
        delete.run(tx).await?;
        changes.teams.insert(own.team.clone());
        changes.ended.push(own.clone());
    }
    tx.insert_now(&SUBSCRIPTIONS, rows).await?;
    Ok(changes)
}

/// `taken` knows of every subscription that has a reader's own name.
async fn free_name(
    tx: &mut Tx,
    current: &Current,
    taken: &mut HashSet<(String, String)>,
    (team, reader): &(String, String),
) -> Result<String> {
    let (mut name, mut tries) = (reader.clone(), 0);
    while !taken.insert((team.clone(), name.clone()))
        || (tries > 0
            && subscriptions::find(tx, &current.id, team, &name)
                .await?
                .is_some())
    {
        tries += 1;
        name = match tries {
            1 => format!("{reader} (discovered)"),
            _ => format!("{reader} (discovered {tries})"),
        };
    }
    Ok(name)
}

/// Judges the readers of these names anew.
pub(crate) async fn review(tx: &mut Tx, contract: &str, names: &[String]) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let (current, teams) = (Current::get(tx, contract).await?, Teams::load(tx).await?);
    for some in names.chunks(NAMES_AT_ONCE) {
        let mut batch = Batch::load(tx, contract, some.to_vec()).await?;
        Box::pin(settle(tx, &current, &teams, &mut batch)).await?;
    }
    Ok(())
}

/// A declared subscription that readers of this name may rest on has started, changed or ended.
pub(super) async fn follow_declared(tx: &mut Tx, contract: &str, reader: &str) -> Result<()> {
    let text = "SELECT name FROM readers WHERE contract = $1 AND name = $2 LIMIT 1";
    let names: Vec<String> = sql!(text, contract, reader).all(tx).await?;
    Box::pin(review(tx, contract, &names)).await
}

/// The former owner's reads count from now on, and the new owner's do not.
pub(crate) async fn follow_transfer(tx: &mut Tx, contract: &str) -> Result<()> {
    let text = "SELECT DISTINCT name FROM readers WHERE contract = $1";
    let names: Vec<String> = sql!(text, contract).all(tx).await?;
    Box::pin(review(tx, contract, &names)).await
}

/// Some of the contract's readers or their fields may have lapsed.
pub(crate) async fn on_timer(tx: &mut Tx, contract: &str) -> Result<()> {
    let names: Vec<String> = sql!(
        "SELECT name FROM readers WHERE contract = $1 AND due_at <= $2 LIMIT $3",
        contract,
        tx.now,
        NAMES_AT_ONCE as i64
    )
    .all(tx)
    .await?;
    review(tx, contract, &names).await?;
    let next = "SELECT due_at FROM readers WHERE contract = $1 ORDER BY due_at LIMIT 1";
    let next = sql!(next, contract).optional(tx).await?;
    Timer::Readers.set(tx, contract, next).await
}

/// A team's `database_users` have changed. Goes on with the readers whose id is above `after`.
pub(crate) async fn match_logins(tx: &mut Tx, after: i64) -> Result<()> {
    let rows: Vec<(i64, String, String)> = sql!(
        "SELECT id, contract, name FROM readers
         WHERE id > $1 AND kind IN ('user', 'consumer_group', 'view') ORDER BY id LIMIT $2",
        after,
        NAMES_AT_ONCE as i64
    )
    .all(tx)
    .await?;
    if let Some((last, ..)) = rows.get(NAMES_AT_ONCE - 1) {
        let now = Some(tx.now);
        Timer::ReaderLogins.set(tx, &last.to_string(), now).await?;
    }
    let mut contracts: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (_, contract, name) in rows {
        contracts.entry(contract).or_default().push(name);
    }
    for (contract, names) in contracts {
        review(tx, &contract, &names).await?;
    }
    Ok(())
}
