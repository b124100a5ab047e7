//! One test binary, so that DataFusion is linked once.

mod csv;
mod databases;
mod empty;
mod false_alarms;
mod files;
mod filter;
mod hidden_rows;
mod kafka;
mod objects;
mod planted;
mod promises;
mod s3;
mod support;
