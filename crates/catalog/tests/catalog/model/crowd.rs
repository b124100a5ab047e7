//! Others who write on two replicas during each step of a game: runs, also for the game's own
//! contract, and publishes.

use std::collections::{BTreeMap, BTreeSet};

use api::{HealthState, NewRun};
use catalog::Catalog;
use catalog::health::{IncidentFilter, IncidentState};
use jiff::Timestamp;
use testing::{HOUR, Orders};
use tokio::task::JoinHandle;

use super::dice::Dice;
use crate::health::{FAILS, PASSES, run};
use crate::support::*;

/// The first is the game's.
const CONTRACTS: [&str; 4] = ["orders", "refunds", "payouts", "fees"];
const RUNS_IN_A_STEP: usize = 4;

pub struct Crowd {
    pub replicas: [Catalog; 2],
    dice: Dice,
    /// Counts the writes, and so gives each run a later time than the one before.
    sent: u32,
    run_ids: Vec<i64>,
}

pub struct Writes {
    started_at: Timestamp,
    /// What each contract's newest run shows, in whatever order they arrive.
    expected: BTreeMap<&'static str, HealthState>,
    /// Each gives the id of its run, if it sends one.
    tasks: Vec<JoinHandle<Option<i64>>>,
}

impl Crowd {
    pub async fn gather(shop: &Shop, seed: u64) -> Self {
        for id in &CONTRACTS[1..] {
            shop.publish(with_id(Orders::new("", &["id"]), id)).await;
        }
        let other = shop.database.open(1, &shop.clock).await;
        Self {
            replicas: [shop.catalog.clone(), other],
            dice: Dice(!seed),
            sent: 0,
            run_ids: Vec::new(),
        }
    }

    pub fn some_replica(&mut self) -> Catalog {
        self.dice.pick(&self.replicas).clone()
    }

    pub fn start_writing(&mut self, shop: &Shop) -> Writes {
        let started_at = shop.clock.now();
        let (mut expected, mut tasks) = (BTreeMap::new(), Vec::new());
        for _ in 0..RUNS_IN_A_STEP {
            self.sent += 1;
            let id = *self.dice.pick(&CONTRACTS);
            let (checks, state) = match self.dice.one_in(4) {
                true => (FAILS, HealthState::Failing),
                false => (PASSES, HealthState::Healthy),
            };
            expected.insert(id, state);
            let new = NewRun {
                checked_at: started_at - HOUR / 2 + INSTANT * self.sent,
                ..run(shop, checks)
            };
            let (catalog, owner) = (self.some_replica(), shop.owner().clone());
            tasks.push(tokio::spawn(async move {
                let run = catalog.health().report_run(&owner, id, &new).await;
                Some(run.unwrap().id)
            }));
        }
        if self.dice.one_in(3) {
            let text = with_id(
                Orders::new("", &["id"]),
                self.dice.pick::<&str>(&CONTRACTS[1..]),
            );
            let request = document(format!("# edit {}\n{text}", self.sent));
            let (catalog, owner) = (self.some_replica(), shop.owner().clone());
            tasks.push(tokio::spawn(async move {
                let publishing = catalog.publishing();
                publishing.publish(&owner, &request).await.unwrap();
                None
            }));
        }
        Writes {
            started_at,
            expected,
            tasks,
        }
    }

    /// Waits for the writes, and holds each contract's health and incidents to its newest run.
    pub async fn judge(&mut self, shop: &Shop, writes: Writes) {
        for task in writes.tasks {
            self.run_ids.extend(task.await.unwrap());
        }
        if shop.clock.now() != writes.started_at {
            // The results may have expired.
            return;
        }
        let (catalog, admin) = (self.some_replica(), admin());
        for (id, expected) in writes.expected {
            let contract = catalog.contracts().get(&admin, id).await.unwrap();
            if contract.facts.status == "retired" {
                continue;
            }
            assert_eq!(contract.health.state, expected, "{id}");
            assert_eq!(contract.health.recent_runs.last(), Some(&expected), "{id}");
            let filter = IncidentFilter {
                contract: Some(id.to_owned()),
                state: Some(IncidentState::Open),
                ..IncidentFilter::default()
            };
            let open = catalog
                .incidents()
                .list(&admin, &filter, &everything())
                .await;
            let mut open = open.unwrap().items;
            // An emergency release opens one too.
            open.retain(|incident| incident.proposal.is_none());
            assert_eq!(
                open.len(),
                usize::from(expected == HealthState::Failing),
                "{id}"
            );
        }
    }

    pub fn assert_no_number_is_skipped(&self) {
        let ids = BTreeSet::from_iter(self.run_ids.iter().copied());
        assert!(ids.into_iter().eq(1..=i64::from(self.sent)));
    }
}
