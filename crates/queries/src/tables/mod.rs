//! The stored tables of one survey: those of contracts, and those that something is known of.

mod columns;
mod setting;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use api::BuiltTable;
use contract::address::{Address, Place};
use sqlparser::ast::Ident;

pub(crate) use setting::Setting;

use crate::Ambiguous;
use crate::analysis::{Builds, Key, Name};
use crate::catalog::{Catalog, Finder, Match, Unmatched};

pub(crate) type TableId = usize;

/// The name that fits every table of a schema. A single `*` is a name that is not known.
pub(crate) const ANY_TABLE: &str = "**";

#[derive(Clone, Copy)]
pub(crate) enum Kind<'c> {
    Contract(Match<'c>),
    /// This survey writes to it or declares it.
    Plain,
    Earlier(&'c BuiltTable),
    Saved,
}

pub(crate) struct Table<'c> {
    pub address: Address,
    pub kind: Kind<'c>,
    /// Of a table without a contract, in order.
    columns: Vec<Name>,
    /// Whether those are all.
    is_known: bool,
    /// It hands on columns of any name, as `SELECT *` from a contract's table does.
    is_open: bool,
    /// The tables that it is a partition of, or inherits from.
    parents: Vec<TableId>,
    /// The tasks that say what its columns are, and have not done so yet.
    pub definers: Vec<usize>,
}

pub(crate) struct Tables<'c> {
    catalog: &'c Catalog,
    finder: Finder<'c>,
    pub all: Vec<Table<'c>>,
    /// Those without a contract, by their names in lower case.
    plain: BTreeMap<String, Vec<TableId>>,
    saved: HashMap<String, TableId>,
    matched: HashMap<Address, Vec<TableId>>,
    found: HashMap<Address, Vec<TableId>>,
    /// The contracts that an ambiguous address fits, and their schemas.
    candidates: HashMap<Address, (Ambiguous, BTreeSet<String>)>,
    /// While set, no table is found. Only those that are written to are collected.
    pub is_scouting: bool,
    /// Tables that were asked for before all their definers had run.
    pub awaited: Vec<TableId>,
    /// Every definition of each function that a trigger can call, by its name without a schema.
    pub trigger_functions: HashMap<Key, BTreeSet<Rc<str>>>,
    pub ambiguous: BTreeSet<Ambiguous>,
    pub elsewhere: BTreeSet<Ambiguous>,
}

/// Whether the two may be one place.
pub(crate) fn agree(a: &Place, b: &Place) -> bool {
    a.lasting().contradiction(&b.lasting()).is_none()
}

impl<'c> Tables<'c> {
    pub fn new(catalog: &'c Catalog, finder: Finder<'c>) -> Self {
        Self {
            catalog,
            finder,
            all: Vec::new(),
            plain: BTreeMap::new(),
            saved: HashMap::new(),
            matched: HashMap::new(),
            found: HashMap::new(),
            candidates: HashMap::new(),
            is_scouting: true,
            awaited: Vec::new(),
            trigger_functions: HashMap::new(),
            ambiguous: BTreeSet::new(),
            elsewhere: BTreeSet::new(),
        }
    }

    fn add(&mut self, address: Address, kind: Kind<'c>) -> TableId {
        if matches!(kind, Kind::Plain | Kind::Earlier(_)) {
            self.plain
                .entry(address.name.to_lowercase())
                .or_default()
                .push(self.all.len());
        }
        self.all.push(Table {
            address,
            kind,
            columns: Vec::new(),
            is_known: false,
            is_open: false,
            parents: Vec::new(),
            definers: Vec::new(),
        });
        self.all.len() - 1
    }

    /// Ends the scouting. What earlier surveys found counts unless this one finds it anew.
    pub fn add_earlier(&mut self, is_replaced_by: impl Fn(&BuiltTable, TableId) -> bool) {
        for earlier in &self.catalog.built {
            let mut namesakes = self
                .plain
                .get(&earlier.address.name.to_lowercase())
                .into_iter()
                .flatten();
            let replaces = |id: &TableId| {
                is_replaced_by(earlier, *id)
                    && agree(&self.all[*id].address.place, &earlier.address.place)
            };
            if !namesakes.any(replaces) {
                let id = self.add(earlier.address.clone(), Kind::Earlier(earlier));
                self.all[id].columns = earlier
                    .columns
                    .iter()
                    .map(|column| Name::new(&column.name))
                    .collect();
            }
        }
        self.is_scouting = false;
    }

    fn of_contracts(&mut self, address: &Address) -> Vec<TableId> {
        if let Some(known) = self.matched.get(address) {
            return known.clone();
        }
        let remark = |contracts| Ambiguous {
            table: address.to_string(),
            contracts,
        };
        let mut tables = Vec::new();
        match self.finder.find(address) {
            Ok(all) => tables.extend(
                all.into_iter()
                    .map(|one| self.add(address.clone(), Kind::Contract(one))),
            ),
            Err(Unmatched::Several(contracts, schemas)) => {
                let remark = remark(contracts);
                self.ambiguous.insert(remark.clone());
                self.candidates.insert(address.clone(), (remark, schemas));
            }
            Err(Unmatched::Elsewhere(contracts)) => drop(self.elsewhere.insert(remark(contracts))),
            Err(Unmatched::Unknown) => {}
        }
        self.matched.insert(address.clone(), tables.clone());
        tables
    }

    /// One table may be known from several sources, which state different parts of its place.
    /// Between tables in two schemas, a name without one may mean either, so both count.
    fn without_contract(&self, address: &Address) -> Vec<TableId> {
        let namesakes = self
            .plain
            .get(&address.name.to_lowercase())
            .into_iter()
            .flatten();
        namesakes
            .copied()
            .filter(|id| agree(&self.all[*id].address.place, &address.place))
            .collect()
    }

    fn exactly(&mut self, address: &Address) -> Vec<TableId> {
        let tables = self.of_contracts(address);
        if tables.is_empty() {
            self.without_contract(address)
        } else {
            tables
        }
    }

    /// The tables that an address stands for.
    pub fn at(&mut self, address: &Address) -> Vec<TableId> {
        if self.is_scouting {
            return Vec::new();
        }
        if let Some(saved) = self
            .saved
            .get(&address.name.to_lowercase())
            .filter(|_| address.place.is_empty())
        {
            return vec![*saved];
        }
        if let Some((remark, _)) = self.candidates.get(address) {
            self.ambiguous.insert(remark.clone());
        }
        if let Some(known) = self.found.get(address) {
            return known.clone();
        }
        let mut tables = self.exactly(address);
        let mut others = BTreeSet::new();
        let unsharded = address.name.trim_end_matches(|c: char| c.is_ascii_digit());
        if let Some((start, _)) = address.name.to_lowercase().split_once('*')
            && (address.name.contains(char::is_alphanumeric) || address.name == ANY_TABLE)
        {
            others.extend(self.finder.starting_with(start).cloned());
            let later = self.plain.range(start.to_owned()..).map(|(name, _)| name);
            others.extend(later.take_while(|name| name.starts_with(start)).cloned());
            others.retain(|name| {
                crate::analysis::fits(&address.name.to_lowercase(), &name.to_lowercase())
            });
        } else if tables.is_empty() && address.name.len() - unsharded.len() >= "202501".len() {
            // One day of BigQuery's `events_*`.
            others.insert(format!("{unsharded}*"));
        }
        // BigQuery's partition `pay$20250101` and snapshot `pay@-3600000`.
        if let Some((table, _)) = address.name.split_once(['$', '@']) {
            others.extend((!table.is_empty()).then(|| table.to_owned()));
        }
        for name in others {
            let place = address.place.clone();
            let other = Address { place, name };
            tables.extend(self.exactly(&other));
            if address.name == ANY_TABLE {
                self.forget_remarks(&[other]);
            }
        }
        let mut all = BTreeSet::new();
        while let Some(table) = tables.pop() {
            if all.insert(table) {
                tables.extend(&self.all[table].parents);
            }
        }
        tables.extend(all);
        self.found.insert(address.clone(), tables.clone());
        tables
    }

    /// The tables that a name in a query stands for.
    pub fn find(&mut self, name: &[Ident], setting: &Setting) -> Vec<TableId> {
        if let [only] = name
            && let Some(saved) = self
                .saved
                .get(&only.value.to_lowercase())
                .filter(|_| !self.is_scouting)
        {
            return vec![*saved];
        }
        let addresses = setting.addresses(name);
        let is_on_path = name.len() == 1 && !setting.search_path.is_empty();
        let found = addresses.iter().enumerate().find_map(|(at, address)| {
            let tables = match is_on_path && address.place.schema.is_none() {
                true => self.in_any_schema(address),
                false => self.at(address),
            };
            (!tables.is_empty()).then_some((at, tables))
        });
        let (at, tables) = found.unwrap_or_default();
        self.forget_remarks(&addresses[..at]);
        tables
    }

    /// Where the search path is not known, the table of each schema may be meant.
    fn in_any_schema(&mut self, address: &Address) -> Vec<TableId> {
        let remarked = std::mem::take(&mut self.ambiguous);
        let mut tables = self.at(address);
        let new = std::mem::replace(&mut self.ambiguous, remarked);
        let schemas = self.candidates.get(address).map(|own| own.1.clone());
        for schema in schemas.unwrap_or_default() {
            let mut candidate = address.clone();
            candidate.place.schema = Some(schema);
            tables.extend(self.at(&candidate));
            self.forget_remarks(&[candidate]);
        }
        if tables.iter().all(|id| self.contract_of(*id).is_none()) {
            self.ambiguous.extend(new);
        }
        tables.sort_unstable();
        tables.dedup();
        tables
    }

    pub fn inherit(&mut self, child: TableId, parent: TableId) {
        let parents = &mut self.all[child].parents;
        parents.extend((!parents.contains(&parent)).then_some(parent));
    }

    /// A table that is not in the first schemas of the search path is nothing to remark on.
    fn forget_remarks(&mut self, addresses: &[Address]) {
        for table in addresses.iter().map(Address::to_string) {
            let start = Ambiguous {
                table: table.clone(),
                contracts: Vec::new(),
            };
            let remark = self.elsewhere.range(start..).next().cloned();
            if let Some(remark) = remark.filter(|remark| remark.table == table) {
                self.elsewhere.remove(&remark);
            }
        }
    }

    /// The table that a statement writes to.
    pub fn target(&mut self, name: &[Ident], setting: &Setting) -> TableId {
        let mut addresses = setting.addresses(name);
        // The remark is about a table's readers.
        let remarked = std::mem::take(&mut self.ambiguous);
        let at = (addresses.iter()).position(|address| !self.of_contracts(address).is_empty());
        self.ambiguous = remarked;
        if let Some(at) = at {
            self.forget_remarks(&addresses[..at]);
            return self.target_at(&addresses[at]);
        }
        let mut address = addresses.pop().unwrap_or_default();
        // It is not known which schemas of the search path exist.
        if !addresses.is_empty() {
            address.place.schema = None;
        }
        self.plain_at(&address)
    }

    pub fn target_at(&mut self, address: &Address) -> TableId {
        match self.of_contracts(address).first() {
            Some(table) => *table,
            None => self.plain_at(address),
        }
    }

    fn plain_at(&mut self, address: &Address) -> TableId {
        let mut namesakes = self
            .plain
            .get(&address.name.to_lowercase())
            .into_iter()
            .flatten();
        let is_it = |id: &&TableId| {
            let Table {
                address: own, kind, ..
            } = &self.all[**id];
            matches!(kind, Kind::Plain)
                && own.place.lasting() == address.place.lasting()
                && own.place.folder == address.place.folder
        };
        let known = namesakes.find(is_it).copied();
        known.unwrap_or_else(|| self.add(address.clone(), Kind::Plain))
    }

    pub fn built(&mut self, builds: &Builds) -> TableId {
        let name = match builds {
            Builds::Table(address) => return self.target_at(address),
            Builds::Saved(name) => name.to_lowercase(),
        };
        if let Some(known) = self.saved.get(&name) {
            return *known;
        }
        let id = self.add(Address::default(), Kind::Saved);
        self.saved.insert(name, id);
        id
    }

    pub fn contract_of(&self, table: TableId) -> Option<Match<'c>> {
        match self.all[table].kind {
            Kind::Contract(of) => Some(of),
            _ => None,
        }
    }

    pub fn takes_notes(&self) -> bool {
        self.catalog.is_by_name
    }
}
