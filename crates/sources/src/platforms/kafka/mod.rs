//! The newest messages of a Kafka topic, and the consumer groups of a cluster.

#[cfg(feature = "engines")]
mod engine;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use contract::address::Place;
use contract::{Contract, Server};

use crate::origin::setting;
use crate::{Error, Origin, Platform, Source};
#[cfg(feature = "engines")]
pub use engine::{Framing, Message, Messages, Topic, consumer_groups};

pub const PLATFORM: &dyn Platform = &Kafka;

struct Kafka;

/// Who reads which topics of a cluster.
pub struct ConsumerGroups {
    /// The URL without credentials, and with its brokers in order.
    pub name: String,
    /// The cluster, under the brokers that were given and those that it names itself.
    pub place: Place,
    /// For each group, the topics on which it has committed an offset.
    pub topics: BTreeMap<String, BTreeSet<String>>,
    /// Why some groups may be missing.
    pub gaps: Vec<String>,
}

#[cfg(not(feature = "engines"))]
pub async fn consumer_groups(_: &str) -> Result<ConsumerGroups, Error> {
    Err(super::missing_engine::MissingEngine("Kafka's consumer groups").error())
}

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
