//! Splits names and prose into words: `net_revenue`, `customerPhone` and `订单` alike.

use std::ops::Range;

use super::spelling::is_mark;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Word,
    /// Several words without a gap, such as `PostgreSQL`. They follow one by one.
    Compound,
    /// Chinese and Japanese have no spaces, so each character counts, and each pair of them.
    Character,
    Pair,
}

pub fn stands_alone(c: char) -> bool {
    matches!(c, '\u{3005}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}'
        | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{323af}')
}

pub fn split(text: &str, mut visit: impl FnMut(Range<usize>, Shape)) {
    let mut chars = text.char_indices().peekable();
    let mut last_character: Option<Range<usize>> = None;
    let mut humps = Vec::new();
    while let Some((start, first)) = chars.next() {
        if !first.is_alphanumeric() {
            continue;
        }
        let is_alone = stands_alone(first);
        let goes_on =
            |c: char| is_mark(c) || (!is_alone && c.is_alphanumeric() && !stands_alone(c));
        let (mut end, mut previous) = (start + first.len_utf8(), first);
        let mut letters = usize::from(first.is_alphabetic());
        while let Some((at, c)) = chars.next_if(|(_, c)| goes_on(*c)) {
            // `customer|Phone`, `HTTP|Status` and `covid|19`, but not `IDs` or `s3`.
            let starts_word = || {
                let mut rest = text[at..].chars().skip(1);
                rest.next().is_some_and(char::is_lowercase)
                    && rest.next().is_some_and(char::is_lowercase)
            };
            if (c.is_uppercase() && (previous.is_lowercase() || starts_word()))
                || (c.is_ascii_digit() && letters >= 3)
            {
                humps.push(at);
            }
            end = at + c.len_utf8();
            if !is_mark(c) {
                previous = c;
                letters = if c.is_alphabetic() { letters + 1 } else { 0 };
            }
        }
        if is_alone {
            if let Some(before) = last_character.filter(|before| before.end == start) {
                visit(before.start..end, Shape::Pair);
            }
            last_character = Some(start..end);
            visit(start..end, Shape::Character);
            continue;
        }
        if !humps.is_empty() {
            visit(start..end, Shape::Compound);
        }
        let mut from = start;
        for to in humps.drain(..).chain([end]) {
            visit(from..to, Shape::Word);
            from = to;
        }
    }
}
