//! What runs the SQL.

use crate::plan::{Precision, TablePlan};
use crate::sql::Dialect;
use crate::{Error, Unread};

/// Each value as text.
pub type Row = Vec<Option<String>>;

pub const WITHHELD: &str = "the engine's own message is not shown, since it may quote the data";

pub trait Engine {
    fn dialect(&self) -> Dialect;

    fn open(&mut self, plan: &TablePlan) -> Result<Found, Error>;

    /// For SQL written here.
    fn query(&mut self, sql: &str) -> Result<Vec<Row>, QueryError>;

    /// The first row of a contract's own SQL, which may only read.
    fn custom_query(&mut self, sql: &str) -> Result<Option<Row>, QueryError>;

    /// The lines that scans of the table have passed over, since they are not rows.
    fn malformed(&self, _table: &Table) -> Malformed {
        Malformed::default()
    }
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
    /// The PostgreSQL schema in which it was found.
    pub schema: Option<String>,
    pub columns: Vec<Column>,
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub storage: Storage,
    /// The type as the source names it.
    pub label: String,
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
pub fn position_of<'a>(
    mut names: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
) -> Option<usize> {
    names.clone().position(|name| name == wanted).or_else(|| {
        let wanted = wanted.to_lowercase();
        names.position(|name| name.to_lowercase() == wanted)
    })
}
