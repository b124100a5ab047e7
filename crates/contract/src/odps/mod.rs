//! Data products, in the Open Data Product Standard (ODPS).

mod read;
mod write;

pub use read::{is_product, lint, read};
pub use write::write;

use crate::Contact;

/// Contracts that are offered together, and those that they are made from.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Product {
    /// The document's `id`, else its `name`.
    pub id: String,
    pub name: Option<String>,
    pub version: Option<String>,
    /// In lower case. `active` unless the document says otherwise.
    pub status: String,
    pub domain: Option<String>,
    pub purpose: Option<String>,
    pub usage: Option<String>,
    pub limitations: Option<String>,
    pub tags: Vec<String>,
    /// The owning team as the document names it.
    pub team: Option<String>,
    pub contacts: Vec<Contact>,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

/// A name repeats, once for each version.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Port {
    pub name: String,
    pub version: Option<String>,
    /// The id of its contract.
    pub contract: Option<String>,
    pub description: Option<String>,
    pub deprecated: bool,
    /// Of an output: the id and the version of each contract that it is made from.
    pub made_from: Vec<(String, Option<String>)>,
}

impl Product {
    /// The name to show people.
    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }
}
