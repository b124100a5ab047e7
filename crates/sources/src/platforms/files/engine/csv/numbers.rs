//! Numbers with decimal commas and grouped thousands.

use crate::DecimalMark;

const GROUPERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// Whether it needs no rewriting where the decimal mark is a point.
pub fn is_plain(cell: &str) -> bool {
    has_only_digits_and_points(cell.strip_prefix('-').unwrap_or(cell).as_bytes())
}

/// It does not stop early, so that many bytes are tested at once.
pub fn has_only_digits_and_points(bytes: &[u8]) -> bool {
    let is_other = |byte: &u8| u8::from(!byte.is_ascii_digit() & (*byte != b'.'));
    bytes.iter().fold(0, |any, byte| any | is_other(byte)) == 0
}

/// With a decimal point and no grouping, if it is a number under this mark.
pub fn read(cell: &str, mark: DecimalMark) -> Option<String> {
    let (mark, other) = match mark {
        DecimalMark::Point => ('.', ','),
        DecimalMark::Comma => (',', '.'),
    };
    // Ledgers write a minus behind the number, or as brackets around it.
    let negative = (cell.strip_prefix(['-', '−']))
        .or_else(|| cell.strip_suffix('-'))
        .or_else(|| cell.strip_prefix('(')?.strip_suffix(')'));
    let (sign, unsigned) = match negative {
        Some(rest) => ("-", rest),
        None => ("", cell.strip_prefix('+').unwrap_or(cell)),
    };
    let (digits, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let groups: Vec<_> = whole
        .split(|letter| letter == other || GROUPERS.contains(&letter))
        .collect();
    if let [first, middle @ .., last] = &groups[..] {
        // India groups by two above the thousands.
        let is_even = |size| middle.iter().all(|group| group.len() == size);
        let starts_well = (1..=3).contains(&first.len()) && !first.starts_with('0');
        if !(starts_well && last.len() == 3 && (is_even(3) || is_even(2))) {
            return None;
        }
    }
    let point = if fraction.is_empty() { "" } else { "." };
    let standard = format!("{sign}{}{point}{fraction}{exponent}", groups.concat());
    crate::text::number(&standard).map(|_| standard)
}
