//! Splits DDL of any dialect into tokens.
//!
//! Real files mix SQL with what their client reads (`GO`, `DELIMITER`, `\connect`, `COPY` data,
//! `${VAR}`), and SQL parsers refuse those along with every vendor clause that they do not know.

use std::borrow::Cow;

use super::sections;
use super::token::{Kind, Token};
use crate::Problem;
use crate::problem::{failure, placed};

/// Dialects disagree on whether `\'` ends a text, so the file's own signs decide, and failing that what works.
pub fn tokenize(source: &str) -> Result<Vec<Token<'_>>, Problem> {
    let run = |backslashes| {
        Lexer {
            source,
            at: 0,
            tokens: Vec::new(),
            starts_line: true,
            backslashes,
            looks_like_mysql: false,
            nests_comments: true,
            delimiter: None,
            in_copy: false,
            has_gone_up: false,
            operators_until: 0,
            depth: 0,
            in_versioned: false,
        }
        .run()
    };
    run(None).or_else(|problem| {
        run(Some(true))
            .or_else(|_| run(Some(false)))
            .map_err(|_| problem)
    })
}

struct Lexer<'a> {
    source: &'a str,
    at: usize,
    tokens: Vec<Token<'a>>,
    starts_line: bool,
    backslashes: Option<bool>,
    looks_like_mysql: bool,
    /// PostgreSQL and SQL Server do. A comment that would never end shows that this file does not.
    nests_comments: bool,
    delimiter: Option<&'a str>,
    in_copy: bool,
    /// Whether a comment has marked the start of a migration.
    has_gone_up: bool,
    /// Up to this offset, `#` is known to be an operator.
    operators_until: usize,
    /// The parentheses that are open.
    depth: usize,
    /// Within `/*!50001 ... */`, which MySQL runs.
    in_versioned: bool,
}

impl<'a> Lexer<'a> {
    fn run(mut self) -> Result<Vec<Token<'a>>, Problem> {
        while let Some(next) = self.rest().chars().next() {
            if next.is_whitespace() || next == '\u{feff}' {
                self.starts_line |= next == '\n';
                self.at += next.len_utf8();
                continue;
            }
            let is_skipped = (self.starts_line && self.client_command()) || self.comment()?;
            if !is_skipped {
                self.token(next)?;
            }
        }
        Ok(self.tokens)
    }

    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn line(&self) -> &'a str {
        self.rest().split('\n').next().unwrap_or("")
    }

    fn push(&mut self, kind: Kind, text: impl Into<Cow<'a, str>>, length: usize) {
        let starts_line = std::mem::take(&mut self.starts_line);
        self.tokens.push(Token {
            kind,
            text: text.into(),
            start: self.at,
            end: self.at + length,
            starts_line,
            remark: None,
        });
        self.at += length;
    }

    fn push_plain(&mut self, kind: Kind, length: usize) {
        self.push(kind, &self.rest()[..length], length);
    }

    fn follows(&self, words: &str) -> bool {
        self.tokens.last().is_some_and(|token| token.is_any(words))
    }

    fn client_command(&mut self) -> bool {
        if !self
            .rest()
            .starts_with(['g', 'G', 'd', 'D', 'r', 'R', 'p', 'P', '/', '\\'])
            || self.rest().starts_with("/*")
        {
            return false;
        }
        let line = self.line();
        let mut words = line.split_whitespace();
        let first = words.next().unwrap_or("").to_ascii_lowercase();
        let between_statements = self
            .tokens
            .last()
            .is_none_or(|last| last.is(";") || last.kind == Kind::Batch);
        match (first.as_str(), words.next()) {
            ("go" | "go;", second)
                if second
                    .is_none_or(|word| word.starts_with("--") || word.parse::<u32>().is_ok()) => {}
            ("/", None) => {}
            ("delimiter", Some(delimiter)) if between_statements => {
                self.delimiter = Some(delimiter).filter(|chosen| *chosen != ";")
            }
            (word, _)
                if word.starts_with('\\')
                    || (between_statements && matches!(word, "rem" | "prompt")) =>
            {
                self.at += line.len();
                return true;
            }
            _ => return false,
        }
        self.push_plain(Kind::Batch, line.len());
        true
    }

    fn comment(&mut self) -> Result<bool, Problem> {
        let rest = self.rest();
        if self
            .delimiter
            .is_some_and(|delimiter| rest.starts_with(delimiter))
        {
            return Ok(false);
        }
        // `#orders` is a temporary table in SQL Server, and `#>` an operator in PostgreSQL.
        let is_hash = rest.starts_with('#')
            && !rest.starts_with("#>")
            && !self.follows("table into from exists # .")
            && !self.hash_is_operator();
        if rest.starts_with("--") || rest.starts_with("//") || is_hash {
            let line = self.line();
            if let Some(last) = self.tokens.last_mut().filter(|_| !self.starts_line) {
                last.remark = Some(line.trim_start_matches(['-', '/', '#']).trim())
                    .filter(|remark| !remark.is_empty());
            }
            self.at += sections::undo_length(rest, &mut self.has_gone_up).unwrap_or(line.len());
        } else if let Some(length) = versioned_opening(rest) {
            (self.looks_like_mysql, self.in_versioned) = (true, true);
            self.at += length;
        } else if rest.starts_with("*/") && std::mem::take(&mut self.in_versioned) {
            self.at += 2;
        } else if rest.starts_with("/*") {
            self.looks_like_mysql |= rest.starts_with("/*!");
            let nested = (self.nests_comments && !self.looks_like_mysql)
                .then(|| nested_comment(rest))
                .flatten();
            self.nests_comments = nested.is_some();
            self.at += nested.map_or_else(|| self.enclosed(2, "*/", "comment"), Ok)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// PostgreSQL's XOR, or MySQL's comment. It is taken for XOR where it follows a value and
    /// the statement plainly ends on its line, since a comment would then hide what comes next.
    fn hash_is_operator(&mut self) -> bool {
        let follows_value = (self.tokens.last()).is_some_and(|last| {
            last.kind != Kind::Batch && (last.kind != Kind::Symbol || last.is_any(") ]"))
        });
        if self.looks_like_mysql || self.starts_line || !follows_value {
            return false;
        }
        let rest = self.rest();
        if self.at >= self.operators_until
            && let Some(end) = rest
                .find([';', '\n'])
                .filter(|end| rest[*end..].starts_with(';'))
        {
            // Prose has two words in a row, and its apostrophes close nothing.
            let mut words = rest[1..end].split_whitespace();
            let is_word = |word: &str| word.chars().all(char::is_alphabetic);
            let is_prose = words.next().is_some_and(is_word)
                && words.next().is_some_and(|word| {
                    is_word(word)
                        && !["where", "from", "as", "and", "or", "is", "returning"]
                            .contains(&&*word.to_lowercase())
                });
            if !is_prose
                && rest[..end].matches('\'').count().is_multiple_of(2)
                && !self.is_in_open_list(&rest[..end])
            {
                self.operators_until = self.at + end;
            }
        }
        self.at < self.operators_until
    }

    /// Whether a parenthesis would still be open after `text`, so that no statement can end there.
    fn is_in_open_list(&self, text: &str) -> bool {
        self.depth + text.matches('(').count() > text.matches(')').count()
    }

    /// The length up to and including `close`.
    fn enclosed(&self, opening: usize, close: &str, what: &str) -> Result<usize, Problem> {
        let inside = self.rest()[opening..]
            .find(close)
            .ok_or_else(|| self.unclosed(what))?;
        Ok(opening + inside + close.len())
    }

    fn unclosed(&self, what: &str) -> Problem {
        placed(
            failure("invalid-sql", format!("this {what} is never closed")),
            self.source,
            self.at,
        )
    }

    fn token(&mut self, next: char) -> Result<(), Problem> {
        let rest = self.rest();
        if let Some(delimiter) = self
            .delimiter
            .filter(|delimiter| rest.starts_with(delimiter))
        {
            self.push_plain(Kind::Batch, delimiter.len());
            return Ok(());
        }
        match next {
            '"' | '\''
                if self.describes()
                    && (rest.starts_with("\"\"\"") || rest.starts_with("'''"))
                    && self.follows("=") =>
            {
                let length = self.enclosed(3, &rest[..3], "text")?;
                self.push(Kind::Text, &rest[3..length - 3], length);
            }
            '\'' => self.quoted(
                Kind::Text,
                0,
                '\'',
                self.backslashes
                    .unwrap_or(self.looks_like_mysql || self.describes()),
            )?,
            '"' => self.quoted(Kind::Quoted, 0, '"', self.describes())?,
            '`' => {
                self.looks_like_mysql = true;
                self.quoted(Kind::Quoted, 0, '`', false)?;
            }
            '[' if self.bracket_opens_name() => self.quoted(Kind::Quoted, 0, ']', false)?,
            '$' | '{'
                if rest.starts_with("${") || rest.starts_with("{{") || rest.starts_with("$(") =>
            {
                let close = if next == '{' {
                    "}}"
                } else if rest.starts_with("${") {
                    "}"
                } else {
                    ")"
                };
                let length = self.enclosed(2, close, "placeholder")?;
                self.push_plain(Kind::Word, length + word_length(&rest[length..]));
            }
            '$' if dollar_tag(rest).is_some() => {
                let tag = dollar_tag(rest).unwrap_or("$$");
                let length = self.enclosed(tag.len(), tag, "text")?;
                self.push(Kind::Text, &rest[tag.len()..length - tag.len()], length);
            }
            ';' if std::mem::take(&mut self.in_copy) => {
                self.push_plain(Kind::Symbol, 1);
                self.at += self
                    .rest()
                    .find("\n\\.")
                    .map_or(self.rest().len(), |end| end + 3);
            }
            _ if next.is_control() && next != '\u{1a}' => {
                return Err(placed(
                    failure("invalid-sql", "this is a control character, not SQL"),
                    self.source,
                    self.at,
                ));
            }
            _ if next.is_alphanumeric() || next == '_' => self.word()?,
            _ => {
                self.depth = (self.depth + usize::from(next == '('))
                    .saturating_sub(usize::from(next == ')'));
                self.push_plain(Kind::Symbol, next.len_utf8());
            }
        }
        Ok(())
    }

    fn word(&mut self) -> Result<(), Problem> {
        let rest = self.rest();
        let mut word = &rest[..word_length(rest)];
        if let Some(delimiter) = self.delimiter {
            word = word.strip_suffix(delimiter).unwrap_or(word);
        }
        if rest[word.len()..].starts_with('\'')
            && (matches!(word, "N" | "n" | "E" | "e") || word.starts_with('_'))
        {
            return self.quoted(
                Kind::Text,
                word.len(),
                '\'',
                self.looks_like_mysql || word.eq_ignore_ascii_case("e"),
            );
        }
        if word.bytes().all(|byte| byte.is_ascii_digit()) {
            let fraction = rest[word.len()..].strip_prefix('.').map_or(0, |digits| {
                digits.bytes().take_while(u8::is_ascii_digit).count()
            });
            self.push_plain(
                Kind::Number,
                word.len() + if fraction > 0 { fraction + 1 } else { 0 },
            );
        } else {
            self.in_copy |= word.eq_ignore_ascii_case("stdin") && self.follows("from");
            self.push_plain(Kind::Word, word.len());
        }
        Ok(())
    }

    /// Every dialect that writes `COMMENT '...'` or `description="..."` escapes with backslashes.
    fn describes(&self) -> bool {
        match &self.tokens[..] {
            [.., key, last] if last.is("=") => key.is_any("comment description"),
            _ => self.follows("comment"),
        }
    }

    /// `[name]`, not `int[3]` or `ARRAY['a']`.
    fn bracket_opens_name(&self) -> bool {
        let inside = &self.rest()[1..];
        let is_size = inside
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .starts_with(']');
        !self.follows("array = [")
            && !inside.starts_with(['\'', '"', '(', ']', '['])
            && (!is_size || self.follows("( , . table"))
    }

    fn quoted(
        &mut self,
        kind: Kind,
        prefix: usize,
        close: char,
        backslashes: bool,
    ) -> Result<(), Problem> {
        let mut text = String::new();
        let mut chars = self
            .rest()
            .char_indices()
            .skip_while(|(at, _)| *at <= prefix)
            .peekable();
        while let Some((at, c)) = chars.next() {
            if c == close && chars.next_if(|(_, next)| *next == close).is_none() {
                self.push(kind, text, at + 1);
                return Ok(());
            }
            match chars.next_if(|_| c == '\\' && backslashes) {
                Some((_, 'n')) => text.push('\n'),
                Some((_, 't')) => text.push('\t'),
                Some((_, 'r')) => text.push('\r'),
                Some((_, escaped)) => text.push(escaped),

                None => text.push(c),
            }
        }
        Err(self.unclosed(if kind == Kind::Text {
            "text"
        } else {
            "quoted name"
        }))
    }
}

/// The length of `/*!` or `/*M!` with its version. MariaDB marks its client's commands with 999999.
fn versioned_opening(text: &str) -> Option<usize> {
    let rest = text.strip_prefix("/*!").or(text.strip_prefix("/*M!"))?;
    let code = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_banner = code.len() == rest.len() && code.starts_with(['\n', '*']);
    (!rest.starts_with("999999") && !is_banner).then_some(text.len() - code.len())
}

fn word_length(text: &str) -> usize {
    text.find(|c: char| {
        !(c.is_alphanumeric() || matches!(c, '_' | '$' | '#' | '\u{300}'..='\u{36f}'))
    })
    .unwrap_or(text.len())
}

/// `$$` or `$body$`.
fn dollar_tag(text: &str) -> Option<&str> {
    let name = text[1..]
        .bytes()
        .take_while(|byte| byte.is_ascii_alphabetic() || *byte == b'_')
        .count();
    text[1 + name..].starts_with('$').then(|| &text[..name + 2])
}

/// The length of a `/* */` comment that may hold others.
fn nested_comment(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        match text.as_bytes().get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    Some(at)
}
