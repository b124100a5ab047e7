//! One module for each page. Each takes the [`Frame`](crate::Frame) and its data, and returns HTML.

pub mod account;
pub mod api;
pub mod catalog;
pub mod channels;
pub mod contract;
pub mod editor;
pub mod error;
pub mod first_steps;
pub mod glossary;
pub mod governance;
pub mod home;
pub mod inbox;
pub mod incidents;
pub mod lineage;
pub mod people;
pub mod person;
pub mod proposal;
pub mod proposals;
pub mod publish;
pub mod registry;
pub mod request;
pub mod sign_in;
pub mod subscribe;
pub mod team;
pub mod team_settings;
pub mod teams;
