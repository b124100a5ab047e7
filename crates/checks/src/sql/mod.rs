//! Checks as SQL. Every query calls its table `t`.

mod compiler;
mod conditions;
pub mod custom;
mod faults;
pub mod guard;
mod pattern;

pub use compiler::Compiler;
