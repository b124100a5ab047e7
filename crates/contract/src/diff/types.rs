//! Changes of type, size, time zone, format and unit.

use super::Differ;
use super::rules::*;
use super::stated_type::Type;
use super::storage::{adds_nothing, can_hold, counts_otherwise, is_money, storage_rule};
use crate::types::Physical;
use crate::{Field, LogicalType};

impl Differ {
    /// Returns whether the field still has the same kind of value, so that details can be compared.
    pub(super) fn types(&mut self, old: &Field, new: &Field, path: &str) -> bool {
        let (old, new) = (Type::of(old), Type::of(new));
        let name = |kind: Option<LogicalType>| kind.map(LogicalType::as_str);
        let partial = self.partial.is_some();
        if partial && (new.declared.is_none() || can_hold(&old, &new)) {
            return true;
        }
        if old.declared != new.declared && old.refined() != new.refined() {
            let rule = match (old.declared, new.declared) {
                (None, _) if partial => return true,
                (None, _) if old.physical.is_none() => &TYPE_STATED,
                (None, _) if old.physical == new.physical => &TYPE_STATED,
                (_, None) if new.physical.is_none() => &TYPE_REMOVED,
                _ => &TYPE_CHANGED,
            };
            let label = |side: &Type| {
                name(side.refined())
                    .map(str::to_owned)
                    .or(side.physical.as_ref().map(Physical::to_string))
            };
            self.transition(
                rule,
                path,
                "type",
                label(&old).as_deref(),
                label(&new).as_deref(),
            );
            if rule.id != TYPE_STATED.id {
                return false;
            }
        } else if !self.storage(&old, &new, path) {
            return false;
        }
        self.length(&old, &new, path);
        self.zones(&old, &new, path);
        let [before, after] =
            [&old, &new].map(|side| side.dimensions().map(|count| count.to_string()));
        self.stated(
            &DIMENSIONS_CHANGED,
            path,
            "number of dimensions",
            before,
            after,
        );
        if !partial {
            self.stated(&FORMAT_CHANGED, path, "format", old.format(), new.format());
            self.stated(&UNIT_CHANGED, path, "unit", old.unit(), new.unit());
            for (option, what, rule) in VECTOR_OPTIONS {
                let [before, after] =
                    [&old, &new].map(|side| side.option(option).map(super::canonical::value));
                self.stated(rule, path, what, before, after);
            }
        }
        true
    }

    /// A fact that is safe to start stating, and falls under `rule` when it changes or goes.
    pub(super) fn stated(
        &mut self,
        rule: &Rule,
        path: &str,
        what: &str,
        old: Option<String>,
        new: Option<String>,
    ) {
        if old != new && (self.partial.is_none() || (old.is_some() && new.is_some())) {
            let rule = if old.is_none() {
                &CONSTRAINT_TIGHTENED
            } else {
                rule
            };
            self.transition(rule, path, what, old.as_deref(), new.as_deref())
                .about(what);
        }
    }

    fn storage(&mut self, old: &Type, new: &Type, path: &str) -> bool {
        // ODCS's default sizes. A `number` is more often a decimal, so only a format brings that one.
        let default = |side: &Type, other: &Type| {
            let size = match side.declared {
                _ if self.partial.is_some() => None,
                Some(LogicalType::Integer) => Some("i32"),
                _ => other.size_format().map(|_| "f32"),
            };
            side.storage().or(size.map(Physical::parse))
        };
        let (before, after) = (default(old, new), default(new, old));
        let rule = match (&before, &after) {
            _ if counts_otherwise(old, new) => Some(&UNIT_CHANGED),
            (Some(_), Some(_))
                if is_money(old) != is_money(new)
                    && old.physical.is_some()
                    && new.physical.is_some() =>
            {
                Some(&TYPE_CHANGED)
            }
            (Some(before), Some(after)) => {
                let described =
                    |side: &Type| side.field.items.is_some() || !side.field.fields.is_empty();
                let children_tell = before.logical_type() == after.logical_type()
                    && (described(old) || described(new));
                storage_rule(before, after).filter(|_| {
                    !children_tell || *before == Physical::Json || *after == Physical::Json
                })
            }
            _ if self.partial.is_some() => None,
            (None, None) => None,
            (Some(only), None) | (None, Some(only)) if adds_nothing(only) => None,
            (None, Some(_)) => Some(&TYPE_STATED),
            (Some(_), None) => Some(&PHYSICAL_TYPE_CHANGED),
        };
        let Some(rule) = rule else { return true };
        let [before, after] = [before, after].map(|side| side.as_ref().map(Physical::to_string));
        let change = self.transition(
            rule,
            path,
            "physical type",
            before.as_deref(),
            after.as_deref(),
        );
        if let Some((was, is)) = old
            .field
            .physical_type
            .as_ref()
            .zip(new.field.physical_type.as_ref())
            .filter(|(a, b)| a != b)
        {
            change.message = format!("The type of `{path}` changed from `{was}` to `{is}`");
        }
        rule.id != TYPE_CHANGED.id
    }

    fn length(&mut self, old: &Type, new: &Type, path: &str) {
        let (before, after) = match self.partial {
            Some(_) if old.physical.is_none() || new.physical.is_none() => return,
            Some(_) => (old.physical_length(), new.physical_length()),
            None => (old.length(), new.length()),
        };
        let is_physical =
            |side: &Type, length: Option<u64>| length.is_some() && side.physical_length() == length;
        let rule = match (before, after) {
            _ if before == after => return,
            (None, _) if old.physical.is_none() => &CONSTRAINT_TIGHTENED,
            _ if is_physical(old, before) || is_physical(new, after) => &SIZE_CHANGED,
            (_, None) => &BOUND_LOOSENED,
            (Some(before), Some(after)) if after > before => &SIZE_CHANGED,
            _ => &CONSTRAINT_TIGHTENED,
        };
        let [before, after] = [before, after].map(|length| length.map(|length| length.to_string()));
        let change = self.transition(
            rule,
            path,
            "maximum length",
            before.as_deref(),
            after.as_deref(),
        );
        change.about("maximum length");
        if let Some((was, is)) = old
            .field
            .physical_type
            .as_ref()
            .zip(new.field.physical_type.as_ref())
            && old.physical_length() != new.physical_length()
        {
            change.message = format!("The size of `{path}` changed from `{was}` to `{is}`");
        }
    }

    fn zones(&mut self, old: &Type, new: &Type, path: &str) {
        let label = |side: &Type| {
            side.zoned().map(|zoned| {
                if zoned {
                    "with time zone"
                } else {
                    "without time zone"
                }
                .to_owned()
            })
        };
        // A physical type that comes or goes is reported as such.
        if (old.zoned().is_some() && new.zoned().is_some())
            || old.physical.is_some() == new.physical.is_some()
        {
            self.stated(
                &TIMEZONE_CHANGED,
                path,
                "kind of time",
                label(old),
                label(new),
            );
        }
        let (before, after) = (old.timezone(), new.timezone());
        if self.partial.is_none() && !before.eq_ignore_ascii_case(&after) {
            self.transition(
                &TIMEZONE_CHANGED,
                path,
                "time zone",
                Some(&before),
                Some(&after),
            );
        }
    }
}

pub(super) const VECTOR_OPTIONS: [(&str, &str, &Rule); 5] = [
    ("elementType", "element type", &SIZE_CHANGED),
    ("embeddingModel", "embedding model", &FORMAT_CHANGED),
    (
        "embeddingModelVersion",
        "embedding model version",
        &FORMAT_CHANGED,
    ),
    ("distanceMetric", "distance metric", &FORMAT_CHANGED),
    ("normalized", "normalisation", &FORMAT_CHANGED),
];
