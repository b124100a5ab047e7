//! Comparing texts that hold credentials, or what stands in for them.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use super::inline::{self, Found, Setting, Verdict};
use super::suspects::stand_ins;
use super::{
    REPLACEMENT, Secret, TAG_DIGITS, in_order, is_secret_key, replace, tags, without_mark,
};
use crate::{Server, Value};

/// One spelling for a text, whichever secrets or placeholders it has for its credentials.
pub(crate) fn blanked(text: &str) -> Cow<'_, str> {
    blanked_in(text, Setting::Text)
}

/// The same for a quality rule.
pub(crate) fn rule_blanked(text: &str) -> Cow<'_, str> {
    blanked_in(text, Setting::Rule)
}

/// The same for a rule's description, in which a value equals its own checksum.
pub(crate) fn words_blanked(text: &str) -> Cow<'_, str> {
    blanked_in(text, Setting::RuleInWords)
}

/// The same for a server's setting. Its tags and allowed values stay, since they say where the data is.
pub(crate) fn setting_blanked(key: &str, text: &str) -> String {
    hidden_blanked(text, setting_of(key))
}

fn hidden_blanked(text: &str, setting: Setting) -> String {
    let mut found = inline::credentials(text, setting);
    found.retain(|(range, verdict)| {
        matches!(verdict, Verdict::Certain | Verdict::StandIn)
            && tags(&text[range.clone()]).next().is_none()
    });
    blank(text, found)
}

fn setting_of(key: &str) -> Setting {
    match key {
        "path" | "topic" => Setting::Unknown,
        _ => Setting::Text,
    }
}

pub(super) fn blanked_in(text: &str, setting: Setting) -> Cow<'_, str> {
    let plain = without_tags_of_credentials(text, setting);
    let plain = without_tokens(&plain, setting).map_or(plain, Cow::Owned);
    let found = inline::credentials(&plain, setting);
    match found.is_empty() {
        true => plain,
        false => blank(&plain, found).into(),
    }
}

/// Nothing around a token marks its place, so it is spelt as it is stored. In a rule, so is the
/// placeholder that may follow it.
fn without_tokens(text: &str, setting: Setting) -> Option<String> {
    if setting == Setting::RuleInWords {
        return None;
    }
    let variables = text.split("${").skip(1).filter_map(|rest| {
        let (name, _) = rest.split_once('}')?;
        let start = name.as_ptr().addr() - text.as_ptr().addr();
        let is_token = setting == Setting::Rule && is_secret_key(name);
        is_token.then(|| start - "${".len()..start + name.len() + 1)
    });
    let tokens = inline::unmistakable(text).map(|(range, _)| range);
    let secrets = in_order(tokens.chain(variables).map(Secret::at).collect());
    (!secrets.is_empty()).then(|| replace(text, &secrets))
}

fn blank(text: &str, found: Vec<Found>) -> String {
    let with_quotes = |(range, verdict): Found| {
        if verdict == Verdict::Guess {
            return Secret::found(text, (range, verdict));
        }
        let (before, after) = (&text[..range.start], &text[range.end..]);
        let width = before.ends_with(['"', '\'', '{']) && after.starts_with(['"', '\'', '}']);
        Secret::at(range.start - usize::from(width)..range.end + usize::from(width))
    };
    let secrets = in_order(found.into_iter().map(with_quotes).collect());
    replace(text, &secrets)
}

/// Anybody can write a tag. It is one only where a secret in its place would be hidden.
fn without_tags_of_credentials(text: &str, setting: Setting) -> Cow<'_, str> {
    const SAMPLE: &str = concat!("Xq7z", "Lm29a", "Wk4v", "Rt86b");
    let (mut sampled, mut copied, mut places) = (String::new(), 0, Vec::new());
    for own in stand_ins(text).filter(|own| tags(&text[own.clone()]).next().is_some()) {
        sampled += &text[copied..own.start];
        places.push((sampled.len()..sampled.len() + SAMPLE.len(), own.end));
        sampled += SAMPLE;
        copied = own.end;
    }
    if places.is_empty() {
        return text.into();
    }
    sampled += &text[copied..];
    let found = inline::credentials(&sampled, setting).into_iter();
    let found: HashSet<Range<usize>> = found.map(|(range, _)| range).collect();
    let (mut plain, mut copied) = (String::new(), 0);
    for (_, end) in places.iter().filter(|(place, _)| found.contains(place)) {
        plain += &text[copied..end - TAG_DIGITS - 1];
        copied = *end;
    }
    (plain + &text[copied..]).into()
}

/// `old` with what `new` has just where a value of it is hidden: a placeholder, or an allowed value.
pub(crate) fn with_placeholders_of(old: &Server, new: Option<&Server>) -> Server {
    let mut filled = old.clone();
    for (key, value) in &mut filled.location {
        let mut settings = new.into_iter().flat_map(|new| &new.location);
        if let Value::Text(was) = value
            && let Some((_, Value::Text(is))) = settings.find(|(own, _)| own == key)
            && was != is
            && is_filled_in(key, was, is)
        {
            was.clone_from(is);
        }
    }
    filled
}

fn is_filled_in(key: &str, was: &str, is: &str) -> bool {
    let setting = setting_of(key);
    differs_by_placeholders(&without_tags_of_credentials(was, setting), is)
        || fills_in(was, is, setting)
}

/// Whether they differ only where `was` hides a credential.
pub(super) fn fills_in(was: &str, is: &str, setting: Setting) -> bool {
    blanked_in(was, setting) == blanked_in(is, setting)
        && keeps_what_is_shown(&hidden_blanked(was, setting), &hidden_blanked(is, setting))
}

/// Whether only stand-ins were replaced, and none by another tag, which could be put back unasked.
fn keeps_what_is_shown(was: &str, is: &str) -> bool {
    let hidden = Vec::from_iter(stand_ins(was));
    let rest = (hidden.first()).and_then(|first| is.strip_prefix(&was[..first.start]));
    let rest = rest.and_then(|rest| {
        let mut places = hidden.iter().enumerate();
        places.try_fold(rest, |rest, (index, own)| {
            let (filling, rest) = match hidden.get(index + 1) {
                Some(next) => rest.split_once(&was[own.end..next.start])?,
                None => (rest.strip_suffix(&was[own.end..])?, ""),
            };
            (filling == &was[own.clone()] || tags(filling).next().is_none()).then_some(rest)
        })
    });
    rest.is_some()
}

/// A purged value may have stood anywhere, so this asks for no credential's place.
fn differs_by_placeholders(was: &str, is: &str) -> bool {
    let mut pieces = was.split(REPLACEMENT);
    let rest = is.strip_prefix(pieces.next().unwrap_or_default());
    let rest = rest.and_then(|rest| {
        pieces.try_fold(rest, |rest, piece| {
            let variable = || Some(rest.strip_prefix("${")?.split_once('}')?.1);
            match rest.strip_prefix(REPLACEMENT) {
                Some(after) => after.strip_prefix(piece),
                None => variable()?.strip_prefix(without_mark(piece)),
            }
        })
    });
    rest == Some("")
}
