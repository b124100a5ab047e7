//! BigQuery, by its REST API.

mod api;
mod client;
mod credentials;
mod dialect;
mod schema;

use std::path::Path;

use crate::warehouse::{Address, Warehouse};
use crate::{Error, Platform};

const SETTINGS: &str = "key_file token billing_project location max_bytes_billed endpoint ca history_days sees_all_rows";

pub const PLATFORM: &dyn Platform = &&Warehouse {
    kind: "bigquery",
    prefix: "bigquery://",
    dialect: &dialect::GoogleSql,
    default_schema: None,
    has_history: true,
    parse,
    location: |_| Vec::new(),
    levels: ["project", "dataset"],
    connect: api::connect,
};

/// It is `bigquery://PROJECT/DATASET`, so each part stands one step earlier than elsewhere.
fn parse(written: &Path) -> Result<Option<Address>, Error> {
    let Some(mut address) = Address::parse(written, "bigquery", SETTINGS)? else {
        return Ok(None);
    };
    if address.scope.schema.is_some() {
        return Err(Error::unclear(
            format!("`{}` has more than a project and a dataset", address.shown),
            "write bigquery://PROJECT/DATASET",
        ));
    }
    let project = crate::driver::decoded(&address.host);
    address.scope.schema = address.scope.database.replace(project);
    Ok(Some(address))
}
