//! Making a version current, and everything that follows from it.

mod rebase;

use api::HealthState;
use contract::{Change, Contract, Level};
use store::Json;

use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::{Current, Renames, Submission, Transition, VersionState};
use crate::base::db::Tx;
use crate::base::{Result, clock};
use crate::features::coverage::Outline;
use crate::features::glossary::{self, MeaningRows};
use crate::features::registry::binding;
use crate::features::{
    field_lineage, health, monitors, personal_data, products, readers, subscriptions,
};
use crate::workflow::proposals::{self, Details};
use crate::workflow::subscribing::upstream;
use crate::workflow::sunsets;

pub(crate) struct NewVersion<'a> {
    pub(crate) digest: &'a str,
    pub(crate) model: &'a Contract,
    pub(crate) version: &'a str,
    pub(crate) changes: &'a [Change],
    pub(crate) proposal: Option<i64>,
    pub(crate) emergency: Option<&'a str>,
    pub(crate) notes: Option<&'a str>,
}

/// Creates the contract and returns its first version.
pub(crate) async fn first(
    tx: &mut Tx,
    owner: &str,
    submission: &Submission,
    details: &Details,
) -> Result<String> {
    let model = &submission.model;
    let version = contract::version::first(model.version.as_deref());
    let meanings = MeaningRows::of(model);
    let outline = Outline::of(model);
    submission.store(tx).await?;
    sql!(
        "INSERT INTO contracts (id, owner, title, status, health, health_since, folded_id, meanings,
             domain, has_purpose, undescribed_fields)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
        model.id,
        owner,
        model.title(),
        model.status.as_str(),
        HealthState::Unknown,
        tx.now,
        model.id.to_lowercase(),
        meanings.hash,
        outline.domain,
        outline.has_purpose,
        outline.undescribed_fields
    )
    .run(tx)
    .await?;
    meanings.insert(tx).await?;
    let new = NewVersion {
        digest: &submission.digest,
        model,
        version: &version,
        changes: &[],
        proposal: None,
        emergency: None,
        notes: details.notes.as_deref(),
    };
    insert(tx, &new, 1, None).await?;
    Entry::new(
        EventKind::ContractPublished,
        format!("published {version} for {owner}"),
    )
    .team(owner)
    .contract(&model.id)
    .comment(details.reason.as_deref())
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
    };
    let transition = Transition {
        old: None,
        new: &current,
        renames: &Renames::of(&[]),
    };
    follow(tx, &transition).await?;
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
    after_replacing(tx, old, &Renames::of(new.changes).within(&old.model)).await
}

async fn insert(tx: &mut Tx, new: &NewVersion<'_>, line: i64, replaces: Option<i64>) -> Result<()> {
    sql!(
        "INSERT INTO versions (contract, number, version, revision, line, digest, state, replaces,
             changes, proposal, emergency_reason, published_by, published_at, notes)
         VALUES ($1, (SELECT COALESCE(MAX(number), 0) + 1 FROM versions WHERE contract = $1),
             $2, (SELECT COUNT(*) + 1 FROM versions WHERE contract = $1 AND version = $2),
             $3, $4, 'current', $5, $6, $7, $8, $9, $10, $11)",
        new.model.id,
        new.version,
        line,
        new.digest,
        replaces,
        Json(new.changes),
        new.proposal,
        new.emergency,
        tx.actor.name,
        tx.now,
        new.notes
    )
    .run(tx)
    .await
    .map(drop)
}

/// Call it when the row of another version has taken the place of `old`.
pub(crate) async fn after_replacing(tx: &mut Tx, old: &Current, renames: &Renames) -> Result<()> {
    let id = &old.id;
    let current = Current::get(tx, id).await?;
    let outline = Outline::of(&current.model);
    sql!(
        "UPDATE contracts SET title = $2, status = $3, domain = $4, has_purpose = $5,
             undescribed_fields = $6
         WHERE id = $1 AND (title <> $2 OR status <> $3 OR domain <> $4 OR has_purpose <> $5
             OR COALESCE(undescribed_fields, -1) <> $6)",
        id,
        current.title(),
        current.model.status.as_str(),
        outline.domain,
        outline.has_purpose,
        outline.undescribed_fields
    )
    .run(tx)
    .await?;
    let transition = Transition {
        old: Some(old),
        new: &current,
        renames,
    };
    follow(tx, &transition).await
}

/// Everything that follows a new version, be it the first, a later one, or one restored by an undo.
/// Subscriptions come before what reads them, and the open proposals last, since they read it all.
async fn follow(tx: &mut Tx, transition: &Transition<'_>) -> Result<()> {
    subscriptions::choices::follow_version(tx, transition).await?;
    readers::follow_version(tx, transition).await?;
    proposals::objections::follow_version(tx, transition).await?;
    upstream::follow_version(tx, transition).await?;
    products::follow_version(tx, transition).await?;
    binding::follow_version(tx, transition).await?;
    field_lineage::follow_version(tx, transition).await?;
    personal_data::follow_version(tx, transition).await?;
    health::follow_version(tx, transition).await?;
    monitors::follow_version(tx, transition).await?;
    glossary::follow_version(tx, transition).await?;
    sunsets::follow_version(tx, transition).await?;
    upstream::adopt(tx, transition).await?;
    rebase::follow_version(tx, transition).await
}
