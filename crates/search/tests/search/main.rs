//! The index and the word matcher by themselves, without a catalog.

mod index;
