//! Cuts any text into words, literals and marks. It never fails, and allocates nothing.

use sqlparser::ast::Ident;

use super::Dialect;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    /// A name in quotes.
    Quoted,
    String,
    Number,
    /// `$1` or `?`.
    Parameter,
    Mark(u8),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub at: usize,
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    /// `words` are separated by spaces.
    pub fn is_any(&self, words: &str) -> bool {
        let mut words = words.as_bytes().split(|byte| *byte == b' ');
        words.any(|word| word.eq_ignore_ascii_case(self.text.as_bytes()))
    }

    pub fn end(&self) -> usize {
        self.at + self.text.len()
    }

    /// What is between its quotes.
    pub fn content(&self) -> String {
        let text = self.text;
        let width = match (self.kind, text.as_bytes()) {
            (Kind::String, [b'$', rest @ ..]) => {
                rest.iter().take_while(|b| **b != b'$').count() + 2
            }
            (Kind::String, [b'"', b'"', b'"', ..]) => 3,
            (Kind::String | Kind::Quoted, _) => 1,
            _ => return text.to_owned(),
        };
        let (open, inner) = text.split_at(width);
        let close = if open == "[" { "]" } else { open };
        let inner = inner.strip_suffix(close).unwrap_or(inner);
        match width {
            1 => (inner.replace(&format!("\\{close}"), close)).replace(&close.repeat(2), close),
            _ => inner.to_owned(),
        }
    }

    pub fn ident(&self) -> Ident {
        let mut ident = Ident::new(self.content());
        ident.quote_style = (self.text.chars().next()).filter(|_| self.kind != Kind::Word);
        ident
    }
}

/// Whether a string's content looks like a query.
pub(crate) fn holds_sql(content: &str) -> bool {
    let first = Lexer::new(content, Dialect::Unknown).find(|token| !token.is("("));
    first.is_some_and(|word| word.is("select") || word.is("with"))
        && Lexer::new(content, Dialect::Unknown).any(|token| token.is("from"))
}

#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    text: &'a str,
    pub at: usize,
    dialect: Dialect,
    /// The dialect is unknown, and dialects differ on where a string or comment so far has ended.
    pub is_unsure: bool,
    /// In MySQL's `/*!50001 … */`, which is code.
    is_in_versioned: bool,
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Self {
        Self {
            text,
            at: if text.starts_with('\u{feff}') { 3 } else { 0 },
            dialect,
            is_unsure: false,
            is_in_versioned: false,
        }
    }

    pub fn peek(&self) -> Option<Token<'a>> {
        self.clone().next()
    }

    pub fn sees(&self, words: &str) -> bool {
        self.peek().is_some_and(|token| token.is_any(words))
    }

    /// Takes the next token if it is one of these.
    pub fn eat(&mut self, words: &str) -> bool {
        self.sees(words) && self.next().is_some()
    }

    /// Goes past the `)` of the group that it is in, and returns the offset of that.
    pub fn leave_group(&mut self) -> usize {
        let mut depth = 0_usize;
        for token in self.by_ref() {
            match token.kind {
                Kind::Mark(b'(') => depth += 1,
                Kind::Mark(b')') if depth == 0 => return token.at,
                Kind::Mark(b')') => depth -= 1,
                _ => {}
            }
        }
        self.text.len()
    }

    /// Takes a name with its qualifiers. It is empty if something else comes next.
    pub fn name(&mut self) -> Vec<Ident> {
        let mut parts = Vec::new();
        let is_part =
            |token: &Token| matches!(token.kind, Kind::Word | Kind::Quoted | Kind::String);
        while let Some(token) = self.peek().filter(is_part) {
            self.at = token.end();
            let mut part = token.ident();
            if token.kind == Kind::Word {
                // BigQuery's `my-project` and `events_*`.
                while self.byte(self.at) == b'-' && is_in_word(self.byte(self.at + 1)) {
                    self.at = self.run_end(self.at + 1, is_in_word);
                }
                self.at += usize::from(self.byte(self.at) == b'*');
                part.value = self.text[token.at..self.at].to_owned();
                // A build tool's `${schema}` may be anything.
                if part.value.ends_with('$') && self.byte(self.at) == b'{' {
                    self.at = self.run_end(self.at, |byte| byte != b'}' && byte != b'\n');
                    self.at = self.run_end(self.at, |byte| byte == b'}' || is_in_word(byte));
                    part.value.pop();
                    part.value.push('*');
                }
            }
            parts.push(part);
            if !self.eat(".") {
                break;
            }
            if self.eat(".") {
                parts.push(Ident::new(""));
            }
        }
        parts
    }

    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn run_end(&self, mut at: usize, holds: impl Fn(u8) -> bool) -> usize {
        let bytes = self.text.as_bytes();
        while at < bytes.len() && holds(bytes[at]) {
            at += 1;
        }
        at
    }

    /// Passes white space and comments, and tells whether a line ended in them.
    fn skip_space(&mut self) -> bool {
        let mut has_newline = false;
        loop {
            let is_comment = match (self.byte(self.at), self.byte(self.at + 1)) {
                (byte @ (b' ' | b'\t'..=b'\r'), _) => {
                    has_newline |= byte == b'\n';
                    self.at += 1;
                    continue;
                }
                (b'/', b'*')
                    if self.byte(self.at + 2) == b'!'
                        && matches!(self.dialect, Dialect::MySql | Dialect::Unknown) =>
                {
                    self.at = self.run_end(self.at + 3, |byte| byte.is_ascii_digit());
                    self.is_in_versioned = true;
                    continue;
                }
                (b'*', b'/') if self.is_in_versioned => {
                    self.at += 2;
                    self.is_in_versioned = false;
                    continue;
                }
                (b'/', b'*') => {
                    self.skip_block_comment();
                    continue;
                }
                (b'-', b'-') => self.dialect != Dialect::MySql || self.byte(self.at + 2) <= b' ',
                (byte @ b'#', _) | (byte @ b'/', b'/') => {
                    self.is_unsure |= self.dialect == Dialect::Unknown;
                    match byte {
                        b'#' => self.dialect.has_hash_comments(),
                        _ => self.dialect == Dialect::Snowflake,
                    }
                }
                _ => false,
            };
            if !is_comment {
                return has_newline;
            }
            self.at = self.run_end(self.at, |byte| byte != b'\n' && byte != b'\r');
        }
    }

    fn skip_block_comment(&mut self) {
        let mut depth = 0_usize;
        while self.at < self.text.len() {
            match (self.byte(self.at), self.byte(self.at + 1)) {
                (b'/', b'*') if depth == 0 || self.dialect.nests_comments() => depth += 1,
                (b'*', b'/') => depth -= 1,
                _ => {
                    self.at += 1;
                    continue;
                }
            }
            self.at += 2;
            if depth == 0 {
                return;
            }
        }
    }

    /// The end of what a quote opens here, which is that of the text if it is never closed.
    fn quoted(&mut self, close: u8, has_escapes: bool) -> usize {
        let bytes = self.text.as_bytes();
        let is_triple =
            self.dialect == Dialect::BigQuery && bytes[self.at..].starts_with(&[close; 3]);
        let mut at = self.at + if is_triple { 3 } else { 1 };
        while at < bytes.len() {
            if bytes[at] == b'\\' {
                self.is_unsure |= self.dialect == Dialect::Unknown && self.byte(at + 1) == close;
                at += usize::from(has_escapes);
            } else if bytes[at] == close {
                match is_triple {
                    true if bytes[at..].starts_with(&[close; 3]) => return at + 3,
                    true => {}
                    false if self.byte(at + 1) == close => at += 1,
                    false => return at + 1,
                }
            }
            at += 1;
        }
        bytes.len()
    }

    fn after_dollar(&self) -> (Kind, usize) {
        let end = self.run_end(self.at + 1, |byte| is_in_word(byte) && byte != b'$');
        if self.byte(self.at + 1).is_ascii_digit() {
            // In Snowflake it is the column in that place.
            let is_column = self.dialect == Dialect::Snowflake;
            return (
                if is_column {
                    Kind::Word
                } else {
                    Kind::Parameter
                },
                end,
            );
        }
        if self.byte(end) != b'$' || !self.dialect.has_dollar_quotes() {
            return (Kind::Word, end);
        }
        let tag = &self.text[self.at..=end];
        let length = self.text[end + 1..].find(tag);
        let end = length.map_or(self.text.len(), |length| end + 1 + length + tag.len());
        (Kind::String, end)
    }

    fn opens_bracketed_name(&self) -> bool {
        match self.dialect {
            Dialect::SqlServer | Dialect::Sqlite => true,
            Dialect::Unknown => {
                let end = self.run_end(self.at + 1, |byte| is_in_word(byte) || byte == b' ');
                self.byte(self.at + 1).is_ascii_alphabetic() && self.byte(end) == b']'
            }
            _ => false,
        }
    }

    /// PostgreSQL's `E'…'`.
    fn follows_escape_prefix(&self) -> bool {
        let before = |back: usize| self.at.checked_sub(back).map_or(0, |at| self.byte(at));
        matches!(before(1), b'e' | b'E') && !is_in_word(before(2))
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let starts_line = self.skip_space();
        let at = self.at;
        let has_escapes = self.dialect.has_backslash_escapes();
        let (kind, end) = match *self.text.as_bytes().get(at)? {
            b'\'' => {
                let has_escapes = has_escapes || self.follows_escape_prefix();
                (Kind::String, self.quoted(b'\'', has_escapes))
            }
            b'"' if self.dialect.has_double_quoted_strings() => {
                (Kind::String, self.quoted(b'"', true))
            }
            quote @ (b'"' | b'`') => (Kind::Quoted, self.quoted(quote, false)),
            b'[' if self.opens_bracketed_name() => (Kind::Quoted, self.quoted(b']', false)),
            b'$' => self.after_dollar(),
            b'?' => (Kind::Parameter, at + 1),
            b'0'..=b'9' => {
                let end = self.run_end(at, |byte| byte.is_ascii_digit() || byte == b'.');
                // A name may start with a digit.
                match is_in_word(self.byte(end)) {
                    true => (Kind::Word, self.run_end(at, is_in_word)),
                    false => (Kind::Number, end),
                }
            }
            b'@' | b'#' if is_in_word(self.byte(at + 1)) => {
                (Kind::Word, self.run_end(at + 1, is_in_word))
            }
            byte if is_in_word(byte) => (Kind::Word, self.run_end(at, is_in_word)),
            byte => (Kind::Mark(byte), at + 1),
        };
        self.at = end;
        Some(Token {
            kind,
            text: &self.text[at..end],
            at,
            starts_line,
        })
    }
}
