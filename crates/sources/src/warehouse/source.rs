//! A warehouse at an address.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use contract::address::{Place, servers_at};
use contract::{Contract, Object, Server, Value};

use super::session::Session;
use super::{Address, Warehouse};
use crate::driver::cannot_read;
use crate::driver::inspection::INSPECTION_TIMEOUT;
use crate::origin::shared_setting;
use crate::{Data, Database, Error, Origin, Platform, Request, Source, Usage};

#[derive(Clone)]
pub struct Located {
    pub warehouse: &'static Warehouse,
    pub address: Address,
    /// A name such as `prod.sales.orders` is about production. Elsewhere the address comes first.
    pub is_production: bool,
}

impl Platform for &'static Warehouse {
    fn parse(&self, address: &Path) -> Result<Option<Box<dyn Source>>, Error> {
        Ok((self.parse)(address)?.map(|address| {
            Box::new(Located {
                warehouse: self,
                address,
                is_production: true,
            }) as Box<dyn Source>
        }))
    }

    fn of_contract(&self, _: &Contract, _: &Origin) -> Option<Box<dyn Source>> {
        None
    }

    fn database_prefix(&self) -> Option<&'static str> {
        Some(self.prefix)
    }
}

impl Located {
    fn server(&self, schema: Option<&str>) -> Server {
        let mut location = (self.warehouse.location)(&self.address);
        let parts = [self.address.scope.database.as_deref(), schema];
        for (key, part) in self.warehouse.levels.into_iter().zip(parts) {
            location.extend(part.map(|part| (key, Value::Text(part.into()))));
        }
        Server {
            name: "source".into(),
            kind: self.warehouse.kind.into(),
            location: Vec::from_iter(location.into_iter().map(|(key, value)| (key.into(), value))),
            ..Server::default()
        }
    }

    pub fn place(&self, schema: Option<&str>) -> Place {
        Place::of_server(&self.server(schema))
    }

    fn is_file(&self) -> bool {
        self.warehouse.kind == "duckdb"
    }

    fn connect(&self, timeout: Duration) -> Result<Session, Error> {
        Session::open(self.clone(), timeout)
    }
}

impl Source for Located {
    fn into_database(self: Box<Self>) -> Option<Box<dyn Database>> {
        Some(self)
    }

    fn locate(
        &mut self,
        contract: &Contract,
        _: &[String],
        origin: &mut Origin,
    ) -> Result<(), Error> {
        let Warehouse { kind, levels, .. } = *self.warehouse;
        origin.place = self.place(self.address.scope.schema.as_deref());
        match self.is_file() {
            true => origin.set_database_file(
                contract,
                &[kind, "custom"],
                Path::new(&self.address.shown),
            ),
            false => origin.choose_server(contract, kind, |_| false),
        }
        let servers = origin.candidates(contract, kind);
        let is_elsewhere = origin.server.is_none()
            && !servers.is_empty()
            && servers_at(contract, &origin.place).is_empty();
        self.is_production = !is_elsewhere && servers.iter().all(|own| own.is_production());
        let scope = &mut self.address.scope;
        for (part, key) in [&mut scope.database, &mut scope.schema]
            .into_iter()
            .zip(levels)
        {
            if part.is_none() {
                *part = shared_setting(&servers, key)?;
            }
        }
        if !self.is_file() {
            origin.place.database = self.place(None).database;
        }
        Ok(())
    }

    fn has_other_tables(&self) -> bool {
        true
    }

    fn open(&self, request: &Request) -> Result<Data, Error> {
        let session = self.connect(request.options.timeout)?;
        let session = session.noting_policies(&request.options.remarks)?;
        Ok(Data::Tables(Box::new(session)))
    }
}

impl Database for Located {
    fn name(&self) -> String {
        let name = self.address.scope.schema.clone();
        (name.or(self.place(None).database)).unwrap_or_else(|| self.warehouse.kind.into())
    }

    fn ddl(&self) -> Result<String, Error> {
        let catalog = self.connect(INSPECTION_TIMEOUT)?.catalog()?;
        if catalog.0.is_empty() {
            let why = "it has no tables, or this user can see none";
            return Err(Error::Unreachable(cannot_read(self, why)));
        }
        Ok(catalog.ddl())
    }

    fn record_in(&self, contract: &mut Contract) {
        let own = contract.objects.iter().find_map(|object| {
            let (schema, _) = object.physical_name.as_deref()?.split_once('.')?;
            Some(schema)
        });
        // An import leaves only a default schema out of a table's name.
        let is_in_default = contract
            .objects
            .iter()
            .any(|own| own.physical_name.is_none());
        let schema = (self.address.scope.schema.as_deref())
            .or(own.filter(|_| !is_in_default))
            .or(self.warehouse.default_schema)
            .unwrap_or("public");
        contract.servers.push(self.server(Some(schema)));
        let tables = contract.objects.iter_mut();
        tables.for_each(Object::record_column_order);
        for object in &mut contract.objects {
            let correct = |field| super::types::correct(field, self.warehouse.kind);
            object.fields.iter_mut().for_each(correct);
        }
    }

    fn usage(&self) -> Result<Box<dyn Usage>, Error> {
        Ok(Box::new(self.connect(INSPECTION_TIMEOUT)?))
    }
}

impl fmt::Display for Located {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.address.shown)
    }
}
