//! A delete is soft, and the id still resolves. Only a second, permanent one ends that.

use super::error::{no_subject, no_version};
use super::settings::Defaults;
use super::subjects::{self, Subject};
use super::{Code, Result, Target, Which, binding};
use crate::access::Action;
use crate::store::Tx;
use crate::{Actor, Catalog, words};

record! {
    #[derive(Clone, Copy)]
    struct Row {
        version: i64,
        id: i64,
        deleted: bool,
    }
}

impl Catalog {
    /// Returns the versions that it deleted.
    pub async fn delete_subject(
        &self,
        actor: &Actor,
        target: Target<'_>,
        permanent: bool,
    ) -> Result<Vec<i64>> {
        self.delete_from_subject(actor, target, None, permanent)
            .await
    }

    /// Returns the version's number.
    pub async fn delete_subject_version(
        &self,
        actor: &Actor,
        target: Target<'_>,
        which: Which,
        permanent: bool,
    ) -> Result<i64> {
        let deleted = self.delete_from_subject(actor, target, Some(which), permanent);
        let version = deleted.await?.pop();
        version.ok_or_else(|| no_subject(target.subject))
    }

    async fn delete_from_subject(
        &self,
        actor: &Actor,
        target: Target<'_>,
        which: Option<Which>,
        permanent: bool,
    ) -> Result<Vec<i64>> {
        actor.require(Action::ReadInternal)?;
        let name = target.subject;
        let mut tx = self.write(actor).await?;
        let rows: Vec<Row> = sql!(
            "SELECT version, id, deleted FROM registry_versions WHERE subject = $1 ORDER BY version",
            name
        )
        .all(&mut tx)
        .await?;
        if rows.is_empty() {
            return Err(no_subject(name));
        }
        let mut subject = Subject::for_write(&mut tx, target).await?;
        subject.require_writable(&Defaults::get(&mut tx).await?)?;
        let chosen = match which {
            None => whole_subject(name, rows, permanent)?,
            Some(which) => vec![one_version(name, &rows, which, permanent)?],
        };
        let versions: Vec<i64> = chosen.iter().map(|row| row.version).collect();
        let mut erasures = None;
        if permanent {
            erasures = Some(erase(&mut tx, name, &chosen).await?);
        } else {
            soft_delete(&mut tx, name, &versions).await?;
            if let Some(latest) = subject.latest.filter(|latest| versions.contains(latest)) {
                binding::before_delete(&mut tx, &subject, latest).await?;
            }
        }
        if which.is_none() {
            subject.set_level(None, tx.now);
            (subject.mode, subject.normalizes) = (None, None);
            subject.save(&mut tx).await?;
        }
        subjects::settle(&mut tx, name).await?;
        let how = if permanent { " permanently" } else { "" };
        let (kind, what) = match (which, versions.as_slice()) {
            (Some(_), [version]) => ("schema.deleted", format!("version {version} of ")),
            _ => ("subject.deleted", String::new()),
        };
        let summary = format!("deleted {what}the subject `{name}`{how}");
        subject.record(&mut tx, kind, summary).await?;
        tx.commit().await?;
        if let Some(erasures) = erasures {
            self.shared.schemas.note_erasures(erasures);
        }
        Ok(versions)
    }
}

fn whole_subject(name: &str, mut rows: Vec<Row>, permanent: bool) -> Result<Vec<Row>> {
    match (permanent, rows.iter().all(|row| row.deleted)) {
        (true, false) => Err(Code::SubjectNotSoftDeleted.because(format!(
            "Subject '{name}' was not deleted first before being permanently deleted."
        ))),
        (false, true) => Err(Code::SubjectSoftDeleted.because(format!(
            "Subject '{name}' was soft deleted. Set permanent=true to delete permanently."
        ))),
        _ => {
            rows.retain(|row| row.deleted == permanent);
            Ok(rows)
        }
    }
}

fn one_version(name: &str, rows: &[Row], which: Which, permanent: bool) -> Result<Row> {
    let row = match which {
        Which::Number(number) => rows
            .iter()
            .find(|row| row.version == number)
            .ok_or_else(|| no_version(number))?,
        Which::Latest => rows
            .iter()
            .rfind(|row| permanent || !row.deleted)
            .ok_or_else(|| no_subject(name))?,
    };
    let version = row.version;
    match (permanent, row.deleted) {
        (true, false) => Err(Code::VersionNotSoftDeleted.because(format!(
            "Subject '{name}' Version {version} was not deleted first before being permanently deleted."
        ))),
        (false, true) => Err(Code::VersionSoftDeleted.because(format!(
            "Subject '{name}' Version {version} was soft deleted. Set permanent=true to delete permanently."
        ))),
        _ => Ok(*row),
    }
}

/// Refuses if a version that stays refers to one that goes. Before a permanent delete the
/// soft-deleted ones count too, since their ids still resolve.
async fn require_unreferenced(
    tx: &mut Tx,
    name: &str,
    versions: &[i64],
    permanent: bool,
) -> Result<()> {
    let mut users: Vec<(i64, String, i64)> = sql!(
        "SELECT r.version, v.subject, v.version FROM registry_references r
         JOIN registry_versions v ON v.id = r.id
         WHERE r.subject = $1 [filters] ORDER BY v.subject, v.version",
        name
    )
    .filter("v.deleted = ?", (!permanent).then_some(false))
    .all(tx)
    .await?;
    let goes = |version: &i64| versions.binary_search(version).is_ok();
    users.retain(|(used, subject, version)| goes(used) && !(subject == name && goes(version)));
    if users.is_empty() {
        return Ok(());
    }
    let users = users
        .iter()
        .map(|(_, subject, version)| format!("version {version} of `{subject}`"));
    let how = if permanent { " permanently" } else { "" };
    Err(Code::StillReferenced.because(format!(
        "One or more references exist to the schema, from {}. Delete those{how} first.",
        words::list(users)
    )))
}

/// `versions` are in rising order.
pub(super) async fn soft_delete(tx: &mut Tx, name: &str, versions: &[i64]) -> Result<()> {
    require_unreferenced(tx, name, versions, false).await?;
    for version in versions {
        sql!(
            "UPDATE registry_versions SET deleted = 1 WHERE subject = $1 AND version = $2",
            name,
            version
        )
        .run(tx)
        .await?;
    }
    Ok(())
}

/// Returns how many permanent deletes there have been.
async fn erase(tx: &mut Tx, name: &str, rows: &[Row]) -> Result<i64> {
    let versions: Vec<i64> = rows.iter().map(|row| row.version).collect();
    require_unreferenced(tx, name, &versions, true).await?;
    for row in rows {
        sql!(
            "DELETE FROM registry_versions WHERE subject = $1 AND version = $2",
            name,
            row.version
        )
        .run(tx)
        .await?;
        for statement in [
            "UPDATE registry_schemas SET source = NULL, annotations = '{}'",
            "DELETE FROM registry_references",
        ] {
            let unused =
                "id = $1 AND NOT EXISTS (SELECT 1 FROM registry_versions v WHERE v.id = $1)";
            let statement = format!("{statement} WHERE {unused}");
            sql!(statement, row.id).run(tx).await?;
        }
    }
    let count = sql!("UPDATE registry_defaults SET erasures = erasures + 1 RETURNING erasures");
    Ok(count.one(tx).await?)
}
