//! SQLite.

mod connection;
mod dialect;
mod schema;
mod usage;

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use contract::address::Place;
use contract::{Contract, Server, Value};

use crate::driver::inspection::{INSPECTION_TIMEOUT, Inspection};
use crate::driver::{Session, ddl, decoded};
use crate::{Data, Database, Error, Origin, Platform, Request, Source, Usage};
use connection::SqliteDriver;

pub const PLATFORM: &dyn Platform = &Sqlite;

struct Sqlite;

impl Platform for Sqlite {
    /// A file that is a SQLite database needs no `sqlite:`.
    fn parse(&self, address: &Path) -> Result<Option<Box<dyn Source>>, Error> {
        let text = address.to_str().unwrap_or("");
        let path = match text.trim_start_matches("jdbc:").strip_prefix("sqlite:") {
            Some(rest) => {
                let rest = rest.strip_prefix("//").unwrap_or(rest);
                decoded(rest.split('?').next().unwrap_or("")).into()
            }
            None if is_sqlite_file(address) => address.to_owned(),
            None => return Ok(None),
        };
        Ok(Some(Box::new(SqliteDatabase { path })))
    }

    fn of_contract(&self, _: &Contract, _: &Origin) -> Option<Box<dyn Source>> {
        None
    }

    fn database_prefix(&self) -> Option<&'static str> {
        Some("sqlite:")
    }
}

/// Only a regular file is looked into, since reading from a pipe would use its bytes up.
fn is_sqlite_file(path: &Path) -> bool {
    let mut header = [0; 16];
    path.is_file()
        && std::fs::File::open(path)
            .and_then(|mut file| file.read_exact(&mut header))
            .is_ok()
        && header == *b"SQLite format 3\0"
}

struct SqliteDatabase {
    path: PathBuf,
}

impl Source for SqliteDatabase {
    fn into_database(self: Box<Self>) -> Option<Box<dyn Database>> {
        Some(self)
    }

    fn locate(
        &mut self,
        contract: &Contract,
        _: &[String],
        origin: &mut Origin,
    ) -> Result<(), Error> {
        origin.place = Place::on("file");
        origin.set_database_file(contract, &["local", "sqlite", "custom"], &self.path);
        Ok(())
    }

    fn has_other_tables(&self) -> bool {
        true
    }

    fn open(&self, request: &Request) -> Result<Data, Error> {
        let connecting = SqliteDriver::connect(&self.path, request.options.timeout);
        Session::open(self, None, request, connecting)
    }
}

impl Database for SqliteDatabase {
    fn name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    fn ddl(&self) -> Result<String, Error> {
        ddl::collect(self, schema::statements(&self.path))
    }

    fn usage(&self) -> Result<Box<dyn Usage>, Error> {
        let path = std::path::absolute(&self.path).unwrap_or_else(|_| self.path.clone());
        let place = Place::of_server(&server_at(path.display().to_string()));
        let connecting = SqliteDriver::connect(&self.path, INSPECTION_TIMEOUT);
        Ok(Box::new(Inspection::open(self, place, connecting)?))
    }

    fn record_in(&self, contract: &mut Contract) {
        contract.servers.push(server_at(self.to_string()));
    }
}

fn server_at(path: String) -> Server {
    Server {
        name: "source".into(),
        kind: "local".into(),
        location: vec![
            ("path".into(), Value::Text(path)),
            ("format".into(), Value::Text("sqlite".into())),
        ],
        ..Server::default()
    }
}

impl fmt::Display for SqliteDatabase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}
