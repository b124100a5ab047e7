//! Turns a text into the words that the index knows.

use std::collections::HashMap;
use std::ops::Range;

use contract::matching::{Shape, fold, split, stem, written_out};

/// Longer words are cut, so that they can still be found by their start.
const MAX_WORD_LENGTH: usize = 60;

/// A word in the two forms that the index knows.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Word {
    /// Without case and accents.
    pub(super) plain: String,
    pub(super) stem: String,
    /// The number of the same word with its umlauts written out, if it has any.
    pub(super) written_out: Option<usize>,
}

/// Remembers the words that it has seen, so keep it for one search or one batch.
pub(super) struct Analyzer {
    places: HashMap<String, usize>,
    words: Vec<Word>,
}

impl Analyzer {
    pub(super) fn new() -> Self {
        Self {
            places: HashMap::new(),
            words: Vec::new(),
        }
    }

    /// The number under which [`Self::numbered`] gives the word.
    pub(super) fn number(&mut self, written: &str) -> usize {
        if let Some(place) = self.places.get(written) {
            return *place;
        }
        let other = written_out(written).map(|other| self.add(&other, None));
        self.add(written, other)
    }

    fn add(&mut self, written: &str, written_out: Option<usize>) -> usize {
        *self.places.entry(written.to_owned()).or_insert_with(|| {
            let plain: String = fold(written).chars().take(MAX_WORD_LENGTH).collect();
            let stem = stem(&plain);
            self.words.push(Word {
                plain,
                stem,
                written_out,
            });
            self.words.len() - 1
        })
    }

    pub(super) fn numbered(&self, number: usize) -> &Word {
        &self.words[number]
    }

    pub(super) fn word(&mut self, written: &str) -> &Word {
        let number = self.number(written);
        self.numbered(number)
    }

    /// Where the words of a name or a query are. Characters come in pairs where they can.
    pub(super) fn spans(&mut self, text: &str, most: usize) -> Vec<Range<usize>> {
        let mut spans: Vec<Range<usize>> = Vec::new();
        split(text, |span, shape| match (shape, spans.last_mut()) {
            (Shape::Compound, _) => {}
            (Shape::Pair, Some(last)) if last.start == span.start => *last = span,
            (Shape::Character, Some(last)) if last.end == span.end => {}
            _ => spans.push(span),
        });
        spans.truncate(most);
        spans.retain(|span| !self.word(&text[span.clone()]).stem.is_empty());
        spans
    }

    pub(super) fn words(&mut self, text: &str, most: usize) -> Vec<Word> {
        let spans = self.spans(text, most).into_iter();
        spans.map(|span| self.word(&text[span]).clone()).collect()
    }
}
