//! What pages and the API show of several features at once. Nothing below needs it.

pub mod calendar;
pub(crate) mod contracts;
pub mod evidence;
pub mod home;
pub(crate) mod lineage;
pub mod monitoring;
pub mod search;
pub mod visitors;
