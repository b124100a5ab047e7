//! Which contract, object and server an address means. It never guesses between two.

use std::collections::{BTreeSet, HashMap};

use super::names::{Entry, Kind, entries, key, lookup_keys};
use super::servers::{is_topic, stored_name, with_own_parts};
use super::whereabouts::Sites;
use super::{Address, Part, Place, Whereabouts};
use crate::{Contract, Object};

/// More contracts with a table of one name are narrowed by their schemas before they are compared.
const COMPARED_AT_ONCE: usize = 16;

/// What a tool says about the data that it looked at.
#[derive(Debug, Clone, Copy, Default)]
pub struct Question<'a> {
    /// What it goes by, the surest first.
    pub addresses: &'a [Address],
    /// The server that the sender names. That settles the platform and the host.
    pub server: Option<&'a str>,
    /// The tool's own name for its connection, such as dbt's target.
    pub target: Option<&'a str>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Found<'a> {
    /// The contract's position among those of the directory.
    pub contract: usize,
    /// None if the address is not known to be any one of its objects.
    pub object: Option<&'a Object>,
    pub whereabouts: Whereabouts<'a>,
    pub address: Address,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Miss {
    Unknown,
    /// It is what these contracts are called, but none of them has a table of the name.
    NotItsTable(Vec<usize>),
    /// These have a table of the name in another place.
    Elsewhere(Vec<usize>, Part),
    /// These have a table of the name, and are known to be about another one.
    Anothers(Vec<usize>),
    Several(Vec<usize>),
}

/// The entries of one key. Each is also listed under the schemas and databases that it may be in.
#[derive(Default)]
struct Namesakes {
    all: Vec<usize>,
    by_part: HashMap<(usize, Option<String>), Vec<usize>>,
}

fn narrowing_parts(place: &Place) -> [Option<String>; 3] {
    let Place {
        schema,
        database,
        hosts,
        ..
    } = place.lasting();
    [
        schema,
        database,
        Some(hosts.concat()).filter(|_| hosts.len() == 1),
    ]
}

/// Some contracts, by the names of their tables.
pub struct Directory<'a> {
    contracts: Vec<&'a Contract>,
    /// The place of each server of each contract.
    places: Vec<Vec<Place>>,
    entries: Vec<Entry<'a>>,
    by_key: HashMap<String, Namesakes>,
    by_contract: HashMap<(usize, String), Vec<usize>>,
}

/// An entry whose name agrees, and how its place does.
struct Candidate<'a> {
    found: Found<'a>,
    kind: Kind,
    is_not_the_table: bool,
    /// Whether both sides state a part of the place.
    is_confirmed: bool,
    has_same_case: bool,
}

impl<'a> Directory<'a> {
    pub fn new(contracts: impl IntoIterator<Item = &'a Contract>) -> Self {
        let contracts = Vec::from_iter(contracts);
        let places = |contract: &&Contract| contract.servers.iter().map(Place::of_server).collect();
        let all = contracts.iter().enumerate();
        let mut directory = Self {
            places: contracts.iter().map(places).collect(),
            entries: all
                .flat_map(|(at, contract)| entries(at, contract))
                .collect(),
            contracts,
            by_key: HashMap::new(),
            by_contract: HashMap::new(),
        };
        let mut by_key = HashMap::<String, Namesakes>::new();
        for (index, entry) in directory.entries.iter().enumerate() {
            for key in entry.keys() {
                let own = directory.by_contract.entry((entry.contract, key.clone()));
                own.or_default().push(index);
                by_key.entry(key).or_default().all.push(index);
            }
        }
        for namesakes in by_key.values_mut() {
            if namesakes.all.len() > COMPARED_AT_ONCE {
                directory.sort_out(namesakes);
            }
        }
        directory.by_key = by_key;
        directory
    }

    fn sort_out(&self, namesakes: &mut Namesakes) {
        for index in &namesakes.all {
            let sites = self.sites(&self.entries[*index]);
            let parts = sites.places().map(narrowing_parts);
            for part in BTreeSet::from_iter(parts.flat_map(|parts| parts.into_iter().enumerate())) {
                namesakes.by_part.entry(part).or_default().push(*index);
            }
        }
    }

    fn sites(&self, entry: &Entry) -> Sites<'a> {
        let contract = self.contracts[entry.contract];
        let own = entry.own_place();
        let alias = (entry.kind == Kind::Alias).then(|| entry.written.clone());
        let servers = contract.servers.iter().zip(&self.places[entry.contract]);
        let servers = servers
            .enumerate()
            .filter(|(at, _)| alias.is_none() && entry.server.is_none_or(|only| only == *at))
            .map(|(_, (server, place))| {
                (server, with_own_parts(place, server.is_production(), &own))
            })
            .collect();
        Sites {
            contract,
            servers,
            own,
            alias,
        }
    }

    /// The entries that are worth comparing with an address.
    fn near(&self, address: &Address, question: &Question) -> BTreeSet<usize> {
        let mut near = BTreeSet::new();
        for namesakes in lookup_keys(address)
            .iter()
            .filter_map(|k| self.by_key.get(k))
        {
            let parts = narrowing_parts(&address.place).into_iter().enumerate();
            // A named server may be reached at any host.
            let parts = parts.take(if question.server.is_some() { 2 } else { 3 });
            let narrowed = parts.filter(|(_, part)| part.is_some()).map(|(at, part)| {
                [part, None].map(|part| {
                    namesakes
                        .by_part
                        .get(&(at, part))
                        .map_or(&[][..], Vec::as_slice)
                })
            });
            let fewest = narrowed.min_by_key(|[stated, open]| stated.len() + open.len());
            match fewest.map(|lists| lists.concat()) {
                Some(fewest) if !fewest.is_empty() => near.extend(fewest),
                // None is in this place. A few are enough to say so.
                Some(_) => near.extend(namesakes.all.iter().take(COMPARED_AT_ONCE)),
                None => near.extend(&namesakes.all),
            }
        }
        near
    }

    fn candidates(
        &self,
        entries: impl IntoIterator<Item = usize>,
        address: &Address,
        question: &Question,
    ) -> Vec<Candidate<'a>> {
        let candidate = |index: usize| {
            let entry = &self.entries[index];
            let left = entry.answers_to(address)?;
            let (whereabouts, is_confirmed) = self.sites(entry).locate(&left, question);
            let own_name = entry
                .parsed
                .as_ref()
                .map_or(&entry.written, |own| &own.name);
            Some(Candidate {
                found: Found {
                    contract: entry.contract,
                    object: entry.object,
                    whereabouts,
                    address: address.clone(),
                },
                kind: entry.kind,
                is_not_the_table: entry.is_not_the_table(address, &left),
                is_confirmed,
                has_same_case: *own_name == address.name,
            })
        };
        entries.into_iter().filter_map(candidate).collect()
    }

    /// The first address that any contract knows decides. Of several contracts, those whose place
    /// is confirmed come first, and then those that are preferred. One that is another
    /// table's counts only if its place is confirmed.
    pub fn find(
        &self,
        question: &Question,
        is_preferred: impl Fn(usize) -> bool,
        is_anothers: impl Fn(usize) -> bool,
    ) -> Result<Found<'a>, Miss> {
        let mut by_address = (question.addresses.iter())
            .map(|address| self.candidates(self.near(address, question), address, question));
        let Some(first) = by_address.find(|candidates| !candidates.is_empty()) else {
            return Err(Miss::Unknown);
        };
        // A table may go by its path and by its name in a catalog, and a contract may state either.
        let mut candidates = first;
        if !candidates.iter().any(Candidate::fits) {
            let other = by_address.find(|other| {
                let is_new_place =
                    |c: &Candidate| c.found.address.place != candidates[0].found.address.place;
                other.iter().any(|c| c.fits() && is_new_place(c))
            });
            candidates = other.unwrap_or(candidates);
        }
        let contracts = |candidates: &[Candidate]| {
            let all = candidates.iter().map(|candidate| candidate.found.contract);
            Vec::from_iter(BTreeSet::from_iter(all))
        };
        if candidates
            .iter()
            .all(|candidate| candidate.is_not_the_table)
        {
            return Err(Miss::NotItsTable(contracts(&candidates)));
        }
        let known = contracts(&candidates);
        candidates.retain(|c| c.is_confirmed || !is_anothers(c.found.contract));
        if candidates
            .iter()
            .all(|candidate| candidate.is_not_the_table)
        {
            return Err(Miss::Anothers(known));
        }
        narrow(&mut candidates, &is_preferred);
        let ids = contracts(&candidates);
        match (&candidates[0].found.whereabouts, ids.len()) {
            (Whereabouts::Elsewhere(part), count) if count > 1 || *part == Part::Schema => {
                Err(Miss::Elsewhere(ids, *part))
            }
            (_, 1) => Ok(one_of(candidates)),
            _ => Err(Miss::Several(ids)),
        }
    }

    /// The same for a contract that is known. Its only object answers to any name.
    pub fn find_in(&self, contract: usize, question: &Question) -> Found<'a> {
        let named = question.addresses.iter().find_map(|address| {
            let keys = lookup_keys(address).into_iter();
            let own = keys.filter_map(|key| self.by_contract.get(&(contract, key)));
            let own = BTreeSet::from_iter(own.flatten().copied());
            let mut candidates = self.candidates(own, address, question);
            candidates.retain(|candidate| candidate.found.object.is_some());
            narrow(&mut candidates, &|_| true);
            (!candidates.is_empty()).then(|| one_of(candidates))
        });
        named.unwrap_or_else(|| {
            let address = question.addresses.first().cloned().unwrap_or_default();
            let object = self.contracts[contract].only_object();
            self.find_object(contract, object, address, question)
        })
    }

    /// The same for an object that is known too.
    pub fn find_object(
        &self,
        contract: usize,
        object: Option<&'a Object>,
        address: Address,
        question: &Question,
    ) -> Found<'a> {
        let table = object.filter(|object| !is_topic(object));
        let entry = Entry {
            contract,
            object,
            kind: Kind::Stored,
            written: String::new(),
            parsed: table.map(|table| Address::parse(Place::default(), stored_name(table))),
            server: None,
        };
        Found {
            contract,
            object,
            whereabouts: self.sites(&entry).locate(&address.place, question).0,
            address,
        }
    }

    pub fn object_named(&self, contract: usize, name: &str) -> Option<&'a Object> {
        let entries = self.by_contract.get(&(contract, key(name)))?.iter();
        let mut objects = entries.filter_map(|index| self.entries[*index].object);
        objects.find(|object| object.name == name)
    }

    /// Whether the contract has a table by one of these names.
    pub fn knows(&self, contract: usize, addresses: &[Address]) -> bool {
        let mut keys = addresses.iter().flat_map(lookup_keys);
        keys.any(|key| self.by_contract.contains_key(&(contract, key)))
    }
}

impl Candidate<'_> {
    fn fits(&self) -> bool {
        !self.is_not_the_table && !matches!(self.found.whereabouts, Whereabouts::Elsewhere(_))
    }
}

/// Keeps the best by each test in turn.
fn narrow(candidates: &mut Vec<Candidate>, is_preferred: &dyn Fn(usize) -> bool) {
    let tests: [&dyn Fn(&Candidate) -> bool; 7] = [
        &|candidate| !candidate.is_not_the_table,
        &|candidate| candidate.fits(),
        &|candidate| candidate.found.whereabouts != Whereabouts::Elsewhere(Part::Schema),
        &|candidate| candidate.is_confirmed,
        &|candidate| candidate.has_same_case && candidate.kind != Kind::Label,
        &|candidate| is_preferred(candidate.found.contract),
        &|candidate| candidate.found.object.is_some(),
    ];
    for holds in tests {
        if candidates.iter().any(holds) {
            candidates.retain(holds);
        }
    }
}

/// Of one contract's candidates, the surest. Between two of its objects it does not choose.
fn one_of(mut candidates: Vec<Candidate>) -> Found {
    candidates.sort_by_key(|candidate| candidate.kind);
    let first = candidates.remove(0);
    let name = |candidate: &Candidate<'_>| candidate.found.object.map(|object| object.name.clone());
    let mut rivals = candidates.iter().filter(|other| other.kind == first.kind);
    let is_sure = rivals.all(|other| name(other) == name(&first));
    Found {
        object: first.found.object.filter(|_| is_sure),
        ..first.found
    }
}
