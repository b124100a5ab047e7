//! What happened to one field, back through its renames to the version that added it.

use contract::Change;
use contract::path::is_within;

use super::ContractsArea;
use crate::base::contracts::{Renames, Version, is_addition, is_removal};
use crate::base::{Actor, Result};

/// How many publishes one page of a history looks at.
const PUBLISHES_PER_PAGE: i64 = 100;

#[derive(Debug, Default)]
pub struct FieldHistory {
    /// Newest first. Each holds only its changes to the field; the contract's first holds none.
    pub versions: Vec<Version>,
    /// Where a longer history goes on: a version, and the field's path in it.
    pub earlier: Option<(Version, String)>,
}

/// The change that took a path away.
#[derive(Debug)]
pub struct FieldEnd {
    pub version: Version,
    pub change: Change,
    /// The path that it has now, if it was only ever renamed.
    pub renamed_to: Option<String>,
}

fn trace(line: Vec<Version>, mut path: String) -> FieldHistory {
    let mut history = FieldHistory::default();
    let oldest = line.len().saturating_sub(1);
    for (index, mut version) in line.into_iter().enumerate() {
        if version.replaces.is_some() && index == oldest && index > 0 {
            history.earlier = Some((version, path));
            break;
        }
        let adds_it = |change: &Change| is_addition(change) && is_within(&path, &change.path);
        if version.replaces.is_none() || version.changes.iter().any(adds_it) {
            version.changes.retain(adds_it);
            history.versions.push(version);
            break;
        }
        let former = Renames::of(&version.changes).reversed().apply(&path);
        version.changes.retain(|change| {
            let own = if is_addition(change) { &path } else { &former };
            let renames_a_parent = change.renamed_to.is_some() && is_within(own, &change.path);
            is_within(&change.path, own) || renames_a_parent
        });
        if !version.changes.is_empty() {
            history.versions.push(version);
        }
        path = former;
    }
    history
}

fn end(line: Vec<Version>, path: &str) -> Option<FieldEnd> {
    let ends = |change: &Change, path: &str| {
        (is_removal(change) || change.renamed_to.is_some()) && is_within(path, &change.path)
    };
    let (index, change) = line.iter().enumerate().find_map(|(index, version)| {
        let ending = version.changes.iter().filter(|change| ends(change, path));
        Some((index, ending.max_by_key(|change| change.path.len())?))
    })?;
    let follow = |path: String, version: &Version| {
        let removes = |change: &Change| is_removal(change) && ends(change, &path);
        (!version.changes.iter().any(removes)).then(|| Renames::of(&version.changes).apply(&path))
    };
    Some(FieldEnd {
        version: line[index].clone(),
        change: change.clone(),
        renamed_to: line[..=index]
            .iter()
            .rev()
            .try_fold(path.to_owned(), follow),
    })
}

impl ContractsArea<'_> {
    /// `from` and the versions that led to it, newest first. An undone one led nowhere.
    async fn line_to(self, actor: &Actor, id: &str, from: &Version) -> Result<Vec<Version>> {
        let before: Vec<Version> = sql!(
            "SELECT * FROM versions WHERE contract = $1 AND number < $2 AND undo_reason IS NULL
             ORDER BY number DESC LIMIT $3",
            id,
            from.number,
            PUBLISHES_PER_PAGE
        )
        .all(&mut self.db.browse(actor).await?)
        .await?;
        Ok(std::iter::once(from.clone()).chain(before).collect())
    }

    /// `path` is that of a field of the version `from`.
    pub async fn field_history(
        self,
        actor: &Actor,
        id: &str,
        from: &Version,
        path: &str,
    ) -> Result<FieldHistory> {
        Ok(trace(self.line_to(actor, id, from).await?, path.to_owned()))
    }

    /// What became of a path that the version `from` does not have, if an earlier one had it.
    pub async fn field_end(
        self,
        actor: &Actor,
        id: &str,
        from: &Version,
        path: &str,
    ) -> Result<Option<FieldEnd>> {
        Ok(end(self.line_to(actor, id, from).await?, path))
    }
}
