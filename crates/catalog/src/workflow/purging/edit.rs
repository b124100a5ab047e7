//! The three reasons to rewrite a stored text.

use std::collections::{BTreeMap, HashMap, HashSet};

use contract::{Eraser, Ruling, Suspect};

use crate::base::contracts::kept::{self, Kept};

/// How many bytes of a line are shown on either side of a stand-in.
const CONTEXT: usize = 80;

pub(super) enum Edit {
    /// Erases a value that an owner has named, and leaves what is only suspected. It also
    /// replaces each stand-in of that value by one without a tag.
    Purge(Eraser, Vec<(String, String)>),
    /// Erases what is certain, and hides what is suspected.
    Upgrade(Eraser, Tagger),
    /// Replaces each stand-in by what was written in its place.
    Restore(Vec<(String, String)>),
}

#[derive(Clone)]
pub(super) struct Tagger {
    /// Keeps a tag from giving its value away.
    pub(super) salt: String,
    /// Contracts, each with the digest of a value that is no secret.
    pub(super) allowed: HashSet<(String, String)>,
    /// Whether two hidden values must still differ, so that a proposal keeps its change.
    pub(super) is_distinct: bool,
    /// The certain secrets that get a tag for the same reason, by that tag. `None` stands for all.
    pub(super) erased_tags: Option<HashSet<String>>,
}

/// By tag.
type Hidden = BTreeMap<String, Kept>;

impl Tagger {
    /// Nothing is kept under it, and its salt is deleted when the upgrade ends.
    fn tag_of_erased(&self, contract: &str, value: &str) -> Option<String> {
        let tag = kept::tag([&self.salt, contract, value]);
        let chosen = self.erased_tags.as_ref();
        chosen.is_none_or(|own| own.contains(&tag)).then_some(tag)
    }

    fn rule(&self, contract: &str, suspect: &Suspect<'_>, hidden: &mut Hidden) -> Ruling {
        if (self.allowed).contains(&(contract.to_owned(), kept::digest(suspect.value))) {
            return Ruling::Leave;
        }
        let ruling = if self.is_distinct {
            Ruling::Distinct
        } else {
            Ruling::Tag
        };
        let own = Kept::of(&self.salt, contract, suspect, ruling);
        let tag = own.tag.clone();
        hidden.insert(tag.clone(), own);
        ruling(tag)
    }
}

impl Edit {
    /// `None` if nothing changes. What it hides is added to `kept`, which must be stored with it.
    pub(super) fn document<'a>(
        &mut self,
        contract: impl Fn() -> &'a str,
        bytes: &[u8],
        kept: &mut Vec<Kept>,
    ) -> Option<Vec<u8>> {
        match self {
            Self::Purge(eraser, stand_ins) => {
                let untagged = contract::restore_document(bytes, stand_ins);
                let bytes = untagged.as_deref().unwrap_or(bytes);
                eraser.document(bytes, &mut |_| Ruling::Leave).or(untagged)
            }
            Self::Restore(stand_ins) => contract::restore_document(bytes, stand_ins),
            Self::Upgrade(eraser, tagger) => {
                let mut hidden = Hidden::new();
                let clean = eraser.document_with_tags(
                    bytes,
                    &mut |own| tagger.rule(contract(), own, &mut hidden),
                    &|value| tagger.tag_of_erased(contract(), value),
                )?;
                kept.extend(in_context(
                    &contract::decode(&clean).unwrap_or_default(),
                    hidden,
                ));
                Some(clean)
            }
        }
    }

    /// The same for a text.
    pub(super) fn text(&self, contract: &str, text: &str, kept: &mut Vec<Kept>) -> Option<String> {
        match self {
            Self::Purge(eraser, stand_ins) => {
                let untagged = contract::restore_text(text, stand_ins);
                let text = untagged.as_deref().unwrap_or(text);
                eraser.text(text, &mut |_| Ruling::Leave).or(untagged)
            }
            Self::Restore(stand_ins) => contract::restore_text(text, stand_ins),
            Self::Upgrade(eraser, tagger) => {
                let mut hidden = Hidden::new();
                let clean =
                    eraser.text(text, &mut |own| tagger.rule(contract, own, &mut hidden))?;
                kept.extend(in_context(&clean, hidden));
                Some(clean)
            }
        }
    }
}

fn in_context(clean: &str, hidden: Hidden) -> Vec<Kept> {
    let places: HashMap<&str, usize> = contract::tags(clean).map(|(at, tag)| (tag, at)).collect();
    let placed = hidden.into_values().map(|own| Kept {
        context: (places.get(own.tag.as_str()))
            .map_or_else(String::new, |at| words_around(clean, *at)),
        ..own
    });
    placed.collect()
}

/// Whole words only, since a purge would not find a part of one.
fn words_around(text: &str, at: usize) -> String {
    let start = text.floor_char_boundary(at.saturating_sub(CONTEXT));
    let end = text.floor_char_boundary(at + CONTEXT);
    let (before, after) = (&text[start..at], &text[at..end]);
    let before = match before.rsplit_once('\n') {
        Some((_, line)) => line,
        None if start == 0 => before,
        None => before.split_once(' ').map_or("…", |(_, words)| words),
    };
    let after = match after.split_once('\n') {
        Some((line, _)) => line,
        None if end == text.len() => after,
        None => (after.rsplit_once(' ')).map_or(&after[..contract::TAG_DIGITS], |(words, _)| words),
    };
    [before, after].concat().trim().replace('\0', "")
}
