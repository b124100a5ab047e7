//! Values written as text, in their standard spelling.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

pub use formats::patterns::{CLOCK, DATE, OFFSET};
use jiff::civil::{Date, Time};
use regex::{Regex, RegexBuilder};

const EPOCH: Date = Date::constant(1970, 1, 1);
const PATTERN_BYTES: usize = 256 << 20;

pub fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// `7.0` is one too, since that is how pandas writes a column with gaps.
pub fn integer(text: &str) -> Option<i64> {
    text.parse().ok().or_else(|| whole(number(text)?))
}

pub fn whole(number: f64) -> Option<i64> {
    (number.fract() == 0.0 && number.abs() < i64::MAX as f64).then_some(number as i64)
}

pub const TRUE: [&str; 5] = ["true", "t", "yes", "y", "1"];
pub const FALSE: [&str; 5] = ["false", "f", "no", "n", "0"];

pub fn boolean(text: &str) -> Option<bool> {
    let among = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if among(TRUE) {
        Some(true)
    } else {
        among(FALSE).then_some(false)
    }
}

fn digits(bytes: &[u8]) -> Option<i32> {
    bytes.iter().try_fold(0, |sum, byte| {
        byte.is_ascii_digit()
            .then(|| sum * 10 + i32::from(byte - b'0'))
    })
}

/// Microseconds since 1970 of an ISO 8601 date, with or without a time. No offset means UTC.
pub fn moment(text: &str) -> Option<i64> {
    let (date, rest) = text.as_bytes().split_at_checked(10)?;
    if date[4] != b'-' || date[7] != b'-' {
        return None;
    }
    let (year, month, day) = (
        digits(&date[..4])?,
        digits(&date[5..7])?,
        digits(&date[8..])?,
    );
    let date = Date::new(year as i16, month as i8, day as i8).ok()?;
    let midnight = date.duration_since(EPOCH).as_secs() * 1_000_000;
    match rest {
        _ if year == 0 => None,
        [] => Some(midnight),
        [b'T' | b't' | b' ', rest @ ..] => {
            let (time, zone) = clock(rest)?;
            Some(midnight + time - offset(zone.trim_ascii_start())? * 1_000_000)
        }
        _ => None,
    }
}

/// Microseconds since midnight, and what follows the time.
fn clock(bytes: &[u8]) -> Option<(i64, &[u8])> {
    let ([h1, h2, b':', m1, m2], mut rest) = bytes.split_first_chunk::<5>()? else {
        return None;
    };
    let (mut second, mut micros) = (0, 0);
    if let [b':', s1, s2, after @ ..] = rest {
        (second, rest) = (digits(&[*s1, *s2])?, after);
        if let [b'.', after @ ..] = rest {
            let length = after
                .iter()
                .take_while(|byte| byte.is_ascii_digit())
                .count();
            let kept = after[..length].get(..length.clamp(1, 6))?;
            micros = digits(kept)? * 10_i32.pow(6 - kept.len() as u32);
            rest = &after[length..];
        }
    }
    let (hour, minute) = (digits(&[*h1, *h2])?, digits(&[*m1, *m2])?);
    Time::new(hour as i8, minute as i8, second as i8, 0).ok()?;
    let seconds = i64::from(hour * 3600 + minute * 60 + second);
    Some((seconds * 1_000_000 + i64::from(micros), rest))
}

/// Seconds east of UTC.
pub fn offset(zone: &[u8]) -> Option<i64> {
    let (sign, hours, minutes) = match *zone {
        [] | [b'Z' | b'z'] | [b'U', b'T', b'C'] => return Some(0),
        [sign @ (b'+' | b'-'), h1, h2] => (sign, digits(&[h1, h2])?, 0),
        [sign @ (b'+' | b'-'), h1, h2, m1, m2] | [sign @ (b'+' | b'-'), h1, h2, b':', m1, m2] => {
            (sign, digits(&[h1, h2])?, digits(&[m1, m2])?)
        }
        _ => return None,
    };
    let seconds = i64::from(hours * 3600 + minutes * 60);
    (hours < 24 && minutes < 60).then_some(if sign == b'-' { -seconds } else { seconds })
}

/// `HH:MM:SS`, so that times compare as texts do.
pub fn time(text: &str) -> Option<String> {
    let (micros, zone) = clock(text.as_bytes())?;
    offset(zone)?;
    let seconds = micros / 1_000_000;
    let (hour, minute) = (seconds / 3600, seconds / 60 % 60);
    Some(format!("{hour:02}:{minute:02}:{:02}", seconds % 60))
}

/// `1,234,567`.
pub fn grouped(count: u64) -> String {
    let digits = count.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

pub fn counted(count: u64, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", grouped(count))
}

/// Each is compiled once. `\p{L}{1,500}` is slow to compile, and over the library's usual limit.
pub fn pattern(pattern: &str) -> Result<Regex, String> {
    static COMPILED: Mutex<BTreeMap<String, Regex>> = Mutex::new(BTreeMap::new());
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(regex) = compiled.get(pattern) {
        return Ok(regex.clone());
    }
    let regex = RegexBuilder::new(pattern)
        .size_limit(PATTERN_BYTES)
        .dfa_size_limit(PATTERN_BYTES / 4)
        .build()
        .map_err(|error| unusable_pattern(pattern, &error))?;
    compiled.insert(pattern.to_owned(), regex.clone());
    Ok(regex)
}

pub fn unusable_pattern(pattern: &str, error: &regex::Error) -> String {
    let why = match error {
        regex::Error::Syntax(lines) => lines.lines().last().unwrap_or(""),
        _ => "it is too large; write `+` for a long count, and give a `maxLength`",
    };
    let why = why.trim_start_matches("error: ");
    format!("the pattern `{pattern}` cannot be used: {why}")
}
