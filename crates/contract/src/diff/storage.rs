//! How two physical types relate.

use super::rules::*;
use super::stated_type::Type;
use crate::LogicalType;
use crate::types::Physical;

/// Whether a source's type is how that database stores what the contract declares.
pub(super) fn can_hold(contract: &Type, source: &Type) -> bool {
    use LogicalType::{Array, Integer, Map, Number, Object};
    if contract.physical.is_some() {
        // On MariaDB, `JSON` is another name for `LONGTEXT`.
        let name = contract.field.physical_type.as_deref().unwrap_or("");
        return (contract.physical == source.physical && variant_rule(contract, source).is_none())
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
fn is_text(physical: &Physical) -> bool {
    match physical {
        Physical::Special(name) => matches!(name.as_str(), "enum" | "set" | "citext"),
        other => matches!(other, Physical::Text { .. }),
    }
}

/// What tells apart two types that hold the same values in the same room.
pub(super) fn variant_rule(old: &Type, new: &Type) -> Option<&'static Rule> {
    let says = |words: &[&str]| {
        [old, new].map(|side| words.iter().any(|word| side.spelling().contains(word)))
    };
    match (old.physical.as_ref()?, new.physical.as_ref()?) {
        // `json` has no `=` and no `@>`.
        (Physical::Json, Physical::Json) => match says(&["jsonb"]) {
            [true, false] => Some(&TYPE_CHANGED),
            [false, true] => Some(&PHYSICAL_TYPE_CHANGED),
            _ => None,
        },
        (Physical::Decimal { .. } | Physical::Float { .. }, _) => {
            let [was, is] = says(&["unsigned", "zerofill"]);
            (was != is).then_some(&SIZE_CHANGED)
        }
        _ => None,
    }
}

/// For a field of whole numbers, a decimal without a scale is one more size of integer.
pub(super) fn whole_number_rule(old: &Physical, new: &Physical) -> Option<&'static Rule> {
    let is_whole = |physical: &Physical| {
        matches!(
            physical,
            Physical::Integer { .. } | Physical::Decimal { scale: Some(0), .. }
        )
    };
    match (is_whole(old), is_whole(new)) {
        (true, true) if old != new => Some(&SIZE_CHANGED),
        (was, is) if was != is && new.logical_type() == Some(LogicalType::Number) => {
            Some(&TYPE_CHANGED)
        }
        _ => None,
    }
}

/// `money` has the digits of a decimal, but other operators, and it is printed with a currency.
pub(super) fn is_money(side: &Type) -> bool {
    let name = side.field.physical_type.as_deref().unwrap_or("").trim();
    name.eq_ignore_ascii_case("money") || name.eq_ignore_ascii_case("smallmoney")
}

/// Avro's `timestamp-micros` is no finer `timestamp-millis`: each number is 1,000 times as large,
/// and a reader with the old schema takes it as it is.
pub(super) fn counts_otherwise(old: &Type, new: &Type, partial: bool) -> bool {
    let unit = |side: &Type| {
        let name = side.field.physical_type.as_deref()?.to_lowercase();
        let mut units = ["millis", "micros", "nanos"].into_iter();
        units.find(|unit| name.contains("time") && name.ends_with(unit))
    };
    match (unit(old), unit(new)) {
        (Some(before), Some(after)) => before != after,
        (Some(_), None) => !partial && new.physical.is_some(),
        (None, _) => false,
    }
}

/// How one physical type differs from another. Length and time zone are judged apart.
///
/// What does not break must be transitive. So nothing leads out of a type that is unknown, except
/// against a `partial` source, which may only have another word for it.
pub(super) fn storage_rule(old: &Physical, new: &Physical, partial: bool) -> Option<&'static Rule> {
    use Physical::*;
    let nested = |old: &Physical, new: &Physical| match (old, new) {
        (Timestamp { zoned: a, .. }, Timestamp { zoned: b, .. })
        | (Time { zoned: a, .. }, Time { zoned: b, .. })
            if a != b =>
        {
            Some(&TIMEZONE_CHANGED)
        }
        (Text { length: a, .. }, Text { length: b, .. }) if a != b => Some(&SIZE_CHANGED),
        (known, Unknown(_)) if !partial && known.logical_type().is_some() => Some(&TYPE_CHANGED),
        _ => storage_rule(old, new, partial),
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
        (Array(_), Array(None)) | (Map(_), Map(None)) => {
            return (!partial).then_some(&TYPE_REMOVED);
        }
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
        | (Decimal { scale: Some(0), .. }, Integer { .. })
            if partial =>
        {
            &SIZE_CHANGED
        }
        (Json | Unknown(_), _) | (_, Json) if partial => &PHYSICAL_TYPE_CHANGED,
        // Its members could then be described as anything.
        (Array(_) | Map(_) | Struct(_), Unknown(_)) if !partial => &TYPE_CHANGED,
        (Float { .. }, Decimal { .. })
        | (Binary { .. }, Binary { .. })
        | (Vector { .. }, Vector { .. })
        | (_, Unknown(_)) => &PHYSICAL_TYPE_CHANGED,
        _ if is_text(old) && is_text(new) => &PHYSICAL_TYPE_CHANGED,
        _ => &TYPE_CHANGED,
    })
}
