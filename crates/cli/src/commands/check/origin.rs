//! Where the data is read, and which of the contract's servers that is.

use checks::Source;
use contract::address::{Place, server_at_path, server_named, servers_at};
use contract::{Contract, Server};
use sqlx::postgres::PgConnectOptions;
use url::Url;

use crate::failure::Failure;
use crate::remote::runs::Origin;

/// Adds what a source says of itself. A local file may be a server's `path`, or a copy of any data.
pub fn locate(contract: &Contract, source: &Source, origin: &mut Origin) {
    let path = match source {
        Source::Postgres(url) => return origin.place = postgres_place(url),
        Source::MySql(url) => return origin.place = Place::from_url(url.as_str()),
        Source::Files(url) if url.starts_with("s3://") || url.starts_with("s3a://") => {
            return origin.place = Place::from_url(url);
        }
        Source::Files(path) => path.into(),
        Source::Sqlite(path) => path.to_string_lossy(),
    };
    let at_path = || Some(server_at_path(contract, &path)?.name.clone());
    origin.server = origin.server.take().or_else(at_path);
    origin.place = Place::on("file");
}

/// As the driver reads it, since `PGHOST` or `?host=` may say what the URL leaves out.
fn postgres_place(url: &Url) -> Place {
    let stated = Place::from_url(url.as_str());
    // A bare `/` in a password leaves the rest of it in the path, which must not be sent.
    let options = url.as_str().parse::<PgConnectOptions>().ok();
    let Some(options) = options.filter(|_| !url.path().contains('@')) else {
        return stated;
    };
    let is_local = options.get_socket().is_some() || options.get_host().starts_with('/');
    let host = if is_local {
        "localhost"
    } else {
        options.get_host()
    };
    Place {
        database: options.get_database().map(str::to_owned),
        ..Place::from_url(&format!("postgres://{host}:{}", options.get_port()))
    }
}

/// Servers may share an address and differ only in their schema or topic, which an error does not
/// show. So the report names the one that is read.
pub fn settle(contract: &Contract, origin: &mut Origin, kind: &str, topic: Option<&str>) {
    let mut sharing = servers_at(contract, &origin.place);
    if origin.server.is_some() || sharing.len() < 2 {
        return;
    }
    sharing.retain(|server| topic.is_some() && setting(server, "topic").as_deref() == topic);
    if sharing.is_empty() {
        sharing = candidates(contract, origin, kind);
    }
    if let [only] = sharing[..] {
        origin.server = Some(only.name.clone());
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
