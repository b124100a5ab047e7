//! Every name of every term of a glossary. They are hits, and further readings of a query's words.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use contract::matching::{Haystack, Matcher, name_keys};

use super::analysis::Analyzer;
use super::schema::MAX_WORDS;

const MAX_WORDS_IN_NAME: usize = 8;
const MAX_EXPANDED_TERMS: usize = 4;
const MAX_TERM_HITS: usize = 3;
/// Fewer letters are in the name of nearly every term.
const MIN_LETTERS: usize = 3;

/// Neighbouring words of a query that name a term.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Synonyms {
    /// Their places among the query's words.
    pub(super) words: Range<usize>,
    /// The term's name and its synonyms.
    pub(super) names: Vec<String>,
    /// The slugs by which a contract can link to it.
    pub(super) links: Vec<String>,
}

pub struct TermNames {
    pub slug: String,
    /// Its name, and then its synonyms.
    pub names: Vec<String>,
    /// The slugs by which a contract can link to it.
    pub links: Vec<String>,
}

#[derive(Default)]
pub struct Thesaurus {
    terms: Vec<(TermNames, Haystack)>,
    by_link: HashMap<String, usize>,
    by_key: HashMap<String, Vec<usize>>,
}

impl Thesaurus {
    /// Terms that fit a text equally well come in this order.
    pub fn new(terms: impl IntoIterator<Item = TermNames>) -> Self {
        let mut thesaurus = Self::default();
        for (place, term) in terms.into_iter().enumerate() {
            let places = term.links.iter().map(|link| (link.clone(), place));
            thesaurus.by_link.extend(places);
            // A former name finds it for as long as a link by that name leads to it.
            let all = || term.names.iter().chain(&term.links);
            for key in BTreeSet::from_iter(all().flat_map(|name| name_keys(name))) {
                thesaurus.by_key.entry(key).or_default().push(place);
            }
            let haystack = Haystack::of(all());
            thesaurus.terms.push((term, haystack));
        }
        thesaurus
    }

    /// The term that a contract's link leads to.
    pub fn linked(&self, link: &str) -> Option<&TermNames> {
        self.by_link.get(link).map(|place| &self.terms[*place].0)
    }

    /// The other names of the terms that the text names.
    pub fn synonyms(&self, text: &str) -> Vec<Synonyms> {
        let synonyms = |(words, term): (_, &TermNames)| Synonyms {
            words,
            names: term.names.clone(),
            links: term.links.clone(),
        };
        self.named(text).into_iter().map(synonyms).collect()
    }

    /// The terms that the text names, and then those that have all its words in their names.
    pub fn hits(&self, text: &str) -> Vec<&TermNames> {
        let mut terms = Vec::from_iter(self.named(text).into_iter().map(|(_, term)| term));
        if text.chars().count() >= MIN_LETTERS {
            let matcher = Matcher::new(text);
            let others = self.terms.iter().filter(|(term, haystack)| {
                terms.iter().all(|own| own.slug != term.slug) && matcher.has_words_in(haystack)
            });
            let others = Vec::from_iter(others.map(|(term, _)| term).take(MAX_TERM_HITS));
            terms.extend(others);
        }
        terms.truncate(MAX_TERM_HITS);
        terms
    }

    /// The terms with a name that has this among its [`name_keys`].
    fn with_key(&self, key: &str) -> impl Iterator<Item = &TermNames> + use<'_> {
        let places = self.by_key.get(key).into_iter().flatten();
        places.map(|place| &self.terms[*place].0)
    }

    /// The terms that the text names, those with the most words first.
    fn named(&self, text: &str) -> Vec<(Range<usize>, &TermNames)> {
        let mut found: Vec<(Range<usize>, &TermNames)> = Vec::new();
        if self.terms.is_empty() {
            return found;
        }
        let words = Analyzer::new().spans(text, MAX_WORDS);
        for length in (1..=MAX_WORDS_IN_NAME).rev() {
            for (start, run) in words.windows(length).enumerate() {
                let keys = name_keys(&text[run[0].start..run[length - 1].end]);
                let terms = keys.iter().flat_map(|key| self.with_key(key));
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
}
