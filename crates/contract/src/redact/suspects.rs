//! Values that may be no secrets. Whoever stores the text says what becomes of each.

use std::borrow::Cow;
use std::ops::Range;

use super::{MARK_DIGITS, REPLACEMENT, Secret, encoded_like, in_order, without_mark};
use crate::decode;

/// The length of a tag, in hexadecimal digits.
pub const TAG_DIGITS: usize = 10;

/// A value that only its look or the words around it speak against.
pub struct Suspect<'a> {
    /// It ends with `…` where a message has cut it short.
    pub value: &'a str,
    /// As the text has it, with its escapes.
    pub written: &'a str,
    secret: &'a Secret,
}

impl Suspect<'_> {
    /// What takes its place under a ruling that hides it.
    pub fn stand_in(&self, ruling: &Ruling) -> String {
        self.secret.replacement(&self.ending(ruling))
    }

    fn ending(&self, ruling: &Ruling) -> String {
        match ruling {
            Ruling::Leave | Ruling::Hide => String::new(),
            Ruling::Distinct(tag) if self.secret.mark.is_empty() => {
                format!("-{tag:.MARK_DIGITS$}_{tag}")
            }
            Ruling::Tag(tag) | Ruling::Distinct(tag) => format!("_{tag}"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ruling {
    Leave,
    Hide,
    /// Hide it behind a tag, by which it can be put back.
    Tag(String),
    /// The same, but another value in its place is a change.
    Distinct(String),
}

pub type Judge<'a> = &'a mut dyn FnMut(&Suspect<'_>) -> Ruling;

/// The secrets that are to be replaced, in order.
pub(super) fn judged(text: &str, found: Vec<Secret>, judge: Judge<'_>) -> Vec<Secret> {
    // One of these may lie within a suspect that is left.
    let certain = Vec::from_iter(found.iter().filter(|own| own.suspect.is_none()).cloned());
    let mut secrets = in_order(found);
    secrets.retain_mut(|secret| {
        let Some(value) = &secret.suspect else {
            return true;
        };
        let written = &text[secret.range.clone()];
        let suspect = Suspect {
            value,
            written,
            secret,
        };
        let ruling = judge(&suspect);
        let ending = suspect.ending(&ruling);
        secret.mark += &ending;
        ruling != Ruling::Leave
    });
    secrets.extend(certain);
    in_order(secrets)
}

/// The tag that follows the `_` at the start.
fn leading_tag(text: &str) -> Option<&str> {
    let tag = text.strip_prefix('_')?.get(..TAG_DIGITS)?;
    Some(tag).filter(|tag| tag.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// The tags in a text, each with the place where it starts.
pub fn tags(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.match_indices(REPLACEMENT).filter_map(|(at, _)| {
        let rest = without_mark(&text[at + REPLACEMENT.len()..]);
        Some((text.len() - rest.len() + 1, leading_tag(rest)?))
    })
}

/// Where a text has `REDACTED`, with its checksum and its tag.
pub(super) fn stand_ins(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(REPLACEMENT).map(|(at, _)| {
        let rest = without_mark(&text[at + REPLACEMENT.len()..]);
        at..text.len() - rest.len() + leading_tag(rest).map_or(0, |tag| tag.len() + 1)
    })
}

pub(super) fn untagged(text: &str) -> Cow<'_, str> {
    let (mut result, mut copied) = (String::new(), 0);
    for (at, tag) in tags(text) {
        result += &text[copied..at - 1];
        copied = at + tag.len();
    }
    match copied {
        0 => text.into(),
        _ => (result + &text[copied..]).into(),
    }
}

/// The text with each stand-in replaced by what was written there, or `None` if it has none.
pub fn restore_text(text: &str, pairs: &[(String, String)]) -> Option<String> {
    let put_back =
        |text: String, (stand_in, written): &(String, String)| text.replace(stand_in, written);
    Some(pairs.iter().fold(text.to_owned(), put_back)).filter(|whole| whole != text)
}

/// The same for a document, in its own encoding.
pub fn restore_document(bytes: &[u8], pairs: &[(String, String)]) -> Option<Vec<u8>> {
    let whole = restore_text(&decode(bytes).ok()?, pairs)?;
    Some(encoded_like(bytes, &whole))
}
