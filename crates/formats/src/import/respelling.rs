//! Two files of SQL, in which one table or column may be spelled in two ways.

use std::collections::{HashMap, HashSet};

use contract::diff::diff_schemas;
use contract::sql::conditions::Kept;
use contract::{Change, Contract, Diff, DiffOptions, Field, Object, RuleId};

use super::sql::Remarks;

/// Tables are matched by schema and name, and a name without quotes has no letter case.
pub(super) fn diff_sql(
    (mut old, before): (Contract, &Remarks),
    (mut new, after): (Contract, &Remarks),
    options: &DiffOptions,
) -> Diff {
    for (contract, remarks) in [(&mut old, before), (&mut new, after)] {
        contract.tags = after.dropped_tags();
        for object in &mut contract.objects {
            object.id = Some(identity(object, remarks));
        }
    }
    see_through_views(&old, &mut new, after);
    respell_conditions(&mut old, &new);
    forget_untold_types(&mut old, &new);
    let present: HashSet<_> = new.objects.iter().map(|object| &object.id).collect();
    let kept = old
        .objects
        .iter()
        .filter(|object| present.contains(&object.id));
    let kept: HashSet<&str> = kept.map(|object| object.name.as_str()).collect();
    let [was, is] = [&old, &new].map(|side| -> HashMap<&str, _> {
        let objects = side.objects.iter();
        objects.map(|one| (one.name.as_str(), &one.id)).collect()
    });
    let is_other_case = |change: &Change| {
        let to = change.renamed_to.as_deref()?;
        let (was, is) = (change.path.rsplit('.').next()?, to.rsplit('.').next()?);
        Some(
            change.path.eq_ignore_ascii_case(to)
                && was != is
                && before.folded(was) == after.folded(is),
        )
    };
    let mut found = diff_schemas(&old, &new, options);
    found.changes.retain(|change| match change.rule {
        RuleId::IdChanged => false,
        RuleId::ObjectRenamed => {
            was.get(&*change.path) != change.renamed_to.as_deref().and_then(|to| is.get(to))
        }
        RuleId::PhysicalNameChanged => !kept.contains(change.path.as_str()),
        RuleId::FieldRenamed => is_other_case(change) != Some(true),
        _ => true,
    });
    found
}

/// A view that takes a table's name, and only passes on a table's columns, keeps that table's promises.
fn see_through_views(old: &Contract, new: &mut Contract, remarks: &Remarks) {
    let tables = old.objects.iter();
    let tables = tables.filter(|object| object.physical_type.as_deref() == Some("table"));
    let tables: HashSet<_> = tables.map(|object| &object.id).collect();
    let known: HashSet<&String> = old.objects.iter().map(|object| &object.name).collect();
    let mut views = HashMap::new();
    for view in new
        .objects
        .iter_mut()
        .filter(|view| tables.contains(&view.id))
    {
        if let Some((base, shown)) = remarks.mirrors.get(&view.name) {
            view.fields.clone_from(&shown.fields);
            view.quality.clone_from(&shown.quality);
            view.relationships.clone_from(&shown.relationships);
            view.description = view.description.take().or(shown.description.clone());
            views.extend((!known.contains(base)).then(|| (base.clone(), view.name.clone())));
        }
    }
    new.unmark();
    contract::diff::lead_keys_to_views(&mut new.objects, &views);
}

/// A check that the new side also has, in other words or on renamed columns, gets the new side's words.
fn respell_conditions(old: &mut Contract, new: &Contract) {
    let tables: HashMap<_, _> = new.objects.iter().map(|table| (&table.id, table)).collect();
    for object in &mut old.objects {
        let Some(table) = tables
            .get(&object.id)
            .filter(|table| table.quality != object.quality)
        else {
            continue;
        };
        let kept = Kept::of(table);
        let new_names: HashMap<String, &String> = (table.fields.iter())
            .flat_map(|field| {
                field
                    .former_names
                    .iter()
                    .map(|former| (former.to_lowercase(), &field.name))
            })
            .collect();
        for rule in std::mem::take(&mut object.quality) {
            let rename = |name: &str| {
                new_names
                    .get(&name.to_lowercase())
                    .map(|name| (*name).clone())
            };
            match kept
                .keepers(&rule, &|_| None)
                .or_else(|| kept.keepers(&rule, &rename))
            {
                Some(same) => object.quality.extend(same.into_iter().cloned()),
                None => object.quality.push(rule),
            }
        }
        object.quality.dedup();
    }
}

/// SQL does not tell the type of a column that a view computes. Its logic is compared instead.
fn forget_untold_types(old: &mut Contract, new: &Contract) {
    let views = new.objects.iter().filter(|view| view.view_rows().is_some());
    let views: HashMap<_, _> = views.map(|view| (&view.id, view)).collect();
    for object in &mut old.objects {
        let Some(view) = views
            .get(&object.id)
            .filter(|_| object.view_rows().is_some())
        else {
            continue;
        };
        let untold = view
            .fields
            .iter()
            .filter(|field| field.physical_type.is_none());
        let untold: HashSet<String> = untold.map(|field| field.name.to_lowercase()).collect();
        for field in &mut object.fields {
            if untold.contains(&field.name.to_lowercase()) {
                let typed = std::mem::take(field);
                *field = Field {
                    name: typed.name,
                    former_names: typed.former_names,
                    description: typed.description,
                    unique: typed.unique,
                    extra: typed.extra,
                    ..Field::default()
                };
            }
        }
    }
}

fn identity(object: &Object, remarks: &Remarks) -> String {
    let stored = object.physical_name.as_deref().unwrap_or(&object.name);
    if remarks.quoted.contains(stored) {
        return stored.to_owned();
    }
    let parts: Vec<String> = stored.split('.').map(|part| remarks.folded(part)).collect();
    parts.join(".")
}
