//! What the glossary adds to a search: its terms as hits, and their other names as readings.

use std::ops::Range;

use contract::matching::{Matcher, name_keys};
use serde::Serialize;

use super::analysis::Analyzer;
use super::document::MOST_WORDS;
use crate::Result;
use crate::glossary::{self, TermNames, Thesaurus};
use crate::store::Store;

const MAX_WORDS_IN_NAME: usize = 8;
const MAX_EXPANDED_TERMS: usize = 4;
const MAX_TERM_HITS: usize = 3;
/// Fewer letters are in the name of nearly every term.
const MIN_LETTERS: usize = 3;

/// Neighbouring words of a query that name a term.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Synonyms {
    /// Their places among the query's words.
    pub(super) words: Range<usize>,
    /// The term's name and its synonyms.
    pub(super) names: Vec<String>,
    /// The slugs by which a contract can link to it.
    pub(super) links: Vec<String>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct TermHit {
    pub slug: String,
    pub name: String,
    pub synonyms: Vec<String>,
    /// Markdown.
    pub definition: String,
}

/// The terms that the text names, those with the most words first.
fn named<'a>(thesaurus: &'a Thesaurus, text: &str) -> Vec<(Range<usize>, &'a TermNames)> {
    let mut found: Vec<(Range<usize>, &TermNames)> = Vec::new();
    if thesaurus.terms.is_empty() {
        return found;
    }
    let words = Analyzer::new().spans(text, MOST_WORDS);
    for length in (1..=MAX_WORDS_IN_NAME).rev() {
        for (start, run) in words.windows(length).enumerate() {
            let keys = name_keys(&text[run[0].start..run[length - 1].end]);
            let terms = keys.iter().flat_map(|key| thesaurus.with_key(key));
            // In `net revenue`, the term `Revenue` is not meant.
            let is_inside = |(longer, _): &(Range<usize>, &TermNames)| {
                longer.len() > length && longer.start <= start && start + length <= longer.end
            };
            if !found.iter().any(is_inside) {
                for term in terms {
                    if found.iter().all(|(_, other)| other.slug != term.slug) {
                        found.push((start..start + length, term));
                    }
                }
            }
        }
    }
    found.truncate(MAX_EXPANDED_TERMS);
    found
}

pub(super) fn of(thesaurus: &Thesaurus, text: &str) -> Vec<Synonyms> {
    let synonyms = |(words, term): (_, &TermNames)| Synonyms {
        words,
        names: term.names.clone(),
        links: term.links.clone(),
    };
    named(thesaurus, text).into_iter().map(synonyms).collect()
}

/// The terms that the text names, and then those that have all its words in their names.
pub(super) async fn hits(
    store: &mut Store,
    thesaurus: &Thesaurus,
    text: &str,
) -> Result<Vec<TermHit>> {
    let mut terms = Vec::from_iter(named(thesaurus, text).into_iter().map(|(_, term)| term));
    if text.chars().count() >= MIN_LETTERS {
        let (matcher, all) = (Matcher::new(text), thesaurus.terms.iter());
        let others = all.filter(|term| {
            terms.iter().all(|own| own.slug != term.slug) && matcher.has_words_in(&term.haystack)
        });
        let others = Vec::from_iter(others.take(MAX_TERM_HITS));
        terms.extend(others);
    }
    let mut hits = Vec::new();
    for term in terms.into_iter().take(MAX_TERM_HITS) {
        let term = glossary::find(store, &term.slug).await?;
        hits.extend(term.map(|term| TermHit {
            slug: term.slug,
            name: term.name,
            synonyms: term.synonyms,
            definition: term.definition,
        }));
    }
    Ok(hits)
}
