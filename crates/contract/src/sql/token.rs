//! A word, literal or symbol of SQL.

use std::borrow::Cow;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// In double quotes, backticks or brackets. Some dialects write text in double quotes too.
    Quoted,
    Text,
    Number,
    Symbol,
    /// `GO`, `/` or a delimiter of the file's choice, which also ends a procedure.
    Batch,
}

#[derive(Debug, Clone)]
pub struct Token<'a> {
    pub kind: Kind,
    /// Without quotes and escapes.
    pub text: Cow<'a, str>,
    pub start: usize,
    pub end: usize,
    pub starts_line: bool,
    /// A `--` comment that follows on the same line.
    pub remark: Option<&'a str>,
}

impl Token<'_> {
    /// Whether this is the keyword or symbol, in any letter case.
    pub fn is(&self, word: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Symbol) && self.text.eq_ignore_ascii_case(word)
    }

    /// `words` are separated by spaces.
    pub fn is_any(&self, words: &str) -> bool {
        words.split(' ').any(|word| self.is(word))
    }

    pub fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Quoted)
    }
}
