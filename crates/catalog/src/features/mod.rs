//! Each feature's own rules and rows. A feature may use another, but not one that uses it.

pub mod accounts;
pub mod coverage;
pub mod demo;
pub(crate) mod field_lineage;
pub mod glossary;
pub mod health;
pub mod monitors;
pub mod monte_carlo;
pub mod notifications;
pub mod personal_data;
pub mod policies;
pub mod products;
pub mod readers;
pub mod receipts;
pub mod registry;
pub mod requests;
pub mod subscriptions;
