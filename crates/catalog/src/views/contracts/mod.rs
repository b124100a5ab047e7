//! A contract as its pages and the API show it: its overview, its versions and their differences.

mod comparison;
mod field_history;
mod identities;
mod listing;
mod overview;
mod versions;

pub use comparison::{Comparison, VersionName};
pub use field_history::{FieldEnd, FieldHistory};
pub use listing::ContractFilter;
pub use overview::{Detail, Overview, Readers};

use crate::base::db::Db;

/// Contracts, their versions and their differences.
#[derive(Clone, Copy)]
pub struct ContractsArea<'a> {
    pub(crate) db: &'a Db,
}
