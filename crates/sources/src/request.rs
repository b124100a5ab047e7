//! What a source is opened for.

use contract::{Field, Object};
use tokio::runtime::Handle;

use crate::Options;

pub struct Request<'a> {
    /// The contract's objects in its order, then other contracts' tables that they refer to.
    pub tables: &'a [Wanted<'a>],
    /// The places of those that are to be checked.
    pub chosen: &'a [usize],
    pub options: &'a Options,
    /// How many examples to keep of each fault that the source itself finds.
    pub samples: usize,
    /// It has threads of its own, and the caller is not one of them.
    pub runtime: &'a Handle,
    /// Is told what is being done.
    pub progress: &'a dyn Fn(&str),
}

/// A table that a contract describes.
pub struct Wanted<'a> {
    pub object: &'a Object,
    pub columns: Vec<WantedColumn<'a>>,
    /// The registry's subject that its messages must have.
    pub subject: Option<&'a str>,
    /// Whether the contract's own SQL will be run on it.
    pub has_sql_rules: bool,
}

pub struct WantedColumn<'a> {
    /// The name under which the data has it.
    pub name: &'a str,
    pub field: &'a Field,
    /// Whether its values may hold personal data, so that no message may quote one.
    pub is_masked: bool,
}

/// The table's name, after its schema if the contract gives one.
pub fn stored_path(object: &Object) -> Vec<&str> {
    let physical = object.physical_name.as_deref().unwrap_or("");
    let parts = Vec::from_iter(physical.split('.').filter(|part| !part.is_empty()));
    if parts.is_empty() {
        vec![&object.name]
    } else {
        parts
    }
}

/// Every name by which a file or a query may call it.
pub fn aliases(object: &Object) -> Vec<&str> {
    let mut names = vec![object.name.as_str()];
    names.extend(object.physical_name.as_deref());
    names.extend(stored_path(object).pop());
    names
}
