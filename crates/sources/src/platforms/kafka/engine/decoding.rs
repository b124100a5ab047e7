//! Decodes messages into records, and counts the kinds of bypass. A message counts for its first fault only.

use std::collections::{BTreeMap, BTreeSet};

use formats::registry::{Schema, SchemaType};
use prost_reflect::FileDescriptor;

use super::wire::{self, Body, Header};
use super::{Framing, Message, Messages, avro, protobuf};
use crate::json::{each_entry, why_not_a_record};
use crate::{Error, Registered, Rejected, Sample, SchemaId};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    NoHeader,
    UnknownId,
    OtherSubject,
    Undecodable,
}

#[derive(Default)]
struct Tally {
    count: u64,
    samples: Vec<Sample>,
}

pub struct Decoded<'a> {
    pub json_lines: Vec<u8>,
    subject: Option<&'a str>,
    /// Of each fault that was looked for.
    tallies: BTreeMap<Fault, Tally>,
}

struct Known {
    subjects: Vec<String>,
    /// `None` if it is of another subject, so that nothing is decoded with it.
    parsed: Option<Parsed>,
}

enum Parsed {
    Avro(avro::Schemas),
    Protobuf(FileDescriptor),
    Json,
}

pub fn decode_all<'a>(
    messages: &Messages,
    framing: Framing,
    subject: Option<&'a str>,
    samples: usize,
) -> Result<Decoded<'a>, Error> {
    let with_values = || {
        let all = messages.newest.iter();
        all.filter_map(|message| Some((message, message.value.as_deref()?)))
    };
    let (mut known, mut faults) = (BTreeMap::new(), vec![Fault::Undecodable]);
    if let Framing::Registry(look_up) = framing {
        faults.extend([Fault::NoHeader, Fault::UnknownId]);
        faults.extend(subject.map(|_| Fault::OtherSubject));
        let ids = with_values().filter_map(|(message, value)| match wire::header(message, value) {
            Header::Id(SchemaId::Number(..0), _) | Header::Missing(_) => None,
            Header::Id(id, _) => Some(id),
        });
        for id in ids.collect::<BTreeSet<_>>() {
            if let Some(registered) = look_up(id)? {
                let parsed = Known::of(registered, subject);
                known.insert(id, parsed.map_err(|why| unusable(id, &why))?);
            }
        }
    }
    let mut decoders = BTreeMap::new();
    for (id, known) in &known {
        if let Some(Parsed::Avro(schemas)) = &known.parsed {
            decoders.insert(*id, schemas.decoder().map_err(|why| unusable(*id, &why))?);
        }
    }
    let mut decoded = Decoded {
        json_lines: Vec::new(),
        subject,
        tallies: faults
            .into_iter()
            .map(|fault| (fault, Tally::default()))
            .collect(),
    };
    for (message, value) in with_values() {
        let record = match (framing, wire::header(message, value)) {
            (Framing::PlainJson, _) => json_record(value).map_err(|why| (Fault::Undecodable, why)),
            (_, Header::Missing(found)) => Err((Fault::NoHeader, found.into())),
            (_, Header::Id(id, body)) => decode(id, &body, known.get(&id), decoders.get(&id)),
        };
        decoded.add(message, record, samples);
    }
    Ok(decoded)
}

fn unusable(id: SchemaId, why: &str) -> Error {
    Error::Unreachable(format!("cannot decode with the schema of id {id}: {why}"))
}

impl Known {
    fn of(registered: Registered, subject: Option<&str>) -> Result<Self, String> {
        let Registered {
            kind,
            text,
            references,
            subjects,
        } = &registered;
        let parsed = match kind {
            _ if subject.is_some_and(|own| subjects.iter().all(|name| name != own)) => None,
            SchemaType::Avro => Some(Parsed::Avro(avro::Schemas::parse(&registered)?)),
            SchemaType::Json => Some(Parsed::Json),
            SchemaType::Protobuf => {
                let schema = Schema::parse(*kind, text, references).map_err(|why| why.message)?;
                Some(Parsed::Protobuf(
                    schema.descriptor().ok_or("it has no descriptor")?,
                ))
            }
        };
        Ok(Self {
            subjects: registered.subjects,
            parsed,
        })
    }
}

fn decode(
    id: SchemaId,
    body: &Body,
    known: Option<&Known>,
    avro: Option<&avro::Decoder>,
) -> Result<Vec<u8>, (Fault, String)> {
    let known = known.ok_or_else(|| (Fault::UnknownId, format!("id {id}")))?;
    let undecodable = |why: &str| (Fault::Undecodable, format!("id {id}: {why}"));
    let decoded = match (&known.parsed, avro) {
        (None, _) => {
            let subjects = known.subjects.join(", ");
            return Err((Fault::OtherSubject, format!("id {id} of {subjects}")));
        }
        (_, Some(decoder)) => decoder.decode(body.data()),
        (Some(Parsed::Protobuf(file)), _) => protobuf::decode(file, body),
        _ => return json_record(body.data()).map_err(|why| undecodable(&why)),
    };
    match decoded.map_err(undecodable)? {
        json if json.starts_with('{') => Ok(json.into_bytes()),
        _ => Err(undecodable("it is not a record")),
    }
}

/// Valid JSON has line breaks only between its parts.
fn json_record(data: &[u8]) -> Result<Vec<u8>, String> {
    let text = contract::encoding::to_text(data).map_err(|_| "not UTF-8")?;
    let data = text.as_bytes();
    each_entry(data, |_, _| {}).map_err(|error| why_not_a_record(&error))?;
    Ok(data
        .iter()
        .copied()
        .filter(|byte| !b"\r\n".contains(byte))
        .collect())
}

impl Decoded<'_> {
    fn add(&mut self, message: &Message, record: Result<Vec<u8>, (Fault, String)>, samples: usize) {
        match record {
            Ok(json) => self.json_lines.extend(json.into_iter().chain([b'\n'])),
            Err((fault, found)) => {
                let tally = self.tallies.entry(fault).or_default();
                tally.count += 1;
                if tally.samples.len() < samples {
                    tally.samples.push(vec![
                        ("partition".into(), message.partition.to_string()),
                        ("offset".into(), message.offset.to_string()),
                        ("found".into(), found),
                    ]);
                }
            }
        }
    }

    pub fn rejected(&self) -> Vec<Rejected> {
        let other = format!("of another subject than `{}`", self.subject.unwrap_or(""));
        let rejected = |(fault, tally): (&Fault, &Tally)| {
            let (label, what) = match fault {
                Fault::NoHeader => ("wire header", "without the registry's header"),
                Fault::UnknownId => (
                    "known schema id",
                    "with an id that the registry does not know",
                ),
                Fault::OtherSubject => ("subject", other.as_str()),
                Fault::Undecodable => ("decodes", "not decodable"),
            };
            Rejected {
                label,
                what: what.to_owned(),
                count: tally.count,
                samples: tally.samples.clone(),
            }
        };
        self.tallies.iter().map(rejected).collect()
    }
}
