//! The names by which other tools know a contract's objects.

use std::collections::BTreeSet;

use super::servers::{is_topic, stored_name, topic_of};
use super::{Address, Place, platform};
use crate::{Contract, Object, Server};

const MAX_KEY_LENGTH: usize = 255;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Stored,
    Alias,
    /// An object's name beside its `physicalName`, or the contract's id. No table has it.
    Label,
}

/// One of the names by which a contract is found.
pub(super) struct Entry<'a> {
    pub(super) contract: usize,
    pub(super) object: Option<&'a Object>,
    pub(super) kind: Kind,
    pub(super) written: String,
    /// None for a name that is not split at its dots.
    pub(super) parsed: Option<Address>,
    /// The server that it holds on, if not on all.
    pub(super) server: Option<usize>,
}

pub(super) fn key(name: &str) -> String {
    name.trim()
        .to_lowercase()
        .chars()
        .take(MAX_KEY_LENGTH)
        .collect()
}

pub(super) fn entries(index: usize, contract: &Contract) -> Vec<Entry<'_>> {
    let on_broker = |server: &Server| Place::on(&server.kind).holds_topics();
    let has_only_brokers = !contract.servers.is_empty() && contract.servers.iter().all(on_broker);
    let entry = |object, kind, written: &str, is_whole: bool| Entry {
        contract: index,
        object,
        kind,
        written: written.trim().to_owned(),
        parsed: (!is_whole).then(|| Address::parse(Place::default(), written)),
        server: None,
    };
    let mut all = Vec::new();
    for object in &contract.objects {
        let is_whole = has_only_brokers || is_topic(object);
        all.push(entry(
            Some(object),
            Kind::Stored,
            stored_name(object),
            is_whole,
        ));
        if stored_name(object) != object.name {
            all.push(entry(Some(object), Kind::Label, &object.name, true));
        }
        let aliases = object.aliases().into_iter();
        all.extend(aliases.map(|alias| entry(Some(object), Kind::Alias, alias, false)));
    }
    let only = contract.only_object();
    for (at, server) in contract.servers.iter().enumerate() {
        all.extend(topic_of(server).map(|topic| Entry {
            server: Some(at),
            ..entry(only, Kind::Stored, topic, true)
        }));
    }
    // Where nothing else names the table or topic, the id does.
    let is_unnamed = contract.objects.is_empty()
        || (has_only_brokers && only.is_some_and(|only| only.physical_name.is_none()));
    let kind = if is_unnamed {
        Kind::Stored
    } else {
        Kind::Label
    };
    all.push(entry(
        only,
        kind,
        &contract.id,
        has_only_brokers || !is_unnamed,
    ));
    all
}

impl Entry<'_> {
    /// What the name itself says of its place.
    pub(super) fn own_place(&self) -> Place {
        let own = self.parsed.as_ref().map(|own| own.place.clone());
        own.unwrap_or_default()
    }

    pub(super) fn keys(&self) -> BTreeSet<String> {
        let names = self.parsed.iter().map(|parsed| &parsed.name);
        names.chain([&self.written]).map(|name| key(name)).collect()
    }

    /// The reported place that is left to compare, if the names agree.
    pub(super) fn answers_to(&self, reported: &Address) -> Option<Place> {
        let platform = reported.place.platform.as_deref();
        let same = |stated: &str, other: &str| platform::same_name(platform, stated, other);
        let has_dots = reported.place.schema.is_some();
        match &self.parsed {
            Some(own) if !reported.place.holds_topics() => {
                same(&own.name, &reported.name).then(|| reported.place.clone())
            }
            // The dots are part of the name, and no schema.
            _ if same(&self.written, &reported.dotted()) => Some(Place {
                database: None,
                schema: None,
                ..reported.place.clone()
            }),
            None if has_dots && same(&self.written, &reported.name) => Some(reported.place.clone()),
            _ => None,
        }
    }

    /// A table in a schema, or a topic, has a name of its own, and a label is not that.
    pub(super) fn is_not_the_table(&self, reported: &Address, left: &Place) -> bool {
        self.kind == Kind::Label && (left.schema.is_some() || reported.place.holds_topics())
    }
}

/// The keys under which a contract is to be stored, so that [`lookup_keys`] finds it.
pub fn table_keys(contract: &Contract) -> BTreeSet<String> {
    entries(0, contract).iter().flat_map(Entry::keys).collect()
}

pub fn lookup_keys(address: &Address) -> BTreeSet<String> {
    [key(&address.name), key(&address.dotted())].into()
}
