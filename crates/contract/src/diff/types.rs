//! Types and sizes, wherever they are written: logical type, physical type or options.

use super::Differ;
use super::rules::*;
use crate::types::Physical;
use crate::{Field, LogicalType, Value};

/// All that a field says about its type.
struct Type<'a> {
    field: &'a Field,
    declared: Option<LogicalType>,
    /// `None` where it is absent or only repeats the logical type.
    physical: Option<Physical>,
}

impl<'a> Type<'a> {
    fn of(field: &'a Field) -> Self {
        let declared = field.effective_type();
        let parsed = field.physical_type.as_deref().map(Physical::parse);
        Self {
            field,
            declared,
            physical: parsed.filter(|physical| {
                *physical != Physical::Struct(Vec::new()) || declared != Some(LogicalType::Object)
            }),
        }
    }

    /// Before ODCS 3.1 a timestamp had to be a `date`, and before 3.2 a map an `object`.
    fn refined(&self) -> Option<LogicalType> {
        use LogicalType::{Array, Date, Map, Object, Time, Timestamp, Vector};
        match (self.declared, self.physical_kind()) {
            (Some(Date), kind @ Some(Timestamp | Time))
            | (Some(Object), kind @ Some(Map))
            | (Some(Array), kind @ Some(Vector)) => kind,
            (declared, _) => declared,
        }
    }

    fn physical_kind(&self) -> Option<LogicalType> {
        self.physical.as_ref()?.logical_type()
    }

    fn option(&self, name: &str) -> Option<&Value> {
        let options = &self.field.constraints.other;
        options
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value)
    }

    /// The physical type, completed by the options that say the same kind of thing.
    fn storage(&self) -> Option<Physical> {
        let limits = &self.field.constraints;
        let from_format = || self.size_format().map(Physical::parse);
        let from_digits = || {
            (limits.precision.is_some() || limits.scale.is_some()).then_some(Physical::Decimal {
                precision: limits.precision,
                scale: limits.scale.or(Some(0)),
            })
        };
        let is_number = matches!(self.declared, Some(LogicalType::Number) | None);
        match &self.physical {
            Some(Physical::Decimal {
                precision: None,
                scale: None,
            }) => from_digits().or(self.physical.clone()),
            Some(Physical::Unknown(_) | Physical::Binary { .. }) | None if is_number => {
                from_digits().or_else(from_format).or(self.physical.clone())
            }
            Some(Physical::Text { padded, .. }) => Some(Physical::Text {
                length: None,
                padded: *padded,
            }),
            Some(Physical::Binary { .. }) => Some(Physical::Binary { length: None }),
            Some(Physical::Vector { .. }) => None,
            Some(physical) => Some(physical.clone()),
            None => from_format(),
        }
    }

    /// A format such as `i64`, which is a size.
    fn size_format(&self) -> Option<&str> {
        let sizes = crate::odcs::vocabulary::formats_of(self.declared)?;
        self.field
            .constraints
            .format
            .as_deref()
            .filter(|format| sizes.contains(format))
    }

    fn format(&self) -> Option<String> {
        let format = self
            .field
            .constraints
            .format
            .as_deref()
            .filter(|_| self.size_format().is_none())?;
        // `MM` and `mm` differ in a date pattern, but `UUID` is `uuid`.
        let is_name = self.declared == Some(LogicalType::String)
            && format.chars().all(char::is_alphanumeric)
            && !format.contains("yy");
        Some(if is_name {
            format.to_lowercase()
        } else {
            format.trim().to_owned()
        })
    }

    fn physical_length(&self) -> Option<u64> {
        match self.physical {
            Some(Physical::Text { length, .. } | Physical::Binary { length }) => length,
            _ => None,
        }
    }

    fn length(&self) -> Option<u64> {
        self.physical_length()
            .into_iter()
            .chain(self.field.constraints.max_length)
            .min()
    }

    fn dimensions(&self) -> Option<u64> {
        match self.physical {
            Some(Physical::Vector { dimensions }) => {
                self.field.constraints.dimensions.or(dimensions)
            }
            _ => self.field.constraints.dimensions,
        }
    }

    fn zoned(&self) -> Option<bool> {
        match (self.option("timezone"), &self.physical) {
            (Some(Value::Bool(zoned)), _)
            | (_, Some(Physical::Timestamp { zoned, .. } | Physical::Time { zoned, .. })) => {
                Some(*zoned)
            }
            _ => None,
        }
    }

    /// ODCS's default is UTC.
    fn timezone(&self) -> String {
        let zone = self.field.timezone.as_deref().unwrap_or("UTC").trim();
        let plain = zone.to_lowercase();
        match plain.strip_prefix("etc/").unwrap_or(&plain) {
            "utc" | "gmt" | "z" | "zulu" | "uct" | "universal" | "+00:00" | "+0000" | "utc+0" => {
                "UTC".into()
            }
            _ => zone.to_owned(),
        }
    }

    /// `usd` is `USD`, but `mW` is not `MW`.
    fn unit(&self) -> Option<String> {
        let unit = self.field.unit.as_deref()?.trim();
        let is_code = unit.len() == 3 && unit.bytes().all(|byte| byte.is_ascii_lowercase());
        let is_word = unit.len() > 4;
        Some(if is_code {
            unit.to_uppercase()
        } else if is_word {
            unit.to_lowercase()
        } else {
            unit.to_owned()
        })
    }
}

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

/// Whether a physical type says no more than its logical type.
fn adds_nothing(physical: &Physical) -> bool {
    use Physical::{Array, Boolean, Date, Decimal, Map, Text};
    matches!(
        physical,
        Text { padded: false, .. }
            | Decimal {
                precision: None,
                scale: None
            }
            | Boolean
            | Date
            | Array(None)
            | Map(None)
    )
}

/// Whether a source's type is how that database stores what the contract declares.
fn can_hold(contract: &Type, source: &Type) -> bool {
    use LogicalType::{Array, Integer, Map, Number, Object};
    if contract.physical.is_some() {
        return contract.physical == source.physical;
    }
    match (contract.declared, &source.physical) {
        (Some(Object | Array | Map), Some(Physical::Json)) => true,
        (Some(Integer), Some(Physical::Decimal { scale, .. })) => scale.unwrap_or(0) == 0,
        (Some(Number), _) => source.declared == Some(Integer),
        _ => false,
    }
}

/// How one physical type differs from another. Length and time zone are judged apart.
fn storage_rule(old: &Physical, new: &Physical) -> Option<&'static Rule> {
    use Physical::*;
    let nested = |old: &Physical, new: &Physical| match (old, new) {
        (Timestamp { zoned: a, .. }, Timestamp { zoned: b, .. }) if a != b => {
            Some(&TIMEZONE_CHANGED)
        }
        (Text { length: a, .. }, Text { length: b, .. }) if a != b => Some(&SIZE_CHANGED),
        _ => storage_rule(old, new),
    };
    let gravest = |rules: &mut dyn Iterator<Item = Option<&'static Rule>>| {
        rules.flatten().max_by_key(|rule| rule.level)
    };
    Some(match (old, new) {
        _ if old == new => return None,
        (Timestamp { digits: a, .. }, Timestamp { digits: b, .. })
        | (Time { digits: a, .. }, Time { digits: b, .. }) => {
            return (a != b).then_some(&SIZE_CHANGED);
        }
        (Array(Some(old)), Array(Some(new))) => return nested(old, new),
        (Map(Some(old)), Map(Some(new))) => {
            return gravest(&mut [nested(&old.0, &new.0), nested(&old.1, &new.1)].into_iter());
        }
        (Struct(old), Struct(new)) => {
            let members: std::collections::HashMap<_, _> =
                new.iter().map(|(name, kind)| (name, kind)).collect();
            let kept = old.iter().map(|(name, old)| {
                members
                    .get(name)
                    .map_or(Some(&TYPE_CHANGED), |new| nested(old, new))
            });
            return gravest(&mut kept.chain([(new.len() > old.len()).then_some(&TYPE_STATED)]));
        }
        (Array(None), Array(_)) | (Map(None), Map(_)) => &TYPE_STATED,
        (
            Decimal {
                precision: p1,
                scale: s1,
            },
            Decimal {
                precision: p2,
                scale: s2,
            },
        ) => {
            let digits = |precision: &Option<u32>, scale: &Option<u32>| {
                let whole =
                    precision.map_or(u32::MAX, |all| all.saturating_sub(scale.unwrap_or(0)));
                (whole, scale.unwrap_or(u32::MAX))
            };
            let (before, after) = (digits(p1, s1), digits(p2, s2));
            if after.0 < before.0 || after.1 < before.1 {
                &PRECISION_LOST
            } else {
                &SIZE_CHANGED
            }
        }
        (Decimal { .. }, Float { .. }) => &PRECISION_LOST,
        (Integer { .. }, Integer { .. }) | (Float { .. }, Float { .. }) => &SIZE_CHANGED,
        (Integer { .. }, Decimal { scale: Some(0), .. })
        | (Decimal { scale: Some(0), .. }, Integer { .. }) => &SIZE_CHANGED,
        (Binary { .. }, Text { .. }) | (Text { .. }, Binary { .. }) => &TYPE_CHANGED,
        (Json, _) | (_, Json) | (Unknown(_), _) | (_, Unknown(_)) => &PHYSICAL_TYPE_CHANGED,
        _ if old.logical_type() != new.logical_type() => &TYPE_CHANGED,
        _ => &PHYSICAL_TYPE_CHANGED,
    })
}
