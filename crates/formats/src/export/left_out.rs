//! The promises that a target has no place for at all. Each writer notes the finer cases itself.

use contract::{Contract, Field, Promise};

use super::Target;
use crate::import::notes::Notes;

pub(super) const RULES: &str = "these quality rules are left out";
pub(super) const LIMITS: &str = "limits on the values of these fields are left out";
pub(super) const KEYS: &str = "keys and uniqueness are left out";
pub(super) const UNTYPED: &str =
    "these have no type that the target knows, and are written as text";

pub(super) fn note(contract: &Contract, target: Target, notes: &mut Notes) {
    let is_message = matches!(target, Target::Avro | Target::Protobuf);
    let is_schema = is_message || target == Target::JsonSchema;
    for level in &contract.service_levels {
        let has_a_place = match level.promise {
            Promise::Freshness(_) => matches!(target, Target::SodaCl | Target::Soda),
            Promise::Volume { .. } | Promise::Completeness(_) => target == Target::Soda,
            _ => false,
        };
        if !has_a_place {
            notes.add(
                "service levels are left out",
                level.promise.describe().0.to_lowercase(),
            );
        }
    }
    for object in &contract.objects {
        if is_schema {
            object
                .quality
                .iter()
                .for_each(|rule| notes.add(RULES, rule.describe()));
        }
        if is_schema && !object.relationships.is_empty() {
            notes.add(KEYS, &object.name);
        }
        for at in object.all_fields() {
            let field = at.field;
            let is_unchecked = is_schema || at.depth > 0;
            if is_unchecked {
                field.quality.iter().for_each(|rule| {
                    notes.add(RULES, format!("{} ({})", rule.describe(), at.path))
                });
            }
            if is_unchecked
                && (field.primary_key || field.unique || !field.relationships.is_empty())
            {
                notes.add(KEYS, &at.path);
            }
            if (is_message || target == Target::Dbt) && has_limits(field) {
                notes.add(LIMITS, &at.path);
            }
            if !is_schema
                && at.depth == 0
                && (target != Target::Dbt || super::dbt::members(object, field).is_empty())
                && field
                    .fields
                    .iter()
                    .chain(field.items.iter().flat_map(|items| &items.fields))
                    .next()
                    .is_some()
            {
                notes.add("the fields nested in these are left out", &at.path);
            }
            if target != Target::Dbt && field.declared_pii().is_some() {
                notes.add("the marks of personal data are left out", at.path);
            }
        }
    }
}

fn has_limits(field: &Field) -> bool {
    let constraints = &field.constraints;
    let counts = [
        constraints.min_length,
        constraints.max_length,
        constraints.min_items,
        constraints.max_items,
    ];
    constraints.minimum.is_some()
        || constraints.maximum.is_some()
        || constraints.pattern.is_some()
        || constraints.multiple_of.is_some()
        || counts.iter().any(Option::is_some)
}
