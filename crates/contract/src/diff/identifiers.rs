//! What else a field or an object is found by: its physical name, its id, its Protobuf number.

use super::Differ;
use super::matching::is_number;
use super::rules::*;
use crate::{FieldAt, Object, Value};

/// Of a registry's formats only Protobuf numbers its fields.
fn is_message(object: &Object) -> bool {
    let mut properties = object.extra.custom_properties.iter();
    object
        .physical_type
        .as_deref()
        .is_some_and(|kind| kind.eq_ignore_ascii_case("message"))
        || properties
            .any(|entry| entry.get("property").and_then(Value::as_str) == Some("protobufPackage"))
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

    pub(super) fn field_id(&mut self, old: &Option<String>, new: &Option<String>, path: &str) {
        let [before, after] =
            [old, new].map(|id| id.as_deref().filter(|id| self.in_message && is_number(id)));
        if before.is_none() || before == after || self.renamed.contains_key(path) {
            return self.id(old, new, path);
        }
        self.transition(&FIELD_NUMBER_CHANGED, path, "number", before, after);
    }

    pub(super) fn id(&mut self, old: &Option<String>, new: &Option<String>, path: &str) {
        if old.is_some() && new.is_some() && old != new && !self.renamed.contains_key(path) {
            self.transition(&ID_CHANGED, path, "id", old.as_deref(), new.as_deref());
        }
    }
}
