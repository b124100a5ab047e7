//! Checks as SQL. Every query calls its table `t`.

pub mod custom;
mod dialect;
mod faults;
pub mod guard;
mod json;
mod parse;
mod pattern;
mod slot;

pub use dialect::{Dialect, all_given};
pub use slot::{Compiler, column_slot};
