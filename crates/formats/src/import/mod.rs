//! Reads schemas of other formats as draft contracts.

pub(crate) mod avro;
mod compare;
pub(crate) mod dbt;
mod detect;
mod expansion;
mod files;
pub mod glue;
mod imported;
pub(crate) mod json;
mod json_schema;
mod message;
pub(crate) mod notes;
mod places;
mod prisma;
mod protobuf;
mod python;
mod rails;
pub(crate) mod records;
pub(crate) mod resolved;
mod respelling;
mod rules;
mod sql;
mod stray_text;
mod translation;

use std::borrow::Cow;
use std::collections::HashSet;
use std::str::FromStr;

use contract::problem_id;

pub use self::compare::compare;
pub(crate) use self::compare::forget_uniqueness;
pub use self::files::{File, Files, migration_name};
pub use self::imported::Imported;
pub use self::message::pair_with_message;
use self::notes::Notes;
pub use self::places::Places;
use self::resolved::Purpose;
use self::rules::{metric_rule, relate, unique_together};
pub use self::sql::last_migration_in;
use crate::registry::SchemaType;
use contract::problem::failure;
use contract::{Contract, MAX_DOCUMENT_BYTES, Object, Problem, SchemaParts, Status, decode};

/// A dbt manifest may be this large. Most of it is skipped.
pub const MAX_SOURCE_BYTES: usize = 256 << 20;
const MAX_SQL_BYTES: usize = 32 << 20;
/// Ends the refusal of a schema that is valid, such as the `"string"` of a topic's key.
const NO_FIELDS: &str = "so there are no fields to import";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// ODCS, the Data Contract Specification or a short form.
    Contract,
    Avro,
    JsonSchema,
    Protobuf,
    Sql,
    Dbt,
    /// What AWS Glue's command line prints. An import of it has the format of the schema inside.
    Glue,
    /// `schema.prisma`. An import of it has the format of SQL, since it gives tables.
    Prisma,
    /// `schema.rb`, of which the same holds.
    Rails,
}

impl Format {
    pub const ALL: [Self; 9] = [
        Self::Contract,
        Self::Avro,
        Self::JsonSchema,
        Self::Protobuf,
        Self::Sql,
        Self::Dbt,
        Self::Glue,
        Self::Prisma,
        Self::Rails,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Contract => "contract",
            Self::Avro => "avro",
            Self::JsonSchema => "jsonschema",
            Self::Protobuf => "protobuf",
            Self::Sql => "sql",
            Self::Dbt => "dbt",
            Self::Glue => "glue",
            Self::Prisma => "prisma",
            Self::Rails => "rails",
        }
    }

    /// By the content, and by the file's name only where the content says nothing.
    pub fn detect(bytes: &[u8], file_name: &str) -> Self {
        decode_large(bytes).map_or(Self::Contract, |text| detect::detect(&text, file_name))
    }
}

impl FromStr for Format {
    type Err = Problem;

    fn from_str(name: &str) -> Result<Self, Problem> {
        let found = Self::ALL.into_iter().find(|format| format.as_str() == name);
        found.ok_or_else(|| {
            failure("unknown-format", format!("`{name}` is not a format")).hint(format!(
                "use one of {}",
                Self::ALL.map(Self::as_str).join(", ")
            ))
        })
    }
}

/// Gives the content of a file that the source names: a Protobuf import, or dbt's `catalog.json`.
pub type Neighbours<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;

#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// Without its folder. It names the contract where the content does not.
    pub file_name: &'a str,
    /// Detected if `None`.
    pub format: Option<Format>,
    pub neighbours: Neighbours<'a>,
    /// Do not take the comments of SQL and Protobuf as descriptions.
    pub skip_comments: bool,
    /// Keep the [`SchemaParts`], to compare a message's schema with another of its format.
    pub keeps_schema_parts: bool,
    /// The migrations up to this one have shipped, so what they replaced or left in doubt is no news.
    pub baseline: Option<&'a str>,
}

impl<'a> Source<'a> {
    /// A file that stands alone.
    pub fn named(file_name: &'a str) -> Self {
        Self {
            file_name,
            format: None,
            neighbours: &|_| None,
            skip_comments: false,
            keeps_schema_parts: false,
            baseline: None,
        }
    }

    fn stem(&self) -> &'a str {
        let mut parts = self.file_name.split('.');
        (parts.find(|part| !part.trim().is_empty())).unwrap_or("imported")
    }
}

/// Reads a file in any known format. A contract comes back as it is, and a schema as a draft.
pub fn import(bytes: &[u8], source: &Source<'_>) -> Result<Imported, Problem> {
    let text = decode_large(bytes)?;
    if let Some(problem) = python::refusal(&text, source.file_name) {
        return Err(problem);
    }
    let format = source
        .format
        .unwrap_or_else(|| detect::detect(&text, source.file_name));
    match format {
        Format::Dbt | Format::Glue => {}
        Format::Sql if bytes.len() <= MAX_SQL_BYTES => {}
        Format::Sql => {
            return Err(failure(
                problem_id::TOO_LARGE,
                "the SQL is over 32 MiB, which is the limit",
            )
            .hint("dump the schema without the data"));
        }
        Format::Contract
        | Format::Avro
        | Format::JsonSchema
        | Format::Protobuf
        | Format::Prisma
        | Format::Rails => {
            contract::limits::check_size(bytes.len())?;
        }
    }
    if text.trim().is_empty() && format != Format::Contract {
        return Err(failure(problem_id::EMPTY_DOCUMENT, "the file is empty"));
    }
    let text = with_line_feeds(text);
    let stem = source.stem();
    let with_format = |draft| (format, draft);
    let of_message = |kind| read_message(kind, &text, stem, source).map(with_format);
    let read = match format {
        Format::Contract => return contract::read(bytes).map(Imported::of_document),
        _ if let Some(problem) = stray_text::merge_conflict(&text) => return Err(problem),
        Format::Glue => glue::read(&text, source),
        Format::Avro => of_message(SchemaType::Avro),
        Format::JsonSchema => of_message(SchemaType::Json),
        Format::Protobuf => of_message(SchemaType::Protobuf),
        Format::Sql => sql::read(&text, source).map(with_format),
        Format::Prisma => prisma::read([(&*text, 0)], &Files::default(), source.skip_comments)
            .map(|draft| (Format::Sql, draft)),
        Format::Rails => rails::read(&text).map(|draft| (Format::Sql, draft)),
        Format::Dbt => dbt::read(&text, source).map(with_format),
    };
    let (format, draft) = read.map_err(|problem| stray_text::explain(problem, &text))?;
    if draft.parts.is_empty() {
        return Err(failure(
            "not-a-schema",
            "the file declares no model or table, so there is nothing to import",
        ));
    }
    Ok(Imported::of_draft(format, draft, stem))
}

fn read_message(
    kind: SchemaType,
    text: &str,
    name: &str,
    source: &Source<'_>,
) -> Result<Draft, Problem> {
    let purpose = match source.keeps_schema_parts {
        true => Purpose::Comparison,
        false => Purpose::Draft,
    };
    let mut draft = match kind {
        SchemaType::Avro => avro::read(text, purpose)?,
        SchemaType::Json => json_schema::read(text, name, purpose)?,
        SchemaType::Protobuf => protobuf::read(text, source, purpose, None)?,
    };
    if purpose == Purpose::Comparison {
        let objects = draft.parts.iter_mut().flat_map(|part| &mut part.objects);
        SchemaParts::complete(objects, || text.to_owned());
    }
    Ok(draft)
}

pub(crate) fn with_line_feeds(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text
    }
}

pub(crate) fn decode_large(bytes: &[u8]) -> Result<Cow<'_, str>, Problem> {
    if bytes.len() > MAX_SOURCE_BYTES {
        return Err(failure(
            problem_id::TOO_LARGE,
            "the file is over 256 MiB, which is the limit",
        ));
    }
    match bytes.len() > MAX_DOCUMENT_BYTES {
        true => contract::encoding::to_text(bytes),
        false => decode(bytes),
    }
}

/// What a reader found.
struct Draft {
    /// Of the project as a whole, where it has one.
    name: Option<String>,
    /// One contract for each table, model or message.
    parts: Vec<Contract>,
    /// Objects that may have more fields than are listed.
    incomplete: Vec<String>,
    notes: Vec<String>,
    remarks: sql::Remarks,
    models: dbt::Models,
    places: Places,
    records: records::Records,
}

impl Draft {
    fn of_objects(mut objects: Vec<Object>, mut notes: Notes) -> Self {
        let mut names = HashSet::new();
        for (index, object) in objects.iter_mut().enumerate() {
            while !names.insert(object.name.clone()) {
                notes.add(
                    "several objects have these names, so the later ones get a number",
                    &object.name,
                );
                if matches!(object.physical_type.as_deref(), Some("table" | "view")) {
                    object
                        .physical_name
                        .get_or_insert_with(|| object.name.clone());
                }
                object.name = format!("{}_{}", object.name, index + 1);
            }
        }
        Self {
            name: None,
            parts: objects.into_iter().map(draft_of).collect(),
            incomplete: Vec::new(),
            notes: notes.into_lines(),
            remarks: sql::Remarks::default(),
            models: dbt::Models::default(),
            places: Places::default(),
            records: records::Records::default(),
        }
    }
}

fn draft_of(object: Object) -> Contract {
    Contract {
        id: object.name.clone(),
        name: Some(object.name.clone()),
        version: Some("1.0.0".into()),
        status: Status::Draft,
        objects: vec![object],
        ..Contract::default()
    }
}
