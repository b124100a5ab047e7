//! A contract's own SQL, on platforms that have no read-only transaction.

use sqlparser::tokenizer::{Location, Token, Tokenizer, Whitespace};

use super::Fault;
use crate::Dialect;

pub fn refusal(why: &str) -> Fault {
    Fault::Query(format!("a rule's SQL may only read, and this {why}"))
}

/// In some dialects a write may begin with `WITH`. In brackets there can only be a query.
pub fn in_brackets(sql: &str) -> String {
    format!("({sql})")
}

/// Without comments, since a warehouse may end one elsewhere than the guard did.
pub fn bare(sql: &str, dialect: &dyn Dialect) -> Result<String, Fault> {
    let tokens = Tokenizer::new(dialect.features().lexer, sql).tokenize_with_location();
    let tokens =
        tokens.map_err(|error| Fault::Query(format!("its SQL cannot be read: {error}")))?;
    let (mut rest, mut at) = (sql.chars(), Location::new(1, 1));
    let (mut kept, mut depth) = (String::new(), 0_usize);
    for token in tokens {
        let mut written = String::new();
        while at < token.span.end
            && let Some(next) = rest.next()
        {
            written.push(next);
            at = match next {
                '\n' => Location::new(at.line + 1, 1),
                _ => Location::new(at.line, at.column + 1),
            };
        }
        match token.token {
            Token::LParen => depth += 1,
            Token::RParen if depth == 0 => {
                return Err(refusal("closes a bracket that is not open"));
            }
            Token::RParen => depth -= 1,
            Token::SemiColon => break,
            Token::Whitespace(
                Whitespace::SingleLineComment { .. } | Whitespace::MultiLineComment(_),
            ) => written = " ".into(),
            _ => {}
        }
        kept += &written;
    }
    Ok(kept)
}

/// For a dialect in which the guard cannot be sure where such a text ends.
pub fn refuse_escaped_quotes(sql: &str) -> Result<(), Fault> {
    match sql.contains("\\'") || sql.contains("\\\"") {
        true => Err(refusal(
            "has a backslash before a quote; write chr(39) or chr(92)",
        )),
        false => Ok(()),
    }
}
