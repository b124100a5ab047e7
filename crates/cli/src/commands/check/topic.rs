//! `check` on a Kafka topic.

use checks::kafka::{self, Encoding, Topic};
use checks::{Error, FileFormat, Options, Outcome};
use clap::Args;
use contract::address::Place;
use contract::{Contract, Server};

use super::origin::{self, setting};
use crate::failure::Failure;
use crate::registry::Registry;
use crate::remote::login::variable;
use crate::remote::runs::Origin;

#[derive(Args)]
#[command(next_help_heading = "Kafka")]
pub struct TopicOptions {
    /// How many of the newest messages to read, over all partitions
    #[arg(long, value_name = "COUNT", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    messages: u32,
    /// The registry that knows the messages' schemas, if it is not Countersign's
    #[arg(
        long,
        value_name = "URL",
        env = "COUNTERSIGN_REGISTRY_URL",
        hide_env_values = true
    )]
    registry: Option<String>,
}

pub struct TopicCheck {
    topic: Topic,
    most: usize,
    /// `None` for a topic of plain JSON.
    registry: Option<Registry>,
}

impl TopicOptions {
    /// `None` if `data` is not a topic. What it leaves out comes from the contract's Kafka server.
    pub fn prepare(
        &self,
        data: Option<&str>,
        contract: &Contract,
        origin: &mut Origin,
        options: &Options,
    ) -> Result<Option<TopicCheck>, Failure> {
        if data.is_some_and(|data| !data.starts_with("kafka://")) {
            return Ok(None);
        }
        origin.place = data.map(Place::from_url).unwrap_or_default();
        let mut servers = origin::candidates(contract, origin, "kafka");
        servers.retain(|server| server.kind == "kafka");
        let server = servers.first().filter(|_| servers.len() == 1);
        let url = data.map(str::to_owned).or_else(|| brokers(server?));
        let url = url.ok_or_else(|| {
            Failure::new(
                "--data is missing, and the contract does not name one Kafka server with a `host`",
            )
            .hint("pass --data PATH|URL, or choose among its Kafka servers with --server NAME")
        })?;
        origin.place = Place::from_url(&url);
        let mut topic = match data {
            Some(_) => Topic::parse(&url, &variable)?,
            None => Topic::named_by_contract(&url, &variable)?,
        };
        if topic.name.is_empty() {
            topic.name = origin::agreed(&servers, "topic")?
                .or_else(|| stored_name(contract, options))
                .ok_or_else(|| {
                    Failure::new("no topic is named")
                        .hint("pass --object NAME, or --data kafka://broker:9092/TOPIC")
                })?;
        }
        origin::settle(contract, origin, "kafka", Some(&topic.name));
        let registry = match (options.format, self.registry.as_deref().filter(|url| !url.is_empty())) {
            (Some(FileFormat::JsonLines), _) => None,
            (Some(_), _) => return Err(Failure::new("for a topic, --data-format can only be jsonl")),
            (None, Some(url)) => Some(Registry::at(url)?),
            (None, None) => Some(Registry::own().map_err(|failure| {
                failure.hint("the messages' schemas come from the server of `countersign login`, or from --registry URL; for plain JSON pass --data-format jsonl")
            })?),
        };
        Ok(Some(TopicCheck {
            topic,
            most: self.messages as usize,
            registry,
        }))
    }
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

/// That of the only object, or of the one chosen.
fn stored_name(contract: &Contract, options: &Options) -> Option<String> {
    let objects = contract.objects.iter();
    let mut objects = objects
        .filter(|object| options.objects.is_empty() || options.objects.contains(&object.name));
    let only = objects.next().filter(|_| objects.next().is_none())?;
    Some(
        only.physical_name
            .clone()
            .unwrap_or_else(|| only.name.clone()),
    )
}

impl TopicCheck {
    pub fn run(
        &self,
        contract: &Contract,
        options: &Options,
        progress: &(dyn Fn(&str) + Sync),
    ) -> Result<Outcome, Error> {
        progress(&format!("Reading {}", self.topic));
        let messages = kafka::read(&self.topic, self.most, options.time_limit)?;
        let Some(registry) = &self.registry else {
            return kafka::check(contract, &messages, Encoding::PlainJson, options, progress);
        };
        let look_up = |id| {
            registry
                .registered(id)
                .map_err(|failure| Error::Unreachable(failure.in_one_line()))
        };
        kafka::check(
            contract,
            &messages,
            Encoding::Registry(&look_up),
            options,
            progress,
        )
    }
}
