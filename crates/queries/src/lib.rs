//! Which fields of which contracts SQL reads, and where the columns that it writes come from.
//! In doubt, a field counts.

mod analysis;
mod catalog;
pub mod dbt;
mod files;
pub mod lookml;
mod survey;
mod tables;
pub mod templates;
mod text;
mod usage;

pub use catalog::{Catalog, outline};
pub use files::{File, Owners, Setting};
pub use survey::{
    Ambiguous, Columns, Link, Ran, Reader, ReaderId, Remarks, Report, SourceId, Sql, Survey, Unread,
};
pub use text::{SearchPath, is_dialect};
pub use usage::{Usage, fields_used};

/// The parser builds and drops its tree by recursion, so it runs on a stack this large.
pub const STACK_BYTES: usize = 256 << 20;
