//! Finding a purged value however it is written: in any letter case, over several lines, or with
//! escapes.

use std::ops::Range;
use std::sync::Arc;

use super::{Secret, in_order, replace};

/// As many characters as a value needs, so that it is no part of other words.
pub const MIN_PURGED_LENGTH: usize = 6;

type Finder = dyn Fn(&str) -> Vec<Range<usize>> + Send + Sync;

/// A value to look for.
#[derive(Clone)]
pub struct Sought(Arc<Finder>);

/// How a text writes what it means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    Plain,
    Double,
    Single,
    /// Between a document's values, where only a comment goes on in the next line.
    Comment,
}

impl Sought {
    pub fn of(value: &str) -> Self {
        let forms = Self::forms(value);
        Self::by(move |folded| {
            let found = forms.iter().flat_map(|form| folded.match_indices(form));
            found.map(|(at, own)| at..at + own.len()).collect()
        })
    }

    /// For a value that is not at hand. `find` gives the places of one of its forms in a folded text.
    pub fn by(find: impl Fn(&str) -> Vec<Range<usize>> + Send + Sync + 'static) -> Self {
        Self(Arc::new(find))
    }

    /// What a folded text has for the value: lower case, and one space for any white space. One with
    /// percent signs is also decoded. None is too short to be purged.
    pub fn forms(value: &str) -> Vec<String> {
        let fold = |decodes| folded(value, Quoting::Plain, decodes).trim().to_owned();
        let mut forms = vec![fold(false), fold(true)];
        forms.dedup();
        forms.retain(|form| form.chars().count() >= MIN_PURGED_LENGTH);
        forms
    }

    pub fn is_in(&self, text: &str) -> bool {
        !self.in_text(text).is_empty()
    }

    /// The text with `REDACTED` for the value, or `None` if it does not hold it.
    pub fn erased(&self, text: &str) -> Option<String> {
        let secrets = in_order(self.in_text(text));
        (!secrets.is_empty()).then(|| replace(text, &secrets))
    }

    /// In a text that may quote something with its escapes.
    pub(super) fn in_text(&self, text: &str) -> Vec<Secret> {
        let mut places = self.places(text, Quoting::Plain);
        if text.contains('\\') {
            places.extend(self.places(text, Quoting::Double));
        }
        places.into_iter().map(Secret::at).collect()
    }

    /// Where it is written. They may overlap.
    pub(super) fn places(&self, text: &str, quoting: Quoting) -> Vec<Range<usize>> {
        let mut places = Vec::new();
        // A `%` may also be only itself.
        for decodes in [false]
            .into_iter()
            .chain(text.contains('%').then_some(true))
        {
            let found = (self.0)(&folded(text, quoting, decodes));
            if found.is_empty() {
                continue;
            }
            let mut sources = Vec::new();
            fold(text, quoting, decodes, |c, written| {
                sources.resize(sources.len() + c.len_utf8(), written);
            });
            let written = |own: Range<usize>| sources[own.start].start..sources[own.end - 1].end;
            places.extend(found.into_iter().map(written));
        }
        places
    }
}

fn folded(text: &str, quoting: Quoting, decodes: bool) -> String {
    let mut result = String::with_capacity(text.len());
    fold(text, quoting, decodes, |c, _| result.push(c));
    result
}

/// Gives each character of the folded text, and where it is written.
fn fold(text: &str, quoting: Quoting, decodes: bool, mut give: impl FnMut(char, Range<usize>)) {
    let (mut at, mut is_after_space) = (0, false);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let special = match (first, quoting) {
            ('%', _) if decodes => percent_encoded(rest),
            ('\\', Quoting::Double) => escaped(rest),
            ('\'', Quoting::Single) if rest.starts_with("''") => Some((Some('\''), 2)),
            ('\n', Quoting::Comment) => {
                let line = rest[1..].trim_start_matches([' ', '\t']);
                Some(match line.strip_prefix('#') {
                    Some(words) => (Some(' '), rest.len() - words.len()),
                    None => (Some('\0'), 1),
                })
            }
            _ => None,
        };
        let (meant, length) = special.unwrap_or((Some(first), first.len_utf8()));
        let written = at..at + length;
        at += length;
        let Some(c) = meant else {
            continue;
        };
        match c {
            _ if c.is_whitespace() && is_after_space => {}
            _ if c.is_whitespace() => give(' ', written),
            _ if c.is_ascii() => give(c.to_ascii_lowercase(), written),
            // By way of upper case, `ß` is `ss`.
            _ => (c.to_uppercase().flat_map(char::to_lowercase))
                .for_each(|own| give(own, written.clone())),
        }
        is_after_space = c.is_whitespace();
    }
}

/// The character that a text starts with, if any, and how many bytes write it.
type Written = (Option<char>, usize);

fn number(text: &str, place: Range<usize>, radix: u32) -> Option<u32> {
    let mut digits = text.get(place)?.chars();
    digits.try_fold(0, |sum, c| Some(sum * radix + c.to_digit(radix)?))
}

fn percent_encoded(text: &str) -> Option<Written> {
    let byte = |at: usize| {
        text.get(at..)?.strip_prefix('%')?;
        u8::try_from(number(text, at + 1..at + 3, 16)?).ok()
    };
    let bytes = Vec::from_iter([0, 3, 6, 9].into_iter().map_while(byte));
    let c = bytes.utf8_chunks().next()?.valid().chars().next()?;
    Some((Some(c), 3 * c.len_utf8()))
}

/// The escapes of YAML, JSON and Protobuf.
fn escaped(text: &str) -> Option<Written> {
    let code = |end| Some((Some(char::from_u32(number(text, 2..end, 16)?)?), end));
    let pair = || {
        text.get(6..)?.strip_prefix("\\u")?;
        let unit = |place| u16::try_from(number(text, place, 16)?).ok();
        let c = char::decode_utf16([unit(2..6)?, unit(8..12)?]).next()?;
        Some((Some(c.ok()?), 12))
    };
    match text[1..].chars().next()? {
        'x' => code(4),
        'u' => code(6).or_else(pair),
        'U' => code(10),
        '0'..='3' => Some((char::from_u32(number(text, 1..4, 8)?), 4)),
        'n' | 'r' | 't' | 'f' | 'v' | 'N' | 'L' | 'P' | '_' => Some((Some(' '), 2)),
        // A writer that folds a long line may do so inside a word.
        '\r' | '\n' => Some((None, text.len() - text[1..].trim_start().len())),
        other => Some((Some(other), 1 + other.len_utf8())),
    }
}
