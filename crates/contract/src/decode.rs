//! From bytes, as editors save them, to text.

use std::borrow::Cow;

use crate::lint::rules::{BAD_ENCODING, NUL_CHARACTER};
use crate::{Position, Problem, limits};

const SAVE_AS_UTF8: &str = "save the file as UTF-8";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// The encoding, and the length of the byte-order mark.
    pub(crate) fn detect(bytes: &[u8]) -> (Self, usize) {
        match bytes {
            [0xEF, 0xBB, 0xBF, ..] => (Self::Utf8, 3),
            [0xFF, 0xFE, ..] => (Self::Utf16Le, 2),
            [0xFE, 0xFF, ..] => (Self::Utf16Be, 2),
            [1..=127, 0, 1..=127, 0, ..] => (Self::Utf16Le, 0),
            [0, 1..=127, 0, 1..=127, ..] => (Self::Utf16Be, 0),
            _ => (Self::Utf8, 0),
        }
    }

    pub(crate) fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 => text.as_bytes().to_vec(),
            Self::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

/// Reads UTF-8 or UTF-16 and drops the byte-order mark. Line ends stay as they are.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Problem> {
    limits::check_size(bytes.len())?;
    if bytes.starts_with(&[0xFF, 0xFE, 0, 0]) || bytes.starts_with(&[0, 0, 0xFE, 0xFF]) {
        return Err(BAD_ENCODING
            .anywhere("the file is UTF-32, not UTF-8 or UTF-16")
            .hint(SAVE_AS_UTF8));
    }
    let (encoding, mark) = Encoding::detect(bytes);
    let body = &bytes[mark..];
    let text = match encoding {
        Encoding::Utf8 => Cow::Borrowed(utf8(body)?),
        Encoding::Utf16Le => Cow::Owned(utf16(body, u16::from_le_bytes)?),
        Encoding::Utf16Be => Cow::Owned(utf16(body, u16::from_be_bytes)?),
    };
    match text.find('\0') {
        Some(at) => Err(nul_character(Position::after(&text[..at]))),
        None => Ok(text),
    }
}

pub(crate) fn nul_character(at: impl Into<Position>) -> Problem {
    NUL_CHARACTER
        .at(at, "the document holds a NUL character")
        .hint("remove it, and check that this is a text file")
}

fn utf8(bytes: &[u8]) -> Result<&str, Problem> {
    std::str::from_utf8(bytes).map_err(|error| {
        let (valid, rest) = bytes.split_at(error.valid_up_to());
        let message = format!(
            "the file is not UTF-8 text: the byte 0x{:02X} is not valid here",
            rest[0]
        );
        BAD_ENCODING
            .at(Position::after(&String::from_utf8_lossy(valid)), message)
            .hint(SAVE_AS_UTF8)
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Problem> {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let broken = |read: &str| {
        BAD_ENCODING
            .at(
                Position::after(read),
                "the UTF-16 text has half a character here",
            )
            .hint(SAVE_AS_UTF8)
    };
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        match character {
            Ok(character) => text.push(character),
            Err(_) => return Err(broken(&text)),
        }
    }
    if odd_byte.is_empty() {
        Ok(text)
    } else {
        Err(broken(&text))
    }
}
