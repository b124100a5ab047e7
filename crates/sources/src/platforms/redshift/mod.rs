//! Redshift, which speaks an old version of PostgreSQL's protocol and little of its SQL.

mod client;
mod connection;
mod dialect;

use contract::Value;

use crate::Platform;
use crate::warehouse::{Address, Warehouse};

const SETTINGS: &str = "user password sslmode sslrootcert history_days sees_all_rows";
const PORT: u16 = 5439;

pub const PLATFORM: &dyn Platform = &&Warehouse {
    kind: "redshift",
    prefix: "redshift://",
    dialect: &dialect::RedshiftSql,
    default_schema: Some("public"),
    has_history: true,
    parse: |address| Address::parse(address, "redshift", SETTINGS),
    location: |address| vec![("host", Value::Text(address.host.clone()))],
    levels: ["database", "schema"],
    connect: connection::connect,
};
