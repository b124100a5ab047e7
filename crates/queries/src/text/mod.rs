//! SQL as text: what can be told without a syntax tree, and how to get one safely.

mod dialect;
mod fingerprint;
mod lexer;
mod limits;
mod names;
mod parse;
mod repair;
mod search_path;
mod split;
mod variables;

pub(crate) use dialect::Dialect;
pub use dialect::is_dialect;
pub(crate) use fingerprint::{fingerprint, runs_sql};
pub(crate) use lexer::{Kind, Lexer, Token, holds_sql};
pub(crate) use names::{Position, named_tables};
pub(crate) use parse::parse;
pub use search_path::SearchPath;
pub(crate) use search_path::listed_schemas;
pub(crate) use split::{run_on_statements, statements};

pub(crate) const MAX_STATEMENT_BYTES: usize = 1 << 20;

/// Why a statement is unread. The cause may quote it.
#[derive(Debug, Clone)]
pub(crate) struct Fault {
    /// The offset in the text.
    pub at: usize,
    pub cause: String,
}

impl Fault {
    pub fn new(cause: &str) -> Self {
        Self {
            at: 0,
            cause: cause.to_owned(),
        }
    }

    pub fn too_deep() -> Self {
        Self::new("it is nested too deeply")
    }
}
