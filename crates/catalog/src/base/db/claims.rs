//! The kinds of write that do not keep all others waiting, on PostgreSQL.
//!
//! All commit under the write lock, which also guards every counter. So ids have no gaps, events
//! become visible in the order of their numbers, and that order is one in which the writes could
//! have run alone.

use store::Claim;

use super::{Db, Tx};
use crate::base::access::Actor;
use crate::base::error::Result;

/// Each lock takes a place in a table that PostgreSQL sizes for 64 to a connection.
const MAX_CONTRACTS_CLAIMED: usize = 50;

/// Of these, a write of evidence changes its own contracts' rows before it takes the write lock.
const EVIDENCE: &[&str] = &[
    "check_results",
    "contracts",
    "health_periods",
    "observations",
    "run_hours",
    "timers",
];

/// Evidence is judged without these. The timers are those of proposals and reviews.
const ANSWERS: &[&str] = &[
    "counters",
    "deliveries",
    "events",
    "notifications",
    "objections",
    "pii_holds",
    "pii_reviews",
    "proposals",
    "questions",
    "timers",
];

const DESTINATIONS: &[&str] = &[
    "destination_assets",
    "destination_contracts",
    "destination_tables",
    "destinations",
];

impl Db {
    /// For results about these contracts, beside those about others. Until `Tx::lock`, it may
    /// rely on their evidence and incidents, and on what only [`Db::write`] changes. It must never
    /// change another contract's evidence or incidents.
    pub(crate) async fn write_evidence(&self, actor: &Actor, contracts: Vec<String>) -> Result<Tx> {
        let claim = match contracts.len() {
            ..=MAX_CONTRACTS_CLAIMED => Claim::Parts {
                names: contracts,
                tables: EVIDENCE,
            },
            _ => Claim::Everything,
        };
        self.begin(actor, claim).await
    }

    /// For the queues of other catalogs, which follow every result and so must not hold those up.
    pub(crate) async fn write_destinations(&self) -> Result<Tx> {
        let tables = DESTINATIONS;
        self.begin(&Actor::system(), Claim::NoPart { tables }).await
    }

    /// For an answer to a proposal. It waits for no results but those that are being committed.
    pub(crate) async fn write_answer(&self, actor: &Actor) -> Result<Tx> {
        self.begin(actor, Claim::NoPart { tables: ANSWERS }).await
    }
}
