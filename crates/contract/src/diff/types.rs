//! Changes of type, size, time zone, format and unit.

use super::rules::*;
use super::stated_type::Type;
use super::storage::{
    can_hold, counts_otherwise, is_money, storage_rule, variant_rule, whole_number_rule,
};
use super::{Differ, Level};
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
        if old.refined() != new.refined() && !(partial && old.declared == new.declared) {
            let rule = match (old.declared, new.declared) {
                (None, _) if partial => return true,
                (None, _) if old.physical.is_none() => &TYPE_STATED,
                (None, _) if matches!(new.physical, Some(Physical::Unknown(_))) => &TYPE_STATED,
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
            if rule.id != TYPE_STATED.id
                || (old.physical.is_some() && !self.storage(&old, &new, path))
            {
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
        let partial = self.partial.is_some();
        let is_integer = old.declared == Some(LogicalType::Integer);
        // ODCS's default size.
        let default = (is_integer && !partial).then(|| Physical::parse("i32"));
        let [before, after] = [old, new].map(|side| side.storage().or(default.clone()));
        let rule = match (&before, &after) {
            _ if counts_otherwise(old, new, partial) => Some(&UNIT_CHANGED),
            (Some(_), Some(_))
                if is_money(old) != is_money(new) && (!partial || old.physical.is_some()) =>
            {
                Some(&TYPE_CHANGED)
            }
            (Some(_), Some(_)) if children_tell(old, new) => None,
            (Some(before), Some(after)) => whole_number_rule(before, after)
                .filter(|_| is_integer)
                .or_else(|| storage_rule(before, after, partial)),
            _ if partial => None,
            (None, None) => None,
            (None, Some(_)) => Some(&TYPE_STATED),
            // Since any type may be stated, one that goes could come back as any other.
            (Some(_), None) => Some(&TYPE_REMOVED),
        };
        let (rule, labels) = match (rule, variant_rule(old, new)) {
            (Some(rule), _) => (rule, [before, after].map(|side| Some(side?.to_string()))),
            (None, Some(rule)) => (rule, [old, new].map(|side| Some(side.spelling()))),
            (None, None) => return true,
        };
        self.physical_type(rule, [old, new], labels, path);
        rule.id != TYPE_CHANGED.id
    }

    /// A break inside a physical type such as `struct<x:int>`, which the children did not show.
    pub(super) fn members(&mut self, old: &Field, new: &Field, path: &str) {
        if old.physical_type == new.physical_type {
            return;
        }
        let (old, new) = (Type::of(old), Type::of(new));
        if let (Some(before), Some(after)) = (old.storage(), new.storage())
            && children_tell(&old, &new)
            && let Some(rule) = storage_rule(&before, &after, false)
            && rule.level == Level::Breaking
        {
            let labels = [before, after].map(|side| Some(side.to_string()));
            self.physical_type(rule, [&old, &new], labels, path);
        }
    }

    fn physical_type(
        &mut self,
        rule: &Rule,
        sides: [&Type; 2],
        [before, after]: [Option<String>; 2],
        path: &str,
    ) {
        let change = self.transition(
            rule,
            path,
            "physical type",
            before.as_deref(),
            after.as_deref(),
        );
        match sides.map(|side| side.field.physical_type.as_ref()) {
            [Some(was), Some(is)] if was != is => {
                change.message = format!("The type of `{path}` changed from `{was}` to `{is}`");
            }
            [Some(was), None] if after.is_none() => {
                change.message =
                    format!("The physical type of `{path}` was `{was}` and is no longer stated");
            }
            _ => {}
        }
    }

    fn length(&mut self, old: &Type, new: &Type, path: &str) {
        // The length of a physical type is no substitute: `varchar(5)` may become `text` unasked.
        if let [Some(limit), None] = [old, new].map(|side| side.field.constraints.max_length)
            && self.partial.is_none()
        {
            let limit = limit.to_string();
            self.transition(&BOUND_LOOSENED, path, "`maxLength`", Some(&limit), None)
                .about("maximum length");
            return;
        }
        let (before, after) = match self.partial {
            Some(_) if old.physical.is_none() || new.physical.is_none() => return,
            Some(_) => (old.physical_length(), new.physical_length()),
            None => (old.length(), new.length()),
        };
        let is_physical =
            |side: &Type, length: Option<u64>| length.is_some() && side.physical_length() == length;
        let rule = match (before, after) {
            _ if before == after => return,
            (_, None) if new.physical.is_none() => return,
            (None, _) if old.physical.is_none() || old.storage().is_none() => &CONSTRAINT_TIGHTENED,
            _ if is_physical(old, before) || is_physical(new, after) => &SIZE_CHANGED,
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
        if (old.zoned().is_some() && (new.zoned().is_some() || new.physical.is_some()))
            || old.option("timezone").is_some()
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

/// Whether both physical types hold members, which the field also describes one by one.
fn children_tell(old: &Type, new: &Type) -> bool {
    use Physical::{Array, Map, Struct};
    let is_described = |side: &Type| side.field.items.is_some() || !side.field.fields.is_empty();
    (is_described(old) || is_described(new))
        && matches!(
            (&old.physical, &new.physical),
            (Some(Array(_)), Some(Array(_)))
                | (Some(Map(_)), Some(Map(_)))
                | (Some(Struct(_)), Some(Struct(_)))
        )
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
