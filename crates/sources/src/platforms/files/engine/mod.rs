//! Files are scanned in this process, by DataFusion.

mod arrow_types;
mod bucket;
mod chunks;
mod connection;
mod count_true;
mod csv;
mod decoding;
mod dialect;
mod functions;
pub mod import;
mod json_functions;
mod json_lines;
mod lake;
mod location;
mod parquet;
mod parquet_schema;
mod repeats;
mod store;
mod text_table;

use contract::Contract;
use contract::address::{Place, server_named, servers_at};
use encoding_rs::Encoding;

use crate::origin::shared_setting;
use crate::{Data, Database, Error, Options, Origin, Request, Source};
pub use connection::FileConnection;
pub use lake::iceberg::rest::RestCatalog;

pub struct FileSource {
    location: String,
    /// What the contract's server states, or why that is unclear. The user's word comes first.
    encoding: Result<Option<&'static Encoding>, Error>,
}

impl FileSource {
    pub fn at(location: String) -> Self {
        Self {
            location,
            encoding: Ok(None),
        }
    }
}

impl Source for FileSource {
    fn into_database(self: Box<Self>) -> Option<Box<dyn Database>> {
        None
    }

    fn locate(
        &mut self,
        contract: &Contract,
        _: &[String],
        origin: &mut Origin,
    ) -> Result<(), Error> {
        match super::is_in_bucket(&self.location) {
            true => origin.place = Place::from_url(&self.location),
            false => origin.set_local_path(contract, &self.location),
        }
        self.encoding = stated_encoding(contract, origin);
        Ok(())
    }

    /// Only where the path says how they are named.
    fn has_other_tables(&self) -> bool {
        self.location.contains("{object}")
    }

    fn open(&self, request: &Request) -> Result<Data, Error> {
        let encoding = match request.options.encoding {
            Some(own) => Some(own),
            None => self.encoding.clone()?,
        };
        let options = &Options {
            encoding,
            ..request.options.clone()
        };
        let connection = FileConnection::new(
            &self.location,
            &Request {
                options,
                ..*request
            },
        )?;
        Ok(Data::Tables(Box::new(connection)))
    }
}

/// That of the server which the files are, else of the servers that they may be.
fn stated_encoding(
    contract: &Contract,
    origin: &Origin,
) -> Result<Option<&'static Encoding>, Error> {
    let servers = match &origin.server {
        Some(name) => Vec::from_iter(server_named(contract, name)),
        None => servers_at(contract, &origin.place),
    };
    let named = |name: String| {
        contract::encoding::named(&name).map_err(|why| {
            Error::unclear(
                why,
                "correct the server's `encoding`, or pass --encoding NAME",
            )
        })
    };
    shared_setting(&servers, "encoding")?.map(named).transpose()
}
