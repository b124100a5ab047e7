//! What makes a document invalid, wrong or weak.

pub(crate) mod rules;
