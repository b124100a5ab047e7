//! The pages over HTTP, served by the real binary.

mod access;
mod administration;
mod client;
mod contract_page;
mod corpus;
mod demo;
mod editor;
mod forms;
mod github;
mod guesses;
mod home;
mod incidents;
mod leaks;
mod live;
mod markdown;
mod oidc;
mod permissions;
mod readers;
mod relevance;
mod restart;
mod subjects;
