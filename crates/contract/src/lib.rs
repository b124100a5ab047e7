//! The data contract model, its readers and writers, and the rules that judge a change.
//!
//! Nothing here does I/O or reads a clock, so the command line, the server and the browser
//! reach the same verdict.

pub mod model;
pub mod path;

pub use model::*;
