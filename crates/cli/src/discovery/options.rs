//! What the user says about the sources, by flag or in `countersign.toml`.

use clap::Args;
use contract::address::Place;
use globset::{Glob, GlobSet, GlobSetBuilder};
use serde::Deserialize;

use crate::estate::project::Project;
use crate::failure::Failure;
use crate::input::FileEncoding;

/// The flags, which are also the keys of `[discover]`.
#[derive(Args, Deserialize, Clone, Default)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Written {
    /// A folder or file, a URL, or a connection's name [default: those in countersign.toml]
    #[arg(value_name = "SOURCE")]
    pub sources: Vec<String>,
    /// The team of the readers whose source names none, for an admin or a platform team
    #[arg(long, value_name = "SLUG")]
    pub team: Option<String>,
    /// Where files and logs run: a URL, a connection's name, or a platform. Nothing connects to it
    #[arg(long, value_name = "URL")]
    database: Option<String>,
    /// The schema of tables whose names give none; repeat it for a search path
    #[arg(long, value_name = "NAME")]
    schema: Vec<String>,
    /// What to call the folder or the logs, in every run
    #[arg(long)]
    name: Option<String>,
    /// Leave out this database user's queries, such as a backup's; may be repeated
    #[arg(long, value_name = "GLOB")]
    ignore_user: Vec<String>,
}

#[derive(Default)]
pub struct Options {
    /// Of the tables in files and logs, as far as their names do not say.
    pub place: Place,
    /// Where the place does not tell it.
    pub dialect: Option<&'static str>,
    pub search_path: Vec<String>,
    pub name: Option<String>,
    pub ignored_users: GlobSet,
    pub encoding: FileEncoding,
}

impl Written {
    /// Flags come before the file. Its `name` is that of its own sources.
    pub fn or(self, file: Self) -> Self {
        let either = |own: Vec<String>, other| if own.is_empty() { other } else { own };
        Self {
            name: self.name.or(file.name.filter(|_| self.sources.is_empty())),
            sources: either(self.sources, file.sources),
            team: self.team.or(file.team),
            database: self.database.or(file.database),
            schema: either(self.schema, file.schema),
            ignore_user: [self.ignore_user, file.ignore_user].concat(),
        }
    }

    pub fn options(&self, project: &Project, encoding: FileEncoding) -> Result<Options, Failure> {
        let (mut place, dialect) = match &self.database {
            Some(database) => place_of(&project.connection_or_url(database)?)?,
            None => (Place::default(), None),
        };
        place.schema = self.schema.first().cloned().or(place.schema);
        let mut ignored = GlobSetBuilder::new();
        for pattern in &self.ignore_user {
            ignored.add(Glob::new(pattern).map_err(|error| {
                Failure::new(format!("`{pattern}` is no pattern: {}", error.kind()))
            })?);
        }
        Ok(Options {
            place,
            dialect,
            search_path: self.schema.clone(),
            name: self.name.clone(),
            ignored_users: ignored
                .build()
                .map_err(|error| Failure::new(error.to_string()))?,
            encoding,
        })
    }
}

/// A contract names a database of SQLite as a file, so that platform tells only the dialect.
fn place_of(database: &str) -> Result<(Place, Option<&'static str>), Failure> {
    let scheme = database.split(':').next().unwrap_or_default();
    if scheme.eq_ignore_ascii_case("sqlite") {
        return Ok((Place::default(), Some("sqlite")));
    }
    Some(Place::from_url(database))
        .filter(|place| !place.is_empty())
        .or_else(|| queries::is_dialect(database).then(|| Place::on(database)))
        .map(|place| (place, None))
        .ok_or_else(|| {
            Failure::new("--database is no URL, no connection's name and no platform")
                .hint("write it as in postgres://db.example.com/shop, or snowflake")
        })
}
