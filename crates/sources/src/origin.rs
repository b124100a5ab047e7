//! Where data is read, and which of the contract's servers that is.

use std::path::Path;

use contract::address::{Place, server_named, servers_at};
use contract::{Contract, Server};

use crate::{DatabaseFile, Error};

#[derive(Default)]
pub struct Origin {
    pub place: Place,
    /// Which of the contract's servers it is, if the user or the address said so.
    pub server: Option<String>,
    /// Where the database is one file.
    pub file: Option<DatabaseFile>,
}

impl Origin {
    /// A local file may be a server's `path`, or a copy of any data.
    #[cfg(feature = "engines")]
    pub(crate) fn set_local_path(&mut self, contract: &Contract, path: &str) {
        let at_path = || {
            Some(
                contract::address::server_at_path(contract, path)?
                    .name
                    .clone(),
            )
        };
        self.server = self.server.take().or_else(at_path);
        self.place = Place::on("file");
    }

    /// Call it once the place is set. `kinds` are the types of server that may be such a file.
    pub(crate) fn set_database_file(&mut self, contract: &Contract, kinds: &[&str], path: &Path) {
        let mut servers = Vec::from_iter(&contract.servers);
        servers.retain(|own| kinds.contains(&own.kind.as_str()));
        let file = DatabaseFile::among(path, &servers);
        let is_stranger = file.servers.is_empty() && !servers.is_empty();
        let in_schema = Place {
            schema: self.place.schema.clone(),
            ..Place::default()
        };
        servers.retain(|own| {
            file.servers.contains(&own.name)
                && Place::of_server(own).contradiction(&in_schema).is_none()
        });
        let has_production = servers.iter().any(|own| own.is_production());
        match has_production {
            true => servers.retain(|own| own.is_production()),
            false => servers.truncate(1),
        }
        if let (None, [only]) = (&self.server, &servers[..]) {
            self.server = Some(only.name.clone()).filter(|name| !name.is_empty());
        }
        // Its whole path, as one name, agrees with no server's place.
        let whole = file.path.display().to_string();
        match (&self.server, self.place.holds_files()) {
            (Some(name), false) if file.servers.contains(name) => {
                let stated = server_named(contract, name).map(Place::of_server);
                let stated = stated.and_then(|own| own.database);
                self.place.database = stated.or(self.place.database.take());
            }
            (None, true) if is_stranger => self.place.folder = vec![whole],
            (None, false) if is_stranger => self.place.database = Some(whole),
            _ => {}
        }
        self.file = Some(file);
    }

    /// Servers may share an address and differ only in their schema or topic, which an error does
    /// not show. So the report names the one that is read. `is_read` may tell it from the others.
    pub(crate) fn choose_server(
        &mut self,
        contract: &Contract,
        kind: &str,
        is_read: impl Fn(&Server) -> bool,
    ) {
        let mut sharing = servers_at(contract, &self.place);
        if self.server.is_some() || sharing.len() < 2 {
            return;
        }
        sharing.retain(|server| is_read(server));
        if sharing.is_empty() {
            sharing = self.candidates(contract, kind);
        }
        if let [only] = sharing[..] {
            self.server = Some(only.name.clone());
        }
    }

    /// The servers of a kind that the data may be: the one named, else those at its address, else,
    /// as behind a tunnel, those of production.
    pub(crate) fn candidates<'a>(&self, contract: &'a Contract, kind: &str) -> Vec<&'a Server> {
        if let Some(name) = &self.server {
            return Vec::from_iter(server_named(contract, name));
        }
        let of_kind = |server: &&Server| server.kind.starts_with(kind);
        let in_production = |server: &&Server| server.is_production();
        let mut at_place = servers_at(contract, &self.place);
        at_place.retain(of_kind);
        if at_place.is_empty() {
            let all = contract.servers.iter();
            return all.filter(of_kind).filter(in_production).collect();
        }
        if at_place.iter().any(in_production) {
            at_place.retain(in_production);
        }
        at_place
    }
}

/// What these servers agree on for a key such as `schema`.
pub(crate) fn shared_setting(servers: &[&Server], key: &str) -> Result<Option<String>, Error> {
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
    Err(Error::unclear(message, "say which with --server NAME"))
}

pub(crate) fn setting(server: &Server, key: &str) -> Option<String> {
    let found = server.location.iter().find(|(own, _)| own == key);
    found.map(|(_, value)| value.to_string())
}
