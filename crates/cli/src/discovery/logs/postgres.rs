//! PostgreSQL's own logs: `stderr`, `csvlog` and `jsonlog`.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::continuation::{Further, further};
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

/// The cells of pgAudit's message, up to the statement, which is the eighth.
fn audit_cells(message: &str) -> Option<Vec<String>> {
    let mut letters = message.strip_prefix("AUDIT: ")?.chars().peekable();
    let (mut cells, mut is_quoted) = (vec![String::new()], false);
    while let Some(letter) = letters.next() {
        match letter {
            '"' if !is_quoted || letters.next_if_eq(&'"').is_none() => is_quoted = !is_quoted,
            ',' if !is_quoted && cells.len() == 8 => break,
            ',' if !is_quoted => cells.push(String::new()),
            _ => cells.last_mut()?.push(letter),
        }
    }
    Some(cells)
}

fn add(log: &mut Log, line: u64, application: &str, message: &str, entry: Entry) {
    if BACKUPS.contains(&application) {
        return;
    }
    if let Some(sql) = query_in(message) {
        log.add(line, &Entry { sql, ..entry });
    } else if let Some(cells) = audit_cells(message) {
        match &cells[..] {
            [.., sql] if sql == "<previously logged>" => {}
            [_, statement, part, _, _, _, _, sql] if sql != "<not logged>" => {
                let id = format!("{} {} {statement} {part} {sql}", entry.session, entry.user);
                if std::mem::replace(&mut log.last_audited, id) != log.last_audited {
                    log.add(line, &Entry { sql, ..entry });
                }
            }
            _ => log.unread(line, "pgAudit did not log its statement", entry.is_cut_off),
        }
    } else if message.starts_with("connection authorized: ")
        || message.starts_with("disconnection: ")
    {
        log.paths.remove(entry.session);
    }
}

pub fn add_json(log: &mut Log, line: u64, object: &BTreeMap<String, Value>) {
    let text = |key: &str| object.get(key).and_then(Value::as_str).unwrap_or("");
    let entry = Entry {
        user: text("user"),
        at: text("timestamp"),
        database: text("dbname"),
        session: text("session_id"),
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
                    session: &cells[5],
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
        let (mut session, mut next) = (Self::default(), 0);
        for word in text.split([' ', ',', ':']) {
            let (start, end) = (next, next + word.len());
            next = end + 1;
            if word.contains("[unknown]") {
                continue;
            }
            let bare = word.trim_matches(['[', ']']);
            match (bare.split_once('='), bare.rsplit_once('@')) {
                (Some(("user" | "usr" | "username", name)), _) if word.ends_with(']') => {
                    session.user = name
                }
                (Some(("user" | "usr" | "username", name)), _) => {
                    let more = text[end..].split([',', ':']).next().unwrap_or_default();
                    let more = length_of_name(more.split(' ').skip(1));
                    session.user = &text[end - name.len()..end + more];
                }
                (Some(("db" | "database" | "dbname", name)), _) => session.database = name,
                (Some(("app" | "application" | "application_name", name)), _) => {
                    session.application = name
                }
                (None, Some(names)) if word.starts_with('[') => {
                    (session.user, session.database) = names
                }
                (None, Some((name, database))) => {
                    let more = text[..start].rsplit([',', ':']).next().unwrap_or_default();
                    let more = length_of_name(more.rsplit(' ').skip(1)).min(start);
                    (session.user, session.database) =
                        (&text[start - more..start + name.len()], database);
                }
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

/// How far a user's name such as `Jane Doe` goes on through these words, with their spaces. A
/// zone, a command's tag and a host are no part of it.
fn length_of_name<'a>(words: impl Iterator<Item = &'a str>) -> usize {
    let is_part = |word: &&str| {
        word.chars()
            .all(|letter| letter.is_alphabetic() || letter == '\'')
            && word.chars().any(char::is_lowercase)
            && !["localhost", "psql", "idle"].contains(word)
    };
    words.take_while(is_part).map(|word| word.len() + 1).sum()
}

/// A message whose further lines may still come.
struct Open {
    line: Line,
    prefix_length: usize,
    is_query: bool,
    /// A line was added that may not belong to it.
    is_unsure: bool,
}

impl Open {
    fn new(line: Line) -> Self {
        let (prefix, severity, message) = split(&line.text).unwrap_or_default();
        Self {
            prefix_length: prefix.len(),
            is_query: severity == "LOG"
                && (query_in(message).is_some() || message.starts_with("AUDIT: ")),
            is_unsure: false,
            line,
        }
    }

    /// Returns whether the line is dealt with.
    fn takes(&mut self, line: &Line) -> bool {
        let (own, is_first) = (&mut self.line, is_stderr(&line.text));
        let more = match further(&line.text, &own.text[..self.prefix_length], is_first) {
            Further::Text(more) => more,
            Further::Foreign => return true,
            Further::Unmarked if is_first || !self.is_query => return false,
            Further::Unmarked => {
                self.is_unsure = true;
                &line.text
            }
        };
        if own.text.len() < LONGEST {
            own.text.extend(["\n", more]);
        }
        own.is_last = line.is_last;
        true
    }
}

pub fn read_stderr(lines: &mut Lines, log: &mut Log) {
    // By process, the message of `log_connections`, which says what the prefix may not.
    let mut connections = HashMap::new();
    let mut open: Option<Open> = None;
    for line in lines.filter(|line| !line.text.is_empty()) {
        if !open.as_mut().is_some_and(|open| open.takes(&line))
            && let Some(entry) = open.replace(Open::new(line))
        {
            add_stderr(log, &entry, &mut connections);
        }
    }
    if let Some(entry) = open {
        log.is_cut_off |= entry.line.is_last;
        add_stderr(log, &entry, &mut connections);
    }
}

fn add_stderr(log: &mut Log, open: &Open, connections: &mut HashMap<String, String>) {
    let line = &open.line;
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
        session: own.process,
        is_cut_off: line.is_last || open.is_unsure,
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
