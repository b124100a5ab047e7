//! The platforms that hold data, for `import`, `gate --against` and `check` alike.
//!
//! A [`Platform`] reads an address and gives a [`Source`]. A source may be a [`Database`], which
//! states its schema and its [`Usage`], and it opens a [`Connection`], which answers SQL in its [`Dialect`].
//!
//! To add a platform, make a folder in `platforms/` and name it in `platforms/mod.rs`. No method
//! of these traits has a default, so the compiler lists what is left to write.

// `typetag`, which Iceberg's library calls for, names a system that the compiler does not know.
#![allow(unexpected_cfgs)]

mod connection;
mod database_file;
pub mod dialect;
mod driver;
mod error;
pub mod json;
mod members;
mod options;
mod origin;
mod own_queries;
mod platform;
pub mod platforms;
mod remarks;
mod request;
pub mod running;
pub mod text;
mod usage;
mod warehouse;

pub use connection::{
    Column, Connection, Data, Found, Malformed, MessageSample, Precision, QueryError, Rejected,
    Row, Sample, Storage, Table,
};
pub use database_file::DatabaseFile;
pub use dialect::Dialect;
pub use error::{Error, Unread, cause};
pub use members::Members;
pub use options::{
    DateOrder, DecimalMark, FileFormat, OpenRegistry, Options, Registered, SchemaId, SchemaLookup,
    Spill, store_settings,
};
pub use origin::Origin;
pub use own_queries::is_own_query;
pub use platform::{Database, Platform, Platforms, Source};
pub use platforms::PLATFORMS;
pub use remarks::{Remark, Remarks};
pub use request::{Request, Wanted, WantedColumn, aliases, stored_path};
pub use usage::{Extent, History, PastQuery, Relation, Routine, Usage, View};
