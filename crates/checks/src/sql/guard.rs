//! What a contract's own SQL may do. A read-only transaction does not stop a function that reads a
//! file or acts on the server, so only known functions pass.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use sources::Dialect;
use sqlparser::tokenizer::{Token, Tokenizer};

static KNOWN: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let lines = include_str!("known_functions.txt").lines();
    let lines = lines.filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).collect()
});

pub struct Guard<'a> {
    tokens: Vec<Token>,
    /// For each parenthesis, where its partner stands.
    partners: Vec<Option<usize>>,
    /// What the user allows beside the known functions.
    allowed: &'a [String],
}

pub fn refusal(why: &str) -> String {
    format!("a rule's SQL may only read, and this {why}")
}

pub fn unknown_function(name: &str) -> String {
    refusal(&format!(
        "calls {name}, which is not known to be harmless; --allow-function {name} allows it"
    ))
}

impl<'a> Guard<'a> {
    /// Refuses what is plainly not one query. The engine, which is told to only read, refuses the rest.
    pub fn pass(query: &str, dialect: &dyn Dialect, allowed: &'a [String]) -> Result<Self, String> {
        let features = dialect.features();
        if query.contains("/*!") || query.contains("/*M!") {
            return Err(refusal("has a comment that MySQL would run"));
        }
        let mut tokens = Tokenizer::new(features.lexer, query)
            .tokenize()
            .map_err(|error| format!("its SQL cannot be read: {error}"))?;
        tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
        while tokens.pop_if(|token| *token == Token::SemiColon).is_some() {}
        let guard = Self {
            partners: partners(&tokens),
            tokens,
            allowed,
        };
        guard.require_one_query()?;
        if features.has_unsafe_functions {
            guard.require_known_calls()?;
        }
        Ok(guard)
    }

    /// The word in lower case, unless it is quoted.
    fn keyword(&self, at: usize) -> String {
        match self.tokens.get(at) {
            Some(Token::Word(word)) if word.quote_style.is_none() => word.value.to_lowercase(),
            _ => String::new(),
        }
    }

    fn is(&self, at: usize, token: &Token) -> bool {
        self.tokens.get(at) == Some(token)
    }

    fn require_one_query(&self) -> Result<(), String> {
        let first = self.tokens.iter().position(|token| *token != Token::LParen);
        let first = first.map(|at| self.keyword(at));
        // PostgreSQL reads both in a way that the tokenizer does not.
        let is_obscure = |three: &[Token]| match three {
            [
                Token::EscapedStringLiteral(_),
                Token::SingleQuotedString(_),
                _,
            ] => true,
            [Token::Word(u), Token::Ampersand, Token::Word(name)] => {
                u.value.eq_ignore_ascii_case("u") && name.quote_style.is_some()
            }
            _ => false,
        };
        let ended = [&self.tokens[..], &[Token::EOF]].concat();
        let why = if !matches!(first.as_deref(), Some("select" | "with" | "values")) {
            "does not begin with SELECT or WITH"
        } else if self.tokens.contains(&Token::SemiColon) {
            "is more than one statement"
        } else if (0..self.tokens.len()).any(|at| self.keyword(at) == "into") {
            "has INTO"
        } else if ended.windows(3).any(is_obscure) {
            "has a name in Unicode escapes, or an E'' text in several parts"
        } else {
            return Ok(());
        };
        Err(refusal(why))
    }

    fn allows(&self, name: &str) -> bool {
        KNOWN.contains(name)
            || self
                .allowed
                .iter()
                .any(|own| own.eq_ignore_ascii_case(name))
    }

    fn require_known_calls(&self) -> Result<(), String> {
        for (at, pair) in self.tokens.windows(2).enumerate() {
            let [Token::Word(word), Token::LParen] = pair else {
                continue;
            };
            let mut name = word.value.to_lowercase();
            if self.is(at.wrapping_sub(1), &Token::Period) {
                let schema = self.tokens.get(at.wrapping_sub(2)).map(Token::to_string);
                let schema = schema
                    .unwrap_or_default()
                    .replace(['"', '`'], "")
                    .to_lowercase();
                if schema != "pg_catalog" {
                    name = format!("{schema}.{name}");
                }
            }
            if !self.allows(&name) && !self.names_a_table_or_type(at) {
                return Err(unknown_function(&name));
            }
        }
        Ok(())
    }

    /// Whether the word before a parenthesis is no call: `AS v(a)`, `::bit(3)`, `WITH n(i) AS (…)`.
    fn names_a_table_or_type(&self, at: usize) -> bool {
        let before = at.wrapping_sub(1);
        let follows_table = self.is(before, &Token::RParen)
            && self.partners[before].is_some_and(|open| {
                // Only after these can a call follow a parenthesis.
                !matches!(&*self.keyword(open.wrapping_sub(1)), "on" | "operator")
            });
        let opens_query = self.partners[at + 1].is_some_and(|close| {
            self.keyword(close + 1) == "as"
                && self.is(close + 2, &Token::LParen)
                && (matches!(&*self.keyword(close + 3), "select" | "with")
                    || (self.keyword(close + 3) == "values" && self.is(close + 4, &Token::LParen)))
        });
        matches!(&*self.keyword(before), "as" | "with")
            || self.is(before, &Token::DoubleColon)
            || follows_table
            || opens_query
    }

    /// Asks which `f` in the query's `x.f` could be a call, in a dialect that has such calls.
    pub fn query_for_attribute_calls(
        &self,
        dialect: &dyn Dialect,
        is_column: impl Fn(&str) -> bool,
    ) -> Option<String> {
        let attributes = self
            .tokens
            .windows(2)
            .enumerate()
            .filter_map(|(at, pair)| match pair {
                [Token::Period, Token::Word(word)] if !self.is(at + 2, &Token::LParen) => {
                    Some([word.value.clone(), word.value.to_ascii_lowercase()])
                }
                _ => None,
            });
        let unknown = attributes.filter(|[_, name]| !self.allows(name) && !is_column(name));
        let names = BTreeSet::from_iter(unknown.flatten());
        if names.is_empty() {
            return None;
        }
        dialect.attribute_calls_query(&Vec::from_iter(names.iter().map(String::as_str)))
    }
}

fn partners(tokens: &[Token]) -> Vec<Option<usize>> {
    let (mut partners, mut open) = (vec![None; tokens.len()], Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        if *token == Token::LParen {
            open.push(at);
        } else if *token == Token::RParen
            && let Some(start) = open.pop()
        {
            (partners[start], partners[at]) = (Some(at), Some(start));
        }
    }
    partners
}
