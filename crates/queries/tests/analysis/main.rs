//! The SQL analysis, through a survey.

mod bad_input;
mod generated;
mod lineage;
mod postgres;
mod reads;
mod shop;
mod surveys;
mod usage;
