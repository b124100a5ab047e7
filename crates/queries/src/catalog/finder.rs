//! Which contract's table an address is.

use std::collections::{BTreeMap, BTreeSet};

use api::{Outline, OutlineObject};
use contract::address::{Address, Directory, Miss, Place, Question, Whereabouts};
use contract::{Contract, Object, Server, Value};

use super::Catalog;

/// An object of a contract. It is none if the contract has no objects.
pub(crate) type Match<'c> = (&'c Outline, Option<&'c OutlineObject>);

pub(crate) enum Unmatched {
    Unknown,
    /// The contracts, and the schemas that they name.
    Several(Vec<String>, BTreeSet<String>),
    Elsewhere(Vec<String>),
}

pub(crate) struct Finder<'c> {
    catalog: &'c Catalog,
    contracts: &'c [Contract],
    directory: Directory<'c>,
    /// The last part of each table's name as it is written, by that in lower case.
    names: BTreeMap<String, String>,
}

/// The contracts without their fields, which is all that a [`Directory`] looks at.
pub(crate) fn skeletons(catalog: &Catalog) -> Vec<Contract> {
    let skeleton = |outline: &Outline| Contract {
        id: outline.id.clone(),
        servers: Vec::from_iter(outline.servers.iter().map(|server| {
            Server {
                name: server.name.clone(),
                kind: server.kind.clone(),
                environment: server.environment.clone(),
                location: Vec::from_iter(
                    server
                        .location
                        .iter()
                        .map(|(key, value)| (key.clone(), Value::Text(value.clone()))),
                ),
                ..Server::default()
            }
        })),
        objects: Vec::from_iter(outline.objects.iter().map(|outline| {
            let mut object = Object {
                name: outline.name.clone(),
                physical_name: outline.physical_name.clone(),
                physical_type: outline.physical_type.clone(),
                ..Object::default()
            };
            if !outline.aliases.is_empty() {
                let aliases = outline.aliases.iter().cloned().map(Value::Text);
                object
                    .extra
                    .set_property("aliases", Value::List(aliases.collect()));
            }
            object
        })),
        ..Contract::default()
    };
    catalog.outlines.iter().map(skeleton).collect()
}

/// The last part of each name that an object goes by.
fn table_names(object: &OutlineObject) -> impl Iterator<Item = String> {
    let names = std::iter::once(&object.name)
        .chain(&object.physical_name)
        .chain(&object.aliases);
    names.map(|name| Address::parse(Place::default(), name).name)
}

fn schemas(contract: &Contract) -> impl Iterator<Item = String> {
    let objects = contract.objects.iter();
    let names = objects.flat_map(|object| object.physical_name.iter().chain([&object.name]));
    let places = names.map(|name| Address::parse(Place::default(), name).place);
    let places = places.chain(contract.servers.iter().map(Place::of_server));
    places.filter_map(|place| place.schema)
}

fn is_named(object: &OutlineObject, name: &str) -> bool {
    table_names(object).any(|own| own.to_lowercase() == name.to_lowercase())
}

impl<'c> Finder<'c> {
    pub fn new(catalog: &'c Catalog, skeletons: &'c [Contract]) -> Self {
        let objects = catalog.outlines.iter().flat_map(|outline| &outline.objects);
        Self {
            catalog,
            contracts: skeletons,
            directory: Directory::new(skeletons),
            names: objects
                .flat_map(table_names)
                .map(|name| (name.to_lowercase(), name))
                .collect(),
        }
    }

    /// The names of tables that start like this, which is in lower case.
    pub fn starting_with(&self, start: &str) -> impl Iterator<Item = &String> {
        let later = self.names.range(start.to_owned()..);
        later
            .take_while(move |(key, _)| key.starts_with(start))
            .map(|(_, name)| name)
    }

    /// Where one contract has several objects of the name, each counts.
    pub fn find(&self, address: &Address) -> Result<Vec<Match<'c>>, Unmatched> {
        let outlines = &self.catalog.outlines;
        if self.catalog.is_by_name {
            let named = outlines.iter().flat_map(|outline| {
                let is_by_id = outline.objects.len() == 1
                    && outline
                        .id
                        .rsplit('.')
                        .next()
                        .is_some_and(|id| id.eq_ignore_ascii_case(&address.name));
                let objects = outline
                    .objects
                    .iter()
                    .filter(move |object| is_by_id || is_named(object, &address.name));
                objects.map(move |object| (outline, Some(object)))
            });
            return Ok(named.collect());
        }
        let question = Question {
            addresses: std::slice::from_ref(address),
            ..Question::default()
        };
        let ids = |all: &[usize]| all.iter().map(|at| outlines[*at].id.clone()).collect();
        let found = match self
            .directory
            .find(&question, |at| !outlines[at].retired, |_| false)
        {
            Ok(found) if matches!(found.whereabouts, Whereabouts::Elsewhere(_)) => {
                return Err(Unmatched::Elsewhere(ids(&[found.contract])));
            }
            Ok(found) => found,
            Err(Miss::Several(all)) => {
                let schemas = all.iter().flat_map(|at| schemas(&self.contracts[*at]));
                return Err(Unmatched::Several(ids(&all), schemas.collect()));
            }
            Err(Miss::Elsewhere(all, _)) => return Err(Unmatched::Elsewhere(ids(&all))),
            Err(Miss::Unknown | Miss::NotItsTable(_) | Miss::Anothers(_)) => {
                return Err(Unmatched::Unknown);
            }
        };
        let outline = &outlines[found.contract];
        let pairs = self.contracts[found.contract]
            .objects
            .iter()
            .zip(&outline.objects);
        // A server's topic holds all that is on it.
        let is_whole_contract = || {
            outline.servers.iter().any(|server| {
                server.location.iter().any(|(key, name)| {
                    matches!(key.as_str(), "topic" | "stream") && *name == address.name
                })
            })
        };
        let objects = pairs.filter(|(skeleton, object)| match found.object {
            Some(found) => std::ptr::eq(*skeleton, found),
            None => is_named(object, &address.name) || is_whole_contract(),
        });
        Ok(match outline.objects.is_empty() {
            true => vec![(outline, None)],
            false => objects.map(|(_, object)| (outline, Some(object))).collect(),
        })
    }
}
