//! A contract's objects and servers, as evidence is filed under them.

use std::collections::HashMap;

use contract::address::{may_hold, says_production, server_named};
use contract::{Contract, Object, Promise, Server, ServiceLevel, path};

pub(super) struct Layout<'a> {
    pub(super) model: &'a Contract,
    /// A contract without a schema has one, which has no name.
    pub(super) objects: Vec<Promised<'a>>,
    positions: HashMap<&'a str, usize>,
    pub(super) production: Vec<&'a Server>,
}

/// An object with the promises that cover it.
pub(super) struct Promised<'a> {
    pub(super) name: &'a str,
    pub(super) object: Option<&'a Object>,
    /// Each with its position in the contract.
    pub(super) levels: Vec<(usize, &'a ServiceLevel)>,
    pub(super) allows_empty: bool,
}

impl<'a> Layout<'a> {
    pub(super) fn of(model: &'a Contract) -> Self {
        let promised = |object: Option<&'a Object>| Promised {
            name: object.map_or("", |object| &object.name),
            object,
            levels: Vec::new(),
            allows_empty: object.is_some_and(Object::allows_empty),
        };
        let mut objects = Vec::from_iter(model.stored_objects().iter().map(Some).map(promised));
        let mut coverage = model.coverage();
        if objects.is_empty() {
            objects.push(promised(None));
            coverage.fill(vec![0]);
        }
        // A further record of a bound subject is measured with its topic.
        let further = coverage
            .iter_mut()
            .flatten()
            .filter(|at| **at >= objects.len());
        further.for_each(|at| *at = 0);
        for covered in &mut coverage {
            covered.sort_unstable();
            covered.dedup();
        }
        for (at, (level, covered)) in model.service_levels.iter().zip(coverage).enumerate() {
            let is_measured = matches!(
                level.promise,
                Promise::Freshness(_) | Promise::Volume { .. } | Promise::Completeness(_)
            );
            for object in covered.into_iter().filter(|_| is_measured) {
                objects[object].levels.push((at, level));
                objects[object].allows_empty |= level.allows_empty();
            }
        }
        Self {
            model,
            positions: objects
                .iter()
                .enumerate()
                .map(|(at, o)| (o.name, at))
                .collect(),
            objects,
            production: model.servers.iter().filter(|s| s.is_production()).collect(),
        }
    }

    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    /// What names no object is about the only one, if there is only one.
    pub(super) fn object_named(&self, name: &str) -> Option<usize> {
        self.position(name)
            .or((self.objects.len() == 1).then_some(0))
    }

    pub(super) fn object_in_path(&self, path: Option<&str>) -> Option<usize> {
        path::ancestors(path?).find_map(|name| self.position(name))
    }

    pub(super) fn object_of_path(&self, path: Option<&str>) -> Option<usize> {
        self.object_in_path(path).or(self.object_named(""))
    }

    /// What names no server is about the only production server, if there is only one.
    pub(super) fn server<'s>(&'s self, reported: &'s str) -> &'s str {
        match (reported, self.production.as_slice()) {
            ("", [only]) => &only.name,
            ("", _) => "",
            _ => server_named(self.model, reported).map_or(reported, |listed| &listed.name),
        }
    }

    /// Whether a report that names no server can mean only one for this object.
    pub(super) fn has_one_home(&self, object: usize) -> bool {
        let object = self.objects[object].object;
        let holds =
            |server: &&&Server| object.is_none_or(|object| may_hold(self.model, server, object));
        self.production.iter().filter(holds).count() < 2
    }

    /// Whether evidence that is filed under this server is about a copy of the object.
    pub(super) fn is_alias(&self, object: Option<usize>, server: &str) -> bool {
        let object = object.and_then(|at| self.objects[at].object);
        object.is_some_and(|object| object.aliases().contains(&server))
    }

    /// A server that the contract does not list is judged by its name, such as `staging`.
    pub(super) fn is_production(&self, server: &str) -> bool {
        let listed = server_named(self.model, server).filter(|_| !server.is_empty());
        listed.map_or_else(|| says_production(server), Server::is_production)
    }
}
