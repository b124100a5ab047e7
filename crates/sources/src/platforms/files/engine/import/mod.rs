//! The schemas of files and tables, as DDL.

mod header;
mod names;
mod personal;
mod profile;
mod tables;

use std::collections::HashMap;
use std::fmt;

use contract::{Contract, LogicalType, Server, Value};
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::prelude::SessionContext;

use super::lake::RUNTIME;
use super::location::{Assigned, FileSet, as_folder};
use super::store::Store;
use super::{RestCatalog, parquet};
use crate::platforms::files::{Dataset, Reading, scheme};
use crate::warehouse::catalog::{Attribute, Catalog, Described};
use crate::{Database, Error, FileFormat, Options, Usage};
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
    let mut notes = Vec::new();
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
            let Some(mut found) = tables::find(&store, &path, &options, reading.guesses_types)?
            else {
                return Ok(None);
            };
            // A folder's tables go by their names alone, so that a new column regroups nothing.
            if found.len() > 1
                && let Some(one) = tables::as_one(&store, &path, &found, &options)
            {
                if path.contains(['*', '?', '[', '{']) {
                    notes.push("the files have most of their columns in common, so they are read as one table; pass their folder for a table of each".into());
                    found = vec![one];
                } else {
                    notes.push(format!(
                        "each file is read as a table, though they have most of their columns in common; for one table, pass a glob such as '{}*.{}'",
                        as_folder(&store.name(&path)), one.format
                    ));
                }
            }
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
            Assigned::Table(own) => {
                own.describe(|schema| names::columns(&table.name, schema, &mut notes))?
            }
            Assigned::Files(set) if set.format == FileFormat::Parquet => {
                let schema = of_parquet(&store, set)?;
                of_columns(names::columns(&table.name, &schema, &mut notes))
            }
            Assigned::Files(set) => {
                let header = header::names(&store, set, &options, reading.header_line)?;
                let columns = scanner.guess_types(header, &mut notes)?;
                of_columns(columns.into_iter().map(guessed).collect())
            }
            Assigned::Missing(_) | Assigned::Unreadable(_) => unreachable!("it was found"),
        };
        servers
            .1
            .insert(table.name.clone(), server(&table.place, table.format));
        described
            .0
            .insert(("public".into(), table.name.clone()), own);
        scanners.insert(table.name, scanner);
    }
    let remarks = options.remarks.take().into_iter();
    notes.extend(remarks.filter_map(|(table, remark)| remark.note(&table)));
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
        notes,
    }))
}

fn of_columns(columns: Vec<Attribute>) -> Described {
    Described {
        columns,
        ..Described::default()
    }
}

fn of_parquet(store: &Store, set: &FileSet) -> Result<SchemaRef, Error> {
    let context = SessionContext::new();
    store.register(&context);
    let (table, _) = RUNTIME.block_on(parquet::open(&context, store, set))?;
    Ok(table.schema())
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
