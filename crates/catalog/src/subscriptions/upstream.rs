//! A contract's `upstream` list subscribes its owner.

use std::collections::BTreeSet;

use super::subscribe::{self, Terms};
use super::{SUBSCRIPTIONS, Subscription};
use crate::Result;
use crate::contracts::Current;
use crate::store::Tx;

/// Longer than any id that can be published.
const TOO_LONG: usize = 1024;

/// Brings the links and the owner's subscriptions in line with the current version.
pub(crate) async fn sync(tx: &mut Tx, current: &Current) -> Result<()> {
    let is_retired = current.model.status == contract::Status::Retired;
    let listed = current.model.upstream.iter();
    let wanted: BTreeSet<&String> = listed
        .filter(|id| !is_retired && **id != current.id && id.len() < TOO_LONG)
        .collect();
    let linked: Vec<String> = sql!(
        "SELECT upstream FROM upstreams WHERE contract = $1",
        current.id
    )
    .all(tx)
    .await?;
    for upstream in linked.iter().filter(|id| !wanted.contains(id)) {
        sql!(
            "DELETE FROM upstreams WHERE contract = $1 AND upstream = $2",
            current.id,
            upstream
        )
        .run(tx)
        .await?;
        if let Some(subscription) = made_by(tx, upstream, &current.id).await? {
            subscribe::end(tx, &subscription).await?;
        }
    }
    for upstream in wanted.into_iter().filter(|id| !linked.contains(id)) {
        sql!(
            "INSERT INTO upstreams (contract, upstream) VALUES ($1, $2)",
            current.id,
            upstream
        )
        .run(tx)
        .await?;
        if let Some(upstream) = Current::find(tx, upstream).await? {
            start(tx, &upstream, &current.id, &current.owner, None).await?;
        }
    }
    Ok(())
}

/// Subscribes those who listed a contract before it was first published.
pub(crate) async fn adopt(tx: &mut Tx, new: &Current) -> Result<()> {
    let waiting: Vec<(String, String)> = sql!(
        "SELECT c.id, c.owner FROM upstreams u JOIN contracts c ON c.id = u.contract
         WHERE u.upstream = $1",
        new.id
    )
    .all(tx)
    .await?;
    for (downstream, owner) in waiting {
        start(tx, new, &downstream, &owner, None).await?;
    }
    Ok(())
}

/// The subscriptions that a contract made go to its new owner.
pub(crate) async fn hand_over(tx: &mut Tx, downstream: &Current, owner: &str) -> Result<()> {
    for upstream in &downstream.model.upstream {
        if let Some(old) = made_by(tx, upstream, &downstream.id).await? {
            subscribe::end(tx, &old).await?;
            let upstream = Current::get(tx, upstream).await?;
            start(tx, &upstream, &downstream.id, owner, Some(old)).await?;
        }
    }
    Ok(())
}

async fn made_by(tx: &mut Tx, upstream: &str, downstream: &str) -> Result<Option<Subscription>> {
    let text = format!("{SUBSCRIPTIONS} WHERE s.contract = $1 AND s.downstream = $2");
    sql!(text, upstream, downstream).optional(tx).await
}

/// It is named after the downstream contract. One that the team made under that name stays.
async fn start(
    tx: &mut Tx,
    upstream: &Current,
    downstream: &str,
    team: &str,
    like: Option<Subscription>,
) -> Result<()> {
    if subscribe::find(tx, &upstream.id, team, downstream)
        .await?
        .is_some()
    {
        return Ok(());
    }
    let (purpose, fields, version) = match like {
        Some(old) => (old.purpose, old.fields, old.version),
        None => (
            format!("The contract `{downstream}` is built from it."),
            Vec::new(),
            upstream.version.clone(),
        ),
    };
    let terms = Terms {
        purpose,
        fields,
        version,
        downstream: Some(downstream.to_owned()),
    };
    subscribe::start(tx, upstream, team, downstream, &terms)
        .await
        .map(drop)
}
