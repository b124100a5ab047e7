//! Parses one statement, in its own dialect or else in whichever fits.

use sqlparser::ast::Statement;
use sqlparser::dialect::{self as grammars, Dialect as Grammar};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer, Whitespace};

use super::limits::is_within_limits;
use super::repair::repair;
use super::{Dialect, Fault};

/// The parser takes up to three steps for one pair of parentheses.
const MAX_RECURSION: usize = 640;

/// In the order in which they are tried.
const GRAMMARS: [(Dialect, &(dyn Grammar + Sync)); 12] = [
    (Dialect::Trino, &grammars::GenericDialect {}),
    (Dialect::Postgres, &grammars::PostgreSqlDialect {}),
    (Dialect::Snowflake, &grammars::SnowflakeDialect {}),
    (Dialect::BigQuery, &grammars::BigQueryDialect {}),
    (Dialect::Spark, &grammars::DatabricksDialect {}),
    (Dialect::DuckDb, &grammars::DuckDbDialect {}),
    (Dialect::SqlServer, &grammars::MsSqlDialect {}),
    (Dialect::MySql, &grammars::MySqlDialect {}),
    (Dialect::ClickHouse, &grammars::ClickHouseDialect {}),
    (Dialect::Redshift, &grammars::RedshiftSqlDialect {}),
    (Dialect::Oracle, &grammars::OracleDialect {}),
    (Dialect::Sqlite, &grammars::SQLiteDialect {}),
];

/// The fault is that of the dialect that got furthest.
pub(crate) fn parse(sql: &str, dialect: Dialect) -> Result<Statement, Fault> {
    let own = GRAMMARS.iter().filter(|(of, _)| *of == dialect);
    let others = GRAMMARS.iter().filter(|(of, _)| *of != dialect);
    let grammars = own.chain(others);
    // The tokenizer makes a token of each space, and half of a compiled model is indentation.
    if let Some((_, grammar)) = grammars.clone().next().filter(|_| sql.contains("\n  "))
        && let Ok(tokens) = tokenize(&squeezed(sql), *grammar)
    {
        match parse_tokens(repair(tokens, dialect), *grammar) {
            Ok(statement) => return Ok(statement),
            Err(ParserError::RecursionLimitExceeded) => return Err(Fault::too_deep()),
            Err(_) => {}
        }
    }
    let mut furthest: Option<Fault> = None;
    for (of, grammar) in grammars {
        let parsed = match tokenize(sql, *grammar) {
            Ok(tokens) if *of != dialect && hides_code(&tokens, dialect) => continue,
            Ok(tokens) => parse_tokens(repair(tokens, dialect), *grammar),
            Err(cause) => Err(cause),
        };
        let fault = match parsed {
            Ok(statement) => return Ok(statement),
            Err(ParserError::RecursionLimitExceeded) => return Err(Fault::too_deep()),
            Err(ParserError::ParserError(cause) | ParserError::TokenizerError(cause)) => {
                locate(&cause, sql)
            }
        };
        if furthest.as_ref().is_none_or(|best| fault.at > best.at) {
            furthest = Some(fault);
        }
    }
    Err(furthest.unwrap_or_else(|| Fault::new("it is not SQL")))
}

fn tokenize(sql: &str, grammar: &dyn Grammar) -> Result<Vec<TokenWithSpan>, ParserError> {
    let mut tokens = Vec::with_capacity(sql.len() / 4);
    Tokenizer::new(grammar, sql).tokenize_with_location_into_buf(&mut tokens)?;
    Ok(tokens)
}

/// With one space for each run of them, except after a quote on the same line.
fn squeezed(sql: &str) -> String {
    let mut bytes = Vec::with_capacity(sql.len());
    let (mut previous, mut follows_quote) = (b'\n', false);
    for byte in sql.bytes() {
        follows_quote =
            byte != b'\n' && (follows_quote || matches!(byte, b'"' | b'`' | b'[' | b'\''));
        let is_spare = matches!(
            (previous, byte),
            (b' ' | b'\n', b' ' | b'\t') | (b'\n', b'\n')
        );
        if !is_spare || follows_quote {
            bytes.push(byte);
            previous = byte;
        }
    }
    String::from_utf8(bytes).unwrap_or_default()
}

fn parse_tokens(
    tokens: Vec<TokenWithSpan>,
    grammar: &dyn Grammar,
) -> Result<Statement, ParserError> {
    if !is_within_limits(&tokens) {
        return Err(ParserError::RecursionLimitExceeded);
    }
    let parser = Parser::new(grammar).with_recursion_limit(MAX_RECURSION);
    let mut parser = parser.with_tokens_with_locations(tokens);
    let statement = parser.parse_statement()?;
    match parser.peek_token() {
        end if end.token == Token::EOF => Ok(statement),
        more => parser.expected("the end of the statement", more),
    }
}

/// Another dialect may take an operator, such as `#>` or `//`, for the start of a comment, and a
/// list for a name in brackets.
fn hides_code(tokens: &[TokenWithSpan], own: Dialect) -> bool {
    tokens.iter().any(|token| match &token.token {
        Token::Word(word) if word.quote_style == Some('[') => match own {
            Dialect::SqlServer | Dialect::Sqlite => false,
            Dialect::Unknown => word.value.contains(" for ") && word.value.contains(" in "),
            _ => true,
        },
        Token::Whitespace(Whitespace::SingleLineComment { prefix, comment }) => {
            match prefix.as_str() {
                "--" => false,
                _ if own == Dialect::Unknown => comment.starts_with(['>', '-']),
                "#" => !own.has_hash_comments(),
                _ => own != Dialect::Snowflake,
            }
        }
        _ => false,
    })
}

/// The parser ends its message with the place, unless that is the end of the text.
fn locate(message: &str, sql: &str) -> Fault {
    let located = message
        .rsplit_once(" at Line: ")
        .and_then(|(cause, place)| {
            let (line, column) = place.split_once(", Column: ")?;
            let before = |number: &str| number.parse::<usize>().ok()?.checked_sub(1);
            let start: usize = sql
                .split_inclusive('\n')
                .take(before(line)?)
                .map(str::len)
                .sum();
            let (offset, _) = sql[start..].char_indices().nth(before(column)?)?;
            Some((start + offset, cause))
        });
    let (at, cause) = located.unwrap_or((sql.len(), message));
    let cause = cause
        .replacen("Expected: ", "expected ", 1)
        .replacen(", found: EOF", ", found the end", 1)
        .replacen(", found: ", ", found ", 1);
    let cause = contract::words::excerpt(&cause, 200).to_string();
    Fault { at, cause }
}
