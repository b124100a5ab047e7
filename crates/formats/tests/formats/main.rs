//! The tests of the formats crate, in one binary so that it is linked once.

mod monte_carlo;
mod registry;
mod results;
mod schemas;
#[path = "../../../testing/src/corpus.rs"]
mod shared;
mod soda4;
