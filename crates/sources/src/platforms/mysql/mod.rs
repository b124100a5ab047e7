//! MySQL and MariaDB.

mod connection;
mod dialect;
mod digest;
mod schema;
mod usage;

use std::fmt;
use std::path::Path;

use contract::Contract;
use contract::address::Place;

use crate::driver::inspection::{INSPECTION_TIMEOUT, Inspection};
use crate::driver::{DatabaseUrl, Session, cannot_read, ddl};
use crate::{Data, Database, Error, Origin, Platform, Request, Source, Usage};
use connection::MySqlDriver;

pub const PLATFORM: &dyn Platform = &MySql;

const NAME_A_DATABASE: &str = "end it with one, as in mysql://reader@localhost/shop";

struct MySql;

impl Platform for MySql {
    fn parse(&self, address: &Path) -> Result<Option<Box<dyn Source>>, Error> {
        let url = DatabaseUrl::parse(address, &["mysql", "mariadb"])?;
        Ok(url.map(|url| Box::new(MySqlDatabase { url }) as Box<dyn Source>))
    }

    fn of_contract(&self, _: &Contract, _: &Origin) -> Option<Box<dyn Source>> {
        None
    }

    fn database_prefix(&self) -> Option<&'static str> {
        Some("mysql://")
    }
}

struct MySqlDatabase {
    url: DatabaseUrl,
}

impl Source for MySqlDatabase {
    fn into_database(self: Box<Self>) -> Option<Box<dyn Database>> {
        Some(self)
    }

    fn locate(&mut self, _: &Contract, _: &[String], origin: &mut Origin) -> Result<(), Error> {
        origin.place = Place::from_url(self.url.0.as_str());
        Ok(())
    }

    fn has_other_tables(&self) -> bool {
        true
    }

    fn open(&self, request: &Request) -> Result<Data, Error> {
        let connecting = MySqlDriver::connect(&self.url.0, request.options.timeout);
        Session::open(self, None, request, connecting)
    }
}

impl Database for MySqlDatabase {
    fn name(&self) -> String {
        self.url.database()
    }

    fn ddl(&self) -> Result<String, Error> {
        if self.name().is_empty() {
            let message = cannot_read(self, "the URL names no database");
            return Err(Error::unclear(message, NAME_A_DATABASE));
        }
        ddl::collect(self, schema::statements(&self.url.0))
    }

    fn usage(&self) -> Result<Box<dyn Usage>, Error> {
        let place = Place::from_url(self.url.0.as_str());
        let connecting = MySqlDriver::connect(&self.url.0, INSPECTION_TIMEOUT);
        Ok(Box::new(Inspection::open(self, place, connecting)?))
    }

    fn record_in(&self, contract: &mut Contract) {
        contract.servers.push(self.url.server(3306, self.name()));
    }
}

impl fmt::Display for MySqlDatabase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.url.fmt(f)
    }
}
