//! The newest messages of a Kafka topic: whether they went through the registry, and whether they
//! keep the contract.

mod address;
mod avro;
mod leader;
mod protobuf;
mod read;
mod sorting;
mod to_json;
mod wire;

use contract::registry::{Referenced, SchemaType};
use contract::{Contract, Object};
use jiff::Timestamp;

pub use address::Topic;
pub use read::read;

use crate::plan::{TablePlan, choose, object_hint, plan};
use crate::run::in_memory::{self, Records};
use crate::{Error, Options, Outcome};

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

/// What a registry knows of an id.
#[derive(Clone)]
pub struct Registered {
    pub kind: SchemaType,
    pub text: String,
    pub references: Vec<Referenced>,
    pub subjects: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Encoding<'a> {
    /// Confluent's wire format, with a way to look up an id. `None` means that it is unknown.
    Registry(&'a dyn Fn(i32) -> Result<Option<Registered>, Error>),
    PlainJson,
}

/// Counts the messages that bypassed the registry, and runs the contract's rules on the rest.
pub fn check(
    contract: &Contract,
    messages: &Messages,
    encoding: Encoding,
    options: &Options,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Outcome, Error> {
    let plans = plan(contract);
    let index = object_of(&plans, &messages.topic, options)?;
    let object = plans[index].object;
    let subject = (object.registry_subject.as_ref()).or(contract.registry_subject.as_ref());
    progress("Decoding the messages");
    let sorted = sorting::sort(messages, encoding, subject.map(String::as_str), options)?;
    let mut checks = sorted.checks(&object.name);
    let times = messages.newest.iter().filter(|m| m.value.is_some());
    let records = Records {
        object: index,
        json_lines: sorted.json_lines.into(),
        why_partial: match (messages.is_whole, sorted.set_aside) {
            (true, 0) => None,
            (true, _) => Some("it needs every message, and some could not be read"),
            (false, _) => Some("a sample of the messages cannot answer it"),
        },
        arrivals: times.map(|message| message.time).collect(),
    };
    let mut outcome = in_memory::check(contract, &records, options, progress)?;
    // Every record is a row by now, so the checks above take the place of this one.
    let readable = format!("{}: readable", object.name);
    if let Some(place) = outcome
        .checks
        .iter()
        .position(|check| check.name == readable)
    {
        let readable = outcome.checks.remove(place);
        // Without a message they have shown as little as it has.
        for check in checks.iter_mut().filter(|_| records.arrivals.is_empty()) {
            check.verdict = readable.verdict;
            check.failed_rows = readable.failed_rows;
            check.message.clone_from(&readable.message);
        }
    }
    checks.append(&mut outcome.checks);
    outcome.checks = checks;
    outcome.rows += sorted.set_aside;
    outcome.is_sample = !messages.is_whole;
    outcome.objects[0].rows = messages.is_whole.then_some(outcome.rows);
    Ok(outcome)
}

/// The object that a topic's messages are.
fn object_of(plans: &[TablePlan], topic: &str, options: &Options) -> Result<usize, Error> {
    let mut chosen = choose(plans, &options.objects)?;
    let subject = format!("{topic}-value");
    let is_bound = |object: &Object| object.registry_subject.as_ref() == Some(&subject);
    if chosen.len() > 1 {
        chosen.retain(|at| plans[*at].aliases().contains(&topic) || is_bound(plans[*at].object));
    }
    match chosen[..] {
        [only] => Ok(only),
        _ => Err(Error::unclear(
            format!("the contract has several objects, and `{topic}` can hold only one"),
            object_hint(plans),
        )),
    }
}
