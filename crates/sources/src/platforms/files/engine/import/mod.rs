//! The schemas of files and tables, as DDL.

mod personal;
mod profile;
mod tables;

use std::collections::HashMap;
use std::fmt;

use contract::{Contract, LogicalType, Server, Value};
use datafusion::prelude::SessionContext;

use super::arrow_types::attribute;
use super::lake::RUNTIME;
use super::location::{Assigned, FileSet};
use super::store::Store;
use super::{RestCatalog, parquet};
use crate::platforms::files::{Dataset, Reading, scheme};
use crate::warehouse::catalog::{Attribute, Catalog, Described};
use crate::{Database, Error, FileFormat, Options, Usage, cause};
use profile::Scanner;
use tables::Found;

struct Schema {
    shown: String,
    name: String,
    ddl: String,
    /// That of all the tables, and that of each.
    servers: (Server, HashMap<String, Server>),
}

pub fn open(location: &str, reading: Reading) -> Result<Option<Dataset>, Error> {
    let options = Options {
        encoding: reading.encoding,
        store_settings: crate::store_settings(),
        ..Options::default()
    };
    let catalog = RestCatalog::parse(location)?;
    let (store, shown, name, found) = match &catalog {
        Some(catalog) => {
            let found = catalog
                .tables(&options)?
                .into_iter()
                .map(Found::table)
                .collect();
            (
                Store::Disk,
                catalog.shown().to_owned(),
                catalog.name(),
                found,
            )
        }
        None => {
            let (store, path) = Store::of(location, &options.store_settings, RUNTIME.handle())?;
            let Some(found) = tables::find(&store, &path, &options, reading.guesses_types)? else {
                return Ok(None);
            };
            let (shown, name) = (store.name(&path), tables::name_of_folder(&store, &path));
            (store, shown, name, found)
        }
    };
    let server = |place: &str, format: &str| match &catalog {
        Some(catalog) => catalog.server(),
        None => server_at(place, format),
    };
    let first = found.first().map(|own| server(&shown, own.format));
    let none = || {
        Error::Unreachable(format!(
            "there is no Parquet or CSV file, nor a table, at `{shown}`"
        ))
    };
    let mut servers = (first.ok_or_else(none)?, HashMap::new());
    let is_lake = found
        .iter()
        .any(|own| matches!(own.data, Assigned::Table(_)));
    let is_one_table = match (&catalog, &found[..]) {
        (Some(catalog), _) => catalog.names_a_table(),
        (None, [only]) => only.place.trim_end_matches('/') == shown.trim_end_matches('/'),
        (None, _) => false,
    };
    let (mut described, mut scanners) = (Catalog::default(), HashMap::new());
    for table in found {
        let mut scanner = Scanner::new(&store, &table.name, &table.data, &options);
        let own = match &table.data {
            Assigned::Table(table) => table.describe()?,
            Assigned::Files(set) if set.format == FileFormat::Parquet => of_parquet(&store, set)?,
            _ => of_columns(scanner.guess_types(&table.place)?.into_iter().map(guessed)),
        };
        servers
            .1
            .insert(table.name.clone(), server(&table.place, table.format));
        described
            .0
            .insert(("public".into(), table.name.clone()), own);
        scanners.insert(table.name, scanner);
    }
    let ddl = described.ddl();
    Ok(Some(Dataset {
        schema: Box::new(Schema {
            shown,
            name,
            ddl,
            servers,
        }),
        profiler: Box::new(move |name| scanners.get(name).map(Scanner::profile).transpose()),
        is_lake,
        is_one_table,
    }))
}

fn of_columns(columns: impl Iterator<Item = Attribute>) -> Described {
    Described {
        columns: columns.collect(),
        ..Described::default()
    }
}

fn of_parquet(store: &Store, set: &FileSet) -> Result<Described, Error> {
    let context = SessionContext::new();
    store.register(&context);
    let (table, _) = RUNTIME
        .block_on(parquet::open(&context, store, set))
        .map_err(|error| {
            Error::Unreachable(format!(
                "cannot read `{}`: {}",
                set.name,
                cause(error.find_root())
            ))
        })?;
    Ok(of_columns(
        table.schema().fields().iter().map(|own| attribute(own)),
    ))
}

fn guessed((name, kind): (String, LogicalType)) -> Attribute {
    let kind = match kind {
        LogicalType::Integer => "bigint",
        LogicalType::Number => "double",
        LogicalType::Boolean => "boolean",
        LogicalType::Date => "date",
        LogicalType::Timestamp => "timestamp",
        LogicalType::Time => "time",
        _ => "string",
    };
    Attribute::new(&name, kind)
}

fn server_at(place: &str, format: &str) -> Server {
    let (kind, key) = match scheme(place) {
        None => ("local", "path"),
        Some("s3") => ("s3", "location"),
        Some("gs") => ("gcs", "location"),
        Some(_) => ("azure", "location"),
    };
    Server {
        name: "source".into(),
        kind: kind.into(),
        location: vec![
            (key.into(), Value::Text(place.into())),
            ("format".into(), Value::Text(format.into())),
        ],
        ..Server::default()
    }
}

impl Database for Schema {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn ddl(&self) -> Result<String, Error> {
        Ok(self.ddl.clone())
    }

    fn record_in(&self, contract: &mut Contract) {
        let (of_all, of_each) = &self.servers;
        let own = match &contract.objects[..] {
            [only] => of_each.get(&only.name),
            _ => None,
        };
        contract.servers.push(own.unwrap_or(of_all).clone());
    }

    fn usage(&self) -> Result<Box<dyn Usage>, Error> {
        Err(Error::Unreachable(format!(
            "`{self}` does not know who reads it"
        )))
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}
