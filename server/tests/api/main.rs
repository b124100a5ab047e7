//! The HTTP API, called over real HTTP on both databases.

mod accounts;
mod bad_input;
mod change_sets;
mod client;
mod conformance;
mod contracts;
mod coverage;
mod description;
mod fields_used;
mod governance;
mod health;
mod incidents;
mod lineage;
mod mcp;
mod personal_data;
mod products;
mod proposals;
mod readers;
mod registry;
mod results;
mod story;
mod subscriptions;
