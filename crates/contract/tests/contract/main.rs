//! The tests of the contract crate, in one binary so that it is linked once.

mod addresses;
mod cases;
mod connection_strings;
mod corpus;
mod describing;
mod dialects;
mod editing;
mod formats;
mod judging;
mod limits;
mod linting;
mod partial_sources;
mod personal_data;
mod products;
mod properties;
mod reading;
mod redacting;
mod registry;
mod renames;
mod results;
mod rules;
mod scale;
mod small_steps;
mod support;
mod versions;
mod writing;
