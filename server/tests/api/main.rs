//! The HTTP API, called over real HTTP on both databases.

mod accounts;
mod bad_input;
mod client;
mod contracts;
mod description;
mod fields_used;
mod governance;
mod proposals;
mod story;
mod subscriptions;
