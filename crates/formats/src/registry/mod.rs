//! Schemas as a registry holds them, and whether one version can follow another.

pub mod annotations;
mod avro;
pub mod binding;
mod conflict;
mod gather;
mod json_schema;
mod json_text;
mod kinds;
mod protobuf;
pub mod purging;
mod shape;
mod stored_parts;

pub use self::conflict::Conflict;
use contract::problem_id;

use self::conflict::{Direction, Findings};
pub use self::gather::gather;
pub use self::kinds::{Compatibility, SchemaType};
use crate::import::Imported;
use crate::import::resolved::Purpose;
use contract::problem::failure;
use contract::{MAX_DOCUMENT_BYTES, Problem, SchemaParts};

pub const MAX_REFERENCES: usize = 1000;

/// A schema that another one refers to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Referenced {
    /// Avro's full name, Protobuf's import path or JSON Schema's `$ref`.
    pub name: String,
    pub text: String,
}

#[derive(Debug, Clone)]
pub struct Schema {
    text: String,
    /// Of the text and its references.
    bytes: usize,
    parsed: Parsed,
}

#[derive(Debug, Clone)]
enum Parsed {
    Avro(avro::Avro),
    Protobuf(protobuf::Protobuf),
    Json(json_schema::JsonSchema),
}

impl Schema {
    /// `references` holds every schema that is needed, directly or not, dependencies first.
    /// A Protobuf text may be a `FileDescriptorProto` in base64.
    pub fn parse(kind: SchemaType, text: &str, references: &[Referenced]) -> Result<Self, Problem> {
        let text = without_mark(text);
        let references = &Vec::from_iter(references.iter().map(|other| Referenced {
            name: other.name.clone(),
            text: without_mark(&other.text).to_owned(),
        }));
        let referenced: usize = references.iter().map(|other| other.text.len()).sum();
        check_size(text.len() + referenced)?;
        if references.len() > MAX_REFERENCES {
            let message = format!("the schema refers to more than {MAX_REFERENCES} others");
            return Err(failure(problem_id::TOO_LARGE, message));
        }
        if text.trim().is_empty() {
            return Err(failure(problem_id::EMPTY_DOCUMENT, "the schema is empty"));
        }
        let (text, parsed) = match kind {
            SchemaType::Avro => {
                avro::parse(text, references).map(|(text, parsed)| (text, Parsed::Avro(parsed)))?
            }
            SchemaType::Protobuf => protobuf::parse(text, references)
                .map(|(text, parsed)| (text, Parsed::Protobuf(parsed)))?,
            SchemaType::Json => json_schema::parse(text, references)
                .map(|(text, parsed)| (text, Parsed::Json(parsed)))?,
        };
        // What is stored must parse again, and written out it may be longer than it came.
        let bytes = text.len() + referenced;
        check_size(bytes)?;
        Ok(Self {
            text,
            bytes,
            parsed,
        })
    }

    pub fn kind(&self) -> SchemaType {
        match self.parsed {
            Parsed::Avro(_) => SchemaType::Avro,
            Parsed::Protobuf(_) => SchemaType::Protobuf,
            Parsed::Json(_) => SchemaType::Json,
        }
    }

    /// What a registry stores, serves and knows the schema by. White space and comments do not count.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The same for schemas that differ only in an order or a spelling that means nothing.
    pub fn normalized(&self) -> String {
        match &self.parsed {
            Parsed::Avro(schema) => schema.normalized(),
            Parsed::Protobuf(schema) => schema.normalized(),
            Parsed::Json(schema) => schema.normalized(),
        }
    }

    /// Protobuf's `FileDescriptorProto` in base64.
    pub fn serialized(&self) -> Option<String> {
        self.descriptor().as_ref().map(protobuf::serialized)
    }

    /// Protobuf's file, with its imports resolved.
    pub fn descriptor(&self) -> Option<prost_reflect::FileDescriptor> {
        match &self.parsed {
            Parsed::Protobuf(schema) => Some(schema.file.clone()),
            _ => None,
        }
    }

    /// Its imports then take no descriptions from Protobuf's comments.
    pub fn without_comments(mut self) -> Self {
        if let Parsed::Protobuf(schema) = &mut self.parsed {
            schema.forget_comments();
        }
        self
    }

    /// The schema as a draft contract. `name` is for a schema that names nothing itself.
    pub fn import(&self, name: &str) -> Result<Imported, Problem> {
        self.import_for(name, Purpose::Draft)
    }

    /// The same with its [`contract::SchemaParts`], to compare it as a bound subject's versions are.
    pub fn import_whole(&self, name: &str) -> Result<Imported, Problem> {
        let mut imported = self.import_for(name, Purpose::Comparison)?;
        SchemaParts::complete(imported.objects_mut(), || self.resolved());
        Ok(imported)
    }

    fn import_for(&self, name: &str, purpose: Purpose) -> Result<Imported, Problem> {
        match &self.parsed {
            Parsed::Avro(schema) => schema.import(name, self.bytes, purpose),
            Parsed::Protobuf(schema) => schema.import(name, purpose),
            Parsed::Json(schema) => schema.import(name, self.bytes, purpose),
        }
    }

    /// The normal form with all that it refers to. For Avro it is the same whether a type is
    /// defined in place or by a reference.
    pub fn resolved(&self) -> String {
        match &self.parsed {
            Parsed::Avro(schema) => schema.resolved(),
            Parsed::Protobuf(schema) => schema.resolved(),
            Parsed::Json(schema) => schema.resolved(),
        }
    }
}

/// Why `new` may not follow `old`. For a transitive mode, ask once for each earlier version.
pub fn conflicts(old: &Schema, new: &Schema, mode: Compatibility) -> Vec<Conflict> {
    if mode == Compatibility::None {
        return Vec::new();
    }
    let mut findings = Findings::new(old.bytes + new.bytes);
    for &direction in Direction::of(mode) {
        findings.direction = direction;
        let (writer, reader) = direction.pick((old, new), (new, old));
        match (&writer.parsed, &reader.parsed) {
            (Parsed::Avro(writer), Parsed::Avro(reader)) => {
                avro::compare(writer, reader, &mut findings);
            }
            (Parsed::Protobuf(writer), Parsed::Protobuf(reader)) => {
                protobuf::compare(&writer.file, &reader.file, &mut findings);
            }
            (Parsed::Json(writer), Parsed::Json(reader)) => {
                json_schema::compare(writer, reader, &mut findings);
            }
            _ => {
                let (before, after) = (old.kind(), new.kind());
                findings.add(
                    "schema-type-changed",
                    "",
                    format!("the old schema is {before} and the new one is {after}"),
                    format!("keep {before}, or use a new subject"),
                );
            }
        }
    }
    findings.into_conflicts()
}

/// A client reads a schema's file itself, and may send its byte-order mark on as a character.
fn without_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

fn check_size(bytes: usize) -> Result<(), Problem> {
    if bytes <= MAX_DOCUMENT_BYTES {
        return Ok(());
    }
    let message = format!(
        "the schema is too large: {bytes} bytes with its references, and the limit is 8 MiB"
    );
    Err(failure(problem_id::TOO_LARGE, message))
}

/// A position in another text would mislead, so it moves into the message.
fn in_reference(name: &str, problem: Problem) -> Problem {
    Problem {
        message: format!("in the reference `{name}`: {problem}"),
        position: None,
        ..problem
    }
}

fn missing_reference(message: String, name: &str) -> Problem {
    failure("missing-reference", message).hint(format!(
        "give the schema a reference named `{name}`; nothing is fetched"
    ))
}
