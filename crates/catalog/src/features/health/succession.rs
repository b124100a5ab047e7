//! What each object and server of one version is in another.

use std::collections::HashMap;

use contract::address::{has_moved, server_named};
use contract::{Contract, Object, Server};

use super::layout::Layout;

/// What becomes of the evidence about an object on a server.
#[derive(Clone, PartialEq)]
pub(super) enum Fate {
    /// It is about the same data, which has these names now.
    Stays(Names),
    /// What has these names now is other data.
    Moves(Names),
    Goes,
}

/// Each is empty where the evidence names none.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Names {
    pub(super) object: String,
    pub(super) server: String,
}

pub(super) struct Succession<'a> {
    pub(super) old: Layout<'a>,
    new: &'a Layout<'a>,
    /// For each old object, its position in the new version.
    pub(super) successors: Vec<Option<usize>>,
    known: HashMap<(Option<usize>, String), Fate>,
}

impl<'a> Succession<'a> {
    pub(super) fn of(old: &'a Contract, new: &'a Layout<'a>) -> Self {
        let old = Layout::of(old);
        let stored = |object: &'a Object| object.physical_name.as_ref().unwrap_or(&object.name);
        let mut renamed = HashMap::new();
        for (at, object) in new.model.stored_objects().iter().enumerate() {
            if old.position(&object.name).is_none() {
                let names = object.former_names.iter().chain([stored(object)]);
                renamed.extend(names.map(|name| (name, at)));
            }
        }
        let successor = |object: Option<&'a Object>| match object {
            Some(object) => new.position(&object.name).or_else(|| {
                let mut names = [&object.name, stored(object)].into_iter();
                names.find_map(|name| renamed.get(name).copied())
            }),
            // A contract without a schema may gain one for the same data.
            None => new.object_named(""),
        };
        Self {
            successors: old.objects.iter().map(|o| successor(o.object)).collect(),
            known: HashMap::new(),
            old,
            new,
        }
    }

    pub(super) fn fate(&mut self, object: Option<usize>, server: &str) -> Fate {
        let key = (object, server.to_owned());
        if let Some(fate) = self.known.get(&key) {
            return fate.clone();
        }
        let fate = match object {
            Some(at) => self.of_object(at, server),
            // What is of no one object stays while any of them does.
            None => (0..self.old.objects.len())
                .find_map(|at| match self.of_object(at, server) {
                    Fate::Stays(names) => Some(Fate::Stays(Names {
                        object: String::new(),
                        ..names
                    })),
                    _ => None,
                })
                .unwrap_or(Fate::Goes),
        };
        self.known.insert(key, fate.clone());
        fate
    }

    fn of_object(&self, at: usize, server: &str) -> Fate {
        let (old, new) = (&self.old, self.new);
        let Some(position) = self.successors[at] else {
            return Fate::Goes;
        };
        let none = Object::default();
        let objects = old.objects[at].object.zip(new.objects[position].object);
        let (was, is) = objects.unwrap_or((&none, &none));
        let moves = |from: Option<&Server>, to: Option<&Server>| has_moved((was, from), (is, to));
        let fate = |has_moved: bool, server: &str| {
            let names = Names {
                object: new.objects[position].name.to_owned(),
                server: server.to_owned(),
            };
            match has_moved {
                true => Fate::Moves(names),
                false => Fate::Stays(names),
            }
        };
        if old.is_alias(Some(at), server) {
            return match new.is_alias(Some(position), server) {
                true => fate(false, server),
                false => Fate::Goes,
            };
        }
        // What named no server was about the only one, and now has to say so.
        let server = match new.production.len() {
            0 | 1 => server,
            _ => old.server(server),
        };
        if server.is_empty() {
            let is_left =
                |from: &&Server| new.production.iter().all(|to| moves(Some(from), Some(to)));
            let has_left = !new.production.is_empty() && old.production.iter().any(is_left);
            return fate(has_left || moves(None, None), "");
        }
        let from = server_named(old.model, server);
        let to = server_named(new.model, server).or_else(|| {
            let mut added = (new.production.iter().copied())
                .filter(|to| server_named(old.model, &to.name).is_none());
            added.find(|to| from.is_some() && !has_moved((&none, from), (&none, Some(to))))
        });
        let name = to.map_or(server, |to| &to.name);
        match old.is_production(server)
            && new.is_production(name)
            && (from.is_none() || to.is_some())
        {
            true => fate(moves(from, to.filter(|_| from.is_some())), name),
            false => Fate::Goes,
        }
    }
}
