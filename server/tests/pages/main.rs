//! The pages over HTTP, served by the real binary.

mod access;
mod administration;
mod client;
mod contract_page;
mod corpus;
mod demo;
mod editor;
mod github;
mod home;
mod incidents;
mod live;
mod oidc;
mod permissions;
mod relevance;
mod restart;
mod subjects;
