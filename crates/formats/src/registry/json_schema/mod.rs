//! JSON Schema, draft 4 to 2020-12.

mod arrays;
mod bundle;
mod combinations;
mod inclusion;
mod node;
mod objects;
mod overlaps;
mod patterns;
mod samples;
mod scalars;
mod shape;
mod syntax;
mod validation;

pub(super) use self::bundle::joined;
pub(super) use self::inclusion::compare;
use contract::Problem;

use super::Referenced;
use super::json_text::{self, sorted, without_nul};
use crate::import::Imported;
use crate::import::json::Json;
use crate::import::resolved::{self, Purpose};

#[derive(Debug, Clone)]
pub(super) struct JsonSchema {
    json: Json,
    /// With its references inside.
    bundle: Json,
}

pub(super) fn parse(
    text: &str,
    references: &[Referenced],
) -> Result<(String, JsonSchema), Problem> {
    let (json, compact) = json_text::read(text)?;
    let bundle = bundle::bundle(json.clone(), text, references)?;
    Ok((compact, JsonSchema { json, bundle }))
}

impl JsonSchema {
    pub fn normalized(&self) -> String {
        sorted(&self.json, &[]).to_string()
    }

    pub fn resolved(&self) -> String {
        sorted(&self.bundle, &[]).to_string()
    }

    pub fn import(&self, name: &str, bytes: usize, purpose: Purpose) -> Result<Imported, Problem> {
        resolved::json_schema(&without_nul(&self.bundle), name, bytes, purpose)
    }
}
