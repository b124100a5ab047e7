//! Reads a topic's messages, and decodes them into a table in memory.

mod address;
mod avro;
mod batches;
mod broker;
mod decoding;
mod groups;
mod leader;
mod oauth;
mod protobuf;
mod read;
mod to_json;
mod wire;

use contract::address::Place;
use contract::{Contract, Object, Server};
use jiff::Timestamp;

use super::{NamedBy, servers};
use crate::origin::{setting, shared_setting};
use crate::platforms::files::engine::FileConnection;
use crate::{
    Data, Database, Error, FileFormat, MessageSample, Origin, Request, SchemaLookup, Source,
    aliases,
};
pub use address::Topic;
pub use groups::consumer_groups;

pub struct TopicSource {
    url: String,
    named_by: NamedBy,
    /// The topic's, if the URL names none.
    name: Option<String>,
}

impl TopicSource {
    pub(super) fn at(url: String, named_by: NamedBy) -> Self {
        Self {
            url,
            named_by,
            name: None,
        }
    }

    fn topic(&self) -> Result<Topic, Error> {
        let mut topic = match self.named_by {
            NamedBy::User => Topic::parse(&self.url, &variable)?,
            NamedBy::Contract => Topic::named_by_contract(&self.url, &variable)?,
        };
        if let Some(name) = &self.name {
            topic.name.clone_from(name);
        }
        Ok(topic)
    }
}

/// CI systems set a missing secret to the empty text.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    Some(value).filter(|value| !value.is_empty())
}

impl Source for TopicSource {
    fn into_database(self: Box<Self>) -> Option<Box<dyn Database>> {
        None
    }

    fn locate(
        &mut self,
        contract: &Contract,
        objects: &[String],
        origin: &mut Origin,
    ) -> Result<(), Error> {
        // A URL from the contract is that of the one server which fitted before it was known.
        if self.named_by == NamedBy::User {
            origin.place = Place::from_url(&self.url);
        }
        let servers = servers(contract, origin);
        origin.place = Place::from_url(&self.url);
        let mut name = self.topic()?.name;
        if name.is_empty() {
            let hint = "pass --object NAME, or --data kafka://broker:9092/TOPIC";
            name = shared_setting(&servers, "topic")?
                .or_else(|| stored_name(contract, objects))
                .ok_or_else(|| Error::unclear("no topic is named", hint))?;
        }
        let has_it = |server: &Server| setting(server, "topic").as_ref() == Some(&name);
        origin.choose_server(contract, "kafka", has_it);
        self.name = Some(name);
        Ok(())
    }

    fn has_other_tables(&self) -> bool {
        false
    }

    fn open(&self, request: &Request) -> Result<Data, Error> {
        let topic = self.topic()?;
        let lookup = match (request.options.format, &request.options.registry) {
            (Some(FileFormat::JsonLines), _) => None,
            (Some(FileFormat::Parquet | FileFormat::Csv), _) => {
                return Err(Error::unclear(
                    "for a topic, --data-format can only be jsonl",
                    "leave it out for messages that went through a registry",
                ));
            }
            (None, Some(open_registry)) => Some(open_registry()?),
            (None, None) => {
                return Err(Error::unclear(
                    "there is no registry to ask for the messages' schemas",
                    "pass --registry URL, or for plain JSON --data-format jsonl",
                ));
            }
        };
        (request.progress)(&format!("Reading {topic}"));
        let framing = lookup
            .as_deref()
            .map_or(Framing::PlainJson, Framing::Registry);
        read::read(&topic, request)?.decode(framing, request)
    }
}

/// That of the only object, or of the one chosen.
fn stored_name(contract: &Contract, chosen: &[String]) -> Option<String> {
    let objects = contract.objects.iter();
    let mut objects = objects.filter(|object| chosen.is_empty() || chosen.contains(&object.name));
    let only = objects.next().filter(|_| objects.next().is_none())?;
    Some(only.physical_name.as_ref().unwrap_or(&only.name).clone())
}

pub struct Message {
    pub partition: i32,
    pub offset: i64,
    pub time: Option<Timestamp>,
    /// `None` for a tombstone.
    pub value: Option<Vec<u8>>,
    /// The header `__value_schema_id`, which newer serializers can write in place of a prefix.
    pub schema_header: Option<Vec<u8>>,
}

pub struct Messages {
    pub topic: String,
    pub newest: Vec<Message>,
    /// Whether the topic holds no others.
    pub is_whole: bool,
}

/// How a message says what its schema is.
#[derive(Clone, Copy)]
pub enum Framing<'a> {
    /// Confluent's wire format.
    Registry(&'a SchemaLookup<'a>),
    PlainJson,
}

impl Messages {
    /// Counts the messages that bypassed the registry, and makes a table of the rest.
    pub fn decode(&self, framing: Framing, request: &Request) -> Result<Data, Error> {
        let table = self.table(request)?;
        let wanted = &request.tables[table];
        (request.progress)("Decoding the messages");
        let decoded = decoding::decode_all(self, framing, wanted.subject, request.samples)?;
        let with_values = self.newest.iter().filter(|one| one.value.is_some());
        let sample = MessageSample {
            table,
            is_whole: self.is_whole,
            arrivals: with_values.map(|message| message.time).collect(),
            rejected: decoded.rejected(),
        };
        let connection = FileConnection::in_memory(decoded.json_lines.into(), wanted, request);
        Ok(Data::Messages(Box::new(connection), sample))
    }

    /// The place of the object that the messages are.
    fn table(&self, request: &Request) -> Result<usize, Error> {
        let (topic, mut chosen) = (self.topic.as_str(), request.chosen.to_vec());
        let subject = format!("{topic}-value");
        let is_its = |object: &Object| {
            aliases(object).contains(&topic) || object.registry_subject.as_ref() == Some(&subject)
        };
        if chosen.len() > 1 {
            chosen.retain(|at| is_its(request.tables[*at].object));
        }
        match chosen[..] {
            [only] => Ok(only),
            _ => Err(Error::which_object(
                format!("the contract has several objects, and `{topic}` can hold only one"),
                request.tables.iter().map(|wanted| wanted.object),
            )),
        }
    }
}
