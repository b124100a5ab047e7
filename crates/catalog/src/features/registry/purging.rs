//! Taking a value out of a subject's schemas and settings. Every id keeps its meaning.

use std::collections::BTreeSet;

use contract::redact::Sought;
use formats::registry::purging::{self, Needed};
use store::Json;

use super::purged;
use super::settings::Defaults;
use super::subjects::Subject;
use super::{Error as Refusal, SchemaType, StoredSchema, schemas};
use crate::base::access::Action;
use crate::base::audit::EventKind;
use crate::base::db::Tx;
use crate::base::{Actor, Error, Result};

/// What a purge has done in the registry.
#[derive(Default)]
pub(crate) struct Outcome {
    /// How many held the value.
    pub(crate) schemas: usize,
    pub(crate) settings: usize,
    /// Those that it has reached, and their contracts.
    pub(crate) subjects: Vec<String>,
    pub(crate) contracts: BTreeSet<String>,
}

impl Subject {
    pub(crate) fn may_be_purged_by(&self, actor: &Actor) -> bool {
        let owner = self.owner.as_deref();
        actor.may(owner.map_or(Action::Administer, Action::ManageTeam))
    }
}

/// It goes on to each subject that shares an id which held the value. The caller has checked the
/// actor's right to the first subjects, purges the contracts of all, and calls
/// [`super::SchemaCache::count_again`] after the commit.
pub(crate) async fn purge(
    tx: &mut Tx,
    mut waiting: Vec<String>,
    value: &Sought,
) -> Result<Outcome> {
    let (mut outcome, mut ids, mut changed) =
        (Outcome::default(), BTreeSet::new(), BTreeSet::new());
    while let Some(name) = &waiting.pop() {
        if outcome.subjects.contains(name) {
            continue;
        }
        outcome.subjects.push(name.clone());
        let mut subject = Subject::get(tx, name).await?;
        outcome.contracts.extend(subject.contract.clone());
        let presets = purging::purge_presets(&subject.presets, value)
            .map_err(|Needed| needed(&format!("the settings of `{name}`"), "Change them first."))?;
        if presets != subject.presets {
            subject.presets = presets;
            subject.save(tx).await?;
            outcome.settings += 1;
            changed.insert(name.clone());
        }
        let versions: Vec<(i64, i64)> = sql!(
            "SELECT version, id FROM registry_versions WHERE subject = $1 ORDER BY version",
            name
        )
        .all(tx)
        .await?;
        for (version, id) in versions {
            let place = format!("version {version} of `{name}`");
            if let Some(holders) = purge_schema(tx, id, value, &place).await? {
                waiting.extend(holders.iter().cloned());
                changed.extend(holders);
                ids.insert(id);
            }
        }
    }
    outcome.schemas = ids.len();
    if !ids.is_empty() {
        follow_references(tx, ids).await?;
        let count = sql!("UPDATE registry_defaults SET erasures = erasures + 1");
        count.run(tx).await?;
    }
    for name in changed {
        let summary = format!("purged a value from the subject `{name}`");
        let subject = Subject::get(tx, &name).await?;
        (subject.record(tx, EventKind::SubjectPurged, summary)).await?;
    }
    Ok(outcome)
}

fn needed(place: &str, remedy: &str) -> Error {
    let message = format!(
        "In {place}, the value is part of what clients work with, such as a name, a symbol, a \
         default or what a rule does. {remedy}"
    );
    Error::invalid("value", message)
}

/// Returns the subjects that hold the schema, if it held the value.
async fn purge_schema(
    tx: &mut Tx,
    id: i64,
    value: &Sought,
    place: &str,
) -> Result<Option<Vec<String>>> {
    let refusal = || needed(place, "Delete that version permanently first.");
    let (old, own) = (schemas::get(tx, id).await?, value.clone());
    let cleaning = tokio::task::spawn_blocking(move || {
        let new = StoredSchema {
            source: purging::purge_text(old.kind, &old.source, &own)?,
            annotations: purging::purge_annotations(&old.annotations, &own)?,
            ..old.clone()
        };
        Ok((old, new))
    });
    let (old, new) = cleaning.await?.map_err(|Needed| refusal())?;
    if new.source == old.source && new.annotations == old.annotations {
        return Ok(None);
    }
    let holders = require_holders(tx, &old, value, place).await?;
    if !add_forms(tx, &new).await? {
        return Err(refusal());
    }
    let mut replaced = purged::replaced(tx, id).await?.unwrap_or_default();
    purged::note_replaced(&mut replaced, &old.annotations, value);
    sql!(
        "UPDATE registry_schemas SET source = $2, annotations = $3, replaced = $4 WHERE id = $1",
        id,
        new.source,
        Json(&new.annotations),
        Json(&replaced)
    )
    .run(tx)
    .await?;
    Ok(Some(holders))
}

/// An id has one text, so the purge must be right for every subject that holds it.
async fn require_holders(
    tx: &mut Tx,
    schema: &StoredSchema,
    value: &Sought,
    place: &str,
) -> Result<Vec<String>> {
    let names: Vec<String> = sql!(
        "SELECT DISTINCT subject FROM registry_versions WHERE id = $1 ORDER BY subject",
        schema.id
    )
    .all(tx)
    .await?;
    let (defaults, id) = (Defaults::get(tx).await?, schema.id);
    for name in &names {
        let subject = Subject::get(tx, name).await?;
        let message = if !subject.may_be_purged_by(&tx.actor) {
            format!(
                "The id {id}, which is {place}, is also in `{name}`, which is not your team's. \
                 So only an admin can purge it."
            )
        } else if purging::holds(&schema.annotations, value)
            && !subject.has_config()
            && purging::holds(&defaults.presets, value)
        {
            format!(
                "The registry's own settings would give the value to the next version of `{name}`. \
                 An admin must take it out of `/config` first."
            )
        } else {
            continue;
        };
        return Err(Error::invalid("value", message));
    }
    Ok(names)
}

/// Notes the hashes that the schema was registered with, and those that it has now. False if it
/// cannot be read.
async fn add_forms(tx: &mut Tx, stored: &StoredSchema) -> Result<bool> {
    let schema = match schemas::parsed(tx, stored).await {
        Ok(schema) => schema,
        Err(Refusal::Catalog(failure)) => return Err(failure),
        Err(_) => return Ok(false),
    };
    let refs = stored.refs.clone();
    let now = tokio::task::spawn_blocking(move || schemas::Hashes::of(&schema, &refs)).await?;
    let (identity, exact): (String, String) = sql!(
        "SELECT identity_hash, fingerprint FROM registry_schemas WHERE id = $1",
        stored.id
    )
    .one(tx)
    .await?;
    purged::add_form(tx, stored.id, &identity, &exact).await?;
    purged::add_form(tx, stored.id, &now.identity, &now.exact).await?;
    Ok(true)
}

/// An Avro schema is found by all that it refers to, so those that lead to these ids have new hashes.
async fn follow_references(tx: &mut Tx, ids: BTreeSet<i64>) -> Result<()> {
    let (mut waiting, mut seen) = (Vec::from_iter(ids), BTreeSet::new());
    while let Some(id) = waiting.pop() {
        let users: Vec<i64> = sql!(
            "SELECT r.id FROM registry_versions v
             JOIN registry_references r ON r.subject = v.subject AND r.version = v.version
             WHERE v.id = $1",
            id
        )
        .all(tx)
        .await?;
        for user in users {
            if !seen.insert(user) {
                continue;
            }
            let stored = schemas::get(tx, user).await?;
            if stored.kind == SchemaType::Avro && add_forms(tx, &stored).await? {
                waiting.push(user);
            }
        }
    }
    Ok(())
}
