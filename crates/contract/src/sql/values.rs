//! The types and literals of a condition, as far as they decide whether two spellings mean the same.

use std::collections::HashMap;

use jiff::civil::{DateTime, Time};
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, Timestamp};

use crate::Field;

/// A number's type is wider than those before it.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    #[default]
    Unknown,
    Int,
    BigInt,
    Decimal,
    Real,
    Double,
    Char,
    Text,
    Date,
    Timestamp,
    Instant,
    Time,
    Interval,
    Boolean,
    Other(String),
}

/// By a column's [`column_key`].
pub type Types = HashMap<String, Type>;

pub fn types_of<'a>(columns: impl IntoIterator<Item = &'a Field>) -> Types {
    let columns = Vec::from_iter(columns);
    let mut types = namesakes(columns.iter().copied());
    for column in columns {
        if let Some(stated) = &column.physical_type {
            types.insert(column_key(&column.name, &types), Type::parse(stated).0);
        }
    }
    types
}

/// The columns whose names differ only in letter case, with no types.
pub(super) fn namesakes<'a>(columns: impl Iterator<Item = &'a Field>) -> Types {
    let mut names: HashMap<String, Vec<&String>> = HashMap::new();
    for Field { name, .. } in columns {
        names.entry(name.to_lowercase()).or_default().push(name);
    }
    let shared = names.into_values().filter(|own| own.len() > 1).flatten();
    shared.map(|name| (name.clone(), Type::Unknown)).collect()
}

/// The name in lower case, unless that would make it another column's.
pub(super) fn column_key(name: &str, types: &Types) -> String {
    match types.contains_key(name) {
        true => name.to_owned(),
        false => name.to_lowercase(),
    }
}

impl Type {
    /// With its size, such as `9,2`, which is empty if none is stated.
    pub fn parse(spelling: &str) -> (Self, String) {
        let spelling = spelling.to_lowercase().replace('"', "");
        let (before, rest) = spelling.split_once('(').unwrap_or((&spelling, ""));
        let (size, after) = rest.split_once(')').unwrap_or_default();
        let name = format!("{}{after}", before.rsplit('.').next().unwrap_or("").trim());
        let size = size.replace(' ', "");
        if let Some(items) = name.strip_suffix("[]") {
            let items = Self::parse(items.trim_end_matches("[]")).0;
            return (Self::Other(format!("{items:?}[]")), size);
        }
        let found = match name.trim_end_matches(" unsigned") {
            "int" | "integer" | "int2" | "int4" | "smallint" | "tinyint" | "mediumint"
            | "serial" | "smallserial" => Self::Int,
            "bigint" | "int8" | "bigserial" => Self::BigInt,
            "numeric" | "decimal" | "dec" => Self::Decimal,
            "real" | "float4" => Self::Real,
            "double precision" | "double" | "float8" | "float" => Self::Double,
            "char" | "character" if size.is_empty() => return (Self::Char, "1".into()),
            "char" | "character" | "bpchar" => Self::Char,
            "text" | "varchar" | "character varying" | "nvarchar" => Self::Text,
            "date" => Self::Date,
            "timestamp" | "timestamp without time zone" | "datetime" => Self::Timestamp,
            "timestamptz" | "timestamp with time zone" => Self::Instant,
            "time" | "time without time zone" => Self::Time,
            "bool" | "boolean" => Self::Boolean,
            name if name.starts_with("interval") => Self::Interval,
            name => Self::Other(name.to_owned()),
        };
        (found, size)
    }

    pub fn is_whole(&self) -> bool {
        matches!(self, Self::Int | Self::BigInt)
    }

    pub fn is_number(&self) -> bool {
        (Self::Int..=Self::Double).contains(self)
    }

    pub fn is_moment(&self) -> bool {
        (Self::Date..=Self::Time).contains(self)
    }

    /// Whether a cast to `target`, without a size, keeps every value.
    pub fn fits(&self, target: &Self) -> bool {
        self == target
            || matches!(
                (self, target),
                (
                    Self::Int | Self::BigInt,
                    Self::Int | Self::BigInt | Self::Decimal
                ) | (Self::Int | Self::Real, Self::Double)
                    | (Self::Char, Self::Text)
                    | (Self::Date, Self::Timestamp | Self::Instant)
                    | (Self::Unknown, Self::Text | Self::Decimal | Self::Double)
            )
    }

    /// Whether PostgreSQL makes this cast unasked, where the value meets a `target`.
    pub fn yields_to(&self, target: &Self) -> bool {
        matches!(
            (self, target),
            (Self::BigInt | Self::Decimal, Self::Double)
                | (Self::Text, Self::Char)
                | (Self::Timestamp, Self::Instant)
        )
    }
}

/// A database gives a time without a zone its own zone, which is not known here.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Zones {
    /// Without a zone, a time is in UTC.
    Instant,
    /// A time that is `Sought` equals an `Offered` one with the same clock, if just one has a zone.
    Sought,
    Offered,
}

/// The one spelling of `text` as a value of this type, if it has several.
pub(super) fn literal(text: &str, of: &Type, zones: Zones) -> Option<String> {
    let text = text.trim();
    match of {
        _ if of.is_number() => number(text),
        Type::Boolean => match text.to_lowercase().as_str() {
            "t" | "true" | "y" | "yes" | "on" | "1" => Some("true".into()),
            "f" | "false" | "n" | "no" | "off" | "0" => Some("false".into()),
            _ => None,
        },
        Type::Date => Some(clock(text)?.date().to_string()),
        Type::Timestamp => Some(clock(text)?.to_string().replace("T00:00:00", "")),
        Type::Time => Some(padded(text).parse::<Time>().ok()?.to_string()),
        Type::Instant => {
            let clock = clock(text)?;
            let zoned = padded(text).parse::<Timestamp>().ok();
            Some(match zones {
                Zones::Instant => zoned.or(Offset::UTC.to_timestamp(clock).ok())?.to_string(),
                _ => format!("{clock} {}", zoned.is_some() == (zones == Zones::Sought)),
            })
        }
        Type::Interval => interval(text),
        Type::Other(name) if name == "uuid" => Some(text.to_lowercase().replace('-', "")),
        Type::Other(name) if name == "jsonb" => {
            let mut value: serde_json::Value = serde_json::from_str(text).ok()?;
            value.sort_all_objects();
            Some(format!("'{value}'"))
        }
        _ => None,
    }
}

/// Whether both are dates, times or intervals, and no database prints the one as the other.
pub(super) fn surely_differ(a: &str, b: &str) -> bool {
    const WIDEST_ZONE: SignedDuration = SignedDuration::from_hours(14);
    let zoned = |text| padded(text).parse::<Timestamp>().ok();
    match ([a, b].map(clock), [a, b].map(zoned)) {
        (_, [Some(a), Some(b)]) => a != b,
        ([Some(a), Some(b)], [None, None]) => a != b,
        ([Some(a), Some(b)], _) => a.duration_since(b).abs() > WIDEST_ZONE,
        ([Some(_), None], _) => interval(b).is_some(),
        ([None, Some(_)], _) => interval(a).is_some(),
        _ => interval(a).zip(interval(b)).is_some_and(|(a, b)| a != b),
    }
}

fn number(text: &str) -> Option<String> {
    let value = text.parse::<f64>().ok()?;
    let plain = match text.contains(['e', 'E']) {
        true => value.to_string(),
        false if text.contains('.') => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    let sign = if value < 0.0 { "-" } else { "" };
    let digits = plain.trim_start_matches(['+', '-', '0']);
    Some(format!("{sign}0{digits}"))
}

fn clock(text: &str) -> Option<DateTime> {
    padded(text).trim_end_matches('Z').parse().ok()
}

/// `2030-1-1 9:00 UTC` as `2030-01-01 09:00Z`.
fn padded(text: &str) -> String {
    let text = text
        .to_uppercase()
        .replace(" UTC", "Z")
        .replace(" +", "+")
        .replace(" -", "-");
    let pad = |part: &str| match part.bytes().take_while(u8::is_ascii_digit).count() {
        1 => format!("0{part}"),
        _ => part.to_owned(),
    };
    text.split_inclusive(['-', '+', ':', ' ', 'T'])
        .map(pad)
        .collect()
}

/// As PostgreSQL keeps it: months, days and the rest.
fn interval(text: &str) -> Option<String> {
    let text = text.to_lowercase();
    let words = text.split_whitespace().map(|word| match word {
        "mon" | "mons" => "months",
        "0" if text == "0" => "0s",
        word => word,
    });
    let text = Vec::from_iter(words.map(padded)).join(" ").to_lowercase();
    let span: Span = text.parse().ok()?;
    let months = i32::from(span.get_years()) * 12 + span.get_months();
    let days = span.get_weeks() * 7 + span.get_days();
    let time = span.years(0).months(0).weeks(0).days(0);
    let rest = SignedDuration::try_from(time).ok()?;
    Some(format!("interval({months} {days} {})", rest.as_nanos()))
}
