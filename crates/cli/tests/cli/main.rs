//! Runs the `countersign` binary as its users do. One test binary, so that it is linked once.

mod application_code;
mod check;
mod compat;
mod databases;
mod diff;
mod export;
mod glue;
mod import;
mod init;
mod lint;
mod profiles;
mod schema_faults;
mod support;
mod sync;
mod sync_migrations;
mod terminal;
mod workflow;
