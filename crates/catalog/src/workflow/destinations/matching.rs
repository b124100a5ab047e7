//! Which of the other catalog's tables each object of a contract is. It never guesses between two.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use contract::address::{Address, Home, Place, homes, says_production};
use contract::{Contract, Object, Status};
use delivery::catalogs::{Asset, Fault, Sought};
use jiff::Timestamp;
use store::Insert;

use super::sender::{Round, Stop};
use super::{Instance, queue};
use crate::base::clock::{self, DAY, HOUR};
use crate::base::contracts::Current;
use crate::base::db::Tx;
use crate::base::{Result, secrets, words};

const CONTRACTS_AT_ONCE: i64 = 50;
pub(super) const SEARCH_AGAIN: Duration = HOUR;
pub(super) const NOT_FOUND: &str = "Nothing there has this name.";
/// The tag that keeps a contract or an object out of every destination.
const UNLISTED: &str = "unlisted";
const TABLES: Insert = Insert::into(
    "destination_tables",
    "destination, contract, home, address, asset, problem, search_at",
);

record! {
    #[derive(Clone, PartialEq)]
    struct Table {
        contract: String,
        home: String,
        address: String,
        asset: Option<String>,
        problem: Option<String>,
        search_at: Timestamp,
    }
}

fn is_listed(tags: &[String]) -> bool {
    !tags.iter().any(|tag| tag.eq_ignore_ascii_case(UNLISTED))
}

/// A draft promises nothing yet, and a retired contract no longer.
fn is_shown(model: &Contract) -> bool {
    !matches!(model.status, Status::Draft | Status::Retired) && is_listed(&model.tags)
}

/// The contract's homes that a destination may show, each by the key of its row.
pub(super) fn shown_homes(model: &Contract) -> HashMap<String, Home<'_>> {
    let mut all = if is_shown(model) {
        homes(model)
    } else {
        Vec::new()
    };
    all.retain(|home| home.object.is_none_or(|object| is_listed(&object.tags)));
    let key = |home: &Home<'_>| {
        let object = home.object.map_or("", |object| object.name.as_str());
        secrets::hash_parts([object, home.server, &home.address.to_string()])
    };
    all.into_iter().map(|home| (key(&home), home)).collect()
}

/// What an admin has said about the place: of its host, or else of its platform.
pub(super) fn instance_at<'a>(place: &Place, instances: &'a [Instance]) -> Option<&'a Instance> {
    let platform = place.platform.as_deref()?;
    let has_host = |own: &&Instance| {
        let stated = Place::from_url(&format!("{platform}://{}", own.host));
        !place.hosts.is_empty()
            && !stated.hosts.is_empty()
            && place.contradiction(&stated).is_none()
    };
    let is_platform = |own: &&Instance| Place::on(&own.host).platform == place.platform;
    // One with a port is the more exact.
    let of_host = instances
        .iter()
        .filter(has_host)
        .max_by_key(|own| own.host.contains(':'));
    of_host.or_else(|| instances.iter().find(is_platform))
}

fn address_of(asset: &Asset) -> Address {
    let platform = match asset.platform.as_str() {
        "redpanda" => "kafka",
        "azuresql" | "microsoftfabric" => "sqlserver",
        "timescale" | "cockroach" | "alloydb-postgres" | "cloudsql-postgres" => "postgres",
        other => other,
    };
    let place = Place {
        database: asset.database.clone(),
        schema: asset.schema.clone(),
        ..Place::on(platform)
    };
    Address {
        place,
        name: asset.name.clone(),
    }
}

/// The id of the one asset that it is, or why there is none.
fn choose(home: &Home<'_>, found: &[Asset], instances: &[Instance]) -> Result<String, String> {
    let (address, place) = (&home.address, &home.address.place);
    let is_in = |asset: &Asset, own: &Instance| {
        (asset.instance.iter()).any(|name| name.eq_ignore_ascii_case(&own.name))
    };
    let stated = instance_at(place, instances);
    let fits = |asset: &&Asset| {
        let is_in_reach = match stated {
            Some(own) => is_in(asset, own),
            // Not in what is known to be another host, and not in one such as `snowflake_dev`.
            None => {
                (place.hosts.is_empty() || !instances.iter().any(|own| is_in(asset, own)))
                    && asset.instance.iter().all(|name| says_production(name))
            }
        };
        is_in_reach && asset.is_topic == home.is_topic && address.may_be(&address_of(asset))
    };
    // Another engine's view of the table, or another spelling, counts only for want of the real one.
    let rank = |asset: &Asset| {
        let other = address_of(asset);
        let is_stated = |own: &Option<String>, other| own.is_none() || own == other;
        let has_same_case = other.name == address.name
            && is_stated(&place.schema, &other.place.schema)
            && is_stated(&place.database, &other.place.database);
        (other.place.platform == place.platform, has_same_case)
    };
    let mut fitting = Vec::from_iter(found.iter().filter(fits));
    let best_platform = fitting.iter().map(|asset| rank(asset).0).max();
    fitting.retain(|asset| Some(rank(asset).0) == best_platform);
    let is_twin = |asset: &&Asset| {
        let first = fitting[0];
        asset.instance == first.instance && asset.label.to_lowercase() == first.label.to_lowercase()
    };
    if fitting.iter().all(is_twin) && fitting.iter().any(|asset| rank(asset).1) {
        fitting.retain(|asset| rank(asset).1);
    }
    let labels =
        |assets: &[&Asset]| words::list(assets.iter().map(|own| format!("`{}`", own.label)));
    match (fitting.as_slice(), Vec::from_iter(found).as_slice()) {
        ([only], _) => Ok(only.id.clone()),
        ([], []) => Err(NOT_FOUND.to_owned()),
        ([], others) => Err(format!(
            "The name is there only in another place, instance or case: {}.",
            labels(others)
        )),
        (several, _) => Err(format!(
            "It could be any of {}. State its server in the contract, and its host under Instances.",
            labels(several)
        )),
    }
}

/// A topic that the contract does not name may go by the contract's id.
fn by_id<'a>(model: &Contract, home: &Home<'a>) -> Option<Home<'a>> {
    let is_unnamed = |own: &Object| own.physical_name.is_none() && own.name == home.address.name;
    let mut other = home.clone();
    other.address.name.clone_from(&model.id);
    (home.is_topic && model.only_object().is_some_and(is_unnamed)).then_some(other)
}

fn sought(home: &Home<'_>) -> Sought {
    Sought {
        is_topic: home.is_topic,
        schema: home.address.place.schema.clone().filter(|_| !home.is_topic),
        name: home.address.name.clone(),
    }
}

/// What a search found, by the name in lower case.
#[derive(Default)]
struct Findings {
    assets: HashMap<String, Vec<Asset>>,
    refused: HashMap<String, String>,
}

impl Findings {
    fn add(&mut self, assets: Vec<Asset>) {
        for asset in assets {
            let namesakes = self.assets.entry(asset.name.to_lowercase()).or_default();
            if namesakes.iter().all(|known| known.id != asset.id) {
                namesakes.push(asset);
            }
        }
    }
}

impl Round<'_> {
    /// Matches the contracts that have been due longest. False if none is.
    pub(super) async fn match_next(&mut self) -> Result<bool, Stop> {
        let mut store = self.db.read().await?;
        let (id, now) = (self.lease.id, store.now);
        let ids: Vec<String> = sql!(
            "SELECT contract FROM destination_contracts WHERE destination = $1 AND due_at <= $2
             ORDER BY due_at, contract LIMIT $3",
            id,
            now,
            CONTRACTS_AT_ONCE
        )
        .all(&mut store)
        .await?;
        if ids.is_empty() {
            return Ok(false);
        }
        let known = sql!(
            "SELECT * FROM destination_tables WHERE destination = $1 AND contract IN [list]",
            id
        );
        let known: Vec<Table> = known.list(&ids).all(&mut store).await?;
        let mut contracts = Vec::new();
        for id in &ids {
            contracts.extend(Current::find(&mut store, id).await?);
        }
        drop(store);

        let by_home = known
            .iter()
            .map(|table| ((&table.contract, &table.home), table));
        let by_home = HashMap::<_, _>::from_iter(by_home);
        let (mut tables, mut open) = (Vec::new(), Vec::new());
        for Current { id, model, .. } in &contracts {
            let unmatched = |home: String, address: String, problem: &str| Table {
                contract: id.clone(),
                home,
                address,
                asset: None,
                problem: Some(problem.to_owned()),
                search_at: clock::after(now, DAY),
            };
            if is_shown(model) && homes(model).is_empty() {
                let problem = "The contract has no production server.";
                tables.push(unmatched(String::new(), id.clone(), problem));
            }
            for (key, home) in shown_homes(model) {
                let (old, address) = (by_home.get(&(id, &key)).copied(), home.address.to_string());
                match old {
                    Some(old) if old.search_at > now => tables.push(old.clone()),
                    _ if home.address.place.holds_files() => {
                        let problem = "Files are not matched. If a table shows them, name it in the object's `aliases`.";
                        tables.push(unmatched(key, address, problem));
                    }
                    _ => open.push((
                        unmatched(key, address, NOT_FOUND),
                        by_id(model, &home),
                        home,
                        old,
                    )),
                }
            }
        }

        let names = open
            .iter()
            .flat_map(|(_, other, home, _)| other.iter().chain([home]));
        let wanted = BTreeSet::from_iter(names.map(sought));
        let findings = self.search(Vec::from_iter(wanted)).await?;
        let has_searched = !open.is_empty() && findings.refused.is_empty();
        for (mut table, other, home, old) in open {
            let is_there = |own: &Home<'_>| {
                findings
                    .assets
                    .contains_key(&own.address.name.to_lowercase())
            };
            let other = other.filter(|other| is_there(other) && !is_there(&home));
            let home = other.unwrap_or(home);
            let name = home.address.name.to_lowercase();
            let found = findings.assets.get(&name).map_or(&[][..], Vec::as_slice);
            let refusal = findings.refused.get(&name);
            match refusal.map_or_else(
                || choose(&home, found, &self.settings.instances),
                |why| Err(why.clone()),
            ) {
                Ok(asset) => (table.asset, table.problem) = (Some(asset), None),
                Err(problem) => {
                    // A search that failed has not shown that the table is gone.
                    table.asset = refusal.and(old).and_then(|old| old.asset.clone());
                    table.problem = Some(problem);
                    table.search_at = clock::after(now, SEARCH_AGAIN);
                }
            }
            tables.push(table);
        }

        let mut tx = self.lease.write(self.db).await?.ok_or(Stop::Overtaken)?;
        if has_searched {
            self.lease.note_success(&mut tx).await?;
        }
        if let Some(message) = findings.refused.values().next() {
            self.lease.note_error(&mut tx, message).await?;
        }
        store_matches(&mut tx, id, &ids, &known, &tables).await?;
        tx.commit().await?;
        Ok(true)
    }

    /// A refusal may be about one name, so each is then tried alone.
    async fn search(&mut self, wanted: Vec<Sought>) -> Result<Findings, Stop> {
        let mut findings = Findings::default();
        for some in wanted.chunks(self.remote.names_at_once()) {
            match self.remote.find(some).await {
                Ok(assets) => findings.add(assets),
                Err(Fault::Down(failure)) => return Err(Stop::Remote(failure)),
                Err(Fault::Refused(_)) => {
                    let probe = self.remote.probe().await;
                    probe.map_err(|fault| Stop::Remote(fault.into_failure()))?;
                    for one in some {
                        match self.remote.find(std::slice::from_ref(one)).await {
                            Ok(assets) => findings.add(assets),
                            Err(Fault::Down(failure)) => return Err(Stop::Remote(failure)),
                            Err(Fault::Refused(failure)) => {
                                findings
                                    .refused
                                    .insert(one.name.to_lowercase(), failure.message);
                            }
                        }
                    }
                }
            }
        }
        Ok(findings)
    }
}

/// Also queues each asset that the contracts had or have, and each contract for its next search.
async fn store_matches(
    tx: &mut Tx,
    id: i64,
    contracts: &[String],
    old: &[Table],
    new: &[Table],
) -> Result<()> {
    const QUEUE: Insert = Insert::into("destination_contracts", "destination, contract, due_at");
    let tables = sql!(
        "DELETE FROM destination_tables WHERE destination = $1 AND contract IN [list]",
        id
    );
    tables.list(contracts).run(tx).await?;
    let queued = sql!(
        "DELETE FROM destination_contracts WHERE destination = $1 AND contract IN [list]",
        id
    );
    queued.list(contracts).run(tx).await?;
    let rows = new.iter().map(|own| {
        row![
            id,
            own.contract,
            own.home,
            own.address,
            own.asset,
            own.problem,
            own.search_at
        ]
    });
    tx.insert_now(&TABLES, Vec::from_iter(rows)).await?;
    let next = contracts.iter().filter_map(|contract| {
        let own = new.iter().filter(|table| table.contract == *contract);
        Some(row![id, contract, own.map(|table| table.search_at).min()?])
    });
    tx.insert_now(&QUEUE, Vec::from_iter(next)).await?;

    let (now, assets) = (tx.now, |tables: &[Table]| {
        BTreeSet::from_iter(tables.iter().filter_map(|own| own.asset.clone()))
    });
    let (had, has) = (assets(old), assets(new));
    for asset in has.difference(&had) {
        queue::add_asset(tx, id, asset).await?;
    }
    for some in Vec::from_iter(had.union(&has)).chunks(500) {
        let wake =
            "UPDATE destination_assets SET due_at = $2 WHERE destination = $1 AND asset IN [list]";
        sql!(wake, id, now).list(some).run(tx).await?;
    }
    Ok(())
}
