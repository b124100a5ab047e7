//! The regular expressions of `pattern` and `patternProperties`.

use std::collections::HashMap;

use regex_lite::{Regex, RegexBuilder};

use crate::registry::conflict::Findings;

const MAX_COMPILED_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(super) struct Patterns<'a>(HashMap<&'a str, Option<Regex>>);

impl<'a> Patterns<'a> {
    /// `None` where that cannot be told: with a look-ahead, or where dialects differ beyond ASCII.
    pub fn matches(
        &mut self,
        pattern: &'a str,
        text: &str,
        findings: &mut Findings,
    ) -> Option<bool> {
        let has_classes = pattern.contains('\\') && !text.is_ascii();
        if !findings.spend(1 + pattern.len() * text.len() / 256) || has_classes {
            return None;
        }
        let compiled = self.0.entry(pattern).or_insert_with(|| {
            findings.spend(100);
            RegexBuilder::new(pattern)
                .size_limit(MAX_COMPILED_BYTES)
                .build()
                .ok()
        });
        Some(compiled.as_ref()?.is_match(text))
    }
}

/// Whether no name can match both, as far as their first letters show.
pub(super) fn are_disjoint(first: &str, second: &str) -> bool {
    let (first, second) = (fixed_start(first), fixed_start(second));
    !first.starts_with(second) && !second.starts_with(first)
}

fn fixed_start(pattern: &str) -> &str {
    let Some(rest) = pattern.strip_prefix('^').filter(|rest| !rest.contains('|')) else {
        return "";
    };
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-:/".contains(c);
    let end = rest.find(|c| !is_plain(c)).unwrap_or(rest.len());
    let is_last_optional = rest[end..].starts_with(['?', '*', '{']);
    &rest[..end.saturating_sub(usize::from(is_last_optional))]
}
