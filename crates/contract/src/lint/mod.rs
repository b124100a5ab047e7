//! What makes a document invalid, wrong or weak.

pub(crate) mod bounds;
pub(crate) mod policy;
pub(crate) mod rules;
mod special_cases;
pub(crate) mod structure;
