//! The driver's options, from the settings that Snowflake's own clients have.

use std::time::Duration;

use adbc_core::error::Error;

use super::client::{Snowflake, name};
use crate::warehouse::adbc::{Adbc, Package};
use crate::warehouse::http::read_file;
use crate::warehouse::{Address, Connected, Fault, TAG};

const DRIVER: Package = Package {
    name: "snowflake",
    library: "adbc_driver_snowflake",
    python: Some("adbc_driver_snowflake"),
    entrypoint: "AdbcDriverInit",
    wheel: "adbc-driver-snowflake",
    install: "pip install adbc-driver-snowflake",
};
/// The longest limit that it takes, in seconds.
const WEEK: u64 = 604_800;

pub fn connect(address: &Address, timeout: Duration) -> Connected {
    let setting = |key| address.setting(key);
    let key_file = setting("private_key_file").or_else(|| setting("private_key_path"));
    let key = setting("private_key")
        .map(Ok)
        .or_else(|| Some(read_file(&key_file?)))
        .transpose()?;
    let authenticator = setting("authenticator");
    let method = method(
        authenticator.as_deref(),
        key.is_some(),
        setting("token").is_some(),
    )?;
    let whole_host = Some(address.host.clone()).filter(|host| host != super::account(address));
    let host = setting("host").or(whole_host);
    let port = setting("port").or(address.port.map(|port| port.to_string()));
    let account = super::account(address);
    let (account, region) = account.split_once('.').unzip();
    let own = [
        (
            "account",
            Some(account.unwrap_or(super::account(address)).to_owned()),
        ),
        (
            "region",
            region.filter(|_| host.is_none()).map(str::to_owned),
        ),
        ("uri.host", host),
        ("uri.port", port),
        ("uri.protocol", setting("protocol")),
        ("db", Some(name(address.database("database")?))),
        ("schema", address.scope.schema.as_deref().map(name)),
        ("warehouse", setting("warehouse")),
        ("role", setting("role")),
        ("auth_type", Some(method.into())),
        ("client_option.auth_token", setting("token")),
        (
            "client_option.okta_url",
            authenticator.filter(|_| method == "auth_okta"),
        ),
        (
            "client_option.identity_provider",
            setting("identity_provider"),
        ),
        (
            "client_option.jwt_private_key_pkcs8_password",
            setting("private_key_passphrase"),
        ),
        ("client_option.jwt_private_key_pkcs8_value", key),
        ("client_option.app_name", Some(TAG.into())),
        ("client_option.disable_telemetry", Some("true".into())),
        ("client_option.login_timeout", Some("20s".into())),
    ];
    let seconds = timeout.as_secs().clamp(1, WEEK);
    // The driver passes what it does not know on to the session.
    let others = [
        ("username", setting("user")),
        ("password", setting("password")),
        ("QUERY_TAG", Some(TAG.into())),
        ("STATEMENT_TIMEOUT_IN_SECONDS", Some(seconds.to_string())),
        ("ABORT_DETACHED_QUERY", Some("true".into())),
        ("TIMEZONE", Some("UTC".into())),
        ("MULTI_STATEMENT_COUNT", Some("1".into())),
        ("QUOTED_IDENTIFIERS_IGNORE_CASE", Some("false".into())),
    ];
    let own = own.map(|(key, value)| (format!("adbc.snowflake.sql.{key}"), value));
    let all = own
        .into_iter()
        .chain(others.map(|(key, value)| (key.to_owned(), value)));
    let options = all.filter_map(|(key, value)| Some((key, value?))).collect();
    Ok(Box::new(Snowflake(Adbc::connect(
        &DRIVER, address, options, timeout, classify,
    )?)))
}

fn method(
    authenticator: Option<&str>,
    has_key: bool,
    has_token: bool,
) -> Result<&'static str, Fault> {
    Ok(match authenticator.map(str::to_lowercase).as_deref() {
        None if has_key => "auth_jwt",
        None if has_token => "auth_oauth",
        None | Some("snowflake") => "auth_snowflake",
        Some("snowflake_jwt") => "auth_jwt",
        Some("oauth") => "auth_oauth",
        Some("programmatic_access_token") => "auth_pat",
        Some("externalbrowser") => "auth_ext_browser",
        Some("username_password_mfa") => "auth_mfa",
        Some("workload_identity") => "auth_wif",
        Some(url) if url.starts_with("https://") => "auth_okta",
        Some(_) => {
            return Err(Fault::unclear(
                "Snowflake has no such `authenticator`",
                "it takes snowflake, snowflake_jwt, oauth, programmatic_access_token, externalbrowser, \
                 username_password_mfa, workload_identity or Okta's URL",
            ));
        }
    })
}

fn classify(error: Error) -> Fault {
    let Error {
        message,
        vendor_code,
        ..
    } = error;
    match vendor_code {
        630 => Fault::Timeout,
        _ if message.contains("SQL compilation error") => Fault::Query(message),
        1000..=2999 => Fault::Query(message),
        // A cancelled query, no warehouse, a missing right, and a warehouse that cannot resume.
        600..=699 | 3000..=3999 | 90_000..=90_999 => Fault::Stopped(message),
        // The network, the driver, and a session that has ended.
        0 | 260_000..=269_999 | 390_000..=399_999 => Fault::Unreachable(message),
        code => Fault::Row {
            code: format!("code {code:06}"),
            message,
        },
    }
}
