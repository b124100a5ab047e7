//! Durations and percentages as people type them.

use std::time::Duration;

use crate::number::parse_f64;

const MINUTE: f64 = 60.0;
const HOUR: f64 = 60.0 * MINUTE;
const DAY: f64 = 24.0 * HOUR;
const YEAR: f64 = 365.0 * DAY;
/// Beyond this, adding a duration to today's date could overflow.
const MAX_SECONDS: f64 = 1000.0 * YEAR;

/// Reads `14 days`, `2w`, `1h30m`, `1.5 hours`, `daily` or `P14D`. A bare number has no unit, so
/// only `0` is read. A month is 30 days, and a year or twelve months 365.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let text = text.trim().to_lowercase();
    let text = ["<=", "<", "≤", "within ", "every "]
        .iter()
        .find_map(|prefix| text.strip_prefix(prefix))
        .map_or(text.as_str(), str::trim_start);
    let seconds = match text {
        "0" => 0.0,
        "hourly" | "hour" => HOUR,
        "daily" | "day" => DAY,
        "weekly" | "week" => 7.0 * DAY,
        "monthly" | "month" => 30.0 * DAY,
        "quarterly" | "quarter" => 90.0 * DAY,
        "yearly" | "annually" | "year" => YEAR,
        _ => match text.strip_prefix('p') {
            Some(iso) => iso_seconds(iso)?,
            None => sum_of_terms(text, false)?,
        },
    };
    (seconds <= MAX_SECONDS).then(|| Duration::from_millis((seconds * 1000.0).round() as u64))
}

fn iso_seconds(text: &str) -> Option<f64> {
    match text.split_once('t') {
        None => sum_of_terms(text, true),
        Some(("", time)) => sum_of_terms(time, false),
        Some((date, time)) => Some(sum_of_terms(date, true)? + sum_of_terms(time, false)?),
    }
}

fn sum_of_terms(text: &str, m_is_month: bool) -> Option<f64> {
    let mut rest = text;
    let mut total = None;
    while !rest.is_empty() {
        let unit_start = rest.find(|c: char| !c.is_ascii_digit() && !".,_".contains(c))?;
        let amount = parse_f64(&rest[..unit_start])?;
        rest = rest[unit_start..].trim_start();
        let unit_end = rest
            .find(|c: char| !c.is_alphabetic())
            .unwrap_or(rest.len());
        let unit = match &rest[..unit_end] {
            "m" if m_is_month => "month",
            unit => unit,
        };
        total = Some(total.unwrap_or(0.0) + seconds_in(amount, unit)?);
        rest = rest[unit_end..].trim_start_matches(|c: char| c == ',' || c.is_whitespace());
        rest = rest.strip_prefix("and ").unwrap_or(rest);
    }
    total
}

fn seconds_in(amount: f64, unit: &str) -> Option<f64> {
    let length = match unit {
        "ms" | "millis" | "millisecond" | "milliseconds" => 0.001,
        "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "m" | "min" | "mins" | "minute" | "minutes" => MINUTE,
        "h" | "hr" | "hrs" | "hour" | "hours" => HOUR,
        "d" | "day" | "days" => DAY,
        "w" | "wk" | "wks" | "week" | "weeks" => 7.0 * DAY,
        "y" | "yr" | "yrs" | "year" | "years" => YEAR,
        "mo" | "mos" | "mon" | "month" | "months" => {
            return Some((amount / 12.0).floor() * YEAR + (amount % 12.0) * 30.0 * DAY);
        }
        _ => return None,
    };
    Some(amount * length)
}

/// The duration in the largest unit that divides it: `14 days`, `90 minutes`.
pub fn format_duration(duration: Duration) -> String {
    let (amount, unit) = in_whole_units(duration);
    format!("{amount} {unit}{}", if amount == 1 { "" } else { "s" })
}

pub(crate) fn in_whole_units(duration: Duration) -> (u128, &'static str) {
    let millis = duration.as_millis();
    if millis == 0 {
        return (0, "second");
    }
    [
        (YEAR, "year"),
        (DAY, "day"),
        (HOUR, "hour"),
        (MINUTE, "minute"),
        (1.0, "second"),
    ]
    .into_iter()
    .map(|(seconds, unit)| (seconds as u128 * 1000, unit))
    .find(|(length, _)| millis.is_multiple_of(*length))
    .map_or((millis, "millisecond"), |(length, unit)| {
        (millis / length, unit)
    })
}

/// Reads `99%`, `99` or `0.99` as 99. Without a sign, a number up to 1 is a fraction.
pub(crate) fn parse_percentage(text: &str) -> Option<f64> {
    let text = text
        .trim()
        .trim_start_matches(['>', '<', '=', '≥', '≤'])
        .to_lowercase();
    let signed = ["%", "percent", "percentage", "pct"]
        .iter()
        .find_map(|sign| text.strip_suffix(sign));
    // No percentage has thousands, so a comma is a decimal one.
    let number = parse_f64(&signed.unwrap_or(&text).replace(',', "."))?;
    let percentage = if signed.is_none() && number <= 1.0 {
        number * 100.0
    } else {
        number
    };
    (0.0..=100.0)
        .contains(&percentage)
        .then(|| (percentage * 1e9).round() / 1e9)
}

/// Reads `1000`, `1,000 rows`, `5k rows per day` or `200/hour`.
pub(crate) fn parse_volume(text: &str) -> Option<(f64, Option<Duration>)> {
    let text = text
        .trim()
        .trim_start_matches(['>', '=', '≥'])
        .to_lowercase();
    let text = text.strip_prefix("at least ").unwrap_or(&text).trim();
    let (count, period) = match text.split_once('/').or_else(|| text.split_once(" per ")) {
        Some((count, period)) => {
            let period = parse_duration(period).or_else(|| parse_duration(&format!("1 {period}")));
            (
                count.trim(),
                Some(period.filter(|period| !period.is_zero())?),
            )
        }
        None => (text, None),
    };
    let count = ["rows", "row", "records", "events", "messages"]
        .iter()
        .find_map(|noun| count.strip_suffix(noun))
        .map_or(count, str::trim_end);
    let (count, factor) = [("k", 1e3), ("m", 1e6), ("million", 1e6)]
        .iter()
        .find_map(|(suffix, factor)| Some((count.strip_suffix(suffix)?, *factor)))
        .unwrap_or((count, 1.0));
    let rows = parse_f64(count)? * factor;
    (rows >= 0.0 && rows.is_finite()).then_some((rows, period))
}
