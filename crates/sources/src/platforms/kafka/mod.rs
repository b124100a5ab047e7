//! The newest messages of a Kafka topic.

#[cfg(feature = "engines")]
mod engine;

use std::path::Path;

use contract::{Contract, Server};

use crate::origin::setting;
use crate::{Error, Origin, Platform, Source};
#[cfg(feature = "engines")]
pub use engine::{Framing, Message, Messages, Topic};

pub const PLATFORM: &dyn Platform = &Kafka;

struct Kafka;

/// Who gave a topic's URL, which decides where credentials may go.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NamedBy {
    User,
    Contract,
}

impl Platform for Kafka {
    fn parse(&self, address: &Path) -> Result<Option<Box<dyn Source>>, Error> {
        let url = address.to_str().filter(|url| url.starts_with("kafka://"));
        Ok(url.map(|url| source(url.to_owned(), NamedBy::User)))
    }

    fn of_contract(&self, contract: &Contract, origin: &Origin) -> Option<Box<dyn Source>> {
        let [only] = servers(contract, origin)[..] else {
            return None;
        };
        Some(source(brokers(only)?, NamedBy::Contract))
    }

    fn database_prefix(&self) -> Option<&'static str> {
        None
    }
}

#[cfg(feature = "engines")]
fn source(url: String, named_by: NamedBy) -> Box<dyn Source> {
    Box::new(engine::TopicSource::at(url, named_by))
}

#[cfg(not(feature = "engines"))]
fn source(_: String, _: NamedBy) -> Box<dyn Source> {
    Box::new(super::missing_engine::MissingEngine("a Kafka topic"))
}

/// The contract's servers that the topic may be on.
fn servers<'a>(contract: &'a Contract, origin: &Origin) -> Vec<&'a Server> {
    let mut servers = origin.candidates(contract, "kafka");
    servers.retain(|server| server.kind == "kafka");
    servers
}

/// Only hosts and ports are taken, so that a contract cannot switch TLS off for the user's password.
fn brokers(server: &Server) -> Option<String> {
    let (hosts, port) = (setting(server, "host")?, setting(server, "port"));
    let broker = |host: &str| {
        let host = host
            .trim()
            .rsplit("://")
            .next()
            .unwrap_or(host)
            .trim_end_matches('/');
        match &port {
            Some(port) if !host.contains(':') => format!("{host}:{port}"),
            _ => host.to_owned(),
        }
    };
    let brokers = hosts.split(',').map(broker).collect::<Vec<_>>().join(",");
    (!brokers.contains(['?', '@', '/'])).then(|| format!("kafka://{brokers}"))
}
