//! The tests of the contract crate, in one binary so that it is linked once.

mod cases;
mod formats;
