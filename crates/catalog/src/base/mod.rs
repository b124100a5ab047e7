//! What every feature builds on: who may do what, transactions, the audit log, the outbox, and the
//! rows of timers, contracts and proposals.

#[macro_use]
pub(crate) mod db;

pub mod access;
pub(crate) mod audit;
pub(crate) mod clock;
pub(crate) mod contracts;
pub(crate) mod error;
pub(crate) mod event;
pub(crate) mod field_links;
pub(crate) mod input;
pub(crate) mod lineage;
pub mod links;
pub(crate) mod listings;
pub(crate) mod locking;
pub mod outbox;
pub(crate) mod paging;
pub(crate) mod proposals;
pub(crate) mod secrets;
pub(crate) mod settings;
pub(crate) mod timers;
pub mod words;

// Nearly every file in the layers above needs these.
pub(crate) use self::access::Actor;
pub(crate) use self::error::{Error, Result};
pub(crate) use self::paging::Paging;
