//! Taking secrets out of what was stored with them: documents, and the texts that quote those.

use std::collections::BTreeSet;
use std::ops::Range;

use super::inline::Setting;
use super::{
    Judge, Secret, Sought, document, encoded_like, inline_secrets, judged, purging, replace,
};
use crate::{Position, decode, yaml};

/// Of a value that a message has cut short, so much tells it from other words.
const MIN_START_LENGTH: usize = 4;

/// It removes what publishing would redact, and one more value if it is given one.
#[derive(Default)]
pub struct Eraser {
    value: Option<Sought>,
    /// The secrets that it has met, in lower case, each after the characters that led up to it,
    /// and whether it is certain.
    known: BTreeSet<(String, String, bool)>,
}

impl Eraser {
    pub fn of(value: &str) -> Self {
        let forms = Sought::forms(value).into_iter();
        let forms = forms.chain([value.to_ascii_lowercase()]);
        Self {
            value: Some(Sought::of(value)),
            known: forms.map(|form| (String::new(), form, true)).collect(),
        }
    }

    /// Where a reader of the document still gets the value.
    pub fn place_of_value(&self, bytes: &[u8]) -> Option<Position> {
        purging::place_of_purged(bytes, std::slice::from_ref(self.value.as_ref()?))
    }

    /// `None` if there is nothing to remove. [`Eraser::text`] knows its secrets from then on.
    pub fn document(&mut self, bytes: &[u8], judge: Judge<'_>) -> Option<Vec<u8>> {
        self.document_with_tags(bytes, judge, &|_| None)
    }

    /// The same, where `tag_of` may give a certain secret a tag that tells it from another.
    pub fn document_with_tags(
        &mut self,
        bytes: &[u8],
        judge: Judge<'_>,
        tag_of: &dyn Fn(&str) -> Option<String>,
    ) -> Option<Vec<u8>> {
        let text = decode(bytes).ok()?;
        let root = yaml::parse(&text).ok();
        let mut secrets = document::secrets(&text, root.as_ref());
        if let Some(value) = &self.value {
            secrets.extend(purging::secrets(&text, root.as_ref(), value));
        }
        self.known.extend(secrets.iter().filter_map(|secret| {
            let (lead, own) = secret.quoted_as.as_ref()?;
            let [lead, own] = [lead, own].map(|text| text.to_ascii_lowercase());
            (!lead.is_empty()).then_some((lead, own, secret.suspect.is_none()))
        }));
        let mut secrets = judged(&text, secrets, judge);
        for secret in secrets.iter_mut().filter(|own| own.suspect.is_none()) {
            let tag = (secret.quoted_as.as_ref()).and_then(|(_, value)| tag_of(value));
            secret.mark.extend(tag.map(|tag| format!("_{tag}")));
        }
        (!secrets.is_empty()).then(|| encoded_like(bytes, &replace(&text, &secrets)))
    }

    /// `None` if there is nothing to remove. A change's message may hold a secret in lower case, or
    /// cut short before the `@` that would show it to be one.
    pub fn text(&self, text: &str, judge: Judge<'_>) -> Option<String> {
        let mut secrets = inline_secrets(text, Setting::Unknown);
        secrets.extend(self.value.iter().flat_map(|value| value.in_text(text)));
        let folded = text.to_ascii_lowercase();
        for (lead, secret, is_certain) in &self.known {
            secrets.extend(quotations(&folded, lead, secret).map(|range| {
                // The rest of the value may be another contract's.
                let cut = if range.len() < secret.len() {
                    "…"
                } else {
                    ""
                };
                Secret {
                    suspect: (!is_certain).then(|| [&text[range.clone()], cut].concat()),
                    ..Secret::at(range)
                }
            }));
        }
        Some(replace(text, &judged(text, secrets, judge))).filter(|clean| clean != text)
    }
}

fn quotations<'a>(
    text: &'a str,
    lead: &'a str,
    secret: &'a str,
) -> impl Iterator<Item = Range<usize>> + 'a {
    let sign = match lead {
        "" => &secret[..secret.floor_char_boundary(MIN_START_LENGTH)],
        lead => lead,
    };
    let starts = text.char_indices().map(|(at, _)| at);
    let starts = starts.take(if text.contains(sign) { text.len() } else { 0 });
    let starts = starts.filter(move |at| text[*at..].starts_with(sign));
    starts.filter_map(move |at| {
        let start = at + lead.len();
        let same = text[start..].chars().zip(secret.chars());
        let same = same.take_while(|(one, other)| one == other);
        let end = start + same.map(|(c, _)| c.len_utf8()).sum::<usize>();
        let goes_on = !lead.is_empty() && text[end..].starts_with(char::is_alphanumeric);
        let is_whole = end - start == secret.len() && !goes_on;
        (is_whole || (end > start && text[end..].starts_with('…'))).then_some(start..end)
    })
}
