//! The parts of a page that run in the browser. Every page works without them.

#[cfg(feature = "hydrate")]
mod answers;
mod copy;
mod fields;
mod live;
mod queue;
#[cfg(feature = "hydrate")]
mod regions;
mod search;

pub use copy::CopyButton;
pub use fields::FieldFilter;
pub use live::LiveUpdates;
pub use queue::QueueKeys;
pub use search::SearchBox;
