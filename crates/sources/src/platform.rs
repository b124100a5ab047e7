//! What each platform provides.

use std::fmt;
use std::path::Path;

use contract::Contract;

use crate::{Data, Error, Origin, Request, Usage};

/// A kind of place for data, such as PostgreSQL.
pub trait Platform: Sync {
    /// `None` if the address is not one of this platform's. No error may quote a password.
    fn parse(&self, address: &Path) -> Result<Option<Box<dyn Source>>, Error>;

    /// The source that the contract's own servers name, where the user gave no address. The
    /// contract must not be able to choose where the user's credentials go.
    fn of_contract(&self, contract: &Contract, origin: &Origin) -> Option<Box<dyn Source>>;

    /// How the address of one of its databases begins, for a hint. `None` if it has none.
    fn database_prefix(&self) -> Option<&'static str>;
}

/// One database, topic or set of files.
pub trait Source: Sync {
    /// `None` if it does not state its schema.
    fn into_database(self: Box<Self>) -> Option<Box<dyn Database>>;

    /// Tells `origin` where the data is, and takes what the address leaves out, such as a schema,
    /// from the contract's server there. `objects` are those to check; empty means all.
    fn locate(
        &mut self,
        contract: &Contract,
        objects: &[String],
        origin: &mut Origin,
    ) -> Result<(), Error>;

    /// Whether another contract's table, to which a foreign key leads, may be looked for here.
    fn has_other_tables(&self) -> bool;

    fn open(&self, request: &Request) -> Result<Data, Error>;
}

/// A source that states its schema. It displays without the user and the password.
pub trait Database: fmt::Display + Send + Sync {
    /// What a contract of all its tables is named after.
    fn name(&self) -> String;

    /// Its tables and views as SQL, so that a database and its dump import alike. Reads no row.
    fn ddl(&self) -> Result<String, Error>;

    /// Adds to an imported contract what the DDL does not say, such as the server.
    fn record_in(&self, contract: &mut Contract);

    /// Connects, to tell who reads it.
    fn usage(&self) -> Result<Box<dyn Usage>, Error>;
}

/// The platforms to choose among. The first that knows an address has it.
#[derive(Clone, Copy)]
pub struct Platforms<'a>(pub &'a [&'a dyn Platform]);

impl Platforms<'_> {
    pub fn source(self, address: &Path) -> Result<Box<dyn Source>, Error> {
        for platform in self.0 {
            if let Some(source) = platform.parse(address)? {
                return Ok(source);
            }
        }
        Err(self.unknown(address))
    }

    /// `None` for a plain path that is no database.
    pub fn database(self, address: &Path) -> Result<Option<Box<dyn Database>>, Error> {
        match self.source(address)?.into_database() {
            None if address.to_string_lossy().contains("://") => Err(self.unknown(address)),
            database => Ok(database),
        }
    }

    /// See [`Platform::of_contract`].
    pub fn of_contract(self, contract: &Contract, origin: &Origin) -> Option<Box<dyn Source>> {
        let mut platforms = self.0.iter();
        platforms.find_map(|platform| platform.of_contract(contract, origin))
    }

    fn unknown(self, address: &Path) -> Error {
        let address = address.to_string_lossy();
        let scheme = address.split_once("://").map_or("", |(scheme, _)| scheme);
        let prefixes = self.0.iter().filter_map(|one| one.database_prefix());
        let mut known = Vec::from_iter(prefixes).join(", ");
        if let Some(comma) = known.rfind(',') {
            known.replace_range(comma..=comma, " and");
        }
        Error::unclear(
            format!(
                "cannot read from a `{}://` URL",
                scheme.trim_start_matches("jdbc:")
            ),
            format!("the databases are {known}; for anything else, save it as a file first"),
        )
    }
}
