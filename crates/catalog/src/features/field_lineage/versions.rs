//! Links follow their fields into each new version, and end with them.

use std::collections::{BTreeSet, HashMap, HashSet};

use contract::Contract;

use super::contract_links;
use crate::base::Result;
use crate::base::contracts::{Renames, Transition, holders};
use crate::base::db::Tx;

fn paths(model: &Contract) -> HashSet<String> {
    let objects = model.objects.iter().map(|object| object.name.clone());
    let fields = model.fields().into_iter().map(|at| at.path);
    objects.chain(fields).collect()
}

struct Step<'a> {
    old: HashSet<String>,
    new: HashSet<String>,
    renames: &'a Renames,
    back: Renames,
}

impl Step<'_> {
    /// `None` if the field has gone. One that has its name now is another.
    fn take(&self, path: &str) -> Option<String> {
        let has_gone = holders(path)
            .find(|own| self.old.contains(*own))
            .is_some_and(|own| {
                let moved = self.renames.apply(own);
                !self.new.contains(&moved) || self.back.apply(&moved) != own
            });
        (!has_gone).then(|| self.renames.apply(path))
    }
}

record! {
    struct Row {
        built: String,
        id: String,
        upstream: String,
        upstream_path: String,
        column_name: Option<String>,
        path: Option<String>,
        contract: Option<String>,
        object: Option<String>,
    }
}

pub(crate) async fn follow_version(tx: &mut Tx, transition: &Transition<'_>) -> Result<()> {
    let Transition {
        old: Some(old),
        new,
        renames,
    } = *transition
    else {
        return Ok(());
    };
    let (before, after) = (paths(&old.model), paths(&new.model));
    if renames.is_empty() && before == after {
        return Ok(());
    }
    let rows: Vec<Row> = sql!(
        "SELECT l.*, t.contract, t.object FROM field_links l JOIN built_tables t ON t.id = l.built
         WHERE l.upstream = $1
         UNION ALL SELECT l.*, t.contract, t.object
         FROM built_tables t JOIN field_links l ON l.built = t.id
         WHERE t.contract = $1 AND l.upstream <> $1",
        new.id
    )
    .all(tx)
    .await?;
    let step = Step {
        old: before,
        new: after,
        renames,
        back: renames.clone().reversed().within(&new.model),
    };
    let added = step.new.difference(&step.old);
    let added = HashMap::<_, _>::from_iter(added.map(|path| (path.to_lowercase(), path)));
    let (mut tables, mut objects, mut changed) = (BTreeSet::new(), HashMap::new(), BTreeSet::new());
    for row in &rows {
        let is_own = row.contract.as_ref() == Some(&new.id);
        let object = row.object.as_deref().map(|object| renames.apply(object));
        if is_own && object != row.object {
            objects.insert(&row.built, object.clone());
        }
        let from = match row.upstream == new.id {
            true => step.take(&row.upstream_path),
            false => Some(row.upstream_path.clone()),
        };
        // The table may have had the column before its contract did.
        let described = || {
            let path = format!("{}.{}", object.as_ref()?, row.column_name.as_ref()?);
            added.get(&path.to_lowercase()).copied().cloned()
        };
        let to = match &row.path {
            Some(path) if is_own => step.take(path),
            None if is_own => described(),
            path => path.clone(),
        };
        let query = match from {
            Some(from) if from == row.upstream_path && to == row.path => continue,
            Some(from) if to.is_some() || row.path.is_none() => sql!(
                "UPDATE field_links SET upstream_path = $3, path = $4 WHERE built = $1 AND id = $2",
                row.built,
                row.id,
                from,
                to
            ),
            _ => sql!(
                "DELETE FROM field_links WHERE built = $1 AND id = $2",
                row.built,
                row.id
            ),
        };
        query.run(tx).await?;
        tables.insert(&row.built);
        changed.extend(row.contract.clone());
    }
    for (id, object) in objects {
        let query = sql!(
            "UPDATE built_tables SET object = $2 WHERE id = $1",
            id,
            object
        );
        query.run(tx).await?;
    }
    // Their links are no longer what was reported, so the next report writes them anew.
    for ids in Vec::from_iter(tables).chunks(1000) {
        let query = sql!("UPDATE built_tables SET digest = '' WHERE id IN [list]");
        query.list(ids).run(tx).await?;
    }
    contract_links::follow(tx, &changed).await
}
