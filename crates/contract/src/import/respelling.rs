//! Two files of SQL, in which one table or column may be spelled in two ways.

use std::collections::HashSet;

use super::sql::Remarks;
use crate::{Change, Contract, Diff, DiffOptions, Object, diff_with};

/// Tables are matched by schema and name, and a name without quotes has no letter case.
pub(super) fn diff_sql(
    (mut old, before): (Contract, &Remarks),
    (mut new, after): (Contract, &Remarks),
    options: &DiffOptions,
) -> Diff {
    for (contract, remarks) in [(&mut old, before), (&mut new, after)] {
        for object in &mut contract.objects {
            object.id = Some(identity(object, remarks));
        }
    }
    let present: HashSet<_> = new.objects.iter().map(|object| &object.id).collect();
    let kept = old
        .objects
        .iter()
        .filter(|object| present.contains(&object.id));
    let kept: HashSet<&str> = kept.map(|object| object.name.as_str()).collect();
    let is_other_case = |change: &Change| {
        let to = change.renamed_to.as_deref()?;
        let (was, is) = (change.path.rsplit('.').next()?, to.rsplit('.').next()?);
        Some(
            change.path.eq_ignore_ascii_case(to)
                && was != is
                && before.folded(was) == after.folded(is),
        )
    };
    let mut found = diff_with(&old, &new, options);
    found.changes.retain(|change| match change.rule.as_str() {
        "id-changed" => false,
        "object-renamed" | "physical-name-changed" => !kept.contains(change.path.as_str()),
        "field-renamed" => is_other_case(change) != Some(true),
        _ => true,
    });
    found
}

fn identity(object: &Object, remarks: &Remarks) -> String {
    let stored = object.physical_name.as_deref().unwrap_or(&object.name);
    if remarks.quoted.contains(stored) {
        return stored.to_owned();
    }
    let parts: Vec<String> = stored.split('.').map(|part| remarks.folded(part)).collect();
    parts.join(".")
}
