//! One test binary, so that DataFusion is linked once.

mod csv;
mod databases;
mod delta;
mod empty;
mod encodings;
mod false_alarms;
mod files;
mod filter;
mod foreign_keys;
mod hidden_rows;
mod kafka;
mod nested;
mod objects;
mod own_platform;
mod parts;
mod planted;
mod promises;
mod rule_guards;
mod s3;
mod support;
mod uniqueness;
mod warehouses;
