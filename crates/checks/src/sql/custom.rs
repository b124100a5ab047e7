//! SQL that a contract's author wrote.

use sources::{Column, Dialect};
use sqlparser::dialect as lexical;
use sqlparser::tokenizer::{Token, Tokenizer, Word};

const IMPORTED_CHECK: &str = "SELECT COUNT(*) FROM {object} WHERE NOT ";

/// Puts the table and the column, both quoted, where a query has `{object}`, `${column}` and the like.
pub fn fill(query: &str, table: &str, column: Option<&str>) -> String {
    let mut filled = query.to_owned();
    let of_table = ["object", "table", "model"].map(|name| (name, Some(table)));
    let of_column = ["property", "column", "field"].map(|name| (name, column));
    for (name, value) in of_table.into_iter().chain(of_column) {
        let Some(value) = value else { continue };
        for quote in ["\"", "`", ""] {
            for sign in ["$", ""] {
                filled = filled.replace(&format!("{quote}{sign}{{{name}}}{quote}"), value);
            }
        }
    }
    filled
}

/// Whether it has a placeholder for its table, in which some of the rows can stand for all.
pub fn names_its_table(query: &str) -> bool {
    fill(query, "", None) != query
}

/// An import writes a `CHECK` in standard SQL. A dialect with other quotes would read its quoted
/// columns as text, and so compare their names. Any other query stays as it is.
pub fn in_dialect(query: &str, dialect: &dyn Dialect, columns: &[Column]) -> String {
    let is_column = |word: &Word| {
        let mut names = columns.iter().map(|column| column.name.to_lowercase());
        word.quote_style == Some('"') && names.any(|name| name == word.value.to_lowercase())
    };
    let names_column = |token: &Token| matches!(token, Token::Word(word) if is_column(word));
    let condition = query.strip_prefix(IMPORTED_CHECK);
    let tokens = condition
        .filter(|_| !dialect.features().has_standard_quotes)
        .and_then(|condition| {
            Tokenizer::new(&lexical::AnsiDialect {}, condition)
                .tokenize()
                .ok()
        })
        .filter(|tokens| tokens.iter().any(names_column));
    let Some(tokens) = tokens else {
        return query.to_owned();
    };
    let spelled = tokens.iter().map(|token| match token {
        Token::Word(word) if is_column(word) => dialect.name(&word.value),
        Token::SingleQuotedString(text) => dialect.string(text),
        other => other.to_string(),
    });
    IMPORTED_CHECK.to_owned() + &String::from_iter(spelled)
}
