//! From a contract to its outline.

use api::{Outline, OutlineField, OutlineObject, OutlineServer};
use contract::{Contract, Field, Object, Server, Status};

/// The keys of a server that are part of an address.
const LOCATION_KEYS: [&str; 13] = [
    "account",
    "catalog",
    "database",
    "dataset",
    "host",
    "location",
    "namespace",
    "path",
    "port",
    "project",
    "schema",
    "stream",
    "topic",
];

/// `owner` is the slug of the contract's team.
pub fn outline(contract: &Contract, owner: &str) -> Outline {
    Outline {
        id: contract.id.clone(),
        owner: owner.to_owned(),
        retired: contract.status == Status::Retired,
        servers: contract.servers.iter().map(server).collect(),
        objects: contract.objects.iter().map(object).collect(),
    }
}

fn server(server: &Server) -> OutlineServer {
    let location = (server.location.iter())
        .filter(|(key, _)| LOCATION_KEYS.contains(&key.as_str()))
        .filter_map(|(key, value)| Some((key.clone(), without_credentials(value.as_str()?))));
    OutlineServer {
        name: server.name.clone(),
        kind: server.kind.clone(),
        environment: server.environment.clone(),
        location: location.collect(),
    }
}

/// A URL may have them before its host or in its query. Azure's `container@account` stays.
fn without_credentials(value: &str) -> String {
    let (scheme, rest) = value.split_at(value.find("://").map_or(0, |at| at + 3));
    let rest = match rest.rsplit_once('@') {
        Some((user, host)) if user.contains(':') => host,
        _ => rest,
    };
    let rest = rest.split(['?', ';']).next().unwrap_or_default();
    format!("{scheme}{rest}")
}

fn object(object: &Object) -> OutlineObject {
    OutlineObject {
        name: object.name.clone(),
        physical_name: object.physical_name.clone(),
        physical_type: object.physical_type.clone(),
        aliases: object.aliases().into_iter().map(str::to_owned).collect(),
        fields: object.fields.iter().map(field).collect(),
    }
}

fn field(of: &Field) -> OutlineField {
    let items = of.items.as_deref().map(|items| OutlineField {
        fields: field(items).fields,
        ..OutlineField::default()
    });
    let items = items.filter(|items| !items.fields.is_empty());
    OutlineField {
        name: of.name.clone(),
        physical_name: of.physical_name.clone().filter(|name| *name != of.name),
        fields: of.fields.iter().map(field).chain(items).collect(),
    }
}
