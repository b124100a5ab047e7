//! What a field says about its type, wherever it says it.

use crate::types::Physical;
use crate::{Field, LogicalType, Value};

/// All that a field says about its type.
pub(super) struct Type<'a> {
    pub field: &'a Field,
    pub declared: Option<LogicalType>,
    /// `None` where it is absent or only repeats the logical type.
    pub physical: Option<Physical>,
}

impl<'a> Type<'a> {
    pub(super) fn of(field: &'a Field) -> Self {
        let has_digits = field
            .constraints
            .precision
            .or(field.constraints.scale)
            .is_some();
        let declared = (field.effective_type()).or(has_digits.then_some(LogicalType::Number));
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
    pub(super) fn refined(&self) -> Option<LogicalType> {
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

    pub(super) fn option(&self, name: &str) -> Option<&Value> {
        let options = &self.field.constraints.other;
        options
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value)
    }

    /// The physical type, completed by the options that say the same kind of thing.
    pub(super) fn storage(&self) -> Option<Physical> {
        let limits = &self.field.constraints;
        let from_format = || self.size_format().map(Physical::parse);
        let from_digits = || {
            (limits.precision.is_some() || limits.scale.is_some()).then_some(Physical::Decimal {
                precision: limits.precision,
                scale: limits.scale.or(Some(0)),
            })
        };
        let is_number = self.declared == Some(LogicalType::Number);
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
            Some(Physical::Vector { .. } | Physical::Array(None) | Physical::Map(None))
                if self.physical_kind() == self.refined() =>
            {
                None
            }
            Some(physical) => Some(physical.clone()),
            None => from_format(),
        }
    }

    /// The physical type as written, in lower case.
    pub(super) fn spelling(&self) -> String {
        let written = self.field.physical_type.as_deref().unwrap_or("");
        crate::words::one_line(written).to_lowercase()
    }

    /// A format such as `i64`, which is a size.
    pub(super) fn size_format(&self) -> Option<&str> {
        let sizes = crate::odcs::vocabulary::formats_of(self.declared)?;
        self.field
            .constraints
            .format
            .as_deref()
            .filter(|format| sizes.contains(format))
    }

    pub(super) fn format(&self) -> Option<String> {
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

    pub(super) fn physical_length(&self) -> Option<u64> {
        match self.physical {
            Some(Physical::Text { length, .. } | Physical::Binary { length }) => length,
            _ => None,
        }
    }

    pub(super) fn length(&self) -> Option<u64> {
        self.physical_length()
            .into_iter()
            .chain(self.field.constraints.max_length)
            .min()
    }

    pub(super) fn dimensions(&self) -> Option<u64> {
        match self.physical {
            Some(Physical::Vector { dimensions }) => {
                self.field.constraints.dimensions.or(dimensions)
            }
            _ => self.field.constraints.dimensions,
        }
    }

    pub(super) fn zoned(&self) -> Option<bool> {
        match (self.option("timezone"), &self.physical) {
            (Some(Value::Bool(zoned)), _)
            | (_, Some(Physical::Timestamp { zoned, .. } | Physical::Time { zoned, .. })) => {
                Some(*zoned)
            }
            _ => None,
        }
    }

    /// ODCS's default is UTC.
    pub(super) fn timezone(&self) -> String {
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
    pub(super) fn unit(&self) -> Option<String> {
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
