//! All of an address but the name. A part that is left out agrees with anything.

use serde::{Deserialize, Serialize};

use super::platform;
use crate::Server;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platform: Option<String>,
    /// The host, account or bucket, perhaps with `:PORT`. A Kafka cluster has several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub database: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// The steps of a path to files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folder: Vec<String>,
}

/// Where two places differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Platform,
    Host,
    Database,
    Schema,
    Folder,
}

impl Part {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Platform => "platform",
            Self::Host => "host",
            Self::Database => "database",
            Self::Schema => "schema",
            Self::Folder => "folder",
        }
    }
}

/// `${HOST}`, `{{ schema }}` and `{env}` are filled in elsewhere, so they state nothing.
fn is_fixed(text: &str) -> bool {
    !text.is_empty() && !text.contains(['{', '*', '<']) && !text.starts_with('$')
}

/// The steps of a path up to its first pattern.
pub(super) fn fixed_steps(path: &str) -> Vec<String> {
    let steps = path.split(['/', '\\']);
    let steps = steps.filter(|step| !matches!(*step, "" | "."));
    steps
        .take_while(|s| is_fixed(s))
        .map(str::to_owned)
        .collect()
}

fn split_port(host: &str) -> (&str, Option<&str>) {
    match host.rsplit_once(':') {
        Some((name, port)) if !host.ends_with(']') => (name, Some(port)),
        _ => (host, None),
    }
}

impl Place {
    pub fn on(platform: &str) -> Self {
        Self {
            platform: platform::canonical(platform),
            ..Self::default()
        }
    }

    /// Reads a connection's URL or an OpenLineage namespace. Credentials are left behind.
    pub fn from_url(url: &str) -> Self {
        let url = url.trim().trim_start_matches("jdbc:");
        let Some((scheme, rest)) = url.split_once("://") else {
            return match url.to_lowercase().as_str() {
                word if word.starts_with("arn:aws:glue:") => Self::on("glue"),
                word if platform::is_known(word) => Self::on(word),
                _ => Self::default(),
            };
        };
        let mut place = Self::on(scheme);
        let mut rest = rest.split(['?', ';']).next().unwrap_or_default();
        // A password may hold a slash.
        if !place.holds_files() {
            rest = rest.rsplit('@').next().unwrap_or_default();
        }
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        match place.platform.as_deref() {
            // The rest is a file, whose name the tables' names repeat.
            Some("duckdb" | "sqlite") => return place,
            // Before the `@` is the container.
            Some("azure") => place.add_hosts(authority.split('@').next().unwrap_or_default(), None),
            _ => place.add_hosts(authority.rsplit('@').next().unwrap_or_default(), None),
        }
        if place.holds_files() {
            place.folder = fixed_steps(path);
        } else if !place.holds_topics() {
            place.set_database(path.split('/').next());
        }
        place
    }

    pub fn of_server(server: &Server) -> Self {
        let stated = |keys: &[&str]| {
            keys.iter().find_map(|key| {
                let (_, value) = server.location.iter().find(|(own, _)| own == key)?;
                Some(value.as_str()?.trim())
            })
        };
        let mut place = Self::on(&server.kind);
        if place.holds_files() {
            let path = stated(&["location", "path"]).unwrap_or_default();
            return match path.contains("://") {
                true => Self::from_url(path),
                false => Self {
                    folder: fixed_steps(path),
                    ..place
                },
            };
        }
        let hosts = match place.platform.as_deref() {
            Some("snowflake") => stated(&["account", "host"]),
            _ => stated(&["host"]),
        };
        place.add_hosts(hosts.unwrap_or_default(), stated(&["port"]));
        place.set_database(stated(&["database", "catalog", "project"]));
        let schema = stated(&["schema", "dataset", "namespace"]).filter(|name| is_fixed(name));
        place.schema = schema.map(str::to_owned).or(place.schema);
        place
    }

    fn add_hosts(&mut self, list: &str, port: Option<&str>) {
        let is_port = |port: &str| port.parse::<u16>().is_ok();
        for written in list.split(',').map(str::trim) {
            let written = written.rsplit("://").next().unwrap_or_default();
            let written = written.split('/').next().unwrap_or_default();
            let (host, own_port) = split_port(written);
            if !is_fixed(host) || own_port.is_some_and(|port| is_fixed(port) && !is_port(port)) {
                continue;
            }
            let host = platform::host(self.platform.as_deref(), host);
            self.hosts
                .push(match own_port.or(port).filter(|port| is_port(port)) {
                    Some(port) => format!("{host}:{port}"),
                    None => host,
                });
        }
    }

    fn set_database(&mut self, name: Option<&str>) {
        let name = name.filter(|name| is_fixed(name));
        match self.platform.as_deref() {
            Some(platform) if platform::has_no_schemas(platform) => {
                self.schema = name.map(str::to_owned);
            }
            // DuckDB names a database after its file.
            Some("duckdb") => {
                let file = name.and_then(|path| path.rsplit(['/', '\\', ':']).next());
                let stem = file.and_then(|file| file.split('.').next());
                self.database = stem.filter(|stem| !stem.is_empty()).map(str::to_owned);
            }
            _ => self.database = name.map(str::to_owned),
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn holds_topics(&self) -> bool {
        self.platform.as_deref().is_some_and(platform::holds_topics)
    }

    pub fn holds_files(&self) -> bool {
        self.platform.as_deref().is_some_and(platform::holds_files)
    }

    /// Without the parts that differ from one run on the same data to the next.
    pub fn lasting(&self) -> Self {
        let hosts = self.hosts.iter().map(|host| split_port(host).0.to_owned());
        let fold = |name: &Option<String>| name.as_ref().map(|name| name.to_lowercase());
        Self {
            platform: self.platform.clone(),
            hosts: hosts.collect(),
            database: fold(&self.database),
            schema: fold(&self.schema),
            folder: Vec::new(),
        }
    }

    /// For each part that both state, whether they agree. This is the place that a contract states.
    pub(super) fn compare(&self, reported: &Self) -> [(Part, Option<bool>); 5] {
        let platforms = self.platform.as_deref().zip(reported.platform.as_deref());
        // Another engine reaches the same table at its own host, and under its own catalog's name.
        let is_direct = platforms.is_none_or(|(a, b)| platform::speak_alike(a, b));
        let same_name = |stated: &Option<String>, other: &Option<String>| {
            let (stated, other) = stated.as_ref().zip(other.as_ref())?;
            Some(platform::same_name(
                reported.platform.as_deref(),
                stated,
                other,
            ))
        };
        let same_host = |a: &String, b: &String| {
            let ((a, a_port), (b, b_port)) = (split_port(a), split_port(b));
            a == b && a_port.zip(b_port).is_none_or(|(a, b)| a == b)
        };
        let has_hosts = is_direct && !self.hosts.is_empty() && !reported.hosts.is_empty();
        let shares_host =
            || (self.hosts.iter()).any(|a| reported.hosts.iter().any(|b| same_host(a, b)));
        let has_folders = is_direct && !self.folder.is_empty() && !reported.folder.is_empty();
        [
            (
                Part::Platform,
                platforms.map(|(a, b)| is_direct || platform::may_share_tables(a, b)),
            ),
            (Part::Host, has_hosts.then(shares_host)),
            (
                Part::Database,
                same_name(&self.database, &reported.database),
            ),
            (Part::Schema, same_name(&self.schema, &reported.schema)),
            (
                Part::Folder,
                has_folders.then(|| self.shares_folder(reported)),
            ),
        ]
    }

    /// One folder holds the other. A local path may start anywhere in the other.
    fn shares_folder(&self, reported: &Self) -> bool {
        let (own, other) = (&self.folder, &reported.folder);
        let is_local = self.platform.as_deref() == Some("file");
        own.iter().zip(other).all(|(a, b)| a == b)
            || (is_local && other.windows(own.len()).any(|steps| steps == own))
    }

    /// The first part in which the two differ.
    pub fn contradiction(&self, reported: &Self) -> Option<Part> {
        let mut parts = self.compare(reported).into_iter();
        parts.find_map(|(part, agrees)| (agrees == Some(false)).then_some(part))
    }
}

impl std::fmt::Display for Place {
    /// Such as `postgres://db/shop.public`.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names = [&self.database, &self.schema].into_iter().flatten();
        let names = Vec::from_iter(names.map(String::as_str)).join(".");
        let mut steps = vec![self.hosts.join(","), names, self.folder.join("/")];
        steps.retain(|step| !step.is_empty());
        match &self.platform {
            Some(platform) if steps.is_empty() => f.write_str(platform),
            Some(platform) if self.hosts.is_empty() => write!(f, "{platform}:{}", steps.join("/")),
            Some(platform) => write!(f, "{platform}://{}", steps.join("/")),
            None => f.write_str(&steps.join("/")),
        }
    }
}
