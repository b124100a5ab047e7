//! Readers that `discover` found: what each source showed, whose they are, and whether they stand.
//!
//! A row's team and state are judged from its evidence and the clock, in [`Batch::judge`]. The
//! subscriptions that follow from them are kept by `workflow::subscribing::discovered`.

mod batch;
mod differences;
pub(crate) mod digest;
mod intake;
mod listing;
mod outlines;
mod renaming;
mod review;
mod row;
mod sources;
mod tally;
mod teams;
mod trace;
mod unasked;
mod usage;

pub(crate) use batch::{Batch, NAMES_AT_ONCE};
pub use differences::ReaderDifference;
pub(crate) use intake::{Report, Sighting};
pub(crate) use listing::of_contract;
pub use listing::{FieldUse, KnownReader, ReaderFilter};
pub(crate) use renaming::follow_version;
pub(crate) use review::fingerprint;
pub use review::{ReaderList, ReaderReview, ReviewEntry, ReviewFilter, WaitingReaders};
pub(crate) use row::{Row, Sameness};
pub use sources::ReaderSource;
pub(crate) use sources::Source;
pub(crate) use teams::Teams;
pub(crate) use unasked::{Unasked, add_still_read, has_unclaimed, is_broken_by};
pub use usage::{ContractUsage, FieldReader, FieldUsage};

use crate::base::db::Db;

words! {
    pub enum ReaderState {
        /// It stands and has a team, which is asked before a change breaks it.
        Subscribed = "subscribed",
        /// It stands and has no team. A change that breaks it runs the notice.
        Unclaimed = "unclaimed",
        /// It reads too seldom to stand, or has lapsed. It holds nothing up.
        Occasional = "occasional",
        /// The contract's owner reads its own data.
        Own = "own",
        /// Its team does not want to be asked.
        Muted = "muted",
        /// It has no team, and the producer does not wait for it.
        SetAside = "set_aside",
    }
}

/// Looking at discovered readers.
#[derive(Clone, Copy)]
pub struct ReadersArea<'a> {
    pub(crate) db: &'a Db,
}
