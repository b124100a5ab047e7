//! Walks the tokens of one statement or clause.

use super::token::{Kind, Token};
use crate::Problem;
use crate::problem::{failure, placed};

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub source: &'a str,
    pub rest: &'a [Token<'a>],
    /// Where to point when nothing is left.
    end: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a str, tokens: &'a [Token<'a>]) -> Self {
        Self {
            source,
            rest: tokens,
            end: tokens.last().map_or(0, |last| last.start),
        }
    }

    pub fn peek(&self) -> Option<&'a Token<'a>> {
        self.rest.first()
    }

    pub fn advance(&mut self) -> Option<&'a Token<'a>> {
        self.rest.split_off_first()
    }

    pub fn advance_if(&mut self, wanted: impl Fn(&Token<'_>) -> bool) -> Option<&'a Token<'a>> {
        self.peek().filter(|token| wanted(token))?;
        self.advance()
    }

    /// Takes the next `count` tokens as a cursor of their own.
    pub fn take(&mut self, count: usize) -> Self {
        let (taken, rest) = self.rest.split_at(count.min(self.rest.len()));
        self.rest = rest;
        Self {
            source: self.source,
            rest: taken,
            end: self.offset(),
        }
    }

    /// Whether these words come next, in this order.
    pub fn at(&self, phrase: &str) -> bool {
        let mut tokens = self.rest.iter();
        phrase
            .split(' ')
            .all(|word| tokens.next().is_some_and(|token| token.is(word)))
    }

    pub fn at_any(&self, words: &str) -> bool {
        self.peek().is_some_and(|token| token.is_any(words))
    }

    pub fn eat(&mut self, phrase: &str) -> bool {
        let found = self.at(phrase);
        if found {
            self.take(phrase.split(' ').count());
        }
        found
    }

    pub fn eat_any(&mut self, words: &str) -> bool {
        self.advance_if(|token| token.is_any(words)).is_some()
    }

    /// Skips one token, or all that a parenthesis holds.
    pub fn skip(&mut self) -> Result<(), Problem> {
        if self.at(")") {
            return Err(self.error("this `)` closes nothing"));
        }
        if self.group()?.is_none() {
            self.advance();
        }
        Ok(())
    }

    /// Skips to just after `phrase`, outside parentheses. Stays put if it is not there.
    pub fn skip_past(&mut self, phrase: &str) -> Result<bool, Problem> {
        let mut ahead = *self;
        while ahead.peek().is_some() {
            if ahead.eat(phrase) {
                *self = ahead;
                return Ok(true);
            }
            ahead.skip()?;
        }
        Ok(false)
    }

    /// What stands in the parentheses that come next.
    pub fn group(&mut self) -> Result<Option<Self>, Problem> {
        self.between("(", ")")
    }

    pub fn between(&mut self, open: &str, close: &str) -> Result<Option<Self>, Problem> {
        if !self.at(open) {
            return Ok(None);
        }
        let mut depth = 0;
        let length = self.rest.iter().position(|token| {
            depth += i32::from(token.is(open)) - i32::from(token.is(close));
            depth == 0
        });
        let length = length.ok_or_else(|| self.error(format!("this `{open}` is never closed")))?;
        self.advance();
        let inside = self.take(length - 1);
        self.advance();
        Ok(Some(inside))
    }

    /// The parts between commas, leaving alone those within `()`, `[]` and `STRUCT<>`.
    pub fn split_commas(mut self) -> Vec<Self> {
        let mut parts = Vec::new();
        while self.peek().is_some() {
            let (mut depth, mut angles, mut after_container) = (0, 0, false);
            let length = self.rest.iter().position(|token| {
                depth += i32::from(token.is_any("( [")) - i32::from(token.is_any(") ]"));
                if depth == 0 {
                    angles += i32::from(token.is("<") && after_container)
                        - i32::from(token.is(">") && angles > 0);
                    after_container = token.is_any("array struct map range");
                }
                depth == 0 && angles == 0 && token.is(",")
            });
            parts.push(self.take(length.unwrap_or(self.rest.len())));
            self.advance();
        }
        parts.retain(|part| part.peek().is_some());
        parts
    }

    pub fn name(&mut self, of: &str) -> Result<String, Problem> {
        match self.advance_if(|token| token.kind != Kind::Symbol && !token.text.trim().is_empty()) {
            Some(token) => Ok(token.text.to_string()),
            None => Err(self.error(format!("the name of {of} is missing here"))),
        }
    }

    /// `database.schema.table`, as its parts.
    pub fn qualified_name(&mut self, of: &str) -> Result<Vec<String>, Problem> {
        let mut parts = Vec::new();
        loop {
            // BigQuery puts the whole path in one pair of backticks, and a project's name has hyphens.
            let is_path = self
                .peek()
                .is_some_and(|token| self.source[token.start..].starts_with('`'));
            let mut part = self.name(of)?;
            while self.eat("-") {
                part = format!("{part}-{}", self.name(of)?);
            }
            parts.extend(part.split(|c| is_path && c == '.').map(str::to_owned));
            if !self.eat(".") {
                return Ok(parts);
            }
            self.eat(".");
        }
    }

    /// A text literal. Adjacent ones are joined.
    pub fn text(&mut self) -> Option<String> {
        let mut text = self
            .advance_if(|token| matches!(token.kind, Kind::Text | Kind::Quoted))?
            .text
            .to_string();
        while let Some(more) = self.advance_if(|token| token.kind == Kind::Text) {
            text.push_str(&more.text);
        }
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// The tokens as SQL on one line, with names quoted in the standard way.
    pub fn spelling(&self) -> String {
        let mut sql = String::new();
        let mut previous_end = None;
        for token in self.rest {
            if previous_end.is_some_and(|end| end < token.start) {
                sql.push(' ');
            }
            match token.kind {
                Kind::Text => sql.push_str(&format!("'{}'", token.text.replace('\'', "''"))),
                Kind::Quoted => sql.push_str(&format!("\"{}\"", token.text.replace('"', "\"\""))),
                _ => sql.push_str(&token.text),
            }
            previous_end = Some(token.end);
        }
        sql
    }

    pub fn offset(&self) -> usize {
        self.peek().map_or(self.end, |token| token.start)
    }

    pub fn error(&self, message: impl Into<String>) -> Problem {
        placed(failure("invalid-sql", message), self.source, self.offset())
    }
}
