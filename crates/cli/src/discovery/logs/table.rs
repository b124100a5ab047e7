//! Logs with a record for each query: `query`, `user`, `at`, and perhaps `database` and `schema`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::csv::{Records, Splitter};
use super::lines::{LONGEST, Lines};
use super::{Entry, Log, postgres};

/// What each part may be called, the best name first. Warehouses' exports have the others.
const NAMES: [&[&str]; 5] = [
    &[
        "query",
        "query_text",
        "statement_text",
        "sql_text",
        "sql",
        "statement",
    ],
    &[
        "user",
        "user_name",
        "username",
        "usename",
        "user_email",
        "executed_by",
    ],
    &[
        "at",
        "start_time",
        "timestamp",
        "time",
        "event_time",
        "creation_time",
    ],
    &["database", "database_name", "datname", "catalog"],
    &["schema", "schema_name"],
];

/// Where each part is among these keys or titles.
fn positions<'a>(titles: impl Iterator<Item = &'a str> + Clone) -> [Option<usize>; 5] {
    let position = |name: &&str| {
        titles
            .clone()
            .position(|title| title.trim().eq_ignore_ascii_case(name))
    };
    NAMES.map(|names| names.iter().find_map(position))
}

fn add(log: &mut Log, line: u64, [sql, user, at, database, schema]: [&str; 5]) {
    if sql.trim().is_empty() {
        return log.unread(line, "it has no `query`", false);
    }
    log.add(
        line,
        &Entry {
            sql,
            user,
            at,
            database,
            schema,
            ..Entry::default()
        },
    );
}

pub struct Header {
    line: u64,
    delimiter: u8,
    width: usize,
    positions: [Option<usize>; 5],
}

impl Header {
    /// `None` unless the line names the query and one more part.
    pub fn parse(number: u64, line: &str) -> Option<Self> {
        let mut delimiters = [b',', b';', b'\t', b'|']
            .into_iter()
            .filter(|own| line.as_bytes().contains(own));
        delimiters.find_map(|delimiter| {
            let titles = Splitter::new(delimiter).add(line)?;
            let positions = positions(titles.iter().map(String::as_str));
            let [query, others @ ..] = positions;
            (query.is_some() && others.iter().any(Option::is_some)).then_some(Self {
                line: number,
                delimiter,
                width: titles.len(),
                positions,
            })
        })
    }
}

pub fn read_csv(lines: &mut Lines, header: &Header, log: &mut Log) {
    lines.find(|line| line.number == header.line);
    // A row may leave out `database` and `schema` at its end.
    let least = header.positions[..3]
        .iter()
        .flatten()
        .max()
        .map_or(0, |last| last + 1);
    for record in Records::new(lines, header.delimiter, least..=header.width) {
        match record.cells {
            Ok(cells) => {
                let cell =
                    |at: Option<usize>| at.and_then(|at| cells.get(at)).map_or("", String::as_str);
                let parts @ [sql, _, at, ..] = header.positions.map(cell);
                // Files that were joined repeat their header.
                if NAMES[0].iter().any(|name| name.eq_ignore_ascii_case(sql)) {
                    continue;
                }
                // After a comma without quotes, a part of the query would pass for the user.
                match may_be_time(at) {
                    true => add(log, record.line, parts),
                    false => log.unread(record.line, "its `at` is no time", record.is_last),
                }
            }
            Err(cause) => log.unread(record.line, &cause, record.is_last),
        }
    }
}

pub fn read_json(lines: &mut Lines, log: &mut Log) {
    for line in lines {
        // An array may have an object on each line.
        let text = line
            .text
            .trim_matches(|c: char| "[],\u{feff}".contains(c) || c.is_whitespace());
        if text.is_empty() {
            continue;
        }
        match serde_json::from_str::<BTreeMap<String, Value>>(text) {
            Ok(object) if object.contains_key("error_severity") => {
                postgres::add_json(log, line.number, &object);
            }
            Ok(object) => {
                let parts = positions(object.keys().map(String::as_str)).map(|at| {
                    match at.and_then(|at| object.values().nth(at)) {
                        Some(Value::String(text)) => text.as_str().into(),
                        Some(Value::Number(number)) => number.to_string().into(),
                        _ => std::borrow::Cow::Borrowed(""),
                    }
                });
                add(log, line.number, parts.each_ref().map(|part| &**part));
            }
            Err(_) if line.text.len() >= LONGEST => {
                log.unread(line.number, "it is too long", false)
            }
            Err(_) => log.unread(
                line.number,
                "it is not a JSON object on one line",
                line.is_last,
            ),
        }
    }
}

/// In any notation. An empty cell may be one too.
fn may_be_time(cell: &str) -> bool {
    let digits = cell.matches(|c: char| c.is_ascii_digit()).count();
    cell.trim().is_empty() || (digits >= 4 && !cell.contains(['\'', '(', ')', '@', '_']))
}
