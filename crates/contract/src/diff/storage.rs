//! How two physical types relate.

use super::rules::*;
use super::stated_type::Type;
use crate::LogicalType;
use crate::types::Physical;

/// Whether a physical type says no more than its logical type.
pub(super) fn adds_nothing(physical: &Physical) -> bool {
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
pub(super) fn can_hold(contract: &Type, source: &Type) -> bool {
    use LogicalType::{Array, Integer, Map, Number, Object};
    if contract.physical.is_some() {
        // On MariaDB, `JSON` is another name for `LONGTEXT`.
        let name = contract.field.physical_type.as_deref().unwrap_or("");
        return contract.physical == source.physical
            || (name.eq_ignore_ascii_case("longtext") && source.physical == Some(Physical::Json));
    }
    match (contract.declared, &source.physical) {
        (Some(Object | Array | Map), Some(Physical::Json)) => true,
        (Some(Integer), Some(Physical::Decimal { scale, .. })) => scale.unwrap_or(0) == 0,
        (Some(Number), _) => source.declared == Some(Integer),
        _ => false,
    }
}

/// A `uuid` or an `interval` is shown as text, but a query cannot treat it as text.
fn has_own_operators(physical: &Physical) -> bool {
    matches!(physical, Physical::Special(name) if !matches!(name.as_str(), "enum" | "set" | "citext"))
}

/// `money` has the digits of a decimal, but other operators, and it is printed with a currency.
pub(super) fn is_money(side: &Type) -> bool {
    let name = side.field.physical_type.as_deref().unwrap_or("").trim();
    name.eq_ignore_ascii_case("money") || name.eq_ignore_ascii_case("smallmoney")
}

/// Avro's `timestamp-micros` is no finer `timestamp-millis`: each number is 1,000 times as large,
/// and a reader with the old schema takes it as it is.
pub(super) fn counts_otherwise(old: &Type, new: &Type) -> bool {
    let unit = |side: &Type| {
        let name = side.field.physical_type.as_deref()?.to_lowercase();
        let mut units = ["millis", "micros", "nanos"].into_iter();
        units.find(|unit| name.contains("time") && name.ends_with(unit))
    };
    unit(old).zip(unit(new)).is_some_and(|(a, b)| a != b)
}

/// How one physical type differs from another. Length and time zone are judged apart.
pub(super) fn storage_rule(old: &Physical, new: &Physical) -> Option<&'static Rule> {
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
        _ if has_own_operators(old) || has_own_operators(new) => &TYPE_CHANGED,
        _ => &PHYSICAL_TYPE_CHANGED,
    })
}
