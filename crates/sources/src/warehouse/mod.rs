//! What the warehouses have in common. Each gives a [`Warehouse`] and a [`Client`], and from those
//! follow all of the crate's traits.

#[cfg(feature = "engines")]
pub mod adbc;
mod address;
pub mod catalog;
pub mod history;
pub mod http;
pub mod members;
pub mod oauth;
#[cfg(feature = "engines")]
pub mod python;
mod rules;
mod session;
mod source;
mod types;

use std::path::Path;
use std::time::Duration;

use contract::Value;
use jiff::Timestamp;

pub use address::{Address, Scope, variable};
pub use rules::{in_brackets, refusal, refuse_escaped_quotes};

use crate::{Dialect, Error, Extent, PastQuery, Row};
use catalog::{Catalog, Described};

/// What this program's queries are tagged with.
pub const TAG: &str = "countersign";

pub type Connected = Result<Box<dyn Client>, Fault>;

pub struct Warehouse {
    /// The type of its servers in a contract.
    pub kind: &'static str,
    pub prefix: &'static str,
    pub dialect: &'static dyn Dialect,
    /// Where a table is first looked for, if nothing names a schema.
    pub default_schema: Option<&'static str>,
    pub has_history: bool,
    /// `None` if the address is another platform's.
    pub parse: fn(&Path) -> Result<Option<Address>, Error>,
    /// The keys of a contract's server, but for the schema.
    pub location: fn(&Address) -> Vec<(&'static str, Value)>,
    /// What a contract's server calls the database and the schema.
    pub levels: [&'static str; 2],
    /// With the time limit of each query.
    pub connect: fn(&Address, Duration) -> Connected,
}

/// An open warehouse. Each query is tagged and limited in time, and heeds [`crate::running`].
pub trait Client {
    fn run(&mut self, sql: &str, max_rows: usize) -> Result<Vec<Row>, Fault>;

    /// What to send for a contract's own SQL, which has passed the guard. Fails if it could write.
    fn vet(&mut self, sql: &str) -> Result<String, Fault>;

    /// The tables and views with their columns. The schema and the name match in any letter case.
    fn tables(&mut self, scope: &Scope, name: Option<&str>) -> Result<Catalog, Fault>;

    /// Adds what only an import needs: comments, keys, tags and the queries of views.
    fn describe(&mut self, scope: &Scope, catalog: &mut Catalog) -> Result<(), Fault>;

    /// Others' queries that succeeded. An error is shown as a gap.
    fn history(
        &mut self,
        since: Timestamp,
        each: &mut dyn FnMut(PastQuery),
    ) -> Result<Extent, Fault>;

    /// When its rows last changed, if the platform's metadata says so exactly.
    fn last_change(&mut self, table: &Described) -> Result<Option<Timestamp>, Fault>;

    /// Whether the platform says that a policy filters its rows. Reads no row. `place` is its
    /// database, schema and name, and `sql` the same in quotes.
    fn has_row_policy(&mut self, place: [&str; 3], sql: &str) -> Result<bool, Fault>;
}

/// Why a query gave no answer.
#[derive(Clone)]
pub enum Fault {
    /// The query was refused before it read a row.
    Query(String),
    /// It failed while it read, so the message may quote a row.
    Row {
        code: String,
        message: String,
    },
    /// It was killed, or lacks a right or a resource.
    Stopped(String),
    Timeout,
    /// No later query would fare better.
    Unreachable(String),
    /// The user must say or install more.
    Unclear(Error),
}

impl Fault {
    pub fn unclear(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Unclear(Error::unclear(message, hint))
    }
}

/// For a part of the catalog that needs a right of its own, or that older versions lack.
pub fn if_allowed(rows: Result<Vec<Row>, Fault>) -> Result<Vec<Row>, Fault> {
    match rows {
        Err(Fault::Query(_)) => Ok(Vec::new()),
        other => other,
    }
}

/// Whether the plan of a scan has this mark. A plan needs no right but that to read the table.
pub fn plan_shows(client: &mut dyn Client, table: &str, mark: &str) -> Result<bool, Fault> {
    let plan = client.run(&format!("EXPLAIN SELECT * FROM {table}"), usize::MAX)?;
    Ok(plan
        .iter()
        .flatten()
        .flatten()
        .any(|own| own.contains(mark)))
}

/// The first cells of a row, with null as the empty text.
pub fn cells<const N: usize>(row: &Row) -> [&str; N] {
    std::array::from_fn(|at| row.get(at).and_then(Option::as_deref).unwrap_or(""))
}

/// `None` for the empty text.
pub fn given(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// ` AND lower(column) = 'name'` for each name that is given.
pub fn named(dialect: &dyn Dialect, columns: &[(&str, Option<&str>)]) -> String {
    let condition = |(column, name): &(&str, Option<&str>)| {
        let name = dialect.string(&(*name)?.to_lowercase());
        Some(format!(" AND lower({column}) = {name}"))
    };
    columns.iter().filter_map(condition).collect()
}
