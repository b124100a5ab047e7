//! `countersign.toml`: a repository's contracts, their sources, and its connections by name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Parser;
use contract::problem::failure;
use contract::{Position, Problem};
use serde::Deserialize;
use toml::Spanned;

use super::{Estate, Job, SourceOptions};
use crate::discovery;
use crate::failure::Failure;
use crate::input::{FileEncoding, Input};
use crate::registry::glue::GlueUrl;

pub const FILE: &str = "countersign.toml";
/// These keys name files, from the folder of the project.
const PATH_KEYS: [&str; 2] = ["owners", "proto-path"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(default)]
    contracts: Vec<Spanned<BTreeMap<String, Spanned<Setting>>>>,
    #[serde(default)]
    connections: BTreeMap<String, String>,
    #[serde(default)]
    discover: discovery::Written,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a text in quotes, or a list of them")]
enum Setting {
    One(String),
    Several(Vec<String>),
}

/// An entry's keys are the flags of `sync`.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Flags {
    #[arg(long, required = true)]
    path: Vec<PathBuf>,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    estate: Estate,
}

#[derive(Default)]
pub struct Project {
    /// As a path from the current folder.
    folder: PathBuf,
    entries: Vec<Flags>,
    connections: BTreeMap<String, String>,
    pub discover: discovery::Written,
}

fn absolute(path: &Path) -> PathBuf {
    path.canonicalize()
        .or_else(|_| std::path::absolute(path))
        .unwrap_or_else(|_| path.into())
}

fn overlap(some: &[PathBuf], others: &[PathBuf]) -> bool {
    let others = Vec::from_iter(others.iter().map(|own| absolute(own)));
    let mut all = some.iter().map(|own| absolute(own));
    all.any(|one| {
        others
            .iter()
            .any(|other| one.starts_with(other) || other.starts_with(&one))
    })
}

/// Whether a URL has a password that no variable stands for.
pub fn holds_secret(text: &str) -> bool {
    contract::without_secrets(text) != text
}

/// `${NAME}` stands for that variable.
fn expanded(text: &str) -> Result<String, Failure> {
    let (mut whole, mut rest) = (String::new(), text);
    while let Some((before, (name, after))) = rest
        .split_once("${")
        .and_then(|(before, own)| Some((before, own.split_once('}')?)))
    {
        let value = std::env::var(name).ok().filter(|own| !own.is_empty());
        let value = value.ok_or_else(|| {
            Failure::new(format!(
                "{FILE} names the variable {name}, which is not set"
            ))
        })?;
        whole.extend([before, &value]);
        rest = after;
    }
    Ok(whole + rest)
}

/// The paths that were given, or else the project's.
pub fn paths(given: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    match means_project(given) {
        true => Project::find()?.paths(given),
        false => Ok(given.to_vec()),
    }
}

fn means_project(given: &[PathBuf]) -> bool {
    given.iter().all(|own| own == Path::new(FILE))
}

impl Project {
    /// In the current folder or above it. Without the file, it has no entries.
    pub fn find() -> Result<Self, Failure> {
        let here = std::env::current_dir().unwrap_or_default();
        let Some(levels) = here.ancestors().position(|own| own.join(FILE).is_file()) else {
            return Ok(Self::default());
        };
        let folder = PathBuf::from_iter(std::iter::repeat_n("..", levels));
        let input = Input::read(&folder.join(FILE), FileEncoding::default())?;
        let read = contract::decode(&input.bytes).and_then(|text| Self::parse(&text, folder));
        read.map_err(|problem| match problem.rule {
            // The line would show the secret.
            contract::problem_id::PASSWORD => Failure::from(Problem {
                position: None,
                ..problem
            }),
            _ => Failure::in_file(&input, problem),
        })
    }

    fn parse(text: &str, folder: PathBuf) -> Result<Self, Problem> {
        let line = |offset: usize| text[..offset].matches('\n').count() + 1;
        let at = |offset: usize, message: String| Problem {
            position: Some(Position {
                line: line(offset),
                column: 1,
            }),
            ..failure("invalid-project", message)
        };
        if let Some(number) = text.lines().position(holds_secret) {
            return Err(failure(
                contract::problem_id::PASSWORD,
                format!("line {} of {FILE} holds a secret", number + 1),
            )
            .hint("name a variable in its place, as in \"${DATABASE_URL}\""));
        }
        let written: Written = toml::from_str(text).map_err(|error| {
            at(
                error.span().map_or(0, |own| own.start),
                error.message().to_owned(),
            )
        })?;
        let mut entries = Vec::<Flags>::new();
        for entry in written.contracts {
            let (start, mut arguments, mut starts) = (entry.span().start, Vec::new(), Vec::new());
            for (key, setting) in entry.into_inner() {
                starts.push((format!("--{key}"), setting.span().start));
                let values = match setting.into_inner() {
                    Setting::One(value) => vec![value],
                    Setting::Several(values) => values,
                };
                arguments.extend(values.into_iter().map(|value| {
                    match key == "path" || PATH_KEYS.contains(&&*key) {
                        true => format!("--{key}={}", folder.join(value).display()),
                        false => format!("--{key}={value}"),
                    }
                }));
            }
            let flags = Flags::try_parse_from(arguments).map_err(|error| {
                let said = error.to_string();
                let said = Vec::from_iter(said.split("\n\n").next().unwrap_or_default().split_whitespace().skip(1)).join(" ");
                let start = starts.iter().find(|(flag, _)| said.contains(flag)).map_or(start, |own| own.1);
                at(start, said.replace("argument", "key").replace("--", ""))
                    .hint("the keys are path, against, baseline, schema, from, select, id-prefix, status, owners, server and proto-path")
            })?;
            if entries.iter().any(|other| other.competes_with(&flags)) {
                let message = "an earlier entry has these contracts too, so each source would retire the other's";
                return Err(at(start, message.into())
                    .hint("give each source its own folder or its own `id-prefix`"));
            }
            entries.push(flags);
        }
        Ok(Self {
            folder,
            entries,
            connections: written.connections,
            discover: written.discover,
        })
    }

    pub fn paths(&self, given: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
        if !means_project(given) {
            return Ok(given.to_vec());
        }
        let mut paths = Vec::new();
        for path in self.entries.iter().flat_map(|own| &own.path) {
            paths.extend((!paths.contains(path)).then(|| path.clone()));
        }
        match paths.is_empty() {
            true => Err(
                Failure::new(format!("no PATH is given, and no {FILE} names one"))
                    .hint("`countersign init --project` writes that file"),
            ),
            false => Ok(paths),
        }
    }

    pub fn connection_names(&self) -> impl Iterator<Item = &str> {
        self.connections.keys().map(String::as_str)
    }

    /// A connection's name stands for its URL.
    pub fn connection(&self, against: &str) -> Result<PathBuf, Failure> {
        self.connections
            .get(against)
            .map_or(Ok(against.into()), |url| self.address(url))
    }

    /// A source as the file writes it: a connection's name, a URL, or a path from its folder.
    pub fn source(&self, written: &str) -> Result<PathBuf, Failure> {
        self.address(
            self.connections
                .get(written)
                .map_or(written, String::as_str),
        )
    }

    /// A connection's URL, or else the text with its variables filled in.
    pub fn connection_or_url(&self, written: &str) -> Result<String, Failure> {
        expanded(
            self.connections
                .get(written)
                .map_or(written, String::as_str),
        )
    }

    fn address(&self, written: &str) -> Result<PathBuf, Failure> {
        let address = expanded(written)?;
        Ok(match address.split_once(':') {
            _ if address.contains("://") || GlueUrl::is_meant(&address) => address.into(),
            Some((kind @ ("sqlite" | "duckdb"), file)) => {
                format!("{kind}:{}", self.folder.join(file).display()).into()
            }
            _ => self.folder.join(address),
        })
    }

    /// One for each source of these paths. Flags come before the file.
    pub fn jobs(
        self,
        given: &[PathBuf],
        source: &SourceOptions,
        estate: &Estate,
    ) -> Result<Vec<Job>, Failure> {
        let paths = self.paths(given)?;
        let is_meant = |own: &&Flags| {
            overlap(&own.path, &paths)
                && (source.id_prefix.id_prefix.is_none()
                    || own.source.id_prefix.id_prefix.is_none()
                    || own.source.id_prefix.as_str() == source.id_prefix.as_str())
        };
        let entries = Vec::from_iter(self.entries.iter().filter(is_meant));
        let job = |entry: Option<&Flags>, paths: &[PathBuf], address: PathBuf| Job {
            paths: paths.to_vec(),
            address,
            is_configured: source.against.is_none(),
            source: source
                .clone()
                .or(entry.map(|own| own.source.clone()).unwrap_or_default()),
            estate: estate
                .clone()
                .or(entry.map(|own| own.estate.clone()).unwrap_or_default()),
        };
        if let Some(against) = &source.against {
            if entries.len() > 1 {
                return Err(Failure::new(format!(
                    "{FILE} has several entries for these paths, and --against names one source"
                ))
                .hint("name that source's folder, or pass its --id-prefix"));
            }
            return Ok(vec![job(
                entries.first().copied(),
                &paths,
                self.connection(against)?,
            )]);
        }
        let sourced = entries
            .into_iter()
            .filter_map(|own| Some((own, own.source.against.as_ref()?)));
        let jobs = sourced
            .map(|(entry, against)| Ok(job(Some(entry), &entry.path, self.source(against)?)));
        jobs.collect()
    }
}

impl Flags {
    fn competes_with(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|flags| flags.source.id_prefix.as_str());
        self.source.against.is_some()
            && other.source.against.is_some()
            && overlap(&self.path, &other.path)
            && (own.starts_with(theirs) || theirs.starts_with(own))
    }
}
