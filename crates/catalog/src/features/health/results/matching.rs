//! Which contract, object and server a table of another tool's results belongs to.

use std::collections::{BTreeSet, HashMap, HashSet};

use contract::Contract;
use contract::address::{
    Address, Directory, Found, Miss, Question, Whereabouts, lookup_keys, table_keys,
};
use formats::results::{Flow, Table};
use store::Insert;

use crate::base::access::Action;
use crate::base::contracts::{self, Current};
use crate::base::db::{Store, Tx};
use crate::base::{Actor, Result, words};

const TABLE_NAMES: Insert = Insert::into("table_names", "name, contract");
const AT_ONCE: usize = 256;

/// The names by which results find the contract.
fn table_names(model: &Contract) -> BTreeSet<String> {
    match model.status {
        contract::Status::Retired => BTreeSet::new(),
        _ => table_keys(model),
    }
}

pub(crate) fn add_tables(tx: &mut Tx, model: &Contract) {
    let names = table_names(model).into_iter();
    tx.insert_later(&TABLE_NAMES, names.map(|name| row![name, model.id]));
}

pub(crate) async fn replace_tables(tx: &mut Tx, model: &Contract) -> Result<()> {
    let query = sql!("SELECT name FROM table_names WHERE contract = $1", model.id);
    if BTreeSet::from_iter(query.all::<String, _>(tx).await?) != table_names(model) {
        sql!("DELETE FROM table_names WHERE contract = $1", model.id)
            .run(tx)
            .await?;
        add_tables(tx, model);
    }
    Ok(())
}

/// The contracts that these tables name or could mean, and the one that was chosen for them.
pub(super) async fn candidates(
    store: &mut Store,
    tables: Vec<&Table>,
    chosen: Option<&String>,
) -> Result<Vec<Current>> {
    let addresses = tables.iter().flat_map(|table| table.addresses());
    let keys = BTreeSet::from_iter(addresses.flat_map(|address| lookup_keys(&address)));
    let stated = tables.iter().filter_map(|table| table.contract.as_ref());
    with_tables(store, keys, stated.chain(chosen).cloned().collect()).await
}

/// The contracts that have a table with one of these [`lookup_keys`], and those of `ids`.
pub(crate) async fn with_tables(
    store: &mut Store,
    keys: BTreeSet<String>,
    mut ids: BTreeSet<String>,
) -> Result<Vec<Current>> {
    for keys in Vec::from_iter(keys).chunks(AT_ONCE) {
        let query = sql!("SELECT contract FROM table_names WHERE name IN [list]");
        ids.extend(query.list(keys).all::<String, _>(store).await?);
    }
    let mut all = Vec::new();
    for ids in Vec::from_iter(ids).chunks(AT_ONCE) {
        let mut some = versions(store, ids).await?;
        let digests = Vec::from_iter(some.iter().map(|current| current.digest.clone()));
        let models = contracts::load_many(store, digests).await?;
        for current in &mut some {
            current.model = models.get(&current.digest).cloned().unwrap_or_default();
        }
        all.extend(some);
    }
    all.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(all)
}

/// These contracts as they stand, without their models.
pub(super) async fn versions(store: &mut Store, ids: &[String]) -> Result<Vec<Current>> {
    sql!(
        "SELECT c.id, c.owner, c.offered_to, v.number, v.version, v.line, v.digest
         FROM contracts c JOIN versions v ON v.contract = c.id AND v.state = 'current'
         WHERE c.id IN [list]"
    )
    .list(ids)
    .all(store)
    .await
}

pub(super) struct Matcher<'a> {
    actor: &'a Actor,
    pub(super) contracts: &'a [Current],
    positions: HashMap<&'a str, usize>,
    directory: Directory<'a>,
    /// The server that the sender names for everything.
    server: Option<&'a str>,
    /// The ids that an import gives the tables of the sender's project.
    imported: HashSet<&'a str>,
}

/// What the sender says that a run is about.
#[derive(Clone, Copy)]
pub(super) struct Stated<'a> {
    pub(super) contract: Option<usize>,
    pub(super) server: Option<&'a str>,
    pub(super) is_only_table: bool,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(
        actor: &'a Actor,
        contracts: &'a [Current],
        server: Option<&'a str>,
        flows: &'a [Flow],
    ) -> Self {
        let tables = flows.iter().flat_map(|flow| flow.tables.values());
        let ids = contracts.iter().map(|current| current.id.as_str());
        Self {
            actor,
            contracts,
            imported: tables
                .filter_map(|table| table.imported_as.as_deref())
                .collect(),
            positions: ids.zip(0..).collect(),
            directory: Directory::new(contracts.iter().map(|current| &*current.model)),
            server,
        }
    }

    pub(super) fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// Two sources, or a source and a model, may have tables of one name. Their contracts' ids differ.
    fn is_anothers(&self, contract: usize, table: &Table) -> bool {
        let id = self.contracts[contract].id.as_str();
        self.imported.contains(id) && table.imported_as.as_deref().is_some_and(|own| own != id)
    }

    fn may_report(&self, contract: usize) -> bool {
        self.actor
            .may(Action::Publish(&self.contracts[contract].owner))
    }

    /// The contract of a table that is in production, whoever may report on it.
    pub(super) fn in_production(&self, table: &Table) -> Option<&'a Current> {
        let stated = Stated {
            contract: None,
            server: self.server,
            is_only_table: false,
        };
        let found = self.locate(table, stated).ok()?;
        let model = &self.contracts[found.contract].model;
        let is_production = match &found.whereabouts {
            Whereabouts::Several(names) => {
                let mut servers = model.servers.iter();
                servers
                    .any(|server| server.is_production() && names.contains(&server.name.as_str()))
            }
            other => other.is_production(),
        };
        is_production.then(|| &self.contracts[found.contract])
    }

    /// Where a table's results count, or why they count nowhere.
    pub(super) fn find(
        &self,
        table: &Table,
        stated: Stated,
    ) -> std::result::Result<Found<'a>, String> {
        let mut found = self.locate(table, stated)?;
        let current = &self.contracts[found.contract];
        if !self.may_report(found.contract) {
            let (owner, id) = (&current.owner, &current.id);
            return Err(format!(
                "Only {owner} or a platform team can report on `{id}`."
            ));
        }
        if let Whereabouts::Several(servers) = &found.whereabouts {
            let is_addressed = stated.contract.is_some() || table.contract.is_some();
            if !is_addressed || !found.address.place.is_empty() {
                let servers = words::list(servers.iter().map(|name| format!("`{name}`")));
                return Err(format!(
                    "It fits the servers {servers} of `{}`. Say which server it is.",
                    current.id
                ));
            }
            // It is like a run that is sent without a server.
            found.whereabouts = Whereabouts::Unstated;
        }
        Ok(found)
    }

    fn locate(&self, table: &Table, stated: Stated) -> std::result::Result<Found<'a>, String> {
        let mut addresses = table.addresses();
        let is_its_alone =
            stated.contract.is_some() && (stated.is_only_table || table.object.is_some());
        // With its contract and its server named, there is nothing left for the place to tell.
        let is_settled = is_its_alone && stated.server.is_some();
        if addresses.is_empty() && !table.place.is_empty() {
            addresses.push(Address {
                place: table.place.clone(),
                name: String::new(),
            });
        }
        let question = Question {
            addresses: &addresses,
            server: stated.server,
            target: table.target.as_deref(),
        };
        let contract = match (stated.contract, &table.contract) {
            (Some(chosen), own) => {
                let id = &self.contracts[chosen].id;
                let is_its = is_its_alone
                    || table.names.is_empty()
                    || own.as_ref() == Some(id)
                    || (self.directory.knows(chosen, &addresses)
                        && !self.is_anothers(chosen, table));
                is_its
                    .then_some(chosen)
                    .ok_or_else(|| format!("`{id}` has no table of this name."))?
            }
            (None, Some(id)) => self
                .position(id)
                .ok_or_else(|| format!("There is no contract with the id `{id}`."))?,
            (None, None) => {
                let found = self.directory.find(
                    &question,
                    |contract| self.may_report(contract),
                    |contract| self.is_anothers(contract, table),
                );
                return found.map_err(|miss| self.explain(&miss, table));
            }
        };
        let model = &self.contracts[contract].model;
        let found = match &table.object {
            Some(name) => {
                let object = self.directory.object_named(contract, name);
                let object =
                    object.ok_or_else(|| format!("`{}` has no object `{name}`.", model.id))?;
                let address = addresses.first().cloned().unwrap_or_default();
                self.directory
                    .find_object(contract, Some(object), address, &question)
            }
            None => self.directory.find_in(contract, &question),
        };
        Ok(match found.whereabouts {
            Whereabouts::Elsewhere(_) if is_settled => {
                self.directory
                    .find_object(contract, found.object, Address::default(), &question)
            }
            _ => found,
        })
    }

    fn explain(&self, miss: &Miss, table: &Table) -> String {
        let ids = |all: &[usize]| {
            words::list(all.iter().map(|at| format!("`{}`", self.contracts[*at].id)))
        };
        match miss {
            Miss::Unknown if table.names.is_empty() => {
                "The results name no table. Say which contract they are for.".to_owned()
            }
            Miss::Unknown => "No contract has a table of this name.".to_owned(),
            Miss::NotItsTable(all) => format!(
                "{} goes by this name, but its table has another. If this is a copy of it, list it in the object's `aliases`.",
                ids(all)
            ),
            Miss::Elsewhere(all, part) => {
                format!(
                    "{} has a table of this name, but in another {}.",
                    ids(all),
                    part.as_str()
                )
            }
            Miss::Anothers(all) => format!(
                "{} is taken to be another model or source of this name.",
                ids(all)
            ),
            Miss::Several(all) => {
                format!("It could be {}. Say which contract it is for.", ids(all))
            }
        }
    }
}
