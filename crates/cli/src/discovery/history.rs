//! The queries of a log or of a database's statistics, each given to the user who ran it.

use std::borrow::Cow;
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

    /// `own_path` is the search path that its session has set, if any. `file` and `line` are shown
    /// if it cannot be read.
    pub fn add(
        &mut self,
        search: &mut Search,
        query: &PastQuery,
        own_path: &[String],
        ran: Ran,
        file: &str,
        line: u64,
    ) {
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
        let is_postgres = self.place.platform.as_deref() == Some("postgres");
        let then_any;
        let search_path = match (schema, &search.options.search_path[..], query.search_path) {
            _ if !own_path.is_empty() => own_path,
            (Some(_), ..) => &[],
            // A session may have been started with another path.
            (None, [], path) if !path.is_empty() || is_postgres => {
                then_any = [path, &["*".to_owned()]].concat();
                &then_any[..]
            }
            (None, given, _) => given,
        };
        let sql = Sql {
            text: query.sql,
            dialect: search.options.dialect,
            place: Some(&self.last_place),
            search_path,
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
        let name: Cow<str> = match (query.user, query.database.or(query.schema)) {
            (Some(user), _) => user.into(),
            (None, Some(database)) => format!("unnamed users of {database}").into(),
            (None, None) => "unnamed users".into(),
        };
        if let Some(known) = self.users.get(&*name) {
            return *known;
        }
        let reader = (!search.options.ignored_users.is_match(&*name))
            .then(|| (search.survey).reader(self.source, Reader::named(ReaderKind::User, &name)));
        if let (Some(reader), None) = (reader, query.user) {
            search.survey.stands_for_many(reader);
        }
        self.users.insert(name.into_owned(), reader);
        reader
    }
}
