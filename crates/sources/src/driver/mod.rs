//! What the platforms that sqlx reaches have in common.

pub mod ddl;
pub mod inspection;
mod interruption;
mod session;
mod tables;
mod url;

use std::fmt;
use std::time::Duration;

use contract::quantity::format_duration;
use sqlx::error::DatabaseError;

pub use self::interruption::Cancelling;
pub use self::session::{Session, in_transaction, millis};
pub use self::url::{DatabaseUrl, decoded};
use crate::{Dialect, Error, QueryError, Row, Storage, cause};

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// A connection that can only read, and only for so long.
pub trait Driver: Sized + 'static {
    const DIALECT: &'static dyn Dialect;
    /// Whether a database has schemas within it.
    const HAS_SCHEMAS: bool;

    /// `has_begun` is set once the server has accepted the query, from when on an error may quote
    /// a row.
    async fn read(
        &mut self,
        sql: &str,
        max_rows: usize,
        has_begun: &mut bool,
    ) -> Result<Vec<Row>, sqlx::Error>;

    /// Ends this connection's query from outside it. Nothing happens until it is awaited.
    fn canceller(&self) -> Cancelling;

    fn classify(error: &dyn DatabaseError) -> Refusal;

    /// Gives the schema, the table, the column, its type as written and its base type, for the
    /// tables of this name in any letter case. A sixth value may be the paths to its members, as
    /// `Members::of_paths` reads them. The arguments are quoted.
    fn columns_query(schema: Option<&str>, name: &str) -> String;

    /// `base_type` is in lower case.
    fn storage(base_type: &str) -> Storage;

    /// Fails if the address is to blame for a table that was not found.
    fn check_address(session: &mut Session<Self>) -> Result<(), QueryError>;
}

/// Why a server refused a query.
pub enum Refusal {
    Timeout,
    /// The user sees only some of the rows. With what to do about it.
    HiddenRows(&'static str),
    /// Its message is about the server, and quotes no row.
    Server,
    Query,
}

/// Whether a standard SQLSTATE is about the connection, the transaction or the server's resources.
pub fn is_server_state(error: &dyn DatabaseError) -> bool {
    let code = error.code().unwrap_or_default();
    let classes = ["08", "25", "40", "53", "57"];
    classes.iter().any(|class| code.starts_with(class))
}

pub async fn within<T>(
    timeout: Duration,
    work: impl Future<Output = Result<T, sqlx::Error>>,
) -> Result<T, sqlx::Error> {
    let silent =
        |_| std::io::Error::other(format!("no answer within {}", format_duration(timeout)));
    tokio::time::timeout(timeout, work).await.map_err(silent)?
}

fn unreachable(database: &dyn fmt::Display, error: &sqlx::Error) -> Error {
    let why = match error {
        sqlx::Error::Io(error) => cause(error),
        sqlx::Error::Database(error) => error.message().to_owned(),
        error => cause(error),
    };
    Error::Unreachable(cannot_read(database, &why))
}

pub fn cannot_read(database: &dyn fmt::Display, why: &str) -> String {
    format!("cannot read the database `{database}`: {why}")
}
