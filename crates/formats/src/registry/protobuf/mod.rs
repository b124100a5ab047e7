//! Protobuf files, as text or as descriptors.

mod built_in;
mod load;
mod meta;
mod options;
mod print;
mod spelling;
mod wire;

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use prost_reflect::FileDescriptor;

pub(super) use self::load::imports;
use self::print::{Order, print};
pub(super) use self::wire::compare;
use super::Referenced;
use crate::import::Imported;
use crate::import::resolved::{self, Purpose};
use contract::Problem;

/// What Confluent's clients call the file of a schema.
const MAIN: &str = "default";

#[derive(Debug, Clone)]
pub(super) struct Protobuf {
    pub file: FileDescriptor,
    /// The texts that came as text, by file. Their comments describe a contract's fields.
    sources: HashMap<String, String>,
}

pub(super) fn parse(text: &str, references: &[Referenced]) -> Result<(String, Protobuf), Problem> {
    let schema = load::load(text, references)?;
    let printed = print(&schema.file, Order::Declared);
    if printed == text {
        return Ok((printed, schema));
    }
    // A descriptor can hold what no text can, and the text is what is stored.
    let stored = load::load(&printed, references).map_err(|problem| Problem {
        position: None,
        ..problem
    })?;
    let file = stored.file;
    Ok((print(&file, Order::Declared), Protobuf { file, ..schema }))
}

pub(super) fn serialized(file: &FileDescriptor) -> String {
    STANDARD.encode(file.encode_to_vec())
}

impl Protobuf {
    pub fn forget_comments(&mut self) {
        self.sources.clear();
    }

    pub fn normalized(&self) -> String {
        print(&self.file, Order::Normal)
    }

    pub fn resolved(&self) -> String {
        let pool = self.file.parent_pool();
        let files = pool
            .files()
            .filter(|file| !file.name().starts_with("google/"));
        let mut printed: Vec<String> = files.map(|file| print(&file, Order::Normal)).collect();
        printed.sort();
        printed.concat()
    }

    pub fn import(&self, name: &str, purpose: Purpose) -> Result<Imported, Problem> {
        let source = |name: &str| {
            self.sources.get(name).cloned().or_else(|| {
                let file = self.file.parent_pool().get_file_by_name(name)?;
                Some(print(&file, Order::Declared))
            })
        };
        let neighbours = |name: &str| source(name).map(String::into_bytes);
        let whole = self.file.parent_pool();
        resolved::protobuf(
            &source(MAIN).unwrap_or_default(),
            &neighbours,
            name,
            purpose,
            whole,
        )
    }
}
