//! The tests of the contract crate, in one binary so that it is linked once.

mod addresses;
mod cases;
mod connection_strings;
mod corpus;
mod describing;
mod dialects;
mod editing;
mod judging;
mod limits;
mod linting;
mod matching;
mod partial_sources;
mod personal_data;
mod policies;
mod products;
mod properties;
mod reading;
mod redacting;
mod renames;
mod rules;
mod scale;
#[path = "../../../testing/src/corpus.rs"]
mod shared;
mod small_steps;
mod support;
mod versions;
mod writing;
