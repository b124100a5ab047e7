//! Which of its teams' contracts the monitor has a connection for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use api::{ContractSummary, MonitorTask};
use jiff::Timestamp;
use reqwest::Method;

use super::{Setup, log, readers};
use crate::checking::{Target, no_connection};
use crate::failure::Failure;
use crate::input::Input;
use crate::promised::{self, Promised};
use crate::remote::Call;

#[derive(Clone)]
struct Covered {
    /// Of the text that was read.
    published: (String, Timestamp),
    /// None if no connection fits.
    targets: Vec<Target>,
    /// Whether they are all of its production servers.
    is_whole: bool,
}

#[derive(Default)]
pub struct Coverage {
    contracts: BTreeMap<String, Covered>,
    /// Where to look for readers.
    pub sources: Vec<PathBuf>,
}

/// The text of the current version.
pub fn fetch(setup: &Setup, id: &str) -> Result<Vec<u8>, Failure> {
    let call = Call::new(Method::GET, &["contracts", id, "source"]);
    Ok(setup.server.fetch_contract(call, id)??)
}

pub fn read(id: &str, text: Vec<u8>) -> Result<contract::Contract, Failure> {
    Ok(Promised::of(Input::fetched(id.to_owned(), text))?.contract)
}

impl Coverage {
    /// Only the contracts that have changed are fetched.
    pub fn renewed(&self, setup: &Setup, teams: &[String]) -> Result<Self, Failure> {
        let mut contracts = BTreeMap::new();
        for team in teams {
            for summary in promised::of_team(&setup.server, team)? {
                contracts.insert(summary.id.clone(), self.covered(setup, &summary));
            }
        }
        let targets = contracts.values().flat_map(|own| &own.targets);
        let used = BTreeSet::from_iter(targets.filter_map(|own| own.address.as_ref()));
        let sources = match setup.discovers {
            true => readers::sources(&setup.project, used),
            false => Vec::new(),
        };
        Ok(Self { contracts, sources })
    }

    fn covered(&self, setup: &Setup, summary: &ContractSummary) -> Covered {
        let (id, published) = (&summary.id, (summary.version.clone(), summary.published_at));
        let known = self.contracts.get(id);
        if let Some(known) = known.filter(|own| own.published == published) {
            return known.clone();
        }
        let complain = |failure: Failure| log(&format!("{id}: {}", failure.in_one_line()));
        match fetch(setup, id).and_then(|text| read(id, text)) {
            Ok(contract) => {
                let targets = setup.connections.in_production(&contract).map_err(complain);
                let left_out =
                    (targets.iter()).flat_map(|own| setup.connections.left_out(&contract, own));
                let mut is_whole = targets.is_ok();
                for Target { server, advice, .. } in left_out {
                    let (server, why) = (server.unwrap_or_default(), no_connection(advice));
                    log(&format!("{id} on {server}: {}", why.in_one_line()));
                    is_whole = false;
                }
                Covered {
                    targets: targets.unwrap_or_default(),
                    is_whole,
                    published,
                }
            }
            // It is as it was, and is tried again with the next list.
            Err(failure) => {
                complain(failure);
                known.cloned().unwrap_or(Covered {
                    published: (String::new(), Timestamp::UNIX_EPOCH),
                    targets: Vec::new(),
                    is_whole: false,
                })
            }
        }
    }

    pub fn tasks(&self) -> Vec<MonitorTask> {
        let checks = self.contracts.iter().flat_map(|(id, covered)| {
            covered.targets.iter().map(|target| MonitorTask {
                contract: id.clone(),
                server: target.server.clone().unwrap_or_default(),
            })
        });
        checks.chain(readers::task(&self.sources)).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.contracts.values().all(|own| own.targets.is_empty())
    }

    /// How many contracts it covers on all their production servers, and how many it does not.
    pub fn counts(&self) -> (usize, usize) {
        let without = self.contracts.values().filter(|own| !own.is_whole);
        let without = without.count();
        (self.contracts.len() - without, without)
    }
}
