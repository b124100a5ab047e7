//! Where Soda finds a dataset, and how names are spelled there.

use contract::address::{Place, may_hold};
use contract::{Contract, Object};
use serde_json::json;

use super::is_nameable;
use crate::export::names::is_identifier;
use crate::export::rules::table_path;
use crate::import::json::Json;
use crate::import::notes::Notes;

const UNPLACED: &str =
    "no server says where these are, so give Soda `--set` for each variable that has no default";

/// The contract's first production server gives the defaults of Soda's variables.
pub(super) struct Site {
    /// Empty if it is not known.
    pub(super) platform: String,
    server: Option<String>,
    database: Option<String>,
    schema: Option<String>,
}

impl Site {
    pub(super) fn of(contract: &Contract, object: &Object, notes: &mut Notes) -> Self {
        let servers = contract.servers.iter().filter(|server| {
            may_hold(contract, server, object) && !Place::of_server(server).holds_files()
        });
        let server = servers.min_by_key(|server| !server.is_production());
        let place = server.map(Place::of_server).unwrap_or_default();
        let platform = place.platform.unwrap_or_default();
        let path = table_path(object);
        let mut stated = path.iter().rev().skip(1).map(|part| (*part).to_owned());
        let usual = match platform.as_str() {
            "postgres" | "redshift" | "snowflake" => Some("public"),
            "duckdb" => Some("main"),
            "sqlserver" => Some("dbo"),
            _ => None,
        };
        let is_usable =
            |name: &String| !name.is_empty() && is_nameable(name) && !name.contains('/');
        let site = Self {
            schema: (stated.next().or(place.schema).or(usual.map(str::to_owned))).filter(is_usable),
            database: stated.next().or(place.database).filter(is_usable),
            server: server.map(|server| server.name.clone()).filter(is_usable),
            platform,
        };
        if site.server.is_none() || site.schema.is_none() || site.prefix("").is_none() {
            notes.add(UNPLACED, &object.name);
        }
        site
    }

    /// What stands between the data source and the table. DuckDB has no database there.
    fn prefix(&self, schema: &str) -> Option<String> {
        match self.platform.as_str() {
            "duckdb" => Some(schema.to_owned()),
            _ => Some(format!("{}/{schema}", self.name(self.database.as_ref()?))),
        }
    }

    pub(super) fn variables(&self) -> Json {
        let variable =
            |default: Option<String>| default.map_or(Json::Null, |own| json!({"default": own}));
        json!({
            "DATA_SOURCE": variable(self.server.clone()),
            "SCHEMA": variable(self.schema.as_deref().map(|schema| self.name(schema))),
            "PREFIX": variable(self.prefix("${var.SCHEMA}")),
        })
    }

    /// The schema of another object, if it states one that is not this one.
    pub(super) fn other_schema<'a>(&self, object: &'a Object) -> Option<&'a str> {
        let stated = table_path(object).into_iter().rev().nth(1);
        stated.filter(|schema| self.schema.as_deref() != Some(schema))
    }

    pub(super) fn dataset(&self, schema: Option<&str>, table: &str) -> String {
        let prefix = schema.map(|schema| self.name(schema));
        let prefix = prefix.map(|schema| self.prefix(&schema).unwrap_or(schema));
        let prefix = prefix.as_deref().unwrap_or("${var.PREFIX}");
        format!("${{var.DATA_SOURCE}}/{prefix}/{}", self.name(table))
    }

    /// A table in SQL.
    pub(super) fn table(&self, schema: Option<&str>, table: &str) -> String {
        let schema = self.quoted(schema.unwrap_or("${var.SCHEMA}"));
        format!("{schema}.{}", self.quoted(table))
    }

    /// Soda quotes every name, and Snowflake keeps a plain one in capitals.
    pub(super) fn name(&self, name: &str) -> String {
        match self.platform == "snowflake" && is_identifier(name) && name == name.to_lowercase() {
            true => name.to_uppercase(),
            false => name.to_owned(),
        }
    }

    pub(super) fn quoted(&self, name: &str) -> String {
        let name = self.name(name);
        match self.platform.as_str() {
            "bigquery" | "databricks" | "mysql" | "hive" => format!("`{name}`"),
            "sqlserver" => format!("[{name}]"),
            _ => format!("\"{name}\""),
        }
    }

    /// The time so many seconds before now, in SQL.
    pub(super) fn ago(&self, seconds: u64) -> String {
        match self.platform.as_str() {
            "sqlserver" => format!("DATEADD(second, -{seconds}, SYSUTCDATETIME())"),
            "bigquery" => format!("CURRENT_TIMESTAMP() - INTERVAL {seconds} SECOND"),
            "snowflake" | "redshift" => format!("CURRENT_TIMESTAMP - INTERVAL '{seconds} seconds'"),
            _ => format!("CURRENT_TIMESTAMP - INTERVAL '{seconds}' SECOND"),
        }
    }
}
