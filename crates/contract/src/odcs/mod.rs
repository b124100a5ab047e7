//! The Open Data Contract Standard, which is the native format.

pub(crate) mod read;
pub(crate) mod shapes;
pub(crate) mod vocabulary;
mod write;

pub use write::to_value;
