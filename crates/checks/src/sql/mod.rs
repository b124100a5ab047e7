//! Checks as SQL. Every query calls its table `t`.

mod compiler;
pub mod custom;
mod faults;
pub mod guard;
mod pattern;

pub use compiler::Compiler;
