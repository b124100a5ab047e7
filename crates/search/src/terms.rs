//! The terms of the index that a query's words stand for: themselves, their completions, the
//! compounds that hold them, their synonyms and their corrections. Each word gets a bounded number,
//! so no query is much dearer than another.

use std::collections::HashMap;

use contract::matching::stands_alone;
use tantivy::query::FuzzyTermQuery;
use tantivy::{InvertedIndexReader, Term};

use super::analysis::{Analyzer, Word};
use super::schema::{MAX_WORDS, SPELLINGS, whole};
use super::{Error, Snapshot, Synonyms};

const SPELLINGS_READ: usize = 128;
const MAX_COMPLETIONS: usize = 12;
const MAX_CORRECTIONS: usize = 4;
const MAX_CORRECTED_WORDS: usize = 4;
const MAX_COMPOUND_WORDS: usize = 4;
const MAX_HOLDERS_PER_WORD: usize = 64;
const MAX_HOLDERS: usize = 128;
/// Of a term's names. The others are found only where their words stand together in a name.
const MAX_PHRASES: usize = 8;

/// Each is far above all that comes after it.
const SAME_ID: f32 = 1e6;
const SAME_NAME: f32 = 3e4;
const SAME_STEMS: f32 = 1e3;
const COMPLETED: f32 = 0.6;
const CORRECTED: f32 = 0.7;
const INFLECTED: f32 = 0.9;
const INSIDE: f32 = 0.5;
const SYNONYM: f32 = 0.8;
const PHRASE: f32 = 0.4;

/// They are passed over unless the query has nothing else.
const FILLERS: [&str; 44] = [
    "a", "an", "and", "are", "as", "at", "be", "by", "can", "do", "does", "each", "for", "from",
    "has", "have", "how", "i", "in", "is", "it", "many", "much", "not", "of", "on", "or", "our",
    "per", "s", "that", "the", "to", "was", "we", "were", "what", "when", "where", "which", "who",
    "why", "will", "with",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// One reading of a word. A document counts the first of them that it has.
    Reading,
    /// Neighbouring words written as one, or a link to the term that they name.
    Compound,
    /// The whole query as a name.
    Name,
}

pub(super) struct Clause {
    pub(super) term: String,
    pub(super) role: Role,
    /// A bit for each word of the query that it stands for.
    pub(super) words: u16,
    pub(super) weight: f32,
    /// The piece of the term's word that was typed, if that is a compound.
    pub(super) part: Option<String>,
    /// The other words of a synonym. The term counts only where they all are.
    pub(super) with: Vec<String>,
}

#[derive(Default)]
pub(super) struct Terms {
    pub(super) clauses: Vec<Clause>,
    /// How telling each word is. Together they make 1.
    pub(super) shares: Vec<f32>,
    /// What was typed, and what it is taken for.
    pub(super) corrections: Vec<(String, String)>,
}

/// A word of the index, how much it counts, and the piece of it that was typed.
type Reading = (Word, f32, Option<String>);

/// Spellings, each with the number of documents that have it.
type Spellings = HashMap<String, u32>;

fn commonest(spellings: Spellings, most: usize) -> Vec<String> {
    let mut all: Vec<_> = spellings.into_iter().collect();
    all.sort_unstable_by(|a, b| (b.1, a.0.len(), &a.0).cmp(&(a.1, b.0.len(), &b.0)));
    all.into_iter()
        .take(most)
        .map(|(spelling, _)| spelling)
        .collect()
}

impl Snapshot {
    fn spellings(&self) -> impl Iterator<Item = &InvertedIndexReader> {
        let lists = self
            .segments
            .iter()
            .flat_map(|(segment, _)| &segment.spellings);
        lists.map(AsRef::as_ref)
    }

    pub(super) fn documents_with(&self, stem: &str) -> Result<u32, Error> {
        let mut count = 0;
        for (segment, _) in &self.segments {
            count += segment
                .stems
                .terms()
                .get(stem)?
                .map_or(0, |info| info.doc_freq);
        }
        Ok(count)
    }

    fn completions(&self, start: &str) -> Result<Vec<String>, Error> {
        let mut found = Spellings::new();
        let end = [start.as_bytes(), &[u8::MAX]].concat();
        for spellings in self.spellings() {
            let mut stream = spellings.terms().range().gt(start).lt(&end).into_stream()?;
            for _ in 0..SPELLINGS_READ {
                let Some((spelling, info)) = stream.next() else {
                    break;
                };
                *found
                    .entry(String::from_utf8_lossy(spelling).into_owned())
                    .or_default() += info.doc_freq;
            }
        }
        Ok(commonest(found, MAX_COMPLETIONS))
    }

    /// The nearest spellings: one slip from four letters on, or two from seven if `is_unknown`.
    fn corrections(&self, plain: &str, is_unknown: bool) -> Result<Vec<String>, Error> {
        let most_slips = match plain.chars().count() {
            // A number that is one off is another number.
            _ if plain.contains(|c: char| c.is_ascii_digit()) => 0,
            0..4 | 31.. => 0,
            7.. if is_unknown => 2,
            _ => 1,
        };
        let mut found = Spellings::new();
        for slips in 1..=most_slips {
            let near = FuzzyTermQuery::new(Term::from_field_text(SPELLINGS, plain), slips, true)
                .automaton()?;
            for spellings in self.spellings() {
                let mut stream = spellings.terms().search(&near).into_stream()?;
                while let Some((spelling, info)) = stream.next() {
                    *found
                        .entry(String::from_utf8_lossy(spelling).into_owned())
                        .or_default() += info.doc_freq;
                }
            }
            found.remove(plain);
            if !found.is_empty() {
                break;
            }
        }
        Ok(commonest(found, MAX_CORRECTIONS))
    }

    /// The words of the index that a typed one may be, the likeliest first.
    fn readings(
        &self,
        analyzer: &mut Analyzer,
        word: &Word,
        is_last: bool,
        max_holders: usize,
    ) -> Result<Vec<Reading>, Error> {
        let other = word
            .written_out
            .map(|other| analyzer.numbered(other).clone());
        let forms = Vec::from_iter([word].into_iter().chain(&other));
        let mut readings = Vec::new();
        for form in &forms {
            if self.documents_with(&form.stem)? > 0 {
                readings.push(((*form).clone(), 1.0, None));
            }
        }
        if word.plain.starts_with(stands_alone) {
            return Ok(readings);
        }
        let is_known = !readings.is_empty();
        let forms = Vec::from_iter(forms.iter().map(|form| form.plain.as_str()));
        let holders = self.holders(&forms, is_known, max_holders)?;
        let inflected = holders.partition_point(|holder| holder.part.is_none());
        let mut read = |spelling: &str, weight, part: &Option<String>| {
            readings.push((analyzer.word(spelling).clone(), weight, part.clone()));
        };
        for holder in &holders[..inflected] {
            read(&holder.spelling, INFLECTED, &None);
        }
        for form in forms.iter().filter(|_| is_last || !is_known) {
            for spelling in self.completions(form)? {
                read(&spelling, COMPLETED, &None);
            }
        }
        for holder in &holders[inflected..] {
            read(&holder.spelling, INSIDE, &holder.part);
        }
        Ok(readings)
    }

    /// A word is corrected only if it has no other reading, unless `doubts_all`.
    pub(super) fn terms(
        &self,
        analyzer: &mut Analyzer,
        text: &str,
        synonyms: &[Synonyms],
        doubts_all: bool,
    ) -> Result<Terms, Error> {
        let typed = analyzer.words(text, MAX_WORDS);
        let is_filler = |word: &Word| FILLERS.contains(&word.plain.as_str());
        let has_only_fillers = typed.iter().all(is_filler);
        let documents: usize = self
            .segments
            .iter()
            .map(|(segment, _)| segment.rows.len())
            .sum();
        let mut terms = Terms::default();
        // Each word as it is best understood, with its bit. A filler has none.
        let mut understood: Vec<(Word, u16)> = Vec::new();
        let mut doubted = 0;
        let max_holders = MAX_HOLDERS_PER_WORD.min(MAX_HOLDERS / typed.len().max(1));
        for (place, word) in typed.iter().enumerate() {
            if is_filler(word) && !has_only_fillers {
                understood.push((word.clone(), 0));
                continue;
            }
            let is_last = place + 1 == typed.len();
            let mut readings = self.readings(analyzer, word, is_last, max_holders)?;
            let names_a_term = synonyms.iter().any(|term| term.words.contains(&place));
            if (readings.is_empty() || doubts_all) && !names_a_term && doubted < MAX_CORRECTED_WORDS
            {
                doubted += 1;
                let found = self.corrections(&word.plain, readings.is_empty())?;
                let first = found.first().filter(|_| readings.is_empty());
                terms
                    .corrections
                    .extend(first.map(|other| (word.plain.clone(), other.clone())));
                readings.extend(
                    found
                        .iter()
                        .map(|other| (analyzer.word(other).clone(), CORRECTED, None)),
                );
            }
            let bit = 1 << terms.shares.len();
            let best = readings.first().map_or(word, |(best, ..)| best).clone();
            let count = self.documents_with(&best.stem)? as f32;
            terms
                .shares
                .push((1.0 + documents as f32 / (count + 1.0)).ln().max(0.1));
            for (reading, weight, part) in readings {
                if let Some(clause) = terms.add(reading.stem, Role::Reading, bit, weight) {
                    clause.part = part;
                }
            }
            understood.push((best, bit));
        }
        if terms.shares.is_empty() {
            return Ok(terms);
        }
        let sum: f32 = terms.shares.iter().sum();
        terms.shares.iter_mut().for_each(|share| *share /= sum);

        let as_typed = typed
            .into_iter()
            .zip(understood.iter().map(|(_, bit)| *bit));
        for words in [&as_typed.collect::<Vec<_>>(), &understood] {
            let lengths = (2..=MAX_COMPOUND_WORDS).chain([words.len().max(2)]);
            for run in lengths.flat_map(|length| words.windows(length)) {
                let joined: String = run.iter().map(|(word, _)| word.plain.as_str()).collect();
                let bits = run.iter().fold(0, |all, (_, bit)| all | bit);
                terms.add(
                    analyzer.word(&joined).stem.clone(),
                    Role::Compound,
                    bits,
                    1.0,
                );
            }
        }
        for term in synonyms {
            let named = understood.get(term.words.clone()).unwrap_or_default();
            let bits = named.iter().fold(0, |all, (_, bit)| all | bit);
            terms.add_synonyms(analyzer, term, bits);
        }
        let all = understood.iter().fold(0, |all, (_, bit)| all | bit);
        let stems = whole::stems(understood.iter().map(|(word, _)| word));
        terms.add(whole::id(text), Role::Name, all, SAME_ID);
        terms.add(whole::name(text), Role::Name, all, SAME_NAME);
        terms.add(stems, Role::Name, all, SAME_STEMS);
        Ok(terms)
    }
}

impl Terms {
    /// Returns the clause, unless it would add nothing.
    fn add(&mut self, term: String, role: Role, words: u16, weight: f32) -> Option<&mut Clause> {
        let is_new = |clause: &Clause| {
            clause.term != term || clause.words != words || !clause.with.is_empty()
        };
        if words == 0 || !self.clauses.iter().all(is_new) {
            return None;
        }
        self.clauses.push(Clause {
            term,
            role,
            words,
            weight,
            part: None,
            with: Vec::new(),
        });
        self.clauses.last_mut()
    }

    fn add_synonyms(&mut self, analyzer: &mut Analyzer, term: &Synonyms, words: u16) {
        for name in &term.names {
            let word = analyzer.word(name).clone();
            let other = word
                .written_out
                .map(|other| analyzer.numbered(other).clone());
            for form in [word].into_iter().chain(other) {
                self.add(form.stem, Role::Reading, words, SYNONYM);
            }
        }
        for name in term.names.iter().take(MAX_PHRASES) {
            let parts = analyzer.words(name, MAX_WORDS).into_iter();
            let mut stems = Vec::from_iter(parts.map(|part| part.stem));
            if let Some(last) = stems.pop().filter(|_| !stems.is_empty())
                && let Some(clause) = self.add(last, Role::Reading, words, PHRASE)
            {
                clause.with = stems;
            }
        }
        for link in &term.links {
            self.add(whole::link(link), Role::Compound, words, 1.0);
        }
    }

    /// How much of the query these of its words make up, from 0 to 1.
    pub(super) fn share_of(&self, words: u16) -> f32 {
        let shares = self.shares.iter().enumerate();
        shares
            .filter(|(place, _)| words & (1 << place) != 0)
            .map(|(_, share)| share)
            .sum()
    }
}
