//! PostgreSQL's own logs: `stderr`, `csvlog` and `jsonlog`.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::csv::Records;
use super::lines::{LONGEST, Line, Lines};
use super::{Entry, Log, time};

const SEVERITIES: [&str; 14] = [
    "LOG",
    "DETAIL",
    "ERROR",
    "STATEMENT",
    "HINT",
    "CONTEXT",
    "QUERY",
    "WARNING",
    "FATAL",
    "PANIC",
    "NOTICE",
    "INFO",
    "DEBUG",
    "LOCATION",
];
/// A backup reads whichever columns there are, so no change breaks it.
const BACKUPS: [&str; 2] = ["pg_dump", "pg_dumpall"];

/// The query in a message. `parse` and `bind` come with an `execute`, which alone counts.
fn query_in(message: &str) -> Option<&str> {
    let rest = match message.strip_prefix("duration: ") {
        Some(timed) => timed.split_once(" ms  ")?.1,
        None => message,
    };
    match rest.strip_prefix("execute ") {
        Some(portal) if portal.starts_with("fetch from ") => None,
        Some(named) => Some(named.split_once(": ")?.1),
        None => rest.strip_prefix("statement: "),
    }
}

fn add(log: &mut Log, line: u64, application: &str, message: &str, entry: Entry) {
    if let Some(sql) = query_in(message).filter(|_| !BACKUPS.contains(&application)) {
        log.add(line, &Entry { sql, ..entry });
    }
}

pub fn add_json(log: &mut Log, line: u64, object: &BTreeMap<String, Value>) {
    let text = |key: &str| object.get(key).and_then(Value::as_str).unwrap_or("");
    let entry = Entry {
        user: text("user"),
        at: text("timestamp"),
        database: text("dbname"),
        ..Entry::default()
    };
    if text("error_severity") == "LOG" {
        add(log, line, text("application_name"), text("message"), entry);
    }
}

pub fn is_csv(line: &str) -> bool {
    let is_severity = |cell: &str| SEVERITIES.contains(&cell);
    let mut cells = line.split(',');
    cells.next().and_then(time::parse).is_some() && cells.skip(10).take(4).any(is_severity)
}

pub fn read_csv(lines: &mut Lines, log: &mut Log) {
    // Each few releases add a column.
    for record in Records::new(lines, b',', 23..=32) {
        match record.cells {
            Ok(cells) if cells[11] == "LOG" => {
                let entry = Entry {
                    at: &cells[0],
                    user: &cells[1],
                    database: &cells[2],
                    ..Entry::default()
                };
                add(log, record.line, &cells[22], &cells[13], entry);
            }
            Ok(_) => {}
            Err(cause) => log.unread(record.line, &cause, record.is_last),
        }
    }
}

/// The prefix, the severity and the message.
fn split(line: &str) -> Option<(&str, &'static str, &str)> {
    let (before, message) = line.split_once(":  ").filter(|_| !line.starts_with('\t'))?;
    let severity = SEVERITIES.iter().find(|own| before.ends_with(**own))?;
    // With `log_error_verbosity = verbose`, the SQLSTATE comes first.
    let message = message.strip_prefix("00000: ").unwrap_or(message);
    Some((&before[..before.len() - severity.len()], severity, message))
}

pub fn is_stderr(line: &str) -> bool {
    split(line).is_some()
}

/// What `log_line_prefix` or a message of `log_connections` says. What is empty is not said.
#[derive(Default)]
struct Session<'a> {
    user: &'a str,
    database: &'a str,
    application: &'a str,
    process: &'a str,
}

impl<'a> Session<'a> {
    /// Knows `user=%u,db=%d,app=%a`, `%u@%d` and `[%p]`, in any order.
    fn of(text: &'a str) -> Self {
        let mut session = Self::default();
        for word in text
            .split([' ', ',', ':'])
            .filter(|word| !word.contains("[unknown]"))
        {
            let bare = word.trim_matches(['[', ']']);
            match (bare.split_once('='), bare.rsplit_once('@')) {
                (Some(("user" | "usr" | "username", name)), _) => session.user = name,
                (Some(("db" | "database" | "dbname", name)), _) => session.database = name,
                (Some(("app" | "application" | "application_name", name)), _) => {
                    session.application = name
                }
                (None, Some(names)) => (session.user, session.database) = names,
                _ if word.starts_with('[')
                    && session.process.is_empty()
                    && bare.parse::<u32>().is_ok() =>
                {
                    session.process = bare;
                }
                _ => {}
            }
        }
        session
    }
}

pub fn read_stderr(lines: &mut Lines, log: &mut Log) {
    // By process, the message of `log_connections`, which says what the prefix may not.
    let mut connections = HashMap::new();
    let mut open: Option<Line> = None;
    for line in lines {
        // The server starts each further line of a message with a tab.
        match (&mut open, line.text.strip_prefix('\t')) {
            (Some(entry), Some(more)) => {
                if entry.text.len() < LONGEST {
                    entry.text.extend(["\n", more]);
                }
                entry.is_last = line.is_last;
            }
            _ if line.text.is_empty() => {}
            _ => {
                if let Some(entry) = open.replace(line) {
                    add_stderr(log, &entry, &mut connections);
                }
            }
        }
    }
    if let Some(entry) = open {
        log.is_cut_off |= entry.is_last;
        add_stderr(log, &entry, &mut connections);
    }
}

fn add_stderr(log: &mut Log, line: &Line, connections: &mut HashMap<String, String>) {
    let Some((prefix, severity, message)) = split(&line.text) else {
        // Other programs write to the log too, such as that of `archive_command`.
        let mut words = line.text.split(|c: char| !c.is_ascii_alphabetic());
        if line.is_last
            || words.any(|word| {
                ["select", "from", "join"]
                    .iter()
                    .any(|own| own.eq_ignore_ascii_case(word))
            })
        {
            log.unread(
                line.number,
                "it is no line of PostgreSQL's log",
                line.is_last,
            );
        }
        return;
    };
    if severity != "LOG" {
        return;
    }
    let own = Session::of(prefix);
    if let Some(said) = message.strip_prefix("connection authorized: ") {
        connections
            .extend((!own.process.is_empty()).then(|| (own.process.to_owned(), said.to_owned())));
    } else if message.starts_with("disconnection: ") {
        connections.remove(own.process);
    }
    let earlier = connections
        .get(own.process)
        .map_or(Session::default(), |said| Session::of(said));
    fn either<'a>(own: &'a str, other: &'a str) -> &'a str {
        if own.is_empty() { other } else { own }
    }
    let entry = Entry {
        user: either(own.user, earlier.user),
        database: either(own.database, earlier.database),
        at: time::within(prefix),
        is_cut_off: line.is_last,
        ..Entry::default()
    };
    add(
        log,
        line.number,
        either(own.application, earlier.application),
        message,
        entry,
    );
}
