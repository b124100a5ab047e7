//! What `aws glue get-schema-version` and `aws glue get-schema` print: one answer, several in a
//! row, or a list of them.

use std::collections::{BTreeMap, BTreeSet};

use contract::problem::{failure, placed};
use contract::{Object, Problem};
use serde::Deserialize;

use super::json::{Json, parse_as};
use super::records::{Record, Records};
use super::{Draft, Format, NO_FIELDS, Notes, Source, decode_large, read_message};
use crate::registry::{Compatibility, SchemaType};

const HOW: &str = "save what `aws glue get-schema-version --output json` prints";

#[derive(Debug, Clone, Default)]
pub struct GlueSchema {
    pub name: String,
    pub arn: String,
    /// As Glue names it: `BACKWARD_ALL`, `DISABLED`.
    pub compatibility: Option<String>,
    /// The first version that a mode with `_ALL` looks at.
    pub checkpoint: Option<u32>,
    /// Only those that are available.
    pub versions: BTreeMap<u32, (SchemaType, String)>,
}

impl GlueSchema {
    /// Whether it takes no new version.
    pub fn is_closed(&self) -> bool {
        self.compatibility.as_deref() == Some("DISABLED")
    }

    /// `DISABLED` allows no new version at all, and the strictest mode comes nearest to that.
    pub fn mode(&self) -> Option<Compatibility> {
        match self.compatibility.as_deref()? {
            "DISABLED" => "FULL_TRANSITIVE".parse().ok(),
            other => other.replace("_ALL", "_TRANSITIVE").parse().ok(),
        }
    }
}

/// The schemas of any number of files.
#[derive(Debug, Default)]
pub struct Glue {
    /// By ARN, since two registries may use one name.
    schemas: BTreeMap<String, GlueSchema>,
    /// The versions that were left out, and why.
    pub notes: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Answer {
    schema_arn: Option<String>,
    schema_name: Option<String>,
    compatibility: Option<String>,
    schema_checkpoint: Option<u32>,
    schema_definition: Option<String>,
    data_format: Option<String>,
    version_number: Option<u32>,
    status: Option<String>,
}

/// Whether JSON begins with one of Glue's answers. Inside a text, the quotes would be escaped.
pub(super) fn is_glue(code: &str) -> bool {
    let is_key = |key: &str| ["SchemaArn", "SchemaDefinition"].contains(&key);
    if !code.contains("\"SchemaArn\"") && !code.contains("\"SchemaDefinition\"") {
        return false;
    }
    let first = code.trim_start_matches(|c: char| c == '[' || c.is_whitespace());
    match serde_json::Deserializer::from_str(first).into_iter().next() {
        Some(Ok(Json::Object(keys))) => keys.keys().any(|key| is_key(key)),
        _ => code.contains("\"DataFormat\""),
    }
}

impl Glue {
    pub fn add(&mut self, bytes: &[u8]) -> Result<(), Problem> {
        self.add_text(&decode_large(bytes)?)
    }

    fn add_text(&mut self, text: &str) -> Result<(), Problem> {
        let mut start = 0;
        loop {
            // Files that were joined keep their byte-order marks.
            let rest =
                text[start..].trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            start = text.len() - rest.len();
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Json>();
            let answers = match values.next() {
                None => return Ok(()),
                Some(Ok(Json::Array(answers))) => answers,
                Some(Ok(answer)) => vec![answer],
                Some(Err(_)) => {
                    // Blank lines in place of what came before keep the line's number right.
                    let alone = "\n".repeat(text[..start].matches('\n').count()) + rest;
                    return parse_as::<Json>(&alone)
                        .map(drop)
                        .map_err(|why| why.hint(HOW));
                }
            };
            for answer in answers {
                let invalid = |why| placed(failure("invalid-glue", why), text, start).hint(HOW);
                self.add_answer(answer).map_err(invalid)?;
            }
            start += values.byte_offset();
        }
    }

    fn add_answer(&mut self, answer: Json) -> Result<(), String> {
        let answer = Answer::deserialize(answer)
            .map_err(|error| format!("this is not an answer of AWS Glue: {error}"))?;
        let arn = answer.schema_arn.ok_or("this answer has no `SchemaArn`")?;
        let schema = self.schemas.entry(arn.clone()).or_default();
        let name = answer.schema_name.as_deref().or(arn.rsplit('/').next());
        name.unwrap_or_default().clone_into(&mut schema.name);
        schema.arn.clone_from(&arn);
        let name = schema.name.clone();
        schema.checkpoint = answer.schema_checkpoint.or(schema.checkpoint);
        if let Some(word) = answer.compatibility {
            schema.compatibility = Some(word.clone());
            schema
                .mode()
                .ok_or_else(|| format!("`{word}` is not a compatibility mode of Glue"))?;
        }
        let (number, definition) = match (answer.version_number, answer.schema_definition) {
            (None, None) => return Ok(()),
            (Some(number @ 1..), Some(definition)) => (number, definition),
            _ => {
                return Err(format!(
                    "a version of `{name}` needs a `SchemaDefinition` and a `VersionNumber` from 1"
                ));
            }
        };
        if let Some(status) = answer.status.filter(|status| status != "AVAILABLE") {
            self.notes.push(format!(
                "version {number} of `{name}` is left out, since its status is {status}"
            ));
            return Ok(());
        }
        let kind = answer.data_format.and_then(|format| format.parse().ok());
        let kind = kind
            .ok_or_else(|| format!("the `DataFormat` of `{name}` is not AVRO, JSON or PROTOBUF"))?;
        match schema.versions.insert(number, (kind, definition)) {
            Some(other) if other != schema.versions[&number] => Err(format!(
                "version {number} of `{name}` is here twice, with different schemas"
            )),
            _ => Ok(()),
        }
    }

    /// Those that have a version. Fails if none has.
    pub fn into_schemas(mut self) -> Result<(Vec<GlueSchema>, Vec<String>), Problem> {
        let all = self.schemas.into_values();
        let (schemas, bare): (Vec<_>, Vec<_>) = all.partition(|schema| !schema.versions.is_empty());
        if schemas.is_empty() {
            return Err(
                failure("invalid-glue", "there is no available version of a schema").hint(HOW),
            );
        }
        let note = |schema: GlueSchema| {
            format!(
                "`{}` is left out, since no version of it is given",
                schema.name
            )
        };
        self.notes.extend(bare.into_iter().map(note));
        Ok((schemas, self.notes))
    }
}

/// What can begin the name of a schema's record, the shortest first. No two schemas share the last.
fn labels(schema: &GlueSchema) -> [String; 3] {
    let plain = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "_");
    let in_registry = schema.arn.split_once('/').map_or("", |(_, rest)| rest);
    // FNV-1a, which stays the same from release to release.
    let hash = (schema.arn.bytes()).fold(0x811c_9dc5_u32, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    });
    let name = plain(&schema.name);
    [
        name.clone(),
        plain(in_registry),
        format!("{name}_{hash:08x}"),
    ]
}

/// Debezium calls every record `Envelope`. A number would pass to another schema when one is added.
fn told_apart(objects: Vec<(&GlueSchema, Object)>, notes: &mut Notes) -> (Vec<Object>, Records) {
    let choices = |schema: &GlueSchema, record: &str| {
        let longer = labels(schema).map(|label| format!("{label}_{record}"));
        Vec::from_iter([record.to_owned()].into_iter().chain(longer))
    };
    let mut users: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for (schema, object) in &objects {
        for name in choices(schema, &object.name) {
            users.entry(name).or_default().insert(&schema.arn);
        }
    }
    let mut records = Records::default();
    let named = objects.into_iter().map(|(schema, mut object)| {
        let (declared, choices) = (object.name.clone(), choices(schema, &object.name));
        let name = choices.iter().find(|name| users[*name].len() == 1);
        if let Some(name) = name.filter(|name| **name != declared) {
            notes.add(
                "several schemas have these records, so each begins with its schema's name",
                &declared,
            );
            object.name.clone_from(name);
        }
        let record = Record {
            name: object.name.clone(),
            declared,
            schema: schema.name.clone(),
            arn: schema.arn.clone(),
        };
        records.add(record, &choices);
        object
    });
    (named.collect(), records)
}

/// The newest version of each schema, and the format of the first.
pub(super) fn read(text: &str, source: &Source<'_>) -> Result<(Format, Draft), Problem> {
    let mut glue = Glue::default();
    glue.add_text(text)?;
    let (schemas, mut notes) = glue.into_schemas()?;
    let (mut formats, mut objects) = (Vec::new(), Vec::new());
    let (mut own_notes, mut first_refusal) = (Notes::default(), None);
    for schema in &schemas {
        let GlueSchema { name, versions, .. } = schema;
        let Some((number, (kind, definition))) = versions.last_key_value() else {
            continue;
        };
        let format = match kind {
            SchemaType::Avro => Format::Avro,
            SchemaType::Protobuf => Format::Protobuf,
            SchemaType::Json => Format::JsonSchema,
        };
        let read = contract::limits::check_size(definition.len())
            .and_then(|()| read_message(*kind, definition, name, source));
        // The position is one in the definition, which the file holds as a single text.
        let read = read.map_err(|problem| {
            let line = problem.position.map(|at| format!(", line {}", at.line));
            let place = format!("version {number} of `{name}`{}", line.unwrap_or_default());
            Problem {
                message: format!("{place}: {}", problem.message),
                position: None,
                ..problem
            }
        });
        let draft = match read {
            Err(problem) if problem.message.ends_with(NO_FIELDS) => {
                own_notes.add("these schemas have no fields, and are left out", name);
                first_refusal.get_or_insert(problem);
                continue;
            }
            read => read?,
        };
        notes.extend(draft.notes);
        let own = draft.parts.into_iter().flat_map(|part| part.objects);
        objects.extend(own.map(|object| (schema, object)));
        formats.push(format);
    }
    if let Some(problem) = first_refusal.filter(|_| formats.is_empty()) {
        return Err(problem);
    }
    let (objects, records) = told_apart(objects, &mut own_notes);
    let mut draft = Draft::of_objects(objects, own_notes);
    draft.records = records;
    draft.notes.extend(notes);
    if let [only] = &schemas[..] {
        draft.name = Some(only.name.clone());
    }
    Ok((formats[0], draft))
}
