//! The body of a private key in PEM.

use super::evidence::is_random;
use super::inline::{Found, Verdict};
use super::is_placeholder;

const RULE: &str = "-----";
const BEGIN: &str = "-----BEGIN ";

pub(super) fn may_hold_any(text: &str) -> bool {
    text.contains(BEGIN)
}

pub(super) fn credentials(text: &str) -> impl Iterator<Item = Found> {
    (text.match_indices(BEGIN)).filter_map(|(at, _)| body(text, at + BEGIN.len()))
}

fn body(text: &str, label_at: usize) -> Option<Found> {
    let (label, rest) = text[label_at..].split_once(RULE)?;
    let (body, beyond) = rest.split_once(RULE).unwrap_or((rest, ""));
    if !label.contains("PRIVATE KEY") {
        return None;
    }
    let is_closed = beyond.starts_with("END ");
    let is_base64 =
        |own: &str| (own.chars()).all(|c| c.is_ascii_alphanumeric() || "+/=".contains(c));
    let is_key = |own: &str| is_base64(own) && (own.len() >= 20 || is_random(own));
    // Line breaks may be escaped, as in a service account's JSON, and lines may be commented out.
    let lines = body.split("\\n").flat_map(|own| own.split("\\r"));
    let lines =
        lines.flat_map(|own| own.split(|c: char| c.is_whitespace() || "\\#>\"'".contains(c)));
    let mut lines = lines.filter(|own| !own.is_empty());
    // An encrypted key has headers before its body.
    let first = match is_closed {
        true => lines.find(|own| is_key(own) || is_placeholder(own))?,
        false => lines
            .next()
            .filter(|own| is_key(own) || is_placeholder(own))?,
    };
    let more = lines.take_while(|own| is_key(own) || (is_closed && is_base64(own)));
    let last = more.last().unwrap_or(first);
    let start = |own: &str| own.as_ptr().addr() - text.as_ptr().addr();
    Some((start(first)..start(last) + last.len(), Verdict::Certain))
}
