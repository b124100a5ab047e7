//! An open source: what runs the SQL, and the tables that it finds.

use jiff::Timestamp;

use crate::{Dialect, Error, Members, Unread, Wanted};

/// Each value as text.
pub type Row = Vec<Option<String>>;

/// Names and values that show a fault, with personal data masked.
pub type Sample = Vec<(String, String)>;

pub(crate) const WITHHELD: &str =
    "the engine's own message is not shown, since it may quote the data";

pub enum Data {
    Tables(Box<dyn Connection>),
    /// A stream's newest messages. Those that could be decoded are the rows of one table.
    Messages(Box<dyn Connection>, MessageSample),
}

pub trait Connection {
    fn dialect(&self) -> &'static dyn Dialect;

    fn find(&mut self, wanted: &Wanted) -> Result<Found, Error>;

    /// For SQL that this program wrote.
    fn query(&mut self, sql: &str) -> Result<Vec<Row>, QueryError>;

    /// The first row of a contract's own SQL, which may only read.
    fn custom_query(&mut self, sql: &str) -> Result<Option<Row>, QueryError>;

    /// A table of the most repeated keys, if [`Dialect::count_repeats`] kept them when it last gave
    /// this column of an answer. It has the values `k0`, `k1`…, their `times`, and a `place` to sort by.
    fn repeated_keys(&mut self, column: &str) -> Option<String>;

    /// The lines that scans of the table have passed over, since they are not rows.
    fn malformed(&self, table: &Table) -> Malformed;

    /// When its rows last changed. `None` unless the platform's metadata says so exactly.
    fn last_change(&mut self, table: &Table) -> Result<Option<Timestamp>, QueryError>;
}

pub enum QueryError {
    /// This query is at fault, and others may work. The text holds nothing from the data.
    Refused(String),
    /// It ran too long, or would have seen only some rows. The text holds nothing from the data.
    Stopped(String),
    Fatal(Error),
}

pub enum Found {
    Table(Table),
    /// It should be there. The text says where it was looked for.
    Missing(String),
    Unreadable(Unread),
    /// The data given is that of another object.
    NotGiven,
}

pub struct Table {
    /// Quoted.
    pub sql: String,
    /// Quoted, for a contract's own SQL.
    pub public_sql: String,
    /// The schema in which it was found, where a database has several.
    pub schema: Option<String>,
    pub columns: Vec<Column>,
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub storage: Storage,
    /// The type as the source names it.
    pub label: String,
    pub members: Members,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Integer,
    Decimal,
    Float(Precision),
    Boolean,
    Text,
    Date,
    Timestamp {
        zoned: bool,
    },
    Time,
    /// A struct, list or map.
    Nested,
    Json,
    /// Each value has a type of its own, as in CSV and SQLite.
    Untyped,
    Other,
}

/// How many bits a floating-point number has: 16, 32 or 64.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Precision {
    Half,
    Single,
    #[default]
    Double,
}

pub struct MessageSample {
    /// The place of their object among the tables that were asked for.
    pub table: usize,
    /// Whether the stream holds no others.
    pub is_whole: bool,
    /// When each was written, rejected or not.
    pub arrivals: Vec<Option<Timestamp>>,
    /// One for each fault that was looked for.
    pub rejected: Vec<Rejected>,
}

/// The messages that are not rows, for one reason.
pub struct Rejected {
    /// Names the check, as in `wire header`.
    pub label: &'static str,
    /// What they are, as in `not decodable`.
    pub what: String,
    pub count: u64,
    pub samples: Vec<Sample>,
}

#[derive(Clone, Default)]
pub struct Malformed {
    pub count: u64,
    /// The place and the fault of the first few.
    pub examples: Vec<String>,
}

impl Table {
    pub fn column(&self, wanted: &str) -> Option<&Column> {
        let names = self.columns.iter().map(|column| column.name.as_str());
        position_of(names, wanted).map(|index| &self.columns[index])
    }
}

/// The name itself, else one that differs only in case.
pub(crate) fn position_of<'a>(
    mut names: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
) -> Option<usize> {
    names.clone().position(|name| name == wanted).or_else(|| {
        let wanted = wanted.to_lowercase();
        names.position(|name| name.to_lowercase() == wanted)
    })
}
