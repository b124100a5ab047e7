//! What else a field or an object is found by: its physical name, its id, its Protobuf number.

use std::collections::HashMap;

use super::Differ;
use super::matching::{Matching, is_number};
use super::rules::*;
use crate::words::some_of;
use crate::{Field, FieldAt, Object, Value};

/// Of a registry's formats only Protobuf numbers its fields.
fn is_message(object: &Object) -> bool {
    object
        .physical_type
        .as_deref()
        .is_some_and(|kind| kind.eq_ignore_ascii_case("message"))
        || object.extra.property("protobufPackage").is_some()
}

/// The values of a Protobuf enum. Without `protobufNumbers` they count from 0, as in an export.
fn enum_numbers(mut field: &Field) -> Vec<(String, String)> {
    while let Some(items) = &field.items {
        field = items;
    }
    let is_enum = field.physical_type.as_deref() == Some("enum");
    let values = field.constraints.allowed_values.as_ref();
    let names = values.filter(|_| is_enum).into_iter().flatten();
    match field.extra.property("protobufNumbers") {
        Some(Value::Map(stated)) if is_enum => (stated.iter())
            .map(|(name, number)| (name.clone(), number.to_string()))
            .collect(),
        _ => (names.zip(0_u32..))
            .map(|(one, place)| (one.value.to_string(), place.to_string()))
            .collect(),
    }
}

impl Differ {
    /// Reports numbers that stop counting, since any others could follow.
    pub(super) fn stays_a_message(&mut self, old: &Object, new: &Object) -> bool {
        let was_bound = self.is_bound[0] || old.registry_subject.is_some();
        if self.is_bound[1] || new.registry_subject.is_some() || is_message(new) {
            return was_bound || is_message(old);
        }
        // The loss of a subject is a change of its own.
        if self.partial.is_none() && !was_bound && is_message(old) {
            for FieldAt { path, field, .. } in old.all_fields() {
                if let Some(number) = field.id.as_deref().filter(|id| is_number(id)) {
                    self.transition(&FIELD_NUMBER_CHANGED, &path, "number", Some(number), None)
                        .message += ", since its object is no longer a message";
                }
            }
        }
        false
    }

    /// A physical name that follows a rename is part of that one change.
    pub(super) fn physical_name(
        &mut self,
        old: (&str, &Option<String>),
        new: (&str, &Option<String>),
        path: &str,
    ) {
        let [before, after] =
            [old, new].map(|(name, physical)| physical.as_deref().unwrap_or(name));
        let follows_rename = old.0 != new.0 && after.eq_ignore_ascii_case(new.0);
        if before != after && !follows_rename {
            self.transition(
                &PHYSICAL_NAME_CHANGED,
                path,
                "physical name",
                Some(before),
                Some(after),
            );
        }
    }

    pub(super) fn field_id(&mut self, old: &Field, new: &Field, path: &str) {
        // An array's items are found by their place.
        if old.name.is_empty() {
            if self.partial.is_none() && old.id.is_some() && old.id != new.id {
                let ids = (old.id.as_deref(), new.id.as_deref());
                self.transition(&METADATA_CHANGED, path, "id", ids.0, ids.1);
            }
            return;
        }
        let [before, after] = [old, new].map(|field| {
            let id = field.id.as_deref();
            id.filter(|id| self.in_message && is_number(id))
        });
        if before.is_none() {
            return self.id(&old.id, &new.id, path);
        }
        let is_known = after.is_some() || self.partial.is_none();
        if before != after && is_known && !self.is_renamed(path) {
            self.transition(&FIELD_NUMBER_CHANGED, path, "number", before, after);
        }
        // A schema's own numbers are among its parts.
        if is_known && old.extra.schema_parts.is_none() && new.extra.schema_parts.is_none() {
            let now: HashMap<_, _> = enum_numbers(new).into_iter().collect();
            let moved = enum_numbers(old).into_iter().filter_map(|(name, before)| {
                let after = now.get(&name).filter(|after| **after != before)?;
                Some(format!("`{name}` from {before} to {after}"))
            });
            self.renumbered_values(&Vec::from_iter(moved), path);
        }
    }

    /// Whether its rename is a change of its own. A partial source may only spell a name otherwise.
    fn is_renamed(&self, path: &str) -> bool {
        self.partial.is_none() && self.renamed.contains_key(path)
    }

    /// Each of `moved` names a value of an enum, with its old and its new number.
    pub(super) fn renumbered_values(&mut self, moved: &[String], path: &str) {
        if moved.is_empty() {
            return;
        }
        let message = format!("The enum of `{path}` renumbers {}", some_of(moved));
        let hint =
            "Keep each value's number: a reader with the old schema would read another value.";
        self.report(&FIELD_NUMBER_CHANGED, path, message)
            .about("enum values")
            .values(None, Some(&moved.join(", ")))
            .hint = Some(hint.to_owned());
    }

    pub(super) fn id(&mut self, old: &Option<String>, new: &Option<String>, path: &str) {
        if self.partial.is_none() && old.is_some() && old != new && !self.is_renamed(path) {
            self.transition(&ID_CHANGED, path, "id", old.as_deref(), new.as_deref());
        }
    }

    pub(super) fn reused_ids(&mut self, matching: &Matching, prefix: &str) {
        for (holder, taker) in &matching.reused_ids {
            let path = format!("{prefix}{taker}");
            let message = format!(
                "`{path}` now has the id that `{holder}` had; only `renamedFrom` would say that it took its place"
            );
            self.report(&ID_REUSED, &path, message);
        }
    }
}
