//! Subscriptions follow a released rename.

use std::collections::HashSet;

use contract::Change;

use crate::Result;
use crate::store::{Json, Tx};

/// Pairs of an old and a new path.
pub(crate) struct Renames(Vec<(String, String)>);

impl Renames {
    pub(crate) fn of(changes: &[Change]) -> Self {
        let pair = |change: &Change| Some((change.path.clone(), change.renamed_to.clone()?));
        Self(changes.iter().filter_map(pair).collect())
    }

    pub(crate) fn reversed(self) -> Self {
        Self(self.0.into_iter().map(|(old, new)| (new, old)).collect())
    }

    /// The innermost rename decides, since its new path already holds those of its parents.
    pub(crate) fn apply(&self, path: &str) -> String {
        let holding = self
            .0
            .iter()
            .filter(|(old, _)| contract::path::is_within(path, old));
        match holding.max_by_key(|(old, _)| old.len()) {
            Some((old, new)) => format!("{new}{}", &path[old.len()..]),
            None => path.to_owned(),
        }
    }
}

pub(crate) async fn follow(tx: &mut Tx, contract: &str, renames: &Renames) -> Result<()> {
    if renames.0.is_empty() {
        return Ok(());
    }
    for subscription in super::all(tx, contract).await? {
        let mut seen = HashSet::new();
        let renamed = subscription.fields.iter().map(|path| renames.apply(path));
        let fields: Vec<String> = renamed.filter(|path| seen.insert(path.clone())).collect();
        if fields != subscription.fields {
            sql!(
                "UPDATE subscriptions SET fields = $2 WHERE id = $1",
                subscription.id,
                Json(fields)
            )
            .run(tx)
            .await?;
        }
    }
    Ok(())
}
