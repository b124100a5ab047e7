//! PostgreSQL.

mod connection;
mod dialect;
mod pattern;
mod schema;
mod usage;

use std::fmt;
use std::path::Path;

use contract::address::Place;
use contract::{Contract, Object, Value};
use sqlx::postgres::PgConnectOptions;

use crate::driver::inspection::{INSPECTION_TIMEOUT, Inspection};
use crate::driver::{DatabaseUrl, Session, ddl, decoded};
use crate::origin::shared_setting;
use crate::{Data, Database, Error, Origin, Platform, Request, Source, Usage};
use connection::PostgresDriver;

pub const PLATFORM: &dyn Platform = &Postgres;

struct Postgres;

impl Platform for Postgres {
    fn parse(&self, address: &Path) -> Result<Option<Box<dyn Source>>, Error> {
        let url = DatabaseUrl::parse(address, &["postgres", "postgresql"])?;
        Ok(url.map(|url| Box::new(PostgresDatabase { url, schema: None }) as Box<dyn Source>))
    }

    fn of_contract(&self, _: &Contract, _: &Origin) -> Option<Box<dyn Source>> {
        None
    }

    fn database_prefix(&self) -> Option<&'static str> {
        Some("postgres://")
    }
}

struct PostgresDatabase {
    url: DatabaseUrl,
    /// That of tables whose name gives none.
    schema: Option<String>,
}

impl PostgresDatabase {
    /// As the driver reads it, since `PGHOST` or `?host=` may say what the URL leaves out.
    fn place(&self) -> Place {
        let url = &self.url.0;
        // A bare `/` in a password leaves the rest of it in the path, which must not be sent.
        let options = url.as_str().parse::<PgConnectOptions>().ok();
        let Some(options) = options.filter(|_| !url.path().contains('@')) else {
            return Place::from_url(url.as_str());
        };
        let is_local = options.get_socket().is_some() || options.get_host().starts_with('/');
        let host = if is_local {
            "localhost"
        } else {
            options.get_host()
        };
        Place {
            database: options.get_database().map(str::to_owned),
            ..Place::from_url(&format!("postgres://{host}:{}", options.get_port()))
        }
    }
}

impl Source for PostgresDatabase {
    fn into_database(self: Box<Self>) -> Option<Box<dyn Database>> {
        Some(self)
    }

    fn locate(
        &mut self,
        contract: &Contract,
        _: &[String],
        origin: &mut Origin,
    ) -> Result<(), Error> {
        origin.place = self.place();
        origin.choose_server(contract, "postgres", |_| false);
        self.schema = shared_setting(&origin.candidates(contract, "postgres"), "schema")?;
        Ok(())
    }

    fn has_other_tables(&self) -> bool {
        true
    }

    fn open(&self, request: &Request) -> Result<Data, Error> {
        let schema = self.schema.as_deref();
        let connecting = PostgresDriver::connect(&self.url.0, schema, request.options.timeout);
        Session::open(self, schema, request, connecting)
    }
}

impl Database for PostgresDatabase {
    fn name(&self) -> String {
        match self.url.0.path().len() {
            0 | 1 => decoded(self.url.0.username()),
            _ => self.url.database(),
        }
    }

    fn ddl(&self) -> Result<String, Error> {
        ddl::collect(self, schema::statements(&self.url.0))
    }

    fn usage(&self) -> Result<Box<dyn Usage>, Error> {
        let place = Place {
            database: self.place().database.or_else(|| Some(self.name())),
            ..self.place()
        };
        let connecting = async {
            let driver = PostgresDriver::connect(&self.url.0, None, INSPECTION_TIMEOUT).await?;
            Ok(driver.with_whole_names())
        };
        Ok(Box::new(Inspection::open(self, place, connecting)?))
    }

    fn record_in(&self, contract: &mut Contract) {
        let mut server = self.url.server(5432, self.name());
        let schema = shared_schema(contract).unwrap_or("public");
        (server.location).push(("schema".into(), Value::Text(schema.into())));
        contract.servers.push(server);
        let tables = contract.objects.iter_mut();
        tables.for_each(Object::record_column_order);
    }
}

impl fmt::Display for PostgresDatabase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.url.fmt(f)
    }
}

fn shared_schema(contract: &Contract) -> Option<&str> {
    let mut schemas = contract
        .objects
        .iter()
        .map(|object| Some(object.physical_name.as_deref()?.split_once('.')?.0));
    let first = schemas.next()?;
    first.filter(|_| schemas.all(|schema| schema == first))
}
