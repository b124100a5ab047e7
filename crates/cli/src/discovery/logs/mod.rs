//! Logs of queries, streamed. All those of a run are one source, so that a file's name does not matter.

mod continuation;
mod csv;
mod lines;
mod postgres;
mod table;
mod time;

use std::collections::HashMap;
use std::path::Path;

use api::SourceKind;
use contract::address::Place;
use queries::{Ran, SearchPath, SourceId};
use sources::PastQuery;

use self::lines::Lines;
use super::Search;
use super::history::Recorder;
use super::stream::Stream;
use crate::failure::Failure;

enum Format {
    Stderr,
    CsvLog,
    /// PostgreSQL's `jsonlog`, or an object for each query.
    Json,
    Table(table::Header),
}

/// One log, while it is read.
struct Log<'s, 'a> {
    search: &'s mut Search<'a>,
    recorder: Recorder,
    name: String,
    /// Of the sessions that have set one, or are in a transaction.
    paths: HashMap<String, SearchPath>,
    /// pgAudit may log a statement once for each of its tables.
    last_audited: String,
    entries: u64,
    /// How many entries lack a time that can be read, and the line of the first.
    undated: Option<(u64, u64)>,
    has_unnamed: bool,
    is_cut_off: bool,
}

/// A query in a log. What is empty is not known.
#[derive(Default)]
struct Entry<'a> {
    sql: &'a str,
    user: &'a str,
    at: &'a str,
    database: &'a str,
    schema: &'a str,
    /// What tells PostgreSQL's sessions apart.
    session: &'a str,
    is_cut_off: bool,
}

impl Log<'_, '_> {
    fn add(&mut self, line: u64, entry: &Entry) {
        fn known(text: &str) -> Option<&str> {
            Some(text.trim()).filter(|text| !text.is_empty())
        }
        let query = PastQuery {
            sql: entry.sql,
            user: known(entry.user),
            database: known(entry.database),
            schema: known(entry.schema),
            is_cut_off: entry.is_cut_off,
            ..PastQuery::default()
        };
        let ran = time::parse(entry.at).map(Ran::At).unwrap_or_else(|| {
            self.undated.get_or_insert((0, line)).0 += 1;
            Ran::Counted {
                calls: 1,
                last: None,
            }
        });
        self.entries += 1;
        self.has_unnamed |= query.user.is_none();
        let path = self.path_of(entry);
        (self.recorder).add(self.search, &query, &path, ran, &self.name, line);
    }

    /// The search path that the entry's session had set when it came.
    fn path_of(&mut self, entry: &Entry) -> Vec<String> {
        if entry.session.is_empty() {
            return Vec::new();
        }
        let mut path = self.paths.remove(entry.session).unwrap_or_default();
        let mut before = path.schemas().to_vec();
        path.follow_message(entry.sql);
        // What follows a `RESET` in the same entry has a path that is not known here.
        if !before.is_empty() && path.schemas().is_empty() {
            before = vec!["*".to_owned()];
        }
        if path != SearchPath::default() {
            self.paths.insert(entry.session.to_owned(), path);
        }
        before
    }

    /// `is_last` says that the log ends in the middle of this line.
    fn unread(&mut self, line: u64, cause: &str, is_last: bool) {
        let cause = if is_last {
            "the log ends in the middle of it"
        } else {
            cause
        };
        let place = format!("{}, line {line}", self.name);
        self.search
            .survey
            .unread(self.recorder.source, &place, cause);
        self.entries += 1;
        self.is_cut_off |= is_last;
    }

    fn tell_gaps(&mut self, lines: &Lines) {
        let mut gaps = Vec::new();
        if self.entries == 0 {
            gaps.push("holds no query; PostgreSQL logs them with `log_statement = all`, and they are known with `lc_messages = C`".to_owned());
        }
        if self.is_cut_off {
            gaps.push("is cut off".to_owned());
        }
        if self.has_unnamed {
            gaps.push(
                "has queries without a user; give each a `user`, or put `%u@%d` in log_line_prefix"
                    .to_owned(),
            );
        }
        if let Some((count, line)) = self.undated {
            gaps.push(format!(
                "has no time such as 2027-03-01T09:00:00Z for {count} of its queries, the first on line {line}; they count on no day"
            ));
        }
        if let Some(line) = lines.first_not_utf8 {
            gaps.push(format!(
                "is not UTF-8 on line {line}, so names may be wrong; pass --encoding"
            ));
        }
        for gap in gaps {
            self.search.note(format!("`{}` {gap}", self.name));
        }
    }
}

pub fn read(stream: Stream, search: &mut Search) -> Result<(), Failure> {
    let name = stream.name.clone();
    let (format, mut place) = (detect(&stream.head), search.options.place.clone());
    if place.platform.is_none() && is_of_postgres(format.as_ref(), &stream.head) {
        place.platform = Place::on("postgres").platform;
    }
    if format.is_none() && !stream.head.trim().is_empty() {
        return Err(unknown(&stream));
    }
    let source = open_source(search);
    let mut log = Log {
        search,
        recorder: Recorder::new(source, place),
        name: name.clone(),
        paths: HashMap::new(),
        last_audited: String::new(),
        entries: 0,
        undated: None,
        has_unnamed: false,
        is_cut_off: false,
    };
    let mut lines = Lines::of(stream);
    match format {
        Some(Format::Stderr) | None => postgres::read_stderr(&mut lines, &mut log),
        Some(Format::CsvLog) => postgres::read_csv(&mut lines, &mut log),
        Some(Format::Json) => table::read_json(&mut lines, &mut log),
        Some(Format::Table(header)) => table::read_csv(&mut lines, &header, &mut log),
    }
    if lines.error.is_none() {
        log.tell_gaps(&lines);
    }
    let is_whole = lines.error.is_none() && !log.is_cut_off;
    let has_entries = log.entries > 0;
    let so_far = &mut search.logs;
    *so_far = so_far
        .map(|others| others && is_whole)
        .or((has_entries || !is_whole).then_some(is_whole));
    search.survey.set_complete(source, *so_far == Some(true));
    lines.error.map_or(Ok(()), |error| {
        let failure = Failure::cannot("read", Path::new(&name), &error);
        Err(failure.hint("it may be cut off; the queries before that point were counted"))
    })
}

fn open_source(search: &mut Search) -> SourceId {
    let options = search.options;
    let name = match (&options.name, &options.place) {
        (Some(name), _) => name.clone(),
        (None, place) if place.hosts.is_empty() => "query log".to_owned(),
        (None, place) => Place {
            schema: None,
            ..place.clone()
        }
        .to_string(),
    };
    search.survey.source(SourceKind::QueryLog, &name)
}

/// The first line that is known decides. Those before it may be a title, or the rest of an entry.
fn detect(head: &str) -> Option<Format> {
    let head = head.replace("\r\n", "\n");
    let mut lines = (1..).zip(head.split(['\n', '\r']));
    lines.find_map(|(number, line)| {
        if line.trim_start_matches(['[', ' ']).starts_with("{\"") || line.starts_with("{ \"") {
            Some(Format::Json)
        } else if postgres::is_csv(line) {
            Some(Format::CsvLog)
        } else if postgres::is_stderr(line) {
            Some(Format::Stderr)
        } else {
            table::Header::parse(number, line).map(Format::Table)
        }
    })
}

fn is_of_postgres(format: Option<&Format>, head: &str) -> bool {
    match format {
        Some(Format::Stderr | Format::CsvLog) => true,
        Some(Format::Json) => head.contains("\"error_severity\""),
        Some(Format::Table(_)) | None => false,
    }
}

fn unknown(stream: &Stream) -> Failure {
    let hint = match stream.head.trim_start().as_bytes() {
        _ if stream.head.contains('\0') => {
            "for UTF-16 without a byte-order mark, pass --encoding utf-16le"
        }
        [b'[' | b'{', ..] => {
            "a log in JSON has each object on a line of its own; `jq -c '.[]'` writes that"
        }
        _ => {
            "a log in CSV starts with a header such as `query,user,at`, and a file of SQL ends in .sql"
        }
    };
    Failure::new(format!(
        "`{}` is no log of queries, dbt manifest or DataHub file",
        stream.name
    ))
    .hint(hint)
}
