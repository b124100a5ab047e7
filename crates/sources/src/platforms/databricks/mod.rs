//! A SQL warehouse of Databricks, by its statement API, and Unity Catalog.

mod api;
mod client;
mod credentials;
mod dialect;

use std::path::Path;

use contract::Value;

use crate::warehouse::{Address, Warehouse};
use crate::{Error, Platform};

const SETTINGS: &str = "warehouse_id http_path catalog schema token client_id client_secret tls ca history_days sees_all_rows";

pub const PLATFORM: &dyn Platform = &&Warehouse {
    kind: "databricks",
    prefix: "databricks://",
    dialect: &dialect::SparkSql,
    default_schema: Some("default"),
    has_history: true,
    parse,
    location: |address| vec![("host", Value::Text(address.host.clone()))],
    levels: ["catalog", "schema"],
    connect: api::connect,
};

/// SQLAlchemy's URL has the catalog and the schema among its settings.
fn parse(written: &Path) -> Result<Option<Address>, Error> {
    Ok(
        Address::parse(written, "databricks", SETTINGS)?.map(|mut address| {
            address.scope.database = address.scope.database.take().or(address.in_url("catalog"));
            address.scope.schema = address.scope.schema.take().or(address.in_url("schema"));
            address
        }),
    )
}
