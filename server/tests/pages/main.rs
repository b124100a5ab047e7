//! The pages over HTTP, served by the real binary.

mod access;
mod client;
mod corpus;
mod demo;
mod live;
mod restart;
