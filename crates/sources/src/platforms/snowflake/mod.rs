//! Snowflake, through its ADBC driver.

#[cfg(feature = "engines")]
mod client;
mod dialect;
#[cfg(feature = "engines")]
mod sign_in;

use contract::Value;

use crate::Platform;
use crate::warehouse::{Address, Warehouse};

const SETTINGS: &str = "user password warehouse role authenticator token private_key_file \
    private_key_path private_key_passphrase identity_provider host port protocol driver history_days sees_all_rows";

pub const PLATFORM: &dyn Platform = &&Warehouse {
    kind: "snowflake",
    prefix: "snowflake://",
    dialect: &dialect::SnowflakeSql,
    default_schema: Some("PUBLIC"),
    has_history: true,
    parse: |address| Address::parse(address, "snowflake", SETTINGS),
    location: |address| vec![("account", Value::Text(account(address).into()))],
    levels: ["database", "schema"],
    #[cfg(feature = "engines")]
    connect: sign_in::connect,
    #[cfg(not(feature = "engines"))]
    connect: |_, _| Err(super::missing_engine::MissingEngine("Snowflake").fault()),
};

/// The URL may have the account, or its whole host.
fn account(address: &Address) -> &str {
    address
        .host
        .split(".snowflakecomputing.")
        .next()
        .unwrap_or_default()
}
