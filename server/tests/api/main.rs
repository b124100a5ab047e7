//! The HTTP API, called over real HTTP on both databases.

mod client;
mod fields_used;
mod story;
