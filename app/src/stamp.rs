//! What every form carries, by which the server tells a stale or a repeated submit.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The name of the hidden input.
pub const STAMP: &str = "stamp";
/// The name of the hidden inputs that say what the others held when the page was loaded.
pub const SHOWN: &str = "shown";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Stamp {
    /// Random, for each rendering of a page.
    pub nonce: String,
    /// The page shows every event up to this number.
    pub seen: Option<i64>,
}

impl Stamp {
    pub fn parse(text: &str) -> Option<Self> {
        let (nonce, seen) = text.split_once('.')?;
        Some(Self {
            nonce: nonce.to_owned(),
            seen: seen.parse().ok(),
        })
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.", self.nonce)?;
        self.seen.map_or(Ok(()), |seen| write!(f, "{seen}"))
    }
}

/// A short mark of one input's value.
pub fn shown(name: &str, value: &str) -> String {
    let mut hasher = DefaultHasher::new();
    // A browser sends every line break as CRLF.
    (name, value.replace('\r', "")).hash(&mut hasher);
    format!("{name}:{:x}", hasher.finish())
}

/// Whether an input of a posted form holds something other than what its page showed.
pub fn is_edited(values: &[(String, String)], name: &str) -> bool {
    let sent = values.iter().find(|(own, _)| own == name);
    !was_shown(values, name, sent.map_or("", |(_, value)| value))
}

/// Whether the page of a posted form showed something other than what is stored now.
pub(crate) fn has_changed(values: &[(String, String)], name: &str, stored: &str) -> bool {
    let is_its_mark =
        |(own, mark): &(String, String)| own == SHOWN && mark.split(':').next() == Some(name);
    values.iter().any(is_its_mark) && !was_shown(values, name, stored)
}

fn was_shown(values: &[(String, String)], name: &str, value: &str) -> bool {
    values.contains(&(SHOWN.to_owned(), shown(name, value)))
}
