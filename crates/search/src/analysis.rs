//! Splits names and prose into words: `net_revenue`, `customerPhone` and `订单` alike.

use std::collections::HashMap;
use std::ops::Range;

use super::spelling::{fold, is_mark, stem, written_out};

/// Longer words are cut, so that they can still be found by their start.
const LONGEST_WORD: usize = 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Word,
    /// Several words without a gap, such as `PostgreSQL`. They follow one by one.
    Compound,
    /// Chinese and Japanese have no spaces, so each character counts, and each pair of them.
    Character,
    Pair,
}

pub(super) fn stands_alone(c: char) -> bool {
    matches!(c, '\u{3005}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}'
        | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{323af}')
}

pub(super) fn split(text: &str, mut visit: impl FnMut(Range<usize>, Shape)) {
    let mut chars = text.char_indices().peekable();
    let mut last_character: Option<Range<usize>> = None;
    let mut humps = Vec::new();
    while let Some((start, first)) = chars.next() {
        if !first.is_alphanumeric() {
            continue;
        }
        let is_alone = stands_alone(first);
        let goes_on =
            |c: char| is_mark(c) || (!is_alone && c.is_alphanumeric() && !stands_alone(c));
        let (mut end, mut previous) = (start + first.len_utf8(), first);
        let mut letters = usize::from(first.is_alphabetic());
        while let Some((at, c)) = chars.next_if(|(_, c)| goes_on(*c)) {
            // `customer|Phone`, `HTTP|Status` and `covid|19`, but not `IDs` or `s3`.
            let starts_word = || {
                let mut rest = text[at..].chars().skip(1);
                rest.next().is_some_and(char::is_lowercase)
                    && rest.next().is_some_and(char::is_lowercase)
            };
            if (c.is_uppercase() && (previous.is_lowercase() || starts_word()))
                || (c.is_ascii_digit() && letters >= 3)
            {
                humps.push(at);
            }
            end = at + c.len_utf8();
            if !is_mark(c) {
                previous = c;
                letters = if c.is_alphabetic() { letters + 1 } else { 0 };
            }
        }
        if is_alone {
            if let Some(before) = last_character.filter(|before| before.end == start) {
                visit(before.start..end, Shape::Pair);
            }
            last_character = Some(start..end);
            visit(start..end, Shape::Character);
            continue;
        }
        if !humps.is_empty() {
            visit(start..end, Shape::Compound);
        }
        let mut from = start;
        for to in humps.drain(..).chain([end]) {
            visit(from..to, Shape::Word);
            from = to;
        }
    }
}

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
            let plain: String = fold(written).chars().take(LONGEST_WORD).collect();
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
