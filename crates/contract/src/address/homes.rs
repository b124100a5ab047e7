//! Where a contract's objects are in production, for looking them up in another tool.

use super::servers::{is_topic, may_hold, stored_name, topic_of, with_own_parts};
use super::{Address, Place, platform};
use crate::{Contract, Object, Server};

/// One object on one server, or the copy that one of its aliases names.
#[derive(Debug, Clone)]
pub struct Home<'a> {
    /// `None` in a contract without objects.
    pub object: Option<&'a Object>,
    /// The server's name, or the alias. Empty in a contract without servers.
    pub server: &'a str,
    pub address: Address,
    pub is_topic: bool,
}

/// A contract whose servers are all outside production has none but its aliases.
pub fn homes(contract: &Contract) -> Vec<Home<'_>> {
    let mut objects = Vec::from_iter(contract.stored_objects().iter().map(Some));
    objects.extend(objects.is_empty().then_some(None));
    let production = contract.servers.iter().filter(|own| own.is_production());
    let mut servers = Vec::from_iter(production.map(Some));
    servers.extend(contract.servers.is_empty().then_some(None));
    let mut all = Vec::new();
    for object in objects {
        let holds = |server: &&Option<&Server>| {
            (server.zip(object)).is_none_or(|(server, object)| may_hold(contract, server, object))
        };
        all.extend(
            servers
                .iter()
                .filter(holds)
                .map(|server| home(contract, object, *server)),
        );
        all.extend(
            object
                .into_iter()
                .flat_map(Object::aliases)
                .map(|alias| Home {
                    object,
                    server: alias,
                    address: Address::parse(Place::default(), alias),
                    is_topic: false,
                }),
        );
    }
    all
}

fn home<'a>(
    contract: &'a Contract,
    object: Option<&'a Object>,
    server: Option<&'a Server>,
) -> Home<'a> {
    let place = server.map(Place::of_server).unwrap_or_default();
    let name = object.map_or(contract.id.as_str(), stored_name).trim();
    let is_topic =
        place.holds_topics() || (place.platform.is_none() && object.is_some_and(is_topic));
    let address = if is_topic {
        let stated = object.and_then(|object| object.physical_name.as_deref());
        let is_shared = contract.stored_objects().len() > 1;
        let topic = stated.filter(|_| is_shared).or(server.and_then(topic_of));
        let name = topic.unwrap_or(name).to_owned();
        Address { place, name }
    } else {
        let own = Address::parse(Place::default(), name);
        let place = with_own_parts(&place, true, &own.place);
        Address {
            place,
            name: own.name,
        }
    };
    let server = server.map_or("", |server| server.name.as_str());
    Home {
        object,
        server,
        address,
        is_topic,
    }
}

impl Address {
    /// Whether what another tool has at `reported` can be what a contract has here.
    pub fn may_be(&self, reported: &Self) -> bool {
        let platform = reported.place.platform.as_deref();
        platform::same_name(platform, &self.name, &reported.name)
            && self.place.contradiction(&reported.place).is_none()
    }
}
