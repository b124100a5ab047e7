//! Where a contract puts its objects.

use super::{Address, Place};
use crate::{Contract, Object, Server};

pub(super) fn is_topic(object: &Object) -> bool {
    let kind = object.physical_type.as_deref().unwrap_or_default();
    kind.eq_ignore_ascii_case("topic") || kind.eq_ignore_ascii_case("stream")
}

pub(super) fn stored_name(object: &Object) -> &str {
    object.physical_name.as_deref().unwrap_or(&object.name)
}

/// The topic that a server names for all that is on it.
pub(super) fn topic_of(server: &Server) -> Option<&str> {
    let mut keys = server.location.iter();
    let (_, topic) = keys.find(|(key, _)| key == "topic" || key == "stream")?;
    topic.as_str()
}

/// The server's place with what an object's own name says. A name such as `prod.sales.orders`
/// is about production, so on any other server that server's parts come first.
pub(super) fn with_own_parts(server: &Place, is_production: bool, own: &Place) -> Place {
    if server.holds_topics() || server.holds_files() {
        return server.clone();
    }
    let (first, second) = if is_production {
        (own, server)
    } else {
        (server, own)
    };
    Place {
        database: first.database.clone().or(second.database.clone()),
        schema: first.schema.clone().or(second.schema.clone()),
        ..server.clone()
    }
}

/// By its name as it is, or else in any case.
pub fn server_named<'a>(contract: &'a Contract, name: &str) -> Option<&'a Server> {
    let servers = || contract.servers.iter();
    let exact = servers().find(|server| server.name == name);
    exact.or_else(|| servers().find(|server| server.name.eq_ignore_ascii_case(name)))
}

/// The servers that data in this place may be on.
pub fn servers_at<'a>(contract: &'a Contract, place: &Place) -> Vec<&'a Server> {
    let fits = |server: &&Server| Place::of_server(server).contradiction(place).is_none();
    contract.servers.iter().filter(fits).collect()
}

/// The one server that keeps its files at this local path.
pub fn server_at_path<'a>(contract: &'a Contract, path: &str) -> Option<&'a Server> {
    let place = Place {
        folder: super::place::fixed_steps(path.trim_start_matches("file://")),
        ..Place::on("file")
    };
    let mut servers = Vec::from_iter(&contract.servers);
    servers.retain(|server| {
        let stated = match server.kind.as_str() {
            "custom" => Place::of_server(&Server {
                kind: "local".into(),
                ..(*server).clone()
            }),
            _ => Place::of_server(server),
        };
        !stated.folder.is_empty()
            && !place.folder.is_empty()
            && stated.contradiction(&place).is_none()
    });
    servers.first().copied().filter(|_| servers.len() == 1)
}

/// A contract with a broker and a database has its topics on the one and its tables on the other.
pub fn may_hold(contract: &Contract, server: &Server, object: &Object) -> bool {
    let suits = |server: &Server| Place::on(&server.kind).holds_topics() == is_topic(object);
    let mut production = contract.servers.iter().filter(|s| s.is_production());
    object.physical_type.is_none() || suits(server) || !production.any(suits)
}

/// Whether what was seen of an object on a server, in one version, is about other data in the next.
pub fn has_moved(old: (&Object, Option<&Server>), new: (&Object, Option<&Server>)) -> bool {
    let address = |(object, server): (&Object, Option<&Server>)| {
        let place = server.map(Place::of_server).unwrap_or_default();
        let name = server.and_then(topic_of).unwrap_or(stored_name(object));
        if place.holds_topics() || is_topic(object) {
            let name = name.to_owned();
            return Address { place, name };
        }
        let own = Address::parse(Place::default(), name);
        Address {
            place: with_own_parts(&place, true, &own.place),
            name: own.name,
        }
    };
    let (old, new) = (address(old), address(new));
    let (was, is) = (&old.place, &new.place);
    let is_respelt = super::platform::same_name(None, &old.name, &new.name) && !is.holds_topics();
    let has_other_platform = was.platform.is_some() && was.platform != is.platform;
    (old.name != new.name && !is_respelt)
        || (has_other_platform && is.platform.is_some())
        || (!was.folder.is_empty() && !is.folder.is_empty() && was.folder != is.folder)
        || was.contradiction(is).is_some()
}
