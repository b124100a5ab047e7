//! Where a topic is, and how to sign in. No message quotes the URL, which may hold a password.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use rskafka::client::{Credentials, SaslConfig};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};

use super::oauth;
use crate::{Error, cause};

const SETTINGS: [&str; 11] = [
    "username",
    "password",
    "sasl",
    "token",
    "token_url",
    "scope",
    "extensions",
    "tls",
    "ca",
    "cert",
    "key",
];
const SHAPE: &str = "write it like kafka://broker:9092/orders, and percent-encode `@`, `/`, `?` and `&` in a password";

/// It has no `Debug`, so that the password cannot be printed by accident.
pub struct Topic {
    pub brokers: Vec<String>,
    /// Empty if the URL names none.
    pub name: String,
    pub(super) tls: Option<Arc<ClientConfig>>,
    pub(super) sasl: Option<SaslConfig>,
}

pub(super) type Settings = HashMap<&'static str, String>;

impl Topic {
    /// Reads `kafka://[user:password@]broker[,broker][/topic][?setting=value]`. A setting that the
    /// URL lacks comes from the variable `COUNTERSIGN_KAFKA_SETTING`.
    pub fn parse(url: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<Self, Error> {
        let unreadable = |why| Error::unclear(format!("the topic's URL {why}"), SHAPE);
        let rest = url.trim().strip_prefix("kafka://");
        let rest = rest.ok_or_else(|| unreadable("does not begin with kafka://"))?;
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, name) = rest.split_once('/').unwrap_or((rest, ""));
        let (user, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let brokers = hosts.split(',').map(broker).collect::<Option<_>>();
        let brokers = brokers.ok_or_else(|| unreadable("has a broker that is not HOST:PORT"))?;
        let name = name.trim_end_matches('/');
        if !name.chars().all(is_name_character) {
            return Err(unreadable("has a name that no topic can have"));
        }
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut settings = Settings::new();
        for setting in SETTINGS {
            let value = variable(&format!("COUNTERSIGN_KAFKA_{}", setting.to_uppercase()));
            settings.extend(value.map(|value| (setting, value)));
        }
        let (username, password) = user.split_once(':').unwrap_or((user, ""));
        let pairs = query.split('&').filter(|pair| !pair.is_empty());
        let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "true")));
        for (key, value) in pairs.chain([("username", username), ("password", password)]) {
            let setting = SETTINGS.into_iter().find(|known| *known == key);
            let setting = setting.ok_or_else(|| {
                let hint = format!("the settings are {}", SETTINGS.join(", "));
                Error::unclear("the topic's URL has an unknown setting", hint)
            })?;
            if !value.is_empty() {
                settings.insert(setting, decoded(value));
            }
        }
        Ok(Self {
            brokers,
            name: name.to_owned(),
            sasl: sasl(&settings)?,
            tls: tls(&settings)?,
        })
    }

    /// As [`Topic::parse`], for an address from a contract. Whoever wrote that may not be the one
    /// whose credentials are in the variables, so these go only to brokers that their holder lists.
    pub fn named_by_contract(
        url: &str,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, Error> {
        if url
            .split(['?', '&'])
            .skip(1)
            .any(|pair| pair.starts_with("token_url"))
        {
            return Err(Error::unclear(
                "a contract cannot say where your client's secret is sent",
                "set COUNTERSIGN_KAFKA_TOKEN_URL",
            ));
        }
        let own = |name: &str| variable(&format!("COUNTERSIGN_KAFKA_{name}"));
        let listed = own("BROKERS").unwrap_or_default();
        let listed = Vec::from_iter(listed.split(',').filter_map(broker));
        let is_listed = |name: &String| listed.iter().any(|own| own.eq_ignore_ascii_case(name));
        let has_credentials = ["USERNAME", "PASSWORD", "TOKEN", "CERT", "KEY"]
            .into_iter()
            .any(|name| own(name).is_some());
        let brokers = Self::parse(url, &|_| None)?.brokers;
        match brokers
            .iter()
            .find(|name| has_credentials && !is_listed(name))
        {
            Some(other) => Err(Error::unclear(
                format!(
                    "your Kafka credentials are not sent to {other}, which only the contract names"
                ),
                "if you trust that broker, list it in COUNTERSIGN_KAFKA_BROKERS, or pass --data kafka://BROKER",
            )),
            None => Self::parse(url, variable),
        }
    }

    pub fn uses_tls(&self) -> bool {
        self.tls.is_some()
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kafka://{}/{}", self.brokers.join(","), self.name)
    }
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._-".contains(c)
}

fn broker(text: &str) -> Option<String> {
    let url = url::Url::parse(&format!("kafka://{}", text.trim())).ok()?;
    let host = url.host_str().filter(|_| url.fragment().is_none())?;
    (host.starts_with('[') || (!host.is_empty() && host.chars().all(is_name_character)))
        .then(|| format!("{host}:{}", url.port().unwrap_or(9092)))
}

fn sasl(settings: &Settings) -> Result<Option<SaslConfig>, Error> {
    let is_oauth = match settings.get("sasl") {
        Some(mechanism) => mechanism.eq_ignore_ascii_case("oauthbearer"),
        None => settings.contains_key("token") || settings.contains_key("token_url"),
    };
    if is_oauth {
        return oauth::sasl(settings).map(Some);
    }
    let credentials = match ["username", "password", "sasl"].map(|name| settings.get(name)) {
        [None, None, None] => return Ok(None),
        [Some(user), Some(password), _] => Credentials::new(user.clone(), password.clone()),
        _ => {
            return Err(Error::unclear(
                "SASL needs both a user name and a password",
                "put them in the URL, or in COUNTERSIGN_KAFKA_USERNAME and COUNTERSIGN_KAFKA_PASSWORD",
            ));
        }
    };
    let mechanism = settings.get("sasl").map_or("plain", String::as_str);
    match mechanism.to_lowercase().replace('_', "-").as_str() {
        "plain" => Ok(Some(SaslConfig::Plain(credentials))),
        "scram-sha-256" => Ok(Some(SaslConfig::ScramSha256(credentials))),
        "scram-sha-512" => Ok(Some(SaslConfig::ScramSha512(credentials))),
        _ => Err(Error::unclear(
            "`sasl` names an unknown mechanism",
            "use plain, scram-sha-256, scram-sha-512 or oauthbearer",
        )),
    }
}

/// A password travels in the clear only if the user says so.
fn tls(settings: &Settings) -> Result<Option<Arc<ClientConfig>>, Error> {
    let implies_it = |name: &&str| settings.contains_key(name);
    match settings.get("tls").map(|on| on.to_lowercase()).as_deref() {
        Some("true" | "1") => {}
        None if ["password", "token", "ca", "cert", "key"]
            .iter()
            .any(implies_it) => {}
        Some("false" | "0") | None => return Ok(None),
        Some(_) => return Err(Error::unclear("`tls` is unclear", "write true or false")),
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match settings.get("ca") {
        Some(file) => certificates("ca", file)?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    let unusable = |error: rustls::Error| {
        Error::unclear(
            format!("cannot set up TLS: {error}"),
            "check `cert` and `key`",
        )
    };
    #[allow(
        deprecated,
        reason = "ring is the provider that the whole workspace builds"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(unusable)?
        .with_root_certificates(roots);
    let config = match settings.get("cert") {
        Some(file) => {
            let key = PrivateKeyDer::from_pem_file(settings.get("key").unwrap_or(file));
            let key = key.map_err(|error| not_pem("key", &error))?;
            let chain = certificates("cert", file)?;
            builder
                .with_client_auth_cert(chain, key)
                .map_err(unusable)?
        }
        None => builder.with_no_client_auth(),
    };
    Ok(Some(Arc::new(config)))
}

fn certificates(setting: &str, file: &str) -> Result<Vec<CertificateDer<'static>>, Error> {
    let all = CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    match all.map_err(|error| not_pem(setting, &error))? {
        all if all.is_empty() => Err(not_pem(setting, &"it holds no certificate")),
        all => Ok(all),
    }
}

/// The value is not repeated, since it may be the key itself.
fn not_pem(setting: &str, error: &dyn fmt::Display) -> Error {
    Error::unclear(
        format!("cannot read the file in `{setting}`: {}", cause(error)),
        "give the path of a PEM file that has no passphrase",
    )
}
