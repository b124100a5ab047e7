//! Turns templated SQL into the plain SQL that it can become.
//!
//! A template depends on things that are not known here, such as variables and the warehouse's
//! answers. It is run once for each way in which its branches can go. An unknown that is written
//! out leaves a hole in the SQL, and where that hole lies decides how much must count.

mod calls;
mod dataform;
mod explore;
mod expressions;
mod holes;
mod macros;
mod metabase;
mod methods;
mod operators;
mod scan;
mod statements;
mod values;

use std::collections::BTreeSet;

use api::{Doubt, Flow};
use contract::address::Address;

use crate::{Columns, Link, Ran, ReaderId, SourceId, Sql, Survey};

pub use dataform::dataform;
pub(crate) use explore::{Context, Template, Variable};
pub(crate) use macros::{Macros, blocks};
pub use metabase::metabase;
pub(crate) use scan::{names, referred_in};
pub(crate) use values::Relation;

/// Answers a call, given the function's name and its positional arguments, with SQL.
pub type Functions<'a> = &'a (dyn Fn(&str, &[String]) -> Option<String> + Sync);

/// All that a template can become.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Filled {
    /// The SQL of each branch.
    pub branches: Vec<String>,
    /// What the template itself asks the database, and its hooks.
    pub queries: Vec<String>,
    /// As [`Sql::words`].
    pub words: BTreeSet<String>,
    /// An unknown stands where it could name any column.
    pub hides_columns: bool,
    /// An unknown stands for a query, or for the whole name of a table.
    pub hides_tables: bool,
    /// Why it could not be run. One branch is then its text without the tags.
    pub fault: Option<String>,
    /// Not every branch was run to its end.
    pub(crate) is_partial: bool,
    /// What `ref` and `source` gave.
    pub(crate) referred: BTreeSet<Relation>,
    /// Tables of which anything may be read.
    pub(crate) whole: BTreeSet<Relation>,
}

/// A file that stands alone, as Airflow's and Superset's do. Text without tags stays as it is.
pub fn jinja(text: &str) -> Filled {
    jinja_with(text, &|_, _| None)
}

pub fn jinja_with(text: &str, functions: Functions) -> Filled {
    let fill = |text: &str| match has_tags(text) {
        false => Filled::plain(text),
        true => on_large_stack(|| {
            let macros = Macros::new();
            let context = explore::Alone { macros, functions };
            Template::new(text, &context).fill()
        }),
    };
    let mut filled = fill(text);
    // Nothing says that the file is a template, so `'{#'` may be just a string.
    let as_sql = text
        .contains("{#")
        .then(|| scan::without_false_comments(text));
    match as_sql.flatten().map(|text| fill(&text)) {
        Some(other) if filled.fault.is_some() => filled = other,
        Some(mut other) => {
            filled.branches.append(&mut other.branches);
            filled.hides_columns |= other.hides_columns;
            filled.hides_tables |= other.hides_tables;
            filled.add_queries(other);
        }
        None => {}
    }
    filled
}

pub(crate) fn has_tags(text: &str) -> bool {
    ["{{", "{%", "{#"].iter().any(|tag| text.contains(tag))
}

/// A template's tree is built, walked and dropped by recursion.
pub(crate) fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(crate::STACK_BYTES);
        let thread = thread.spawn_scoped(scope, work).expect("a thread starts");
        (thread.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

impl Filled {
    pub(crate) fn plain(text: &str) -> Self {
        Self {
            branches: vec![text.to_owned()],
            ..Self::default()
        }
    }

    pub fn doubt(&self) -> Option<Doubt> {
        match self.fault {
            Some(_) => Some(Doubt::Unparsed),
            None => self.hides_columns.then_some(Doubt::Dynamic),
        }
    }

    /// The reader runs every branch. `sql` gives all but the text.
    pub fn add_to(&self, survey: &mut Survey, source: SourceId, reader: ReaderId, sql: &Sql) {
        self.each(&self.branches, sql, |sql| survey.sql(reader, sql));
        self.each(&self.queries, sql, |sql| {
            let builds = None;
            survey.sql(reader, &Sql { builds, ..*sql });
        });
        for table in &self.whole {
            let table = table.address(sql.place);
            read_whole(survey, source, reader, &table, sql.builds);
        }
        if let Some(cause) = self.why_unread() {
            survey.unread_by(reader, sql.file, cause);
        }
    }

    /// As [`Survey::saved_query`].
    pub fn save_as(&self, survey: &mut Survey, source: SourceId, name: &str, sql: &Sql) {
        let whole = self
            .whole
            .iter()
            .map(|table| format!("select * from {table}"));
        for texts in [&self.branches, &self.queries, &Vec::from_iter(whole)] {
            self.each(texts, sql, |sql| survey.saved_query(source, name, sql));
        }
        if let Some(cause) = self.why_unread() {
            survey.unread(source, sql.file, cause);
        }
    }

    fn each(&self, texts: &[String], sql: &Sql, mut add: impl FnMut(&Sql)) {
        let words = &Vec::from_iter(self.words.iter().chain(sql.words).cloned());
        let doubt = sql.doubt.or(self.doubt());
        for text in texts {
            add(&Sql {
                text,
                words,
                doubt,
                ..*sql
            });
        }
    }

    fn why_unread(&self) -> Option<&str> {
        let hidden = (self.hides_tables).then_some("its template hides the name of a table");
        self.fault.as_deref().or(hidden)
    }

    /// Takes in what another template of the same reader reads.
    pub(crate) fn add_queries(&mut self, other: Self) {
        self.queries.extend(other.branches);
        self.queries.extend(other.queries);
        self.words.extend(other.words);
        if other.hides_columns {
            self.whole.extend(other.referred.iter().cloned());
        }
        self.referred.extend(other.referred);
        self.whole.extend(other.whole);
    }
}

/// Any field of `table` may be read, and may reach any column of `builds`.
pub(crate) fn read_whole(
    survey: &mut Survey,
    source: SourceId,
    reader: ReaderId,
    table: &Address,
    builds: Option<&Address>,
) {
    survey.reads(
        reader,
        table,
        Columns::Unknown(Doubt::Dynamic),
        Ran::Unknown,
    );
    if let Some(to) = builds.filter(|to| *to != table) {
        let link = Link {
            from: table,
            from_column: None,
            to,
            to_column: None,
            flow: Flow::Computed,
            by: Some(reader),
        };
        survey.link(source, &link);
    }
}
