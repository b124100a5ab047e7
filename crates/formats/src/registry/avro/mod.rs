//! Avro schemas.

mod defaults;
mod identity;
mod names;
mod parse;
mod resolution;

pub(super) use self::names::undefined_names;
pub(super) use self::resolution::compare;
use contract::Problem;

use super::json_text::{self, sorted, without_nul};
use super::{Referenced, in_reference};
use crate::import::Imported;
use crate::import::avro::STRUCTURE;
use crate::import::json::Json;
use crate::import::resolved::{self, Purpose};

#[derive(Debug, Clone)]
pub(super) struct Avro {
    /// With every name in full.
    json: Json,
    referenced: Vec<Json>,
    types: Vec<Type>,
    root: TypeId,
}

/// An index of [`Avro::types`], so that types can contain each other.
type TypeId = usize;

#[derive(Debug, Clone)]
enum Type {
    Primitive(&'static str, Option<Decimal>),
    Array(TypeId),
    Map(TypeId),
    Union(Vec<TypeId>),
    Record(Name, Vec<Field>),
    Enum {
        name: Name,
        symbols: Vec<String>,
        has_default: bool,
    },
    Fixed(Name, u64, Option<Decimal>),
}

#[derive(Debug, Clone, Copy)]
struct Decimal {
    precision: u64,
    scale: u64,
}

#[derive(Debug, Clone)]
struct Name {
    full: String,
    aliases: Vec<String>,
}

#[derive(Debug, Clone)]
struct Field {
    name: String,
    aliases: Vec<String>,
    kind: TypeId,
    default: Option<Json>,
}

impl Name {
    fn short(&self) -> &str {
        self.full.rsplit('.').next().unwrap_or(&self.full)
    }
}

impl Type {
    fn name(&self) -> Option<&Name> {
        match self {
            Self::Record(name, _) | Self::Enum { name, .. } | Self::Fixed(name, ..) => Some(name),
            _ => None,
        }
    }

    fn keyword(&self) -> &'static str {
        match self {
            Self::Primitive(keyword, _) => keyword,
            Self::Array(_) => "array",
            Self::Map(_) => "map",
            Self::Union(_) => "union",
            Self::Record(..) => "record",
            Self::Enum { .. } => "enum",
            Self::Fixed(..) => "fixed",
        }
    }

    /// What tells it from the other branches of a union.
    fn label(&self) -> &str {
        self.name().map_or(self.keyword(), |name| &name.full)
    }
}

pub(super) fn parse(text: &str, references: &[Referenced]) -> Result<(String, Avro), Problem> {
    let mut parser = parse::Parser::default();
    let mut referenced = Vec::new();
    for Referenced { name, text } in references {
        let (mut json, _) = json_text::read(text).map_err(|problem| in_reference(name, problem))?;
        let parsed = parser.document(&mut json, text);
        parsed.map_err(|problem| in_reference(name, problem))?;
        referenced.push(json);
    }
    let (mut json, compact) = json_text::read(text)?;
    let root = parser.document(&mut json, text)?;
    let schema = Avro {
        json,
        referenced,
        types: parser.types,
        root,
    };
    Ok((compact, schema))
}

impl Avro {
    pub fn normalized(&self) -> String {
        sorted(&self.json, &[&STRUCTURE[..], &["size"]].concat()).to_string()
    }

    pub fn resolved(&self) -> String {
        identity::of(&self.json, &self.referenced)
    }

    pub fn import(&self, name: &str, bytes: usize, purpose: Purpose) -> Result<Imported, Problem> {
        let referenced: Vec<Json> = self.referenced.iter().map(without_nul).collect();
        resolved::avro(&without_nul(&self.json), &referenced, name, bytes, purpose)
    }
}
