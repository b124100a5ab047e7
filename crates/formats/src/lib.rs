//! Other tools' formats: schemas in and out, a registry's rules of compatibility, and test results.
//!
//! Nothing here does I/O or reads a clock, so it also runs in the browser.

pub mod export;
pub mod import;
pub mod monte_carlo;
pub mod patterns;
pub mod registry;
pub mod results;
pub mod sync;
