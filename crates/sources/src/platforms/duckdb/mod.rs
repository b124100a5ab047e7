//! DuckDB, through the ADBC driver that its own library is, or else through its Python package.

#[cfg(feature = "engines")]
mod client;
mod dialect;
#[cfg(feature = "engines")]
mod in_python;

use std::io::Read;
use std::path::Path;

use crate::driver::decoded;
use crate::warehouse::{Address, Warehouse};
use crate::{Error, Platform};

pub const PLATFORM: &dyn Platform = &&Warehouse {
    kind: "duckdb",
    prefix: "duckdb:",
    dialect: &dialect::DuckDbSql,
    default_schema: Some("main"),
    has_history: false,
    parse,
    location: |_| Vec::new(),
    levels: ["database", "schema"],
    #[cfg(feature = "engines")]
    connect: client::connect,
    #[cfg(not(feature = "engines"))]
    connect: |_, _| Err(super::missing_engine::MissingEngine("DuckDB").fault()),
};

/// A file that is a DuckDB database needs no `duckdb:`.
fn parse(written: &Path) -> Result<Option<Address>, Error> {
    let text = written.to_str().unwrap_or("");
    let (path, query) = match text.trim_start_matches("jdbc:").strip_prefix("duckdb:") {
        Some(rest) => {
            let rest = rest.strip_prefix("//").unwrap_or(rest);
            let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
            (decoded(path), query)
        }
        None if is_duckdb_file(written) => (text.to_owned(), ""),
        None => return Ok(None),
    };
    let mut address = Address::with_settings("duckdb", query, "schema external_access driver")?;
    address.scope.schema = address.in_url("schema");
    address.scope.database = Some(path.clone());
    address.shown = path;
    Ok(Some(address))
}

/// Only a regular file is looked into, since reading from a pipe would use its bytes up.
fn is_duckdb_file(path: &Path) -> bool {
    let mut header = [0; 20];
    path.is_file()
        && std::fs::File::open(path)
            .and_then(|mut file| file.read_exact(&mut header))
            .is_ok()
        // A checksum, the mark, and a version in eight bytes, which no text ends like.
        && header[8..12] == *b"DUCK"
        && header[16..] == [0; 4]
}
