//! Which contracts are a source's, which have lost their table, and which tables have none.

use std::collections::{BTreeMap, HashMap, HashSet};

use contract::address::Place;
use contract::diff::stated_partners;
use contract::problem::failure;
use contract::{Contract, Problem, Server, Status};

use super::merging::Kind;
use super::source::{Files, Found, Source, stored};

/// Platforms whose data a database or a dbt project does not describe.
const WITHOUT_TABLES: [&str; 8] = [
    "kafka", "kinesis", "pubsub", "api", "s3", "azure", "sftp", "gcs",
];

const ONE_SOURCE: &str = "name only one source's contracts, by their folder or by --id-prefix";
const TO_RETIRE: &str = "to retire a contract, set its `status` to `retired`";

#[derive(Debug)]
pub enum Role {
    /// With the table of each of its objects, if that is still there.
    Matched(Vec<Option<Found>>),
    /// None of its tables is left.
    Dropped,
    Retired,
    /// It is about another source.
    Foreign,
}

pub struct Assignment {
    /// One for each contract. An error says why its tables could not be told.
    pub roles: Vec<Result<Role, Problem>>,
    /// Places in [`Source::contracts`].
    pub new_tables: Vec<usize>,
    /// The places of the retired contracts whose table is there.
    pub retired_in_vain: Vec<usize>,
}

fn main_server(contract: &Contract) -> Option<&Server> {
    let mut servers = contract.servers.iter();
    servers
        .find(|own| own.is_production())
        .or(contract.servers.first())
}

fn setting(contract: &Contract, keys: &[&str]) -> Option<String> {
    let mut location = main_server(contract)?.location.iter();
    let (_, value) = location.find(|(key, _)| keys.contains(&key.as_str()))?;
    Some(value.to_string().to_lowercase())
}

/// Of files, the folder that has the table's own.
fn database(contract: &Contract) -> Option<String> {
    let format = setting(contract, &["format"]).unwrap_or_default();
    if !["delta", "iceberg", "parquet", "csv"].contains(&format.as_str()) {
        return setting(contract, &["database", "catalog", "project", "path"]);
    }
    let whole = setting(contract, &["path", "location"])?;
    let is_own = |step: &str| {
        let mut names = contract
            .objects
            .iter()
            .map(|own| stored(own).to_lowercase());
        step.starts_with('{') || names.any(|name| step.starts_with(&name))
    };
    let steps = Vec::from_iter(whole.trim_end_matches('/').split('/'));
    let end = steps.iter().rposition(|step| is_own(step));
    Some(steps[..end.unwrap_or(steps.len())].join("/"))
}

/// What stands in its id before the name of its table.
fn prefix(contract: &Contract) -> Option<&str> {
    contract.id.strip_suffix(&contract.objects.first()?.name)
}

fn has_none() -> Problem {
    failure(
        "could-not-tell",
        "the source has none of the contracts' tables, so nothing was compared",
    )
    .hint(format!("check the source and --schema; {TO_RETIRE}"))
}

fn two_sources(one: &Contract, other: &Contract, what: &str) -> Problem {
    let message = format!(
        "`{}` and `{}` have different {what}, and both fit this source",
        one.id, other.id
    );
    failure("could-not-tell", message).hint(ONE_SOURCE)
}

/// Two contracts may describe one table, but not two tables of one name.
fn require_one_source(one: &Contract, other: &Contract) -> Result<(), Problem> {
    // `finance_orders` may be a second contract of `orders`, and `crm.orders` is not.
    let are_apart = |(a, b): (&str, &str)| {
        a != b && (a.ends_with('.') || b.ends_with('.') || !(a.is_empty() || b.is_empty()))
    };
    let host = |own| setting(own, &["host", "account"]);
    if host(one).zip(host(other)).is_some_and(|(a, b)| a != b) {
        Err(two_sources(one, other, "hosts"))
    } else if prefix(one).zip(prefix(other)).is_some_and(are_apart) {
        Err(two_sources(one, other, "prefixes"))
    } else {
        Ok(())
    }
}

fn shares_a_column(contract: &Contract, found: &[Option<Found>]) -> bool {
    let mut pairs = contract.objects.iter().zip(found);
    pairs.any(|(object, found)| {
        let partners = found
            .iter()
            .flat_map(|own| stated_partners(&object.fields, &own.table.fields));
        object.fields.is_empty() || partners.flatten().next().is_some()
    })
}

impl Source {
    /// Fails if the source seems to be another than the contracts', since it would then retire them.
    /// Only if it `may_be_new` is it no error that none of them is its own.
    pub fn assign(&self, contracts: &[&Contract], may_be_new: bool) -> Result<Assignment, Problem> {
        self.renames
            .iter()
            .try_for_each(|own| own.require_known(contracts))?;
        let ours = Vec::from_iter(
            contracts
                .iter()
                .copied()
                .filter(|own| self.may_describe(own)),
        );
        let claimed: HashSet<&str> = ours
            .iter()
            .flat_map(|own| &own.objects)
            .map(stored)
            .collect();
        let (mut roles, mut retired_in_vain) = (Vec::new(), Vec::new());
        let mut holders: HashMap<usize, &Contract> = HashMap::new();
        let (mut databases, mut prefixes) = (BTreeMap::new(), HashSet::new());
        for (place, contract) in contracts.iter().copied().enumerate() {
            if !self.may_describe(contract) {
                roles.push(Ok(Role::Foreign));
                continue;
            }
            let mut found = self.locate(contract, &claimed);
            if let (Ok([only @ None]), 1) = (found.as_deref_mut(), ours.len()) {
                *only = self.only_message(contract);
            }
            let tables = Vec::from_iter(found.iter().flatten().flatten().map(|own| own.index));
            if contract.status == Status::Retired {
                retired_in_vain.extend((!tables.is_empty()).then_some(place));
                for table in tables {
                    holders.entry(table).or_insert(contract);
                }
                roles.push(Ok(Role::Retired));
                continue;
            }
            for table in &tables {
                let other = holders.insert(*table, contract);
                if let Some(other) = other.filter(|own| own.status != Status::Retired) {
                    require_one_source(other, contract)?;
                }
                prefixes.extend(prefix(contract));
                databases.entry(database(contract)).or_insert(contract);
            }
            roles.push(found.map(|found| match tables.is_empty() {
                true if self.files == Some(Files::OneTable) => Role::Foreign,
                true => Role::Dropped,
                false => Role::Matched(found),
            }));
        }
        let mut named = databases.iter().filter(|(name, _)| name.is_some());
        // One dbt project may well build into several databases.
        if let (Some((_, one)), Some((_, other)), Kind::Tables) =
            (named.next(), named.next(), self.kind)
        {
            return Err(two_sources(one, other, "databases"));
        }
        let is_like_the_others = |contract: &Contract| {
            databases.contains_key(&database(contract))
                && prefix(contract).is_none_or(|own| prefixes.is_empty() || prefixes.contains(own))
        };
        self.doubt_the_missing(&mut roles, contracts, is_like_the_others)?;
        let is_foreign = |role: &Result<Role, Problem>| matches!(role, Ok(Role::Foreign));
        if !ours.is_empty() && roles.iter().all(is_foreign) && self.files.is_some() && !may_be_new {
            return Err(has_none());
        }
        if ours.is_empty() && !contracts.is_empty() && !may_be_new {
            return Err(match &*self.id_prefix {
                "" => has_none(),
                own => failure(
                    "could-not-tell",
                    format!("no contract of a table has an id that starts with `{own}`"),
                )
                .hint("check --id-prefix; `sync --add` writes the first ones"),
            });
        }
        let new_tables = (0..self.parts.len())
            .filter(|own| !holders.contains_key(own))
            .collect();
        Ok(Assignment {
            roles,
            new_tables,
            retired_in_vain,
        })
    }

    /// A table that is missing counts as dropped only where nothing points to another source.
    fn doubt_the_missing(
        &self,
        roles: &mut [Result<Role, Problem>],
        contracts: &[&Contract],
        is_like_the_others: impl Fn(&Contract) -> bool,
    ) -> Result<(), Problem> {
        let (mut fitting, mut strange, mut missing) = (0, 0, Vec::new());
        for (role, contract) in roles.iter_mut().zip(contracts) {
            match role {
                Ok(Role::Matched(found)) if shares_a_column(contract, found) => fitting += 1,
                Ok(Role::Matched(_)) => strange += 1,
                Ok(Role::Dropped) if !contract.objects.iter().all(|own| self.has_dropped(own)) => {
                    missing.push((role, *contract))
                }
                _ => {}
            }
        }
        if !missing.is_empty() && fitting + strange == 0 {
            return Err(has_none());
        } else if self.kind != Kind::Messages && missing.len() + strange > fitting {
            let message = format!(
                "only {fitting} of {} contracts fit the source, so it may be another than theirs",
                fitting + strange + missing.len()
            );
            return Err(failure("could-not-tell", message)
                .hint(format!("check the source; {ONE_SOURCE}; {TO_RETIRE}")));
        }
        for (role, contract) in missing {
            let is_of_tables = self.kind == Kind::Dbt
                || contract
                    .objects
                    .iter()
                    .all(|own| own.physical_type.is_some());
            if self.kind == Kind::Messages {
                *role = Ok(Role::Foreign);
            } else if !is_of_tables || !is_like_the_others(contract) {
                let message = format!(
                    "could not tell whether `{}` has lost its table or is another source's",
                    contract.id
                );
                *role =
                    Err(failure("could-not-tell", message)
                        .hint(format!("{ONE_SOURCE}; {TO_RETIRE}")));
            }
        }
        Ok(())
    }

    fn may_describe(&self, contract: &Contract) -> bool {
        let is_table = |own: &contract::Object| {
            own.registry_subject.is_none()
                && match own.physical_type.as_deref() {
                    Some("file") => self.files.is_some(),
                    other => !matches!(other, Some("topic" | "message" | "record")),
                }
        };
        let has_tables = contract.registry_subject.is_none()
            && contract.objects.iter().all(is_table)
            && main_server(contract).is_none_or(|own| {
                !WITHOUT_TABLES.contains(&own.kind.as_str())
                    || (self.files.is_some() && Place::on(&own.kind).holds_files())
            });
        contract.id.starts_with(&self.id_prefix)
            && !contract.objects.is_empty()
            && (has_tables || self.kind == Kind::Messages)
    }
}
