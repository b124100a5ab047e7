//! Adding a version to a subject.

use store::Json;

use super::RegistrationArea;
use super::admission::{self, Admission};
use crate::base::Actor;
use crate::base::access::Action;
use crate::base::audit::EventKind;
use crate::base::contracts::Current;
use crate::base::db::{Store, Tx};
use crate::features::registry::finding::{Asking, Inheritance, Known};
use crate::features::registry::reading::{Shown, find_version};
use crate::features::registry::schemas::{GREATEST_ID, Incoming, invalid_rules};
use crate::features::registry::settings::Defaults;
use crate::features::registry::subjects::{self, Subject};
use crate::features::registry::{
    Code, Error, Mode, NewSchema, RegistryArea, Result, SchemaCache, Target, Which, binding,
    verdicts,
};

impl RegistrationArea<'_> {
    /// Returns the schema's id. One that the subject already holds is only looked up, so any
    /// token may send it.
    pub async fn register_schema(
        self,
        actor: &Actor,
        target: Target<'_>,
        new: &NewSchema,
    ) -> Result<i64> {
        let name = target.subject;
        subjects::require_valid_name(name)?;
        let registry = RegistryArea { db: self.db };
        let incoming = registry.read_for(actor, name, new).await?;
        // Every producer does this when it starts, and none should wait for the write lock.
        if let Some(id) = registered(&mut self.db.read().await?, name, new, &incoming).await? {
            return Ok(id);
        }
        let mut tx = self.db.write(actor).await?;
        if let Some(id) = registered(&mut tx, name, new, &incoming).await? {
            return Ok(id);
        }
        let mut subject = Subject::get(&mut tx, name).await?;
        subject.authorise(&mut tx, target.team, true).await?;
        let defaults = Defaults::get(&mut tx).await?;
        subject.require_writable(&defaults)?;
        incoming.require_purged(&mut tx, &subject).await?;
        let is_import = subject.mode(&defaults) == Mode::Import;
        if is_import
            && let Some(id) = lacking_annotations(&mut tx, &subject, new, &incoming).await?
        {
            if let Some(refusal) = admit_annotations(&mut tx, id, &incoming).await? {
                tx.commit().await?;
                return Err(refusal);
            }
            annotate(&mut tx, &subject, id, &incoming).await?;
            let erasures =
                sql!("UPDATE registry_defaults SET erasures = erasures + 1 RETURNING erasures");
            let erasures = erasures.one(&mut tx).await?;
            tx.commit().await?;
            // By this count each replica forgets the answers that it has kept.
            self.db.cache::<SchemaCache>().note_erasures(erasures);
            return Ok(id);
        }
        let version = number(&mut tx, name, new, is_import).await?;
        require_still_latest(&mut tx, name, &incoming).await?;
        let annotations = match is_import {
            true => incoming.annotations.clone(),
            false => {
                let inheritance = Inheritance::of(&mut tx, name).await?;
                inheritance
                    .complete(&incoming.annotations)
                    .numbered(version)
            }
        };
        annotations.check().map_err(invalid_rules)?;
        let referable = if is_import { Shown::All } else { Shown::Live };
        incoming.require_references(&mut tx, referable).await?;

        let level = subject.level(&defaults);
        let conflicts = match is_import {
            true => Vec::new(),
            false => verdicts::under_level(&mut tx, name, level, &incoming).await?,
        };
        let incompatible = || verdicts::incompatible(name, level, &conflicts);
        let publish = match &subject.contract {
            None if conflicts.is_empty() => None,
            None => return Err(incompatible()),
            Some(contract) => {
                require_newest(&subject, version)?;
                let next = (&incoming, &annotations);
                match admission::admit(&mut tx, contract, name, next, &conflicts).await? {
                    Admission::Published(number) => Some(number),
                    Admission::Incompatible => return Err(incompatible()),
                    Admission::Held(refusal) => {
                        tx.commit().await?;
                        return Err(refusal);
                    }
                }
            }
        };

        let id = match new.id {
            Some(id) => incoming.store_as(&mut tx, id).await.map(|()| id)?,
            None => incoming.store(&mut tx, &annotations).await?,
        };
        subject.save(&mut tx).await?;
        sql!(
            "INSERT INTO registry_versions (subject, version, id, deleted, publish, registered_by,
                 registered_at)
             VALUES ($1, $2, $3, 0, $4, $5, $6)",
            name,
            version,
            id,
            publish,
            actor.name,
            tx.now
        )
        .run(&mut tx)
        .await?;
        subjects::settle(&mut tx, name).await?;
        // A schema that an earlier release held or released was not at hand for the upgrade.
        if let Some(contract) = &subject.contract {
            let current = Current::get(&mut tx, contract).await?;
            binding::add_parts(&mut tx, &current.digest).await?;
        }
        let action = if is_import { "imported" } else { "registered" };
        let mut summary =
            format!("{action} version {version} of the subject `{name}`, with the id {id}");
        if incoming.has_lost_a_value() {
            summary += "; a purged value was redacted in it";
        }
        subject
            .record(&mut tx, EventKind::SchemaRegistered, summary)
            .await?;
        tx.commit().await?;
        Ok(id)
    }
}

/// Or a change of the rules alone would bring an older schema back.
async fn require_still_latest(tx: &mut Tx, name: &str, incoming: &Incoming) -> Result<()> {
    let Some(id) = incoming.borrowed_from else {
        return Ok(());
    };
    match find_version(tx, name, Which::Latest, Shown::Live).await? {
        Some(latest) if latest.schema.id == id => Ok(()),
        _ => Err(Code::Incompatible.because(format!(
            "`{name}` has another latest version by now. Send the request again."
        ))),
    }
}

/// An import may bring the annotations of a version that was imported without them. They then
/// hold in each subject with that id, so it takes an admin. Returns the id if this is such a one.
async fn lacking_annotations(
    tx: &mut Tx,
    subject: &Subject,
    new: &NewSchema,
    incoming: &Incoming,
) -> Result<Option<i64>> {
    let (Some(id), Some(version)) = (new.id, new.version) else {
        return Ok(None);
    };
    let found = find_version(tx, &subject.name, Which::Number(version), Shown::All).await?;
    let known = Known::by_id(tx, id)
        .await?
        .filter(|_| found.is_some_and(|found| found.schema.id == id));
    if !known.is_some_and(|known| {
        incoming.is_like(&known) && known.annotations.without_empty_parts().is_empty()
    }) {
        return Ok(None);
    }
    if !tx.actor.may(Action::Administer) {
        return Err(Code::NotPermitted.because(format!(
            "The id {id} is here without `metadata` and `ruleSet`, and only an admin's import adds them."
        )));
    }
    Ok(Some(id))
}

/// Clients begin to apply those rules, so each contract that stands on the schema has a say.
/// Returns the refusal of the first that holds them as a proposal.
async fn admit_annotations(tx: &mut Tx, id: i64, incoming: &Incoming) -> Result<Option<Error>> {
    if incoming.annotations.effect().is_none() {
        return Ok(None);
    }
    let bound: Vec<(String, String)> = sql!(
        "SELECT r.name, r.contract FROM registry_versions v
         JOIN registry_subjects r ON r.name = v.subject AND r.latest = v.version
         WHERE v.id = $1 AND r.contract IS NOT NULL ORDER BY r.name",
        id
    )
    .all(tx)
    .await?;
    for (name, contract) in bound {
        let next = (incoming, &incoming.annotations);
        if let Admission::Held(refusal) = admission::admit(tx, &contract, &name, next, &[]).await? {
            return Ok(Some(refusal));
        }
    }
    Ok(None)
}

async fn annotate(tx: &mut Tx, subject: &Subject, id: i64, incoming: &Incoming) -> Result<()> {
    sql!(
        "UPDATE registry_schemas SET annotations = $2 WHERE id = $1",
        id,
        Json(&incoming.annotations)
    )
    .run(tx)
    .await?;
    let summary = format!(
        "imported the metadata and rules of the id {id} in the subject `{}`",
        subject.name
    );
    Ok(subject
        .record(tx, EventKind::SchemaRegistered, summary)
        .await?)
}

/// Producers may use any version, so none gets into a bound subject behind the contract's back.
fn require_newest(subject: &Subject, version: i64) -> Result<()> {
    match subject.latest.filter(|latest| *latest > version) {
        None => Ok(()),
        Some(latest) => Err(Code::NotPermitted.because(format!(
            "`{}` is bound to a contract, so it takes no version before its latest, {latest}.",
            subject.name
        ))),
    }
}

/// The id, if the subject holds the schema under the id and version that are asked for.
async fn registered(
    store: &mut Store,
    subject: &str,
    new: &NewSchema,
    incoming: &Incoming,
) -> crate::base::Result<Option<i64>> {
    // An import that is run again finds its versions, the ones that it went on to delete too.
    let found = match (new.id, new.version) {
        (Some(_), Some(version)) => {
            let found = find_version(store, subject, Which::Number(version), Shown::All).await?;
            let known = match &found {
                Some(found) => Known::by_id(store, found.schema.id).await?,
                None => None,
            };
            found.filter(|_| {
                known.is_some_and(|known| {
                    incoming.is_like(&known) && incoming.has_annotations_of(&known)
                })
            })
        }
        _ => {
            incoming
                .find_in(store, subject, Shown::Live, Asking::ToRegister)
                .await?
        }
    };
    Ok(found
        .filter(|found| new.version.is_none_or(|version| version == found.version))
        .map(|found| found.schema.id)
        .filter(|id| new.id.is_none_or(|asked| asked == *id)))
}

/// The number of the new version. A soft-deleted version keeps its own.
async fn number(tx: &mut Tx, subject: &str, new: &NewSchema, is_import: bool) -> Result<i64> {
    let refusal = |message: String| Err(Code::NotPermitted.because(message));
    match new.id {
        None if is_import => {
            return refusal(format!(
                "Subject {subject} is in import mode, so a schema must come with its `id`."
            ));
        }
        Some(id) if is_import && !(0..=GREATEST_ID).contains(&id) => {
            return refusal(format!("The id {id} does not fit a message's four bytes."));
        }
        Some(_) if !is_import => {
            return refusal(format!(
                "Subject {subject} is not in import mode, so a schema cannot bring its `id`."
            ));
        }
        _ => {}
    }
    let next = sql!(
        "SELECT COALESCE(MAX(version), 0) + 1 FROM registry_versions WHERE subject = $1",
        subject
    );
    let version = match new.version {
        Some(version) if is_import => version,
        _ => next.one(tx).await?,
    };
    if let Some(asked) = new.version.filter(|asked| *asked != version) {
        return Err(Code::InvalidSchema.because(format!(
            "Invalid schema: its `version` is {asked}, and the next version of `{subject}` is {version}."
        )));
    }
    if !(1..=GREATEST_ID).contains(&version) {
        let message = format!("A version is between 1 and 2147483647, and this one is {version}.");
        return Err(Code::InvalidVersion.because(message));
    }
    match find_version(tx, subject, Which::Number(version), Shown::All).await? {
        None => Ok(version),
        Some(taken) => refusal(format!(
            "Version {version} of `{subject}` holds another schema here, with the id {}.",
            taken.schema.id
        )),
    }
}
