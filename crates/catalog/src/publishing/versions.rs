//! Making a version current, and everything that follows from it.

use contract::{Change, Contract, Level};

use crate::audit::Entry;
use crate::contracts::{Current, Submission, VersionState, sunsets};
use crate::health::{self, HealthState};
use crate::registry::binding;
use crate::store::{Json, Tx};
use crate::subscriptions::{self, Renames, upstream};
use crate::{Result, clock, personal_data, proposals};

pub(crate) struct NewVersion<'a> {
    pub(crate) digest: &'a str,
    pub(crate) model: &'a Contract,
    pub(crate) version: &'a str,
    pub(crate) changes: &'a [Change],
    pub(crate) proposal: Option<i64>,
    pub(crate) emergency: Option<&'a str>,
}

/// Creates the contract and returns its first version.
pub(super) async fn first(tx: &mut Tx, owner: &str, submission: &Submission) -> Result<String> {
    let model = &submission.model;
    let version = contract::version::first(model.version.as_deref());
    submission.store(tx).await?;
    sql!(
        "INSERT INTO contracts (id, owner, title, status, health, health_since, folded_id)
         VALUES ($1, $2, $3, $4, $5, $6, $7)",
        model.id,
        owner,
        model.title(),
        model.status.as_str(),
        HealthState::Unknown,
        tx.now,
        model.id.to_lowercase()
    )
    .run(tx)
    .await?;
    let new = NewVersion {
        digest: &submission.digest,
        model,
        version: &version,
        changes: &[],
        proposal: None,
        emergency: None,
    };
    insert(tx, &new, 1, None).await?;
    Entry::new(
        "contract.published",
        format!("published {version} for {owner}"),
    )
    .team(owner)
    .contract(&model.id)
    .record(tx)
    .await?;
    let current = Current {
        id: model.id.clone(),
        owner: owner.to_owned(),
        offered_to: None,
        number: 1,
        version: version.clone(),
        line: 1,
        digest: submission.digest.clone(),
        model: model.clone(),
        is_new: true,
    };
    follow(tx, &current, &Renames::of(&[])).await?;
    upstream::adopt(tx, &current).await?;
    Ok(version)
}

/// The caller has decided that this may happen, has recorded it and has told the teams.
pub(crate) async fn make_current(tx: &mut Tx, old: &Current, new: NewVersion<'_>) -> Result<()> {
    let major = contract::version::major;
    let has_new_major =
        major(new.version) != new.version && major(new.version) != major(&old.version);
    let breaks = new
        .changes
        .iter()
        .any(|change| change.level == Level::Breaking);
    let starts_line = !old.is_draft() && (breaks || has_new_major);
    let sunset_at = starts_line.then(|| clock::after(tx.now, old.model.policy.migration_window));
    sql!(
        "UPDATE versions SET state = $3, sunset_at = $4 WHERE contract = $1 AND number = $2",
        old.id,
        old.number,
        if starts_line {
            VersionState::Deprecated
        } else {
            VersionState::Retired
        },
        sunset_at
    )
    .run(tx)
    .await?;
    let mut line = old.line;
    if starts_line {
        // Past the line of an undone version too, which a subscription may still name.
        line = sql!(
            "SELECT MAX(line) + 1 FROM versions WHERE contract = $1",
            old.id
        )
        .one(tx)
        .await?;
    }
    insert(tx, &new, line, Some(old.number)).await?;
    settle(tx, &old.id, &Renames::of(new.changes)).await
}

async fn insert(tx: &mut Tx, new: &NewVersion<'_>, line: i64, replaces: Option<i64>) -> Result<()> {
    sql!(
        "INSERT INTO versions (contract, number, version, revision, line, digest, state, replaces,
             changes, proposal, emergency_reason, published_by, published_at)
         VALUES ($1, (SELECT COALESCE(MAX(number), 0) + 1 FROM versions WHERE contract = $1),
             $2, (SELECT COUNT(*) + 1 FROM versions WHERE contract = $1 AND version = $2),
             $3, $4, 'current', $5, $6, $7, $8, $9, $10)",
        new.model.id,
        new.version,
        line,
        new.digest,
        replaces,
        Json(new.changes),
        new.proposal,
        new.emergency,
        tx.actor.name,
        tx.now
    )
    .run(tx)
    .await
    .map(drop)
}

/// Brings everything that depends on the current version up to date.
pub(super) async fn settle(tx: &mut Tx, id: &str, renames: &Renames) -> Result<()> {
    let current = Current::get(tx, id).await?;
    sql!(
        "UPDATE contracts SET title = $2, status = $3 WHERE id = $1",
        id,
        current.title(),
        current.model.status.as_str()
    )
    .run(tx)
    .await?;
    subscriptions::follow(tx, id, renames).await?;
    follow(tx, &current, renames).await?;
    Box::pin(binding::carry_over(tx, &current)).await?;
    proposals::refresh_all(tx, id, None).await
}

/// The part of [`settle`] that a first version needs too.
async fn follow(tx: &mut Tx, current: &Current, renames: &Renames) -> Result<()> {
    upstream::sync(tx, current).await?;
    if !current.is_new || current.model.data_product.is_some() {
        crate::products::follow(tx, &current.id, &current.model).await?;
    }
    personal_data::sync(tx, current, renames).await?;
    health::index_tables(tx, current).await?;
    crate::glossary::index_meanings(tx, current).await?;
    if !current.is_new {
        health::evaluate(tx, &current.id).await?;
    }
    sunsets::schedule(tx, current).await?;
    binding::sync(tx, current).await
}
