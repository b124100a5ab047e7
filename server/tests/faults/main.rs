//! What the real server process does when things go wrong, and what every release must keep.
//! These are the quick forms. `scripts/faults` runs the full ones.
#![cfg(unix)]

mod backup;
mod clients;
mod disk;
mod held_notices;
mod kills;
mod observation;
mod outage;
#[allow(dead_code, reason = "the tests of delivery use the rest")]
#[path = "../notifications/receiver.rs"]
mod receiver;
mod refusals;
mod releases;
mod replicas;
mod runs;
mod story;
mod support;
