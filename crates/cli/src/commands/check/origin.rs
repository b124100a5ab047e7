//! Where the data is read, and which of the contract's servers that is.

use contract::address::{Place, server_at_path, server_named, servers_at};
use contract::{Contract, Server};

use crate::failure::Failure;
use crate::remote::runs::Origin;

/// `data` is what `--data` says, and `server` what `--server` says.
pub fn of(contract: &Contract, data: &str, server: Option<&str>) -> Origin {
    let path = ["file://", "sqlite://", "sqlite:"]
        .iter()
        .find_map(|scheme| data.strip_prefix(scheme))
        .or((!data.contains("://")).then_some(data));
    let at_path = || Some(server_at_path(contract, path?)?.name.clone());
    Origin {
        place: path.map_or_else(|| Place::from_url(data), |_| Place::default()),
        server: server.map(str::to_owned).or_else(at_path),
    }
}

/// The servers of a kind that the data may be: the one named, else those at its address, else,
/// as behind a tunnel, those of production.
pub fn candidates<'a>(contract: &'a Contract, origin: &Origin, kind: &str) -> Vec<&'a Server> {
    let of_kind = |server: &&Server| server.kind.starts_with(kind);
    let all = contract.servers.iter();
    if let Some(name) = &origin.server {
        return Vec::from_iter(server_named(contract, name));
    }
    let at_place = servers_at(contract, &origin.place).into_iter();
    let at_place: Vec<_> = at_place.filter(of_kind).collect();
    let in_production = at_place
        .iter()
        .copied()
        .filter(|server| server.is_production());
    let in_production: Vec<_> = in_production.collect();
    match (in_production.is_empty(), at_place.is_empty()) {
        (false, _) => in_production,
        (true, false) => at_place,
        (true, true) => all
            .filter(of_kind)
            .filter(|server| server.is_production())
            .collect(),
    }
}

/// What these servers agree on for a key such as `schema`.
pub fn agreed(servers: &[&Server], key: &str) -> Result<Option<String>, Failure> {
    let mut values = servers.iter().map(|server| setting(server, key));
    let first = values.next().flatten();
    if values.all(|value| value == first) {
        return Ok(first);
    }
    let names = Vec::from_iter(servers.iter().map(|server| server.name.as_str()));
    let message = format!(
        "the data may be any of the servers {}, which differ in their `{key}`",
        names.join(", ")
    );
    Err(Failure::new(message).hint("say which with --server NAME"))
}

pub fn setting(server: &Server, key: &str) -> Option<String> {
    let found = server.location.iter().find(|(own, _)| own == key);
    found.map(|(_, value)| value.to_string())
}
