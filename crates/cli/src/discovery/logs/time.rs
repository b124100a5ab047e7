//! Times as logs write them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// The hours of the abbreviations that have one meaning. Any other is taken for UTC, which moves a
/// query by a day at most.
const ZONES: [(&str, i8); 16] = [
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
    ("WEST", 1),
    ("BST", 1),
    ("JST", 9),
    ("KST", 9),
    ("AEST", 10),
    ("AEDT", 11),
    ("EST", -5),
    ("EDT", -4),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
];
const YEAR_2000: f64 = 946_684_800.0;

/// ISO 8601, with a `T` or a space and with any zone or none, or a count since 1970.
pub fn parse(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    if let Ok(count) = text.parse::<f64>() {
        // Seconds, or thousandths of the unit before.
        let mut scaled = (0..4).map(|step| count / 1000f64.powi(step));
        let seconds = scaled.find(|own| (YEAR_2000..YEAR_2000 * 5.0).contains(own))?;
        return Timestamp::from_second(seconds as i64).ok();
    }
    let (local, zone) = match text.rsplit_once(' ') {
        Some((local, zone)) if !zone.starts_with(|c: char| c.is_ascii_digit()) => (local, zone),
        _ => (text, ""),
    };
    let hours = match zone {
        "" if let Ok(time) = text.parse() => return Some(time),
        "AM" | "PM" | "am" | "pm" => return None,
        _ if zone.starts_with(['+', '-']) => return format!("{local}{zone}").parse().ok(),
        _ => ZONES
            .iter()
            .find(|(name, _)| *name == zone)
            .map_or(0, |own| own.1),
    };
    let offset = Offset::from_hours(hours).ok()?;
    offset.to_timestamp(local.parse::<DateTime>().ok()?).ok()
}

/// The time in a `log_line_prefix`: `%m`, `%t` or `%n`. Empty if it has none.
pub fn within(prefix: &str) -> &str {
    let length =
        |text: &str, is_part: fn(char) -> bool| text.find(|c| !is_part(c)).unwrap_or(text.len());
    let is_date = |start: &[u8]| {
        matches!(
            start,
            [
                b'1' | b'2',
                _,
                _,
                _,
                b'-',
                _,
                _,
                b'-',
                _,
                _,
                b' ',
                _,
                _,
                b':'
            ]
        )
    };
    let Some(start) = prefix.as_bytes().windows(14).position(is_date) else {
        let mut words = prefix.split(|c: char| !c.is_ascii_digit() && c != '.');
        return words.find(|word| word.find('.') == Some(10)).unwrap_or("");
    };
    let text = &prefix[start..];
    let mut end = 11 + length(&text[11..], |c| c.is_ascii_digit() || c == ':' || c == '.');
    if let Some(zone) = text[end..].strip_prefix(' ') {
        end += 1 + match zone.strip_prefix(['+', '-']) {
            Some(digits) => 1 + length(digits, |c| c.is_ascii_digit()),
            None => length(zone, |c| c.is_ascii_uppercase()),
        };
    }
    &text[..end]
}
