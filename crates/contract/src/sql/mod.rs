//! The SQL that a contract can hold: types, conditions, unique indexes and the logic of views.
//!
//! The diff rules ask here whether two spellings mean the same. Readers of DDL build on the same
//! tokens.

pub mod ambiguities;
pub mod conditions;
pub mod cursor;
pub mod functions;
pub mod indexes;
pub(crate) mod inner_joins;
pub(crate) mod joins;
pub mod lexer;
pub mod likeness;
pub(crate) mod lookups;
pub(crate) mod outer_joins;
mod predicates;
pub mod rules;
pub mod sections;
pub mod spelling;
pub mod syntax;
pub mod token;
pub mod types;
pub mod values;
