//! Marks the words that made a contract a hit.

use std::ops::Range;

use contract::Contract;
use tantivy::tokenizer::TextAnalyzer;

use super::analysis;
use super::query::{Request, Word};

const EXCERPT_CHARS: usize = 180;
/// In a huge contract, only so many fields are looked through for the one to show.
const FIELDS_READ: usize = 2000;

/// Pieces of a text, each with whether it is marked.
pub type Marked = Vec<(String, bool)>;

#[derive(Debug, Clone)]
pub struct FieldMatch {
    pub path: String,
    pub name: Marked,
    pub meaning: Marked,
}

pub(super) struct Marker<'a> {
    words: Vec<&'a Word>,
    fuzzy: bool,
    plain: TextAnalyzer,
    stemmed: TextAnalyzer,
}

impl<'a> Marker<'a> {
    pub(super) fn new(request: &'a Request, fuzzy: bool) -> Self {
        Self {
            words: request.runs.iter().flatten().collect(),
            fuzzy,
            plain: analysis::plain(),
            stemmed: analysis::stemmed(),
        }
    }

    /// Where the text has one of the words, and which.
    fn hits(&mut self, text: &str) -> Vec<(Range<usize>, usize)> {
        if self.words.is_empty() {
            return Vec::new();
        }
        let stems = analysis::tokens(&mut self.stemmed, text);
        let mut hits = Vec::new();
        for (plain, stem) in analysis::tokens(&mut self.plain, text).iter().zip(stems) {
            let is_near =
                |word: &Word| strsim::osa_distance(&word.plain, &plain.text) <= word.slips().into();
            let fits = |word: &&Word| {
                word.stem == stem.text
                    || plain.text.starts_with(&word.plain)
                    || (self.fuzzy && is_near(word))
            };
            hits.extend(
                self.words
                    .iter()
                    .position(fits)
                    .map(|word| (plain.offset_from..plain.offset_to, word)),
            );
        }
        hits
    }

    pub(super) fn mark(&mut self, text: &str) -> Marked {
        let mut pieces = Vec::new();
        let mut done = 0;
        for (hit, _) in self.hits(text) {
            if hit.start >= done {
                pieces.push((text[done..hit.start].to_owned(), false));
                done = hit.end;
                pieces.push((text[hit].to_owned(), true));
            }
        }
        pieces.push((text[done..].to_owned(), false));
        pieces.retain(|(piece, _)| !piece.is_empty());
        pieces
    }

    /// One line of a Markdown text, from shortly before its first hit.
    pub(super) fn excerpt(&mut self, text: &str) -> Marked {
        let line = text
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .replace("**", "")
            .replace('`', "");
        let first = self.hits(&line).first().map_or(0, |(hit, _)| hit.start);
        let lead = line.floor_char_boundary(first.saturating_sub(EXCERPT_CHARS / 2));
        let start = if lead == 0 {
            0
        } else {
            line[lead..first]
                .find(' ')
                .map_or(lead, |space| lead + space + 1)
        };
        let mut rest = line[start..].chars();
        let shown: String = rest.by_ref().take(EXCERPT_CHARS).collect();
        let dots = |is_cut: bool| if is_cut { "…" } else { "" };
        self.mark(&format!(
            "{}{shown}{}",
            dots(start > 0),
            dots(rest.next().is_some())
        ))
    }

    /// The first field with the most of the words, in its name for choice.
    pub(super) fn best_field(&mut self, model: &Contract) -> Option<FieldMatch> {
        if self.words.is_empty() {
            return None;
        }
        let mut best = None;
        let mut best_score = (0, 0);
        for at in model.fields().into_iter().take(FIELDS_READ) {
            let in_name = self.hits(&at.field.name);
            let in_meaning = self.hits(at.field.description.as_deref().unwrap_or_default());
            let mut words: Vec<usize> = in_name
                .iter()
                .chain(&in_meaning)
                .map(|(_, word)| *word)
                .collect();
            words.sort_unstable();
            words.dedup();
            if (words.len(), in_name.len()) > best_score {
                best_score = (words.len(), in_name.len());
                best = Some(at);
            }
        }
        best.map(|at| FieldMatch {
            name: self.mark(&at.field.name),
            meaning: self.excerpt(at.field.description.as_deref().unwrap_or_default()),
            path: at.path,
        })
    }
}
