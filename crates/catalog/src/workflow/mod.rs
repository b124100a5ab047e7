//! What takes several features to do, in one transaction.

pub mod applying;
pub mod change_sets;
pub mod commit_statuses;
pub mod destinations;
pub mod discovery;
pub mod ownership;
pub mod pii_terms;
pub(crate) mod proposals;
pub mod publishing;
pub mod purging;
pub mod registration;
pub mod releases;
pub mod reporting;
pub mod subscribing;
pub(crate) mod sunsets;
pub mod timers;
pub(crate) mod upgrade;
pub(crate) mod versions;
