//! One way to talk to SQLite and PostgreSQL.
//!
//! A [`Database`] hands out a [`Connection`] to read and a [`Transaction`] to write. [`sql!`] makes
//! a [`Query`] that runs on either, and [`record!`] declares a struct that its rows are read into.

pub mod backup;
mod claim;
mod columns;
mod connection;
mod database;
mod deferred;
mod error;
mod insert;
mod location;
mod lock;
mod migrations;
mod outage;
mod pool;
mod postgres;
mod query;
mod reads;
mod row;
mod sqlite;
mod standalone;
mod tables;
mod transaction;

pub use claim::Claim;
pub use columns::{Column, FromRow, Json, Parameter, ToParameter, from_millis};
pub use connection::{Connection, Executor};
pub use database::Database;
pub use error::{DatabaseError, Error, Result};
pub use insert::Insert;
pub use location::Location;
pub use lock::Lock;
pub use query::Query;
pub use reads::{Answers, Asked, Reads};
pub use row::Row;
pub use transaction::Transaction;
