//! Splits names and prose into words: `net_revenue`, `customerPhone` and `订单` alike.

use std::ops::Range;

use tantivy::tokenizer::{
    AsciiFoldingFilter, Language, LowerCaser, PreTokenizedStream, PreTokenizedString, Stemmer,
    TextAnalyzer, Token, Tokenizer,
};

/// Longer words are cut, so that they can still be found by their start.
const LONGEST_WORD: usize = 60;

/// Chinese and Japanese have no spaces, so each of their characters is a word.
fn stands_alone(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}')
}

/// The stretches of letters and digits.
pub(super) fn runs(text: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut is_open = false;
    for (at, c) in text.char_indices() {
        let end = at + c.len_utf8();
        match runs.last_mut() {
            _ if !c.is_alphanumeric() => {}
            Some(last) if is_open && !stands_alone(c) => last.end = end,
            _ => runs.push(at..end),
        }
        is_open = c.is_alphanumeric() && !stands_alone(c);
    }
    runs
}

/// Splits a run where its case changes: `customer|Phone`, `HTTP|Status`.
pub(super) fn humps(text: &str, run: Range<usize>) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = run.start;
    let mut previous = ' ';
    let mut chars = text[run.clone()].char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        let next_is_lower = chars.peek().is_some_and(|(_, next)| next.is_lowercase());
        if c.is_uppercase()
            && (previous.is_lowercase() || (previous.is_uppercase() && next_is_lower))
        {
            parts.push(start..run.start + at);
            start = run.start + at;
        }
        previous = c;
    }
    parts.push(start..run.end);
    parts
}

#[derive(Clone)]
struct Words;

impl Tokenizer for Words {
    type TokenStream<'a> = PreTokenizedStream;

    /// A run with humps comes whole and then in parts, so that `postgresql` finds `PostgreSQL`.
    fn token_stream<'a>(&'a mut self, text: &'a str) -> PreTokenizedStream {
        let mut tokens = Vec::new();
        for run in runs(text) {
            let parts = humps(text, run.clone());
            for word in (parts.len() > 1).then_some(run).into_iter().chain(parts) {
                tokens.push(Token {
                    offset_from: word.start,
                    offset_to: word.end,
                    position: tokens.len(),
                    text: text[word].chars().take(LONGEST_WORD).collect(),
                    position_length: 1,
                });
            }
        }
        PreTokenizedString {
            text: String::new(),
            tokens,
        }
        .into()
    }
}

/// Folds case and accents.
pub(super) fn plain() -> TextAnalyzer {
    TextAnalyzer::builder(Words)
        .filter(LowerCaser)
        .filter(AsciiFoldingFilter)
        .build()
}

pub(super) fn stemmed() -> TextAnalyzer {
    TextAnalyzer::builder(Words)
        .filter(LowerCaser)
        .filter(AsciiFoldingFilter)
        .filter(Stemmer::new(Language::English))
        .build()
}

pub(super) fn tokens(analyzer: &mut TextAnalyzer, text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    analyzer
        .token_stream(text)
        .process(&mut |token| tokens.push(token.clone()));
    tokens
}
