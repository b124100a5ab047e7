//! The URL of a database server.

use std::fmt;
use std::path::Path;

use contract::{Server, Value};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::Error;

/// It displays without the user and the password.
pub struct DatabaseUrl(pub Url);

impl DatabaseUrl {
    /// `None` unless it has one of these schemes. The first is the one that the driver knows.
    pub fn parse(address: &Path, schemes: &[&str]) -> Result<Option<Self>, Error> {
        let text = address.to_str().unwrap_or("");
        let Some((scheme, rest)) = text.trim_start_matches("jdbc:").split_once("://") else {
            return Ok(None);
        };
        // SQLAlchemy adds its driver, as in `postgresql+psycopg://`.
        let scheme = scheme.split('+').next().unwrap_or("").to_lowercase();
        if !schemes.contains(&scheme.as_str()) {
            return Ok(None);
        }
        // The error must not repeat the URL, which may hold a password.
        let url = Url::parse(&format!("{}://{rest}", schemes[0])).map_err(|error| {
            Error::unclear(
                format!("the database's URL cannot be read: {error}"),
                "percent-encode `@`, `/`, `#` and `?` in the password",
            )
        })?;
        Ok(Some(Self(url)))
    }

    /// Empty if it names none.
    pub fn database(&self) -> String {
        decoded(self.0.path().trim_start_matches('/'))
    }

    /// As a contract states it.
    pub fn server(&self, default_port: u16, database: String) -> Server {
        let host = decoded(self.0.host_str().unwrap_or("localhost"));
        let port = self.0.port().unwrap_or(default_port);
        Server {
            name: "source".into(),
            kind: self.0.scheme().into(),
            location: vec![
                ("host".into(), Value::Text(host)),
                ("port".into(), Value::Number(port.to_string())),
                ("database".into(), Value::Text(database)),
            ],
            ..Server::default()
        }
    }
}

impl fmt::Display for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = &self.0;
        let port = url.port().map_or(String::new(), |port| format!(":{port}"));
        let host = url.host_str().unwrap_or("");
        // A `/` in a password that is not percent-encoded leaves the rest of it in the path.
        match url.path().rsplit_once('@') {
            Some((_, rest)) => write!(f, "{}://…@{rest}", url.scheme()),
            None => write!(f, "{}://{host}{port}{}", url.scheme(), url.path()),
        }
    }
}

pub fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
