//! The places that the user has given credentials for. A contract chooses among them by its
//! servers' addresses, and nothing that it states becomes the host of a connection.

use std::path::{Path, PathBuf};

use clap::Args;
use contract::address::{Place, may_hold, server_named};
use contract::{Contract, Server};
use sources::{Origin, PLATFORMS};

use crate::estate::project::{FILE, Project};
use crate::failure::Failure;

const VARIABLES: &str = "COUNTERSIGN_CONNECTION_";

#[derive(Args)]
pub struct ConnectionFlags {
    /// Files or a Delta or Iceberg table (a path, a glob, s3://, gs:// or abfss://), a connection's name, or a URL: iceberg://, postgres://, mysql://, sqlite:, kafka://, snowflake://, bigquery://, databricks://, trino://, redshift:// or duckdb:
    #[arg(
        long,
        value_name = "PATH|URL",
        env = "COUNTERSIGN_DATA",
        hide_env_values = true
    )]
    data: Option<String>,
    /// A URL that is used for the contracts whose server is there; may be repeated. With ADDRESS, it stands in for that one, as a replica does
    #[arg(long, value_name = "[ADDRESS=]URL")]
    connection: Vec<String>,
}

struct Connection {
    /// For messages. It holds no secret.
    name: String,
    address: PathBuf,
    /// The place that it stands in for.
    stands_for: Option<Place>,
}

pub struct Connections {
    data: Option<Connection>,
    others: Vec<Connection>,
    /// Why some of the project's cannot be used.
    pub unusable: Vec<String>,
}

/// Where to check a contract.
#[derive(Clone, Default)]
pub struct Target {
    pub server: Option<String>,
    /// `None` leaves it to a platform that needs no credentials from the user.
    pub address: Option<PathBuf>,
    /// Those that the server holds. Empty means all.
    pub objects: Vec<String>,
    /// What to do if there is no address.
    pub advice: String,
}

impl Connection {
    /// A name that is a URL is the address that it stands in for.
    fn new(name: &str, address: PathBuf) -> Self {
        Self {
            stands_for: name.contains("://").then(|| Place::from_url(name)),
            name: contract::without_secrets(name),
            address,
        }
    }

    /// Where it leads, as its platform reads it. `None` if it is no place for data, as a BI tool is.
    fn origin(&self, contract: &Contract) -> Option<Origin> {
        let mut origin = Origin::default();
        // The place is known even where the contract's servers leave the rest unclear.
        let _ = (PLATFORMS.source(&self.address).ok()?).locate(contract, &[], &mut origin);
        Some(origin)
    }

    /// How closely it fits, if it may be the server at all.
    fn fit(&self, origin: &Origin, server: &Server) -> Option<usize> {
        let stated = Place::of_server(server);
        let place = self.stands_for.as_ref().unwrap_or(&origin.place);
        let file = origin.file.as_ref().filter(|_| self.stands_for.is_none());
        if let Some(file) = file {
            let schemas = place.schema.as_ref().zip(stated.schema.as_ref());
            let fits = schemas.is_none_or(|(a, b)| a.eq_ignore_ascii_case(b));
            return (fits && file.servers.contains(&server.name))
                .then_some(schemas.is_some().into());
        }
        if place.platform.as_deref() == Some("file") {
            return (origin.server.as_ref() == Some(&server.name)).then_some(0);
        }
        if place.platform.is_none() || stated.platform.is_none() {
            return None;
        }
        let closeness = [
            (8, self.stands_for.is_some()),
            (4, place.platform == stated.platform),
            (1, place.database.is_some() && stated.database.is_some()),
            (1, place.schema.is_some() && stated.schema.is_some()),
            (1, !place.folder.is_empty() && place.folder == stated.folder),
        ];
        let closeness = closeness.iter().filter(|own| own.1).map(|own| own.0).sum();
        stated.contradiction(place).is_none().then_some(closeness)
    }

    /// Of a bucket's folder, the server's own files below it.
    fn address_of(&self, server: &Server) -> PathBuf {
        let own = self.address.to_string_lossy();
        let is_bucket = own.contains("://") && Place::from_url(&own).holds_files();
        let folder = format!("{}/", own.trim_end_matches('/'));
        let mut stated = server.location.iter().filter_map(|(key, value)| {
            matches!(key.as_str(), "location" | "path").then(|| value.as_str())?
        });
        let is_below = |path: &&str| {
            (path.strip_prefix(&folder))
                .is_some_and(|rest| !rest.contains("..") && !rest.contains(['%', '?', '#', '\\']))
        };
        match stated.find(is_below) {
            Some(path) if is_bucket => path.into(),
            _ => self.address.clone(),
        }
    }
}

/// `ADDRESS=URL` or `NAME=URL`. An equals sign in a URL's query or password divides nothing.
fn named(flag: &str) -> Option<(&str, &str)> {
    let (name, url) = flag.split_once('=')?;
    let is_word = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let scheme = url.split_once("://").map(|(scheme, _)| scheme);
    let is_address = name.contains("://") && !name.contains(['?', '@']);
    (name.chars().all(is_word)
        || (is_address && scheme.is_some_and(|own| own.chars().all(is_word))))
    .then_some((name, url))
}

impl ConnectionFlags {
    /// CI systems set a missing secret to the empty text, which as a path is the working folder.
    pub fn data(&self) -> Option<&str> {
        self.data.as_deref().filter(|data| !data.is_empty())
    }

    /// Whether the data was meant to be named, and its variable is empty.
    pub fn is_data_blank(&self) -> bool {
        self.data.as_deref() == Some("")
    }

    /// Those of the flags, then of the variables, then of the project.
    pub fn read(&self, project: &Project) -> Result<Connections, Failure> {
        let (mut others, mut unusable) = (Vec::new(), Vec::new());
        for (at, flag) in self.connection.iter().enumerate() {
            let unnamed = format!("--connection {}", at + 1);
            let (name, url) = named(flag).unwrap_or((&unnamed, flag));
            if !url.is_empty() {
                let address = project.connection(url)?;
                PLATFORMS.source(&address)?;
                others.push(Connection::new(name, address));
            }
        }
        let mut variables = Vec::from_iter(std::env::vars_os().filter_map(|(key, value)| {
            let name = key.to_str()?.strip_prefix(VARIABLES)?.to_lowercase();
            (!value.is_empty()).then(|| Connection::new(&name, value.into()))
        }));
        variables.sort_by(|a, b| a.name.cmp(&b.name));
        others.append(&mut variables);
        for name in project.connection_names() {
            if !others.iter().any(|own| own.name.eq_ignore_ascii_case(name)) {
                match project.connection(name) {
                    Ok(address) => others.push(Connection::new(name, address)),
                    Err(failure) => unusable.push(failure.in_one_line()),
                }
            }
        }
        let data = self.data().map(|data| {
            let is_it = |own: &&Connection| own.name == data && !Path::new(data).exists();
            match others.iter().find(is_it) {
                Some(own) => Ok(Connection::new(&own.name, own.address.clone())),
                None if Path::new(data).exists() => Ok(Connection::new("--data", data.into())),
                None => (project.connection(data)).map(|own| Connection::new("--data", own)),
            }
        });
        Ok(Connections {
            data: data.transpose()?,
            others,
            unusable,
        })
    }
}

impl Connections {
    /// For the one contract that the user has named: `--data` is where it is, whatever it states.
    pub fn for_only(
        &self,
        contract: &Contract,
        server: Option<&str>,
    ) -> Result<Vec<Target>, Failure> {
        match &self.data {
            Some(data) => Ok(vec![Target {
                server: server.map(str::to_owned),
                address: Some(data.address.clone()),
                ..Target::default()
            }]),
            None => self.for_one_of_several(contract, server),
        }
    }

    /// `--data` is used if the contract has a server there, states none, or if it is local files,
    /// which may be a copy of anything. A target without an address says what is missing.
    pub fn for_one_of_several(
        &self,
        contract: &Contract,
        server: Option<&str>,
    ) -> Result<Vec<Target>, Failure> {
        let mut servers = match server {
            Some(name) => Vec::from_iter(server_named(contract, name)),
            None => contract.servers.iter().collect(),
        };
        let found = match &self.data {
            Some(data) => {
                let origin = data.origin(contract).unwrap_or_default();
                let is_local =
                    origin.place.platform.as_deref() == Some("file") || origin.place.is_empty();
                if server.is_some() || contract.servers.is_empty() || is_local {
                    return self.for_only(contract, server);
                }
                servers.retain(|own| data.fit(&origin, own).is_some());
                if servers.iter().any(|own| own.is_production()) {
                    servers.retain(|own| own.is_production());
                }
                choose(contract, &servers, [data])?
            }
            None => {
                servers.retain(|own| server.is_some() || own.is_production());
                let mut found = choose(contract, &servers, &self.others)?;
                if server.is_none() && !found.is_empty() {
                    found.extend(self.left_out(contract, &found));
                }
                found
            }
        };
        Ok(match found.is_empty() {
            true => vec![Target {
                server: server.map(str::to_owned),
                advice: self.advice(&servers_to_reach(contract, server)),
                ..Target::default()
            }],
            false => found,
        })
    }

    /// Each production server that there is a connection for.
    pub fn in_production(&self, contract: &Contract) -> Result<Vec<Target>, Failure> {
        let servers = Vec::from_iter(contract.servers.iter().filter(|own| own.is_production()));
        let found = choose(contract, &servers, self.data.iter().chain(&self.others))?;
        match (&self.data, found.is_empty()) {
            (Some(_), true) if contract.servers.is_empty() => self.for_only(contract, None),
            (_, true) => Err(no_connection(self.advice(&servers))),
            (_, false) => Ok(found),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.data.is_none() && self.others.is_empty()
    }

    /// A target without an address for each production server that holds data and was not found.
    pub fn left_out(&self, contract: &Contract, found: &[Target]) -> Vec<Target> {
        let mut servers = servers_to_reach(contract, None);
        servers.retain(|server| {
            let is_it = |own: &Target| own.server.as_deref().unwrap_or("") == server.name;
            let holds = |object| may_hold(contract, server, object);
            !found.iter().any(is_it) && contract.objects.iter().any(holds)
        });
        let target = |server: &Server| Target {
            server: Some(server.name.clone()),
            advice: self.advice(&[server]),
            ..Target::default()
        };
        servers.into_iter().map(target).collect()
    }

    fn advice(&self, servers: &[&Server]) -> String {
        let places = Vec::from_iter(servers.iter().map(|own| url_of(own)));
        let mut advice = match &places[..] {
            [] => "it lists no production server".to_owned(),
            _ => format!(
                "add a connection to {}, by --connection or in {FILE}",
                places.join(" or ")
            ),
        };
        advice.extend(self.unusable.iter().map(|why| format!("; {why}")));
        advice
    }
}

pub fn no_connection(advice: String) -> Failure {
    Failure::new("no connection leads to its data").hint(advice)
}

/// The one that is named, or else those of production.
fn servers_to_reach<'a>(contract: &'a Contract, name: Option<&str>) -> Vec<&'a Server> {
    match name.and_then(|name| server_named(contract, name)) {
        Some(named) => vec![named],
        None => Vec::from_iter(contract.servers.iter().filter(|own| own.is_production())),
    }
}

/// The connection that would lead to a server, but for the credentials.
fn url_of(server: &Server) -> String {
    let stated = |keys: &[&str]| {
        let find = |key: &&str| server.location.iter().find(|(own, _)| own == key);
        keys.iter().find_map(find).map(|own| own.1.to_string())
    };
    let place = Place::of_server(server);
    let file = stated(&["location", "path", "database"]);
    contract::without_secrets(&match (place.platform.as_deref(), file) {
        (Some(kind @ ("duckdb" | "sqlite")), file) => {
            format!("{kind}:{}", file.as_deref().unwrap_or("FILE"))
        }
        (_, Some(file)) if place.holds_files() => file,
        (Some(kind), _) => {
            let host = stated(&["account", "host", "project"]).unwrap_or("HOST".into());
            let port = stated(&["port"]).map_or(String::new(), |own| format!(":{own}"));
            let path = stated(&["database", "catalog"]).map(|own| format!("/{own}"));
            format!("{kind}://{host}{port}{}", path.unwrap_or_default())
        }
        (None, _) => format!("the server `{}`", server.name),
    })
}

/// The closest connection of each server that has one. Of a contract without servers, the only one.
fn choose<'a>(
    contract: &Contract,
    servers: &[&Server],
    connections: impl IntoIterator<Item = &'a Connection>,
) -> Result<Vec<Target>, Failure> {
    let mut usable = Vec::<(&Connection, Origin)>::new();
    for own in connections {
        let is_same = |other: &Connection| {
            (&other.address, &other.stands_for) == (&own.address, &own.stands_for)
        };
        if !usable.iter().any(|(other, _)| is_same(other)) {
            usable.extend(own.origin(contract).map(|origin| (own, origin)));
        }
    }
    if let ([], [(only, _)]) = (&contract.servers[..], &usable[..]) {
        return Ok(vec![Target {
            address: Some(only.address.clone()),
            ..Target::default()
        }]);
    }
    let mut targets = Vec::new();
    for server in servers {
        let fits =
            (usable.iter()).filter_map(|(own, origin)| Some((own.fit(origin, server)?, *own)));
        let mut fits = Vec::from_iter(fits);
        fits.sort_by_key(|(closeness, _)| std::cmp::Reverse(*closeness));
        let connection = match fits[..] {
            [] => continue,
            // Two logins to one place show the same data. Two places may not.
            [(a, one), (b, other), ..] if a == b && lead_apart(&usable, one, other) => {
                return Err(Failure::new(format!(
                    "its server `{}` may be the connection `{}` or `{}`",
                    server.name, one.name, other.name
                ))
                .hint("give the server its host and database, or choose with --data NAME"));
            }
            [(_, closest), ..] => closest,
        };
        let held = (contract.objects.iter()).filter(|own| may_hold(contract, server, own));
        let held = Vec::from_iter(held.map(|own| own.name.clone()));
        if !held.is_empty() || contract.objects.is_empty() {
            targets.push(Target {
                server: Some(server.name.clone()).filter(|name| !name.is_empty()),
                address: Some(connection.address_of(server)),
                objects: if held.len() == contract.objects.len() {
                    Vec::new()
                } else {
                    held
                },
                advice: String::new(),
            });
        }
    }
    Ok(targets)
}

fn lead_apart(usable: &[(&Connection, Origin)], one: &Connection, other: &Connection) -> bool {
    let place = |wanted: &Connection| {
        let found = usable.iter().find(|(own, _)| std::ptr::eq(*own, wanted));
        found.map(|(_, origin)| (&origin.place, origin.file.as_ref().map(|own| &own.path)))
    };
    place(one) != place(other)
}
