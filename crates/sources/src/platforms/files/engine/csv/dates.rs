//! Dates and times that are not written as ISO 8601 has them.

use std::sync::LazyLock;

use regex::Regex;

use crate::DateOrder;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const CLOCK: &str = r"([0-9]{1,2}):([0-9]{2})(:[0-9]{2}(?:[.,][0-9]+)?)? ?(?i:([ap])\.?m\.?)? ?(Z|UTC|[+-][0-9:]+)?";

static TIME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^{CLOCK}$")));
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let (part, gap) = ("([0-9]{1,4}|[A-Za-z]{3,9})", "([-/., ]{1,2})");
    pattern(&format!(
        "^{part}{gap}{part}{gap}([0-9]{{1,4}})(?:[T, ]+([0-9].*))?$"
    ))
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is fixed")
}

/// Whether it has the shape of ISO 8601, so that nothing here could help it.
pub fn is_plain(cell: &str) -> bool {
    let bytes = cell.as_bytes();
    let has_date = bytes.len() >= 10 && bytes[4] == b'-' && bytes[7] == b'-';
    has_date
        && (bytes.len() == 10 || bytes.get(13) == Some(&b':') && !cell.ends_with(['M', 'm', '.']))
}

/// In ISO 8601, if it is a date under this order of day and month.
pub fn read(cell: &str, order: DateOrder) -> Option<String> {
    if cell.len() == 8 && cell.bytes().all(|byte| byte.is_ascii_digit()) {
        return existing(format!("{}-{}-{}", &cell[..4], &cell[4..6], &cell[6..]));
    }
    let found = DATE.captures(cell)?;
    let [first, gap, second, _, third] = [1, 2, 3, 4, 5].map(|group| &found[group]);
    let is_word = |part: &str| part.starts_with(|letter: char| letter.is_ascii_alphabetic());
    let (year, month, day) = match order {
        _ if is_word(first) => (third, first, second),
        _ if first.len() == 4 => (first, second, third),
        // Nobody who puts the month first writes dots.
        _ if is_word(second) || gap.starts_with('.') => (third, second, first),
        DateOrder::DayFirst => (third, second, first),
        DateOrder::MonthFirst => (third, first, second),
    };
    let year = match (year.len(), year.parse::<u32>().ok()?) {
        (4, year) => year,
        (2, year @ ..69) => 2000 + year,
        (2, year) => 1900 + year,
        _ => return None,
    };
    let by_name = || {
        MONTHS
            .iter()
            .position(|name| name.starts_with(&month.to_lowercase()))
    };
    let month = month.parse().ok().or_else(|| Some(by_name()? + 1))?;
    let date = format!("{year:04}-{month:02}-{:02}", day.parse::<u32>().ok()?);
    existing(match found.get(6) {
        Some(clock) => format!("{date}T{}", read_time(clock.as_str())?),
        None => date,
    })
}

fn existing(standard: String) -> Option<String> {
    crate::text::moment(&standard).map(|_| standard)
}

pub fn read_time(cell: &str) -> Option<String> {
    let found = TIME.captures(cell)?;
    let part = |group| found.get(group).map_or("", |part| part.as_str());
    let hour = match (part(1).parse::<u32>().ok()?, part(4)) {
        (hour, "") => hour,
        (hour @ 1..=12, "a" | "A") => hour % 12,
        (hour @ 1..=12, _) => hour % 12 + 12,
        _ => return None,
    };
    Some(format!(
        "{hour:02}:{}{}{}",
        part(2),
        part(3).replace(',', "."),
        part(5)
    ))
}
