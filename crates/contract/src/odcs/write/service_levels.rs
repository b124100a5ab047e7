//! `slaProperties`.

use std::time::Duration;

use super::builder::{Builder, number, text};
use crate::quantity::{format_duration, in_whole_units};
use crate::{Promise, ServiceLevel, Value};

pub(super) fn service_level(level: &ServiceLevel) -> Value {
    let percent = |share: &f64| (number(share), Some("percent".to_owned()));
    let (property, (value, unit)) = match &level.promise {
        Promise::Freshness(age) => (
            level
                .extra
                .get("property")
                .and_then(Value::as_str)
                .unwrap_or("freshness"),
            duration(*age),
        ),
        Promise::Retention(period) => ("retention", duration(*period)),
        Promise::Availability(share) => ("availability", percent(share)),
        Promise::Completeness(share) => ("completeness", percent(share)),
        Promise::Volume { rows, per } => {
            let unit = per
                .map(format_duration)
                .map_or("rows".to_owned(), |period| {
                    format!("rows per {}", period.strip_prefix("1 ").unwrap_or(&period))
                });
            ("volume", (number(rows), Some(unit)))
        }
        Promise::Other {
            property,
            value,
            unit,
        } => (property.as_str(), (value.clone(), unit.clone())),
    };
    let mut map = Builder::default();
    map.put("property", text(property));
    map.put("value", value);
    map.text("unit", &unit);
    map.text(
        "element",
        &Some(level.elements.join(", ")).filter(|elements| !elements.is_empty()),
    );
    map.finish(&level.extra)
}

fn duration(duration: Duration) -> (Value, Option<String>) {
    let (amount, unit) = in_whole_units(duration);
    let unit = match unit {
        "year" | "day" | "hour" => unit[..1].to_owned(),
        // `m` could be months.
        _ => format!("{unit}s"),
    };
    (number(amount), Some(unit))
}
