//! Every test here runs on SQLite and on PostgreSQL.

mod answers;
mod documents;
mod drafts;
mod gate;
mod meaning;
mod outdated;
mod ownership;
mod raw;
mod reach;
mod releases;
mod requests;
mod revisions;
mod silence;
mod story;
mod subscriptions;
mod support;
mod undo;
mod upstream;
mod versions;
