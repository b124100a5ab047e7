//! What queries that differ only in literals and comments have in common.

use super::{Dialect, Kind, Lexer, MAX_STATEMENT_BYTES, Token, holds_sql};

// None of these bytes occurs in UTF-8.
const NUMBER: u8 = 0xf8;
const STRING: u8 = 0xf9;
const LIST: u8 = 0xfa;
const TOO_LONG: u8 = 0xfb;
const END: u8 = 0xfc;

/// What matters about the statement so far.
#[derive(Default)]
struct Statement {
    start: usize,
    /// In any other statement, a string may be a routine's body or a schema's name.
    is_query: bool,
    /// A number may be the place of a column.
    is_in_by: bool,
    /// Strings name tables or columns until the next `)`.
    is_in_naming_call: bool,
    /// The next token names a setting.
    is_before_setting: bool,
    /// Where the innermost group starts in the shape, while it holds only literals.
    list: Option<usize>,
}

/// Appends the shape of a script. Two scripts of one shape read and write the same.
/// Returns whether it may write to a table.
pub(crate) fn fingerprint(text: &str, dialect: Dialect, shape: &mut Vec<u8>) -> bool {
    let mut lexer = Lexer::new(text, dialect);
    let mut statement = Statement::default();
    let mut previous: Option<Token> = None;
    let mut may_write = false;
    let end_statement = |statement: &Statement, last: Option<Token>, shape: &mut Vec<u8>| {
        let length = last.map_or(0, |last| last.end() - statement.start);
        shape.push(if length > MAX_STATEMENT_BYTES {
            TOO_LONG
        } else {
            END
        });
    };
    while let Some(token) = lexer.next() {
        if lexer.is_unsure {
            shape.extend(text.as_bytes());
            return true;
        }
        if token.kind == Kind::Mark(b';') {
            end_statement(&statement, previous.take(), shape);
            continue;
        }
        if previous.is_none() {
            let is_reading = token.is_any("select with (");
            may_write |= !is_reading;
            statement = Statement {
                start: token.at,
                is_query: is_reading || token.is_any("insert update delete merge replace call"),
                ..Statement::default()
            };
        }
        if token.kind == Kind::Word {
            may_write |= match token.text.len() {
                4 => token.is("into"),
                5 => token.is("merge"),
                6 => token.is("update") || token.is("delete") || token.is("insert"),
                _ => false,
            };
        }
        statement.add(token, previous.unwrap_or(token), shape);
        previous = Some(token);
    }
    end_statement(&statement, previous, shape);
    may_write
}

impl Statement {
    fn add(&mut self, token: Token, previous: Token, shape: &mut Vec<u8>) {
        let names_setting = std::mem::take(&mut self.is_before_setting);
        match token.kind {
            Kind::String if names_setting => self.is_in_naming_call |= token.is("'search_path'"),
            Kind::Word if self.is_in_naming_call && token.is("true") => {}
            Kind::Number if self.is_in_by && previous.is_any("by , (") => {}
            Kind::String if self.keeps(token, previous) => {}
            Kind::Number => return shape.push(NUMBER),
            Kind::String | Kind::Parameter => return shape.push(STRING),
            Kind::Mark(mark @ (b',' | b'-')) => return shape.push(mark),
            Kind::Mark(mark @ (b'(' | b'[')) => {
                self.is_in_naming_call |= mark == b'(' && takes_names(previous);
                self.is_before_setting = previous.is("set_config");
                self.list = (mark == b'(' || previous.is("array")).then_some(shape.len());
                return shape.push(mark);
            }
            Kind::Mark(b')' | b']') => {
                self.is_in_naming_call = false;
                if let Some(start) = self.list.take() {
                    shape.truncate(start);
                    // The rows of `VALUES` count as one.
                    match shape.ends_with(&[LIST, b',']) {
                        true => shape.truncate(start - 1),
                        false => shape.push(LIST),
                    }
                    return;
                }
            }
            Kind::Word if token.is("null") || token.is("true") || token.is("false") => {
                return shape.push(STRING);
            }
            Kind::Word if token.is("by") => self.is_in_by = true,
            Kind::Word if token.is("select") || token.is("in") => self.is_in_by = false,
            _ => {}
        }
        self.list = None;
        shape.extend(token.text.as_bytes());
        shape.push(b' ');
    }

    /// Whether the string may name a table or a column, or hold SQL.
    fn keeps(&self, string: Token, previous: Token) -> bool {
        let text = string.text;
        let inner = text.trim_start_matches(['\'', '"', '(', ' ', '\t', '\r', '\n']);
        let may_be_sql = inner.starts_with(['s', 'S', 'w', 'W', '$', '-', '/']);
        !self.is_query
            || self.is_in_naming_call
            || (previous.kind == Kind::Word && previous.is_any("from join into"))
            || previous.kind == Kind::Mark(b'.')
            || is_file_name(text)
            || (may_be_sql && holds_sql(&string.content()))
    }
}

fn takes_names(function: Token) -> bool {
    let name = function.text.as_bytes();
    function.is_any("identifier table query_table")
        || name
            .get(..5)
            .is_some_and(|start| start.eq_ignore_ascii_case(b"read_"))
        || function.is_any("parquet_scan delta_scan iceberg_scan")
        || runs_sql(function.text)
}

/// Whether it is one of PostgreSQL's functions that take SQL or a table's name as a string.
pub(crate) fn runs_sql(function: &str) -> bool {
    let starts = |start: &&str| {
        let own = function.as_bytes().get(..start.len());
        own.is_some_and(|own| own.eq_ignore_ascii_case(start.as_bytes()))
    };
    ["query_to_xml", "table_to_xml", "dblink", "schedule"]
        .iter()
        .any(starts)
}

/// DuckDB's `FROM a, 'b.parquet'`.
fn is_file_name(string: &str) -> bool {
    string.ends_with(".parquet'") || string.ends_with(".csv'")
}
