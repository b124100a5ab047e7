//! One test binary, so that DataFusion is linked once.

mod csv;
mod databases;
mod files;
mod filter;
mod kafka;
mod planted;
mod promises;
mod s3;
mod support;
