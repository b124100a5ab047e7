//! Primary and foreign keys, followed through renames.

use std::collections::{BTreeMap, HashMap};

use super::rules::*;
use super::{Differ, Paths, canonical};
use crate::{Contract, Field, Object, Relationship};

/// The paths of the key's fields, sorted: their order changes no query's result.
pub(super) fn primary_key_of(object: &Object) -> Vec<String> {
    let mut key = Vec::new();
    visit(
        &object.fields,
        &mut object.name.clone(),
        &mut |field, path| {
            key.extend(field.primary_key.then(|| path.to_owned()));
        },
    );
    canonical::set(key)
}

/// Calls `found` for each field and each array's items. `path` is left as it was.
pub(super) fn visit<'a>(
    fields: &'a [Field],
    path: &mut String,
    found: &mut impl FnMut(&'a Field, &str),
) {
    let length = path.len();
    for field in fields {
        path.extend([".", &field.name]);
        let mut level = Some(field);
        while let Some(field) = level {
            found(field, path);
            visit(&field.fields, path, found);
            path.push_str("[]");
            level = field.items.as_deref();
        }
        path.truncate(length);
    }
}

/// One column's link to another. A composite key has one for each of its columns.
fn foreign_keys(contract: &Contract) -> Vec<(String, String)> {
    let mut links = Vec::new();
    let mut paths_by_id = HashMap::new();
    for object in &contract.objects {
        let mut add = |relationships: &[Relationship], path: &str| {
            for Relationship { from, to, .. } in relationships {
                let source = |index: usize| from.get(index).map_or(path, String::as_str).to_owned();
                links.extend(
                    to.iter()
                        .enumerate()
                        .map(|(index, to)| (source(index), to.clone())),
                );
            }
        };
        add(&object.relationships, &object.name);
        visit(
            &object.fields,
            &mut object.name.clone(),
            &mut |field, path| {
                add(&field.relationships, path);
                if let Some((object, field)) = object.id.as_ref().zip(field.id.as_ref()) {
                    paths_by_id.insert((object.as_str(), field.as_str()), path.to_owned());
                }
            },
        );
    }
    let by_name = |end: String| {
        let ids: Vec<&str> = end.trim_start_matches('/').split('/').collect();
        let known = match ids.as_slice() {
            ["schema", object, .., "properties", field] => {
                paths_by_id.get(&(*object, *field)).cloned()
            }
            _ => None,
        };
        known.unwrap_or(end)
    };
    links
        .into_iter()
        .map(|(from, to)| (by_name(from), by_name(to)))
        .collect()
}

impl Differ {
    pub(super) fn primary_key(&mut self, old: &[String], new: &[String], object: Paths) {
        let is_unknown = new.is_empty() && self.partial.is_some_and(|source| !source.primary_keys);
        if is_unknown
            || self.in_view
            || (canonical::set(old.iter().map(|path| self.translate(path))) == new
                && !old.iter().any(|path| self.is_removed(path)))
        {
            return;
        }
        let names = |key: &[String], object: &str| {
            let names: Vec<&str> = key.iter().map(|path| &path[object.len() + 1..]).collect();
            Some(names.join(", ")).filter(|names| !names.is_empty())
        };
        let rule = if old.is_empty() {
            &PRIMARY_KEY_ADDED
        } else {
            &PRIMARY_KEY_CHANGED
        };
        let (before, after) = (names(old, object.old), names(new, object.new));
        self.transition(
            rule,
            object.old,
            "primary key",
            before.as_deref(),
            after.as_deref(),
        );
    }

    pub(super) fn relationships(&mut self, old: &Contract, new: &Contract) {
        let mut arriving: BTreeMap<_, bool> = foreign_keys(new)
            .into_iter()
            .map(|link| (link, true))
            .collect();
        let mut leaving = foreign_keys(old);
        leaving.sort();
        leaving.dedup();
        for (from, to) in leaving {
            match arriving.get_mut(&(self.translate(&from), self.translate(&to))) {
                Some(is_new) => *is_new = false,
                None if self.is_removed(&from) => {}
                None => {
                    self.report(
                        &RELATIONSHIP_REMOVED,
                        &from,
                        format!("`{from}` no longer refers to `{to}`"),
                    )
                    .about(&to);
                }
            }
        }
        for ((from, to), _) in arriving.into_iter().filter(|(_, is_new)| *is_new) {
            self.report(
                &RELATIONSHIP_ADDED,
                &from,
                format!("`{from}` now refers to `{to}`"),
            )
            .about(&to);
        }
    }
}
