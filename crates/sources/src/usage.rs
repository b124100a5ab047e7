//! Who reads a database: its views, and the queries that it remembers.

use contract::address::{Address, Place};
use jiff::Timestamp;

use crate::Error;

/// An open database, of which only the catalog and the history are read.
pub trait Usage {
    /// Where its tables are, without a schema.
    fn place(&self) -> Place;

    /// Every table and view that the user can see.
    fn relations(&mut self) -> Result<Vec<Relation>, Error>;

    /// What else holds queries, such as functions and row-level policies.
    fn routines(&mut self) -> Result<Vec<Routine>, Error> {
        Ok(Vec::new())
    }

    /// Each partition or inheriting table, and its parent.
    fn parents(&mut self) -> Result<Vec<[Address; 2]>, Error> {
        Ok(Vec::new())
    }

    /// `None` if the platform keeps no history.
    fn history_kind(&self) -> Option<History>;

    /// Gives each query to `each`, this program's own among them. A history that is switched off
    /// is no error, but a gap.
    fn history(&mut self, each: &mut dyn FnMut(PastQuery)) -> Result<Extent, Error>;
}

pub struct Relation {
    pub schema: Option<String>,
    pub name: String,
    pub columns: Vec<String>,
    pub view: Option<View>,
}

pub struct View {
    /// A `SELECT`, or the whole `CREATE VIEW`. `None` if the user may not see it.
    pub query: Option<String>,
    /// A database user.
    pub owner: Option<String>,
}

pub struct Routine {
    /// With its kind: `function public.gross(integer)`.
    pub name: String,
    /// The whole statement that creates it.
    pub definition: String,
    /// A database user.
    pub owner: Option<String>,
}

/// One run of a query, or all runs of one shape.
#[derive(Default)]
pub struct PastQuery<'a> {
    pub sql: &'a str,
    /// `None` if the history does not say.
    pub user: Option<&'a str>,
    /// Those of tables whose names give none.
    pub database: Option<&'a str>,
    pub schema: Option<&'a str>,
    /// The schemas in which such tables are looked for first, if there is no `schema`.
    pub search_path: &'a [String],
    /// Of the last run.
    pub at: Option<Timestamp>,
    pub calls: u64,
    /// Whether the history kept only the start of the text.
    pub is_cut_off: bool,
}

#[derive(Clone, Copy)]
pub enum History {
    /// A count for each shape of query.
    Counts,
    /// Each run, or the runs of each day.
    Log,
}

#[derive(Default)]
pub struct Extent {
    pub since: Option<Timestamp>,
    /// What is missing from the history, and what to do about it, in one sentence each.
    pub gaps: Vec<String>,
}

impl Extent {
    /// Of a history that gave nothing.
    pub(crate) fn none(why: &str) -> Self {
        Self {
            since: None,
            gaps: vec![format!("its queries were not read, since {why}")],
        }
    }
}
