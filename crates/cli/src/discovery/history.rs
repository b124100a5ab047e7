//! The queries of a log or of a database's statistics, each given to the user who ran it.

use std::collections::HashMap;

use api::ReaderKind;
use contract::address::Place;
use queries::{Ran, Reader, ReaderId, SourceId, Sql};
use sources::{PastQuery, is_own_query};

use super::Search;

pub struct Recorder {
    pub source: SourceId,
    /// That of a query which does not say.
    place: Place,
    users: HashMap<String, Option<ReaderId>>,
    /// The last query's, since the next one mostly has it too.
    last_place: Place,
}

impl Recorder {
    pub fn new(source: SourceId, place: Place) -> Self {
        Self {
            source,
            last_place: place.clone(),
            place,
            users: HashMap::new(),
        }
    }

    /// `file` and `line` are shown if it cannot be read.
    pub fn add(&mut self, search: &mut Search, query: &PastQuery, ran: Ran, file: &str, line: u64) {
        if is_own_query(query.sql) {
            return;
        }
        let Some(reader) = self.reader(search, query) else {
            return;
        };
        let (database, schema) = match self.place.platform.as_deref() {
            Some("mysql") => (None, query.schema.or(query.database)),
            _ => (query.database, query.schema),
        };
        for (last, own, usual) in [
            (
                &mut self.last_place.database,
                database,
                &self.place.database,
            ),
            (&mut self.last_place.schema, schema, &self.place.schema),
        ] {
            let name = own.or(usual.as_deref());
            if last.as_deref() != name {
                *last = name.map(str::to_owned);
            }
        }
        let sql = Sql {
            text: query.sql,
            place: Some(&self.last_place),
            search_path: if schema.is_some() {
                &[]
            } else {
                &search.options.search_path
            },
            is_cut_off: query.is_cut_off,
            ran,
            file,
            line,
            ..Sql::default()
        };
        search.survey.sql(reader, &sql);
    }

    /// `None` for a user who is left out.
    fn reader(&mut self, search: &mut Search, query: &PastQuery) -> Option<ReaderId> {
        let unnamed;
        let name = match query.user {
            Some(user) => user,
            None => {
                unnamed = name_of_unnamed(query);
                &unnamed
            }
        };
        if let Some(known) = self.users.get(name) {
            return *known;
        }
        let reader = (!search.options.ignored_users.is_match(name))
            .then(|| (search.survey).reader(self.source, Reader::named(ReaderKind::User, name)));
        self.users.insert(name.to_owned(), reader);
        reader
    }
}

/// Where users cannot be told apart, one who writes a table must not hide those who read it. So
/// the writes go to another reader.
fn name_of_unnamed(query: &PastQuery) -> String {
    let mut words = query
        .sql
        .split(|c: char| !c.is_ascii_alphabetic() && c != '_');
    let writes = [
        "insert", "set", "delete", "into", "create", "copy", "truncate",
    ];
    let is_write = words.any(|word| writes.iter().any(|own| own.eq_ignore_ascii_case(word)));
    let who = if is_write {
        "unnamed jobs"
    } else {
        "unnamed users"
    };
    match query.database.or(query.schema) {
        Some(database) => format!("{who} of {database}"),
        None => who.to_owned(),
    }
}
