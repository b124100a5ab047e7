//! Exact decimal numbers: `1.0` is `1`, and two 19-digit bounds stay apart.

use std::cmp::Ordering;
use std::fmt;

/// `0.DIGITS` times ten to the power of `point`. Zero has no digits.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Decimal {
    negative: bool,
    digits: String,
    point: i64,
}

impl Decimal {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let negative = text.starts_with('-');
        let text = text.strip_prefix(['-', '+']).unwrap_or(text);
        if !text.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return None;
        }
        let (mantissa, exponent) = match text.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, exponent.parse::<i16>().ok()?),
            None => (text, 0),
        };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = format!("{whole}{fraction}");
        if all.is_empty() || !all.bytes().all(|b| b.is_ascii_digit()) {
            return None;
        }
        let significant = all.trim_start_matches('0');
        let leading_zeros = (all.len() - significant.len()) as i64;
        let digits = significant.trim_end_matches('0').to_owned();
        let zero = digits.is_empty();
        Some(Self {
            negative: negative && !zero,
            digits,
            point: if zero {
                0
            } else {
                whole.len() as i64 - leading_zeros + i64::from(exponent)
            },
        })
    }

    pub(crate) fn to_integer(&self) -> Option<i128> {
        self.to_string().parse().ok()
    }

    fn sign(&self) -> i8 {
        match (self.digits.is_empty(), self.negative) {
            (true, _) => 0,
            (_, true) => -1,
            _ => 1,
        }
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let size = (self.point, &self.digits).cmp(&(other.point, &other.digits));
        self.sign()
            .cmp(&other.sign())
            .then(if self.negative { size.reverse() } else { size })
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Decimal {
    /// The one spelling of this number, which is valid JSON.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { digits, point, .. } = self;
        if self.negative {
            f.write_str("-")?;
        }
        let places = point.unsigned_abs() as usize;
        match point {
            _ if digits.is_empty() => f.write_str("0"),
            1..=40 if places >= digits.len() => write!(f, "{digits:0<places$}"),
            1..=40 => write!(f, "{}.{}", &digits[..places], &digits[places..]),
            -20..=0 => write!(f, "0.{}{digits}", "0".repeat(places)),
            _ => write!(f, "0.{digits}e{point:+}"),
        }
    }
}

/// Whether YAML reads this unquoted text as a number. `007` is a code, so it stays text.
pub(crate) fn is_number(text: &str) -> bool {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text).as_bytes();
    match unsigned {
        [b'0', b'0'..=b'9', ..] => false,
        [b'0'..=b'9' | b'.', ..] => text.trim_end() == text && Decimal::parse(text).is_some(),
        _ => false,
    }
}

/// Drops the underscores of `1_000` and the commas of `1,000,000`.
pub(crate) fn ungrouped(text: &str) -> String {
    let text = text.trim().replace('_', "");
    let whole = text.split('.').next().unwrap_or("");
    let mut groups = whole.trim_start_matches(['-', '+']).split(',');
    let first = groups.next().unwrap_or("");
    let grouped = (1..=3).contains(&first.len()) && first != "0" && groups.all(|g| g.len() == 3);
    if grouped { text.replace(',', "") } else { text }
}

pub(crate) fn parse_f64(text: &str) -> Option<f64> {
    let text = ungrouped(text);
    Decimal::parse(&text)?;
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
