//! A delete is soft, and the id still resolves. Only a second, permanent one ends that.

use super::error::{no_subject, no_version};
use super::{Code, Result, Which};
use crate::base::db::Tx;
use crate::base::words;

record! {
    #[derive(Clone, Copy)]
    pub(crate) struct Row {
        pub(crate) version: i64,
        id: i64,
        deleted: bool,
    }
}

pub(crate) fn whole_subject(name: &str, mut rows: Vec<Row>, permanent: bool) -> Result<Vec<Row>> {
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

pub(crate) fn one_version(name: &str, rows: &[Row], which: Which, permanent: bool) -> Result<Row> {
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
pub(crate) async fn soft_delete(tx: &mut Tx, name: &str, versions: &[i64]) -> Result<()> {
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
pub(crate) async fn erase(tx: &mut Tx, name: &str, rows: &[Row]) -> Result<i64> {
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
            "UPDATE registry_schemas SET source = NULL, annotations = '{}', replaced = NULL",
            "DELETE FROM registry_forms",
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
