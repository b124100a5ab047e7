//! Drafts from a registry's schemas, which are checked already and come with their references.

use super::json::Json;
pub(crate) use super::json_schema::percent_decoded;
use super::{Format, Imported, Neighbours, Source, with_line_feeds};
use contract::problem::failure;
use contract::{Object, Position, Problem};

/// What an import is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Draft,
    /// It keeps [`contract::SchemaParts`], and gives an object even for a schema without fields.
    Comparison,
}

pub(crate) fn avro(
    root: &Json,
    referenced: &[Json],
    name: &str,
    bytes: usize,
    purpose: Purpose,
) -> Result<Imported, Problem> {
    let draft = super::avro::read_parsed(root, referenced, "", bytes, purpose)?;
    Ok(Imported::of_draft(Format::Avro, draft, name))
}

pub(crate) fn json_schema(
    bundle: &Json,
    name: &str,
    bytes: usize,
    purpose: Purpose,
) -> Result<Imported, Problem> {
    let draft = super::json_schema::read_parsed(bundle, "", bytes, name, purpose)?;
    Ok(Imported::of_draft(Format::JsonSchema, draft, name))
}

pub(crate) fn protobuf(
    text: &str,
    neighbours: Neighbours<'_>,
    name: &str,
    purpose: Purpose,
    whole: &prost_reflect::DescriptorPool,
) -> Result<Imported, Problem> {
    let source = Source {
        neighbours,
        ..Source::named(name)
    };
    let draft =
        super::protobuf::read(&with_line_feeds(text.into()), &source, purpose, Some(whole))?;
    Ok(Imported::of_draft(Format::Protobuf, draft, name))
}

/// A syntax error without a place is at the end of the text.
pub(crate) fn protobuf_problem(error: &protox::Error, text: &str) -> Problem {
    let position = super::protobuf::position_of(error);
    Problem {
        position: position.or_else(|| Some(Position::after(text.trim_end()))),
        ..failure("invalid-protobuf", error.to_string())
    }
}

/// The first object, which keeps the parts of the schema as a whole.
pub(crate) fn main_object(objects: &mut Vec<Object>) -> &mut Object {
    if objects.is_empty() {
        objects.push(Object {
            name: "message".into(),
            ..Object::default()
        });
    }
    &mut objects[0]
}
