//! The pages over HTTP, served by the real binary.

mod access;
mod administration;
mod client;
mod corpus;
mod demo;
mod github;
mod live;
mod oidc;
mod permissions;
mod restart;
