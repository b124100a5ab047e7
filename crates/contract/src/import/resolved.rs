//! Drafts from a registry's schemas, which are checked already and come with their references.

use super::json::Json;
pub(crate) use super::json_schema::percent_decoded;
use super::{Format, Imported, Neighbours, Source, with_line_feeds};
use crate::problem::failure;
use crate::{Position, Problem};

pub(crate) fn avro(
    root: &Json,
    referenced: &[Json],
    name: &str,
    bytes: usize,
) -> Result<Imported, Problem> {
    let draft = super::avro::read_parsed(root, referenced, "", bytes)?;
    Ok(Imported::of_draft(Format::Avro, draft, name))
}

pub(crate) fn json_schema(bundle: &Json, name: &str, bytes: usize) -> Result<Imported, Problem> {
    let draft = super::json_schema::read_parsed(bundle, "", bytes, name)?;
    Ok(Imported::of_draft(Format::JsonSchema, draft, name))
}

pub(crate) fn protobuf(
    text: &str,
    neighbours: Neighbours<'_>,
    name: &str,
) -> Result<Imported, Problem> {
    let source = Source {
        neighbours,
        ..Source::named(name)
    };
    let draft = super::protobuf::read(&with_line_feeds(text.into()), &source)?;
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
