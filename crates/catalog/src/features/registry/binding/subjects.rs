//! Which subject is bound to which contract.

use std::collections::BTreeSet;

use contract::{Contract, Status};
use formats::registry::binding;

use super::overlays::fingerprint;
use crate::base::audit::EventKind;
use crate::base::contracts::{self, Current, Overlay, Transition};
use crate::base::db::{Store, Tx};
use crate::base::{Error, Result, words};
use crate::features::readers::has_unclaimed;
use crate::features::registry::reading::{Shown, find_version};
use crate::features::registry::subjects::{self, Subject};
use crate::features::registry::{Which, deleting};
use crate::features::subscriptions;

/// A retired contract binds nothing.
pub(crate) fn bound_by(model: &Contract) -> BTreeSet<&str> {
    match model.status {
        Status::Retired => BTreeSet::new(),
        _ => binding::subjects(model),
    }
}

/// The subjects that a document binds and the current version does not.
pub(crate) fn newly_bound<'a>(model: &'a Contract, current: Option<&Current>) -> BTreeSet<&'a str> {
    let mut subjects = bound_by(model);
    if let Some(current) = current {
        let old = bound_by(&current.model);
        subjects.retain(|subject| !old.contains(subject));
    }
    subjects
}

/// The other teams that the contract has promised something, and a word for its unclaimed readers.
pub(crate) async fn dependants(store: &mut Store, current: &Current) -> Result<Vec<String>> {
    let mut teams = subscriptions::teams(store, &current.id).await?;
    teams.retain(|team| *team != current.owner && !current.is_draft());
    if !current.is_draft() && has_unclaimed(store, &current.id).await? {
        teams.push("unclaimed readers".to_owned());
    }
    Ok(teams)
}

/// Why a contract of this owner cannot bind it.
fn refusal_to_bind(subject: &Subject, id: &str, owner: &str) -> Option<String> {
    let name = &subject.name;
    match (&subject.contract, &subject.owner) {
        (Some(other), _) if other != id => Some(format!(
            "The subject `{name}` is bound to the contract `{other}` already."
        )),
        (None, Some(team)) if team != owner => Some(format!(
            "The subject `{name}` belongs to {team}, and only that team's contracts can bind it."
        )),
        _ => subjects::require_valid_name(name)
            .err()
            .map(|e| e.to_string()),
    }
}

pub(crate) async fn require_free(
    store: &mut Store,
    owner: &str,
    model: &Contract,
    current: Option<&Current>,
) -> Result<()> {
    for name in newly_bound(model, current) {
        let subject = Subject::get(store, name).await?;
        if let Some(refusal) = refusal_to_bind(&subject, &model.id, owner) {
            return Err(Error::invalid("document", refusal));
        }
    }
    Ok(())
}

pub(crate) async fn follow_version(tx: &mut Tx, transition: &Transition<'_>) -> Result<()> {
    match transition.either(|model| !binding::subjects(model).is_empty()) {
        true => sync(tx, transition.new).await,
        false => Ok(()),
    }
}

/// Binds what the current version names, for its owner, and lets go of the rest.
pub(crate) async fn sync(tx: &mut Tx, current: &Current) -> Result<()> {
    let Current { id, owner, .. } = current;
    let named = bound_by(&current.model);
    let bound: Vec<String> = sql!("SELECT name FROM registry_subjects WHERE contract = $1", id)
        .all(tx)
        .await?;
    for name in bound.iter().filter(|name| !named.contains(name.as_str())) {
        let mut subject = Subject::get(tx, name).await?;
        let summary = format!("unbound the subject `{name}`");
        subject
            .record(tx, EventKind::SubjectUnbound, summary)
            .await?;
        subject.contract = None;
        subject.time_none(tx.now);
        subject.save(tx).await?;
        subjects::settle(tx, name).await?;
    }
    for name in named {
        let mut subject = Subject::get(tx, name).await?;
        // Two contracts from before there was a registry may name one subject. The first has it.
        if refusal_to_bind(&subject, id, owner).is_some() {
            continue;
        }
        let is_new = subject.contract.replace(id.clone()).is_none();
        subject.owner = Some(owner.clone());
        subject.time_none(tx.now);
        subject.save(tx).await?;
        if is_new {
            let summary = format!("bound the subject `{name}`");
            subject.record(tx, EventKind::SubjectBound, summary).await?;
        }
    }
    Ok(())
}

/// An undo needs no notice, so it cannot let go of a subject. A schema that came with the undone
/// publish is soft-deleted, or producers could go on using it unasked.
pub(crate) async fn before_undo(tx: &mut Tx, current: &Current, restored: &str) -> Result<()> {
    let model = contracts::load(tx, restored).await?;
    let (bound, kept) = (bound_by(&current.model), bound_by(&model));
    if let Some(name) = bound.difference(&kept).next() {
        let teams = dependants(tx, current).await?;
        if !teams.is_empty() {
            return Err(Error::Conflict(format!(
                "An undo would unbind the subject `{name}` without asking {}. Publish that as a new version instead.",
                words::list(teams)
            )));
        }
    }
    if let Some(why) = outdated(tx, current, &model, restored).await? {
        return Err(Error::Conflict(format!(
            "{why} Publish a corrected version instead."
        )));
    }
    for name in bound {
        let overlay = Overlay::of(tx, &current.digest).await?;
        if overlay.fingerprint(name) == Overlay::of(tx, restored).await?.fingerprint(name) {
            continue;
        }
        let versions: Vec<i64> = sql!(
            "SELECT version FROM registry_versions
             WHERE subject = $1 AND publish = $2 AND deleted = 0 AND $3 =
                 (SELECT contract FROM registry_subjects WHERE name = $1)
             ORDER BY version",
            name,
            current.number,
            current.id
        )
        .all(tx)
        .await?;
        deleting::soft_delete(tx, name, &versions).await?;
        subjects::settle(tx, name).await?;
        for version in versions {
            let summary = format!("deleted version {version} of the subject `{name}`");
            let subject = Subject::get(tx, name).await?;
            subject
                .record(tx, EventKind::SchemaDeleted, summary)
                .await?;
        }
    }
    Ok(())
}

/// Why a stored document cannot bind the subjects that it names, as things stand now.
pub(crate) async fn outdated(
    store: &mut Store,
    current: &Current,
    model: &Contract,
    digest: &str,
) -> Result<Option<String>> {
    for name in newly_bound(model, Some(current)) {
        let subject = Subject::get(store, name).await?;
        if let Some(refusal) = refusal_to_bind(&subject, &current.id, &current.owner) {
            return Ok(Some(refusal));
        }
        let latest = find_version(store, name, Which::Latest, Shown::Live).await?;
        let latest =
            latest.map(|own| fingerprint(&own.schema.normal_fingerprint, &own.schema.annotations));
        if latest.as_deref() != Overlay::of(store, digest).await?.fingerprint(name) {
            return Ok(Some(format!(
                "The subject `{name}` has another schema by now."
            )));
        }
    }
    Ok(None)
}
