//! The model in words for people.

use super::{
    Check, Constraints, Field, LogicalType, Metric, Promise, QualityRule, Threshold, Value,
};
use crate::quantity::format_duration;
use crate::redact::comparing::rule_blanked;
use crate::words;

impl Field {
    /// What to show as the type: `varchar(12)`, `array<integer>`, or nothing if none is stated.
    pub fn type_label(&self) -> String {
        let physical = self.physical_type.as_deref().map(str::trim);
        let label = |part: &Option<Box<Field>>| {
            part.as_deref()
                .map(Self::type_label)
                .filter(|label| !label.is_empty())
        };
        let name = physical
            .or(self.logical_type.map(LogicalType::as_str))
            .unwrap_or("");
        if name.contains(['(', '<', '[']) {
            return name.to_owned();
        }
        let Constraints {
            precision,
            scale,
            dimensions,
            ..
        } = &self.constraints;
        match (self.logical_type, label(&self.items), precision, dimensions) {
            (Some(LogicalType::Array), Some(items), ..) => format!("array<{items}>"),
            (Some(LogicalType::Map), Some(values), ..) => {
                format!(
                    "map<{}, {values}>",
                    label(&self.keys).as_deref().unwrap_or("string")
                )
            }
            (Some(LogicalType::Number), _, Some(precision), _) => {
                format!("decimal({precision},{})", scale.unwrap_or(0))
            }
            (Some(LogicalType::Vector), .., Some(length)) => format!("vector({length})"),
            _ => name.to_owned(),
        }
    }
}

impl Constraints {
    /// One short phrase for each promise: `≥ 0`, `max 12 chars`.
    pub fn describe(&self) -> Vec<String> {
        let mut chips = Vec::new();
        for (bound, signs) in [(&self.minimum, ["≥", ">"]), (&self.maximum, ["≤", "<"])] {
            chips.extend(
                bound
                    .iter()
                    .map(|b| format!("{} {}", signs[usize::from(b.exclusive)], b.value)),
            );
        }
        chips.extend(
            self.multiple_of
                .iter()
                .map(|step| format!("multiple of {step}")),
        );
        chips.extend(count_range(self.min_length, self.max_length, "char"));
        chips.extend(count_range(self.min_items, self.max_items, "item"));
        chips.extend(self.unique_items.then(|| "unique items".to_owned()));
        chips.extend(self.format.iter().map(|format| format!("format {format}")));
        chips.extend(
            self.pattern
                .iter()
                .map(|pattern| format!("matches {pattern}")),
        );
        chips.extend(self.allowed_values.iter().map(|allowed| {
            format!(
                "one of {}",
                first_few(allowed.iter().map(|allowed| &allowed.value))
            )
        }));
        chips.extend(self.precision.map(|digits| counted(digits.into(), "digit")));
        chips.extend(self.scale.map(|digits| counted(digits.into(), "decimal")));
        chips.extend(self.dimensions.map(|length| counted(length, "dimension")));
        chips
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn count_range(least: Option<u64>, most: Option<u64>, noun: &str) -> Option<String> {
    Some(match (least.filter(|least| *least > 0), most) {
        (None, None) => return None,
        (Some(least), None) => format!("min {}", counted(least, noun)),
        (None, Some(most)) => format!("max {}", counted(most, noun)),
        (Some(least), Some(most)) if least == most => counted(most, noun),
        (Some(least), Some(most)) => format!("{least} to {}", counted(most, noun)),
    })
}

fn first_few<'a>(values: impl ExactSizeIterator<Item = &'a Value>) -> String {
    const SHOWN: usize = 8;
    let more = values.len().saturating_sub(SHOWN);
    let shown: Vec<String> = values.take(SHOWN).map(Value::to_string).collect();
    match more {
        0 => shown.join(", "),
        _ => format!("{} and {more} more", shown.join(", ")),
    }
}

impl QualityRule {
    /// What the rule demands: `Null values at most 2%`. For a rule in words, those words.
    pub fn describe(&self) -> String {
        let words = self
            .description
            .as_deref()
            .or(self.name.as_deref())
            .map(words::one_line);
        let measured = match &self.check {
            Check::Text => return words.unwrap_or_else(|| "Rule without a description".into()),
            Check::Custom { engine, .. } => {
                return words.unwrap_or_else(|| format!("Custom {engine} check"));
            }
            Check::Sql { query } => match words {
                Some(words) => return words,
                None => format!("Result of {}", words::excerpt(&rule_blanked(query), 80)),
            },
            Check::Metric { metric, arguments } => {
                let details: Vec<String> = arguments
                    .iter()
                    .map(|(key, value)| match (key.as_str(), value) {
                        ("validValues", Value::List(all)) => {
                            format!("outside {}", first_few(all.iter()))
                        }
                        ("properties", Value::List(all)) => format!("of {}", first_few(all.iter())),
                        ("pattern", _) => format!("not matching {value}"),
                        _ => format!("({key}: {value})"),
                    })
                    .collect();
                let measured = format!("{} {}", metric.label(), details.join(" "));
                if self.thresholds == [Threshold::Equal(0.0)] && metric.counts_faults() {
                    return format!("No {}", measured.trim_end());
                }
                capitalised(measured.trim_end())
            }
        };
        let unit = if self.percent { "%" } else { "" };
        let limits: Vec<String> = self.thresholds.iter().map(|t| t.describe(unit)).collect();
        format!("{measured} {}", limits.join(" and "))
            .trim_end()
            .to_owned()
    }
}

impl Metric {
    pub fn label(&self) -> &str {
        match self {
            Self::NullValues => "null values",
            Self::MissingValues => "missing values",
            Self::InvalidValues => "invalid values",
            Self::DuplicateValues => "duplicate values",
            Self::RowCount => "row count",
            Self::Other(name) => name,
        }
    }
}

impl Threshold {
    fn describe(self, unit: &str) -> String {
        match self {
            Self::Equal(n) => format!("exactly {n}{unit}"),
            Self::NotEqual(n) => format!("not {n}{unit}"),
            Self::Above(n) => format!("above {n}{unit}"),
            Self::AtLeast(n) => format!("at least {n}{unit}"),
            Self::Below(n) => format!("below {n}{unit}"),
            Self::AtMost(n) => format!("at most {n}{unit}"),
            Self::Between(low, high) => format!("above {low}{unit} and below {high}{unit}"),
            Self::NotBetween(low, high) => format!("at most {low}{unit} or at least {high}{unit}"),
        }
    }
}

impl Promise {
    /// A label and a value: `Freshness`, `within 1 hour`.
    pub fn describe(&self) -> (String, String) {
        let (label, value) = match self {
            Self::Freshness(age) => ("Freshness", format!("within {}", format_duration(*age))),
            Self::Availability(share) => ("Availability", format!("{share}%")),
            Self::Completeness(share) => ("Completeness", format!("{share}%")),
            Self::Retention(period) => ("Retention", format_duration(*period)),
            Self::Volume { rows, per } => {
                let period = per.map(format_duration).map_or(String::new(), |period| {
                    format!(" per {}", period.strip_prefix("1 ").unwrap_or(&period))
                });
                let plural = if *rows == 1.0 { "" } else { "s" };
                ("Volume", format!("at least {rows} row{plural}{period}"))
            }
            Self::Other {
                property,
                value,
                unit,
            } => {
                let written = format!("{value} {}", unit.as_deref().unwrap_or(""));
                let duration = unit.as_ref().and(crate::quantity::parse_duration(&written));
                let value = duration.map_or(written.trim_end().to_owned(), format_duration);
                return (capitalised(&words::split(property).join(" ")), value);
            }
        };
        (label.to_owned(), value)
    }
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}
