//! SQL that a contract's author wrote.

use datafusion::sql::sqlparser::dialect as lexical;
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer, Word};

use super::Dialect;
use crate::engine::Column;

const IMPORTED_CHECK: &str = "SELECT COUNT(*) FROM {object} WHERE NOT ";

/// A read-only transaction does not stop these, which act on the server or reach outside it.
const OUTSIDE_FUNCTIONS: [&str; 21] = [
    "dblink",
    "get_lock",
    "lo_",
    "load_extension",
    "load_file",
    "pg_advisory",
    "pg_cancel_backend",
    "pg_create_",
    "pg_drop_",
    "pg_file_",
    "pg_logical_",
    "pg_ls_",
    "pg_promote",
    "pg_read_",
    "pg_reload_conf",
    "pg_stat_reset",
    "pg_switch_wal",
    "pg_terminate_backend",
    "query_to_xml",
    "set_config",
    "sys_e",
];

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

/// An import writes a `CHECK` in standard SQL. MySQL would read its quoted columns as text, and so
/// compare their names, and would take a backslash for an escape. Any other query stays as it is.
pub fn in_dialect(query: &str, dialect: Dialect, columns: &[Column]) -> String {
    let is_column = |word: &Word| {
        let mut names = columns.iter().map(|column| column.name.to_lowercase());
        word.quote_style == Some('"') && names.any(|name| name == word.value.to_lowercase())
    };
    let names_column = |token: &Token| matches!(token, Token::Word(word) if is_column(word));
    let condition = query.strip_prefix(IMPORTED_CHECK);
    let tokens = condition
        .filter(|_| dialect == Dialect::MySql)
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

/// Refuses what is plainly not one query. The engine, which is told to only read, refuses the rest.
pub fn only_reads(query: &str, dialect: Dialect) -> Result<(), String> {
    let lexical: &dyn lexical::Dialect = match dialect {
        Dialect::DataFusion => &lexical::GenericDialect,
        Dialect::Postgres => &lexical::PostgreSqlDialect {},
        Dialect::MySql => &lexical::MySqlDialect {},
        Dialect::Sqlite => &lexical::SQLiteDialect {},
    };
    let refused = |why: &str| Err(format!("a rule's SQL may only read, and this {why}"));
    if query.contains("/*!") || query.contains("/*M!") {
        return refused("has a comment that MySQL would run");
    }
    let mut tokens = Tokenizer::new(lexical, query)
        .tokenize()
        .map_err(|error| format!("its SQL cannot be read: {error}"))?;
    tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
    while tokens.pop_if(|token| *token == Token::SemiColon).is_some() {}
    let keyword = |token: &Token| match token {
        Token::Word(word) if word.quote_style.is_none() => word.value.to_lowercase(),
        _ => String::new(),
    };
    let first = tokens
        .iter()
        .find(|token| **token != Token::LParen)
        .map(keyword);
    if !matches!(first.as_deref(), Some("select" | "with" | "values")) {
        return refused("does not begin with SELECT or WITH");
    }
    if tokens.contains(&Token::SemiColon) {
        return refused("is more than one statement");
    }
    if tokens.iter().any(|token| keyword(token) == "into") {
        return refused("has INTO");
    }
    for pair in tokens.windows(2) {
        if let [Token::Word(word), Token::LParen] = pair {
            let name = word.value.to_lowercase();
            if OUTSIDE_FUNCTIONS
                .iter()
                .any(|start| name.starts_with(start))
            {
                return refused(&format!("calls {name}"));
            }
        }
    }
    Ok(())
}
