//! Full-text search over plain documents.
//!
//! The caller feeds an [`Index`] through an [`Update`], and searches a [`Snapshot`] of it. The
//! index is disposable: one that is damaged is dropped, and the next update starts from nothing.

mod analysis;
mod compounds;
mod documents;
mod domains;
mod error;
mod facets;
mod files;
mod highlight;
mod index;
mod indexing;
mod labels;
mod order;
mod query;
mod ranking;
mod results;
mod schema;
mod snapshot;
mod terms;
mod thesaurus;
mod update;
mod writer;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use documents::{ContractDocument, Element, FieldDocument, ProductDocument};
pub use domains::DomainCounts;
pub use error::Error;
pub use facets::{FacetCount, FacetKind};
pub use index::{Index, Position};
pub use labels::folded;
pub use order::SortOrder;
pub use query::{Request, Search};
pub use results::{ContractHit, FieldMatch, Found, Marked, ProductHit};
pub use snapshot::Snapshot;
pub use thesaurus::{Synonyms, TermNames, Thesaurus};
pub use update::{Batch, Update};

/// What these mutexes hold stays whole if a holder panics.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
