//! A database's tables as one text of SQL.

use std::fmt;

use super::inspection::INSPECTION_TIMEOUT;
use super::{CONNECT_TIMEOUT, cannot_read, unreachable, within};
use crate::Error;

/// Waits for the statements, and joins them.
pub fn collect(
    database: &dyn fmt::Display,
    statements: impl Future<Output = Result<Vec<String>, sqlx::Error>>,
) -> Result<String, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| unreachable(database, &error.into()))?;
    let statements = runtime.block_on(within(INSPECTION_TIMEOUT, statements));
    runtime.shutdown_background();
    let statements = statements.map_err(|error| unreachable(database, &error))?;
    if statements.is_empty() {
        let why = "it has no tables, or this user can see none";
        return Err(Error::Unreachable(cannot_read(database, why)));
    }
    // A statement may end in a `--` comment.
    Ok(statements.join("\n;\n"))
}

pub async fn connect<C: sqlx::Connection>(options: &C::Options) -> Result<C, sqlx::Error> {
    within(CONNECT_TIMEOUT, C::connect_with(options)).await
}

/// Adds a view's query to its statement. Only one that is all names can pass on a table whole. Any
/// other goes in hex, so that nothing in it can spoil the statements around it.
pub fn with_query(statement: String, query: Option<&str>) -> String {
    let query = query.unwrap_or("").trim().trim_end_matches(';');
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_plain = |c: char| is_word(c) || c.is_whitespace() || ".,*\"`".contains(c);
    // The reader would take these for the start of another statement.
    let starts_statement = |word: &str| matches!(&*word.to_lowercase(), "exec" | "execute");
    let mut words = query.split(|c| !is_word(c) && !"\"`".contains(c));
    if query.is_empty() {
        return statement;
    }
    if !query.chars().all(is_plain) || words.any(starts_statement) {
        let digits = query.bytes().map(|byte| format!("{byte:02x}"));
        return format!(
            "{statement} DEFINED BY '{}'",
            Vec::from_iter(digits).concat()
        );
    }
    let words = Vec::from_iter(query.split_whitespace());
    format!("{statement} AS {}", words.join(" "))
}
