//! Personal data and classifications.

use std::ops::RangeInclusive;

use super::rules::*;
use super::{Differ, Paths, keys};
use crate::{Field, words};

impl Differ {
    pub(super) fn privacy(&mut self, old: &Field, new: &Field, path: &str) {
        let [before, after] = [old, new].map(|field| {
            field.pii.as_ref().map(|pii| {
                pii.category
                    .as_deref()
                    .map(|name| name.trim().to_lowercase())
            })
        });
        match (before, after) {
            (None, Some(category)) => {
                self.report(
                    &PII_FLAG_ADDED,
                    path,
                    format!("Field `{path}` is now declared to be personal data"),
                )
                .values(None, Some(category.as_deref().unwrap_or("pii")));
            }
            (Some(category), None) => {
                self.report(
                    &PII_FLAG_REMOVED,
                    path,
                    format!("Field `{path}` is no longer declared to be personal data"),
                )
                .values(Some(category.as_deref().unwrap_or("pii")), None);
            }
            (Some(before), Some(after)) if before != after => {
                self.transition(
                    &PII_CATEGORY_CHANGED,
                    path,
                    "category of personal data",
                    before.as_deref(),
                    after.as_deref(),
                );
            }
            _ => {}
        }
        let [before, after] = [old, new].map(|field| {
            field
                .classification
                .as_deref()
                .map(|name| words::split(&name.to_lowercase()).join(" "))
        });
        if before != after {
            let is_raised = rank(after.as_deref()).start() >= rank(before.as_deref()).end();
            let rule = if is_raised {
                &CLASSIFICATION_RAISED
            } else {
                &CLASSIFICATION_LOWERED
            };
            self.transition(
                rule,
                path,
                "classification",
                before.as_deref(),
                after.as_deref(),
            );
        }
    }

    /// Reports the personal data among new fields, at any depth.
    pub(super) fn added_personal_data(&mut self, fields: &[Field], parent: &str) {
        keys::visit(fields, &mut parent.to_owned(), &mut |field, path| {
            if let Some(pii) = field.declared_pii().filter(|_| !field.name.is_empty()) {
                let category = pii
                    .category
                    .as_deref()
                    .unwrap_or("pii")
                    .trim()
                    .to_lowercase();
                self.report(
                    &PII_FIELD_ADDED,
                    path,
                    format!("Field `{path}` was added, and holds personal data"),
                )
                .values(None, Some(&category));
            }
        });
    }

    /// A field of another type has other items and children, which governance must still see.
    pub(super) fn personal_data_of_another_type(&mut self, old: &Field, new: &Field, paths: Paths) {
        if old.pii.is_none() && old.declared_pii().is_some() && new.declared_pii().is_none() {
            let path = format!("{}[]", paths.old);
            let message =
                format!("`{path}` was declared to be personal data, and what replaces it is not");
            self.report(&PII_FLAG_REMOVED, &path, message);
        }
        self.personal_data_inside(new, paths.new);
    }

    fn personal_data_inside(&mut self, field: &Field, path: &str) {
        self.added_personal_data(&field.fields, path);
        if let Some(items) = &field.items {
            let path = format!("{path}[]");
            if items.pii.is_some() {
                self.report(
                    &PII_FIELD_ADDED,
                    &path,
                    format!("The new items `{path}` hold personal data"),
                );
            }
            self.personal_data_inside(items, &path);
        }
    }
}

/// The places that a word may have in a company's scale. Companies differ on some.
fn rank(classification: Option<&str>) -> RangeInclusive<u8> {
    match classification {
        None => 0..=1,
        Some("public" | "open" | "unclassified" | "none") => 1..=1,
        Some("internal" | "internal use" | "internal only" | "general") => 2..=2,
        Some("confidential" | "private") => 3..=3,
        Some("sensitive" | "pii" | "personal" | "phi") => 3..=5,
        Some("restricted") => 4..=4,
        Some("secret" | "highly confidential" | "strictly confidential" | "highly restricted") => {
            5..=5
        }
        Some("top secret") => 6..=6,
        Some(_) => 1..=7,
    }
}
