//! Many contracts of one source: how new ones are written, and how all are kept in step.

mod jobs;
mod new_contracts;
mod new_project;
pub mod offers;
mod owners;
pub mod project;

pub use jobs::{Job, Outcome, Purpose, SourceOptions, SyncedFile};
pub use new_contracts::{Estate, IdPrefix, as_odcs, files};
pub use new_project::NewProject;
