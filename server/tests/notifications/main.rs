//! Notices on their way to people, against receivers that each test starts on loopback.

mod calendar;
mod change_sets;
mod channels;
mod chat;
mod commit_statuses;
mod destinations;
mod mail;
mod office;
mod paces;
mod page;
mod processes;
mod receiver;
mod retries;
mod sink;
mod webhooks;
