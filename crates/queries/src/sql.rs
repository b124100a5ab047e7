//! Parses a query in whichever dialect fits.

use std::collections::BTreeSet;

use sqlparser::ast::{Statement, Visit};
use sqlparser::dialect::{
    BigQueryDialect, ClickHouseDialect, DatabricksDialect, Dialect, DuckDbDialect, GenericDialect,
    MsSqlDialect, MySqlDialect, PostgreSqlDialect, SnowflakeDialect,
};
use sqlparser::parser::{Parser, ParserError};

use super::findings::Findings;
use super::jinja;
use super::scopes::Scopes;

/// It also bounds the depth of the parser's tree.
const MAX_QUERY_BYTES: usize = 256 * 1024;

const DIALECTS: [&(dyn Dialect + Sync); 9] = [
    &GenericDialect {},
    &PostgreSqlDialect {},
    &SnowflakeDialect {},
    &BigQueryDialect {},
    &DatabricksDialect {},
    &DuckDbDialect {},
    &MsSqlDialect {},
    &MySqlDialect {},
    &ClickHouseDialect {},
];

/// Returns the objects that the query uses.
pub(super) fn read(text: &str, findings: &mut Findings<'_>) -> Result<BTreeSet<usize>, String> {
    if text.len() > MAX_QUERY_BYTES {
        return Err("The query is over 256 KiB, which is the limit.".to_owned());
    }
    let template = jinja::strip(text);
    let statements = parse(&template.sql).map_err(|cause| {
        let advice = match template.has_tags {
            true => " Jinja is not run, so try the compiled SQL.",
            false => "",
        };
        format!("The SQL cannot be read: {cause}.{advice}")
    })?;
    let mut scopes = Scopes::new(findings);
    if statements.visit(&mut scopes).is_break() {
        return Err("The SQL cannot be read: it is nested too deeply.".to_owned());
    }
    let objects = scopes.into_objects();
    for object in &objects {
        findings.read_like(*object, &template.pieces);
        for word in &template.words {
            findings.read(*object, std::slice::from_ref(word));
        }
    }
    for table in &template.tables {
        for object in findings.objects_named(table) {
            findings.read_all(object, "The table is handed to Jinja, which is not run");
        }
    }
    if !template.words.is_empty() {
        findings.note(
            "Jinja is not run. The columns that it names are included, but a macro may read others."
                .to_owned(),
        );
    }
    Ok(objects)
}

/// The error is that of the dialect that got furthest.
fn parse(sql: &str) -> Result<Vec<Statement>, String> {
    let mut faults = Vec::new();
    for dialect in DIALECTS {
        match Parser::parse_sql(dialect, sql) {
            Ok(statements) => return Ok(statements),
            Err(ParserError::RecursionLimitExceeded) => {
                return Err("it is nested too deeply".to_owned());
            }
            Err(ParserError::ParserError(cause) | ParserError::TokenizerError(cause)) => {
                faults.push(locate(&cause, sql));
            }
        }
    }
    let furthest = faults.into_iter().rev().max_by_key(|(place, _)| *place);
    let ((line, column), cause) = furthest.unwrap_or_default();
    Err(format!("line {line}, column {column}: {cause}"))
}

/// The parser ends its message with the place, unless that is the end of the text.
fn locate(cause: &str, sql: &str) -> ((usize, usize), String) {
    let located = cause.rsplit_once(" at Line: ").and_then(|(cause, place)| {
        let (line, column) = place.split_once(", Column: ")?;
        Some(((line.parse().ok()?, column.parse().ok()?), cause))
    });
    let (place, cause) = located.unwrap_or_else(|| {
        let end = contract::Position::after(sql.trim_end());
        ((end.line, end.column), cause)
    });
    let cause = cause
        .replacen("Expected: ", "expected ", 1)
        .replacen(", found: EOF", ", found the end", 1)
        .replacen(", found: ", ", found ", 1);
    (place, contract::words::excerpt(&cause, 200).to_string())
}
