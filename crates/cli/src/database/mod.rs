//! Live databases. Each gives the DDL of its tables, which is then read like a file of SQL, so a
//! database and its dump import alike. No row of data is read.

mod mysql;
mod postgres;
mod sqlite;

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use contract::{Contract, Object, Server, Value};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::failure::{Failure, cause};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

pub enum Location {
    Postgres(Url),
    MySql(Url),
    Sqlite(PathBuf),
}

impl Location {
    /// `None` for anything that is not a database. A SQLite file needs no `sqlite:`.
    pub fn parse(argument: &Path) -> Result<Option<Self>, Failure> {
        let text = argument.to_str().unwrap_or("");
        let text = text.strip_prefix("jdbc:").unwrap_or(text);
        if let Some(path) = text.strip_prefix("sqlite:") {
            let path = path
                .strip_prefix("//")
                .unwrap_or(path)
                .split('?')
                .next()
                .unwrap_or("");
            return Ok(Some(Self::Sqlite(decoded(path).into())));
        }
        let Some((scheme, rest)) = text.split_once("://") else {
            return Ok(is_sqlite_file(argument).then(|| Self::Sqlite(argument.into())));
        };
        // The error must not repeat the URL, which may hold a password.
        let url = |scheme: &str| {
            Url::parse(&format!("{scheme}://{rest}")).map_err(|error| {
                Failure::new(format!("the database's URL cannot be read: {error}"))
                    .hint("percent-encode `@`, `/`, `#` and `?` in the password")
            })
        };
        // SQLAlchemy adds its driver, as in `postgresql+psycopg://`.
        match scheme.split('+').next().unwrap_or("").to_lowercase().as_str() {
            "postgres" | "postgresql" => Ok(Some(Self::Postgres(url("postgres")?))),
            "mysql" | "mariadb" => Ok(Some(Self::MySql(url("mysql")?))),
            _ => Err(Failure::new(format!("cannot read from a `{scheme}://` URL")).hint("the databases are postgres://, mysql:// and sqlite:; for anything else, save it as a file first")),
        }
    }

    pub fn database_name(&self) -> String {
        match self {
            Self::Postgres(url) if url.path().len() < 2 => decoded(url.username()),
            Self::Postgres(url) | Self::MySql(url) => decoded(url.path().trim_start_matches('/')),
            Self::Sqlite(path) => path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
        }
    }

    /// Adds what the tables' DDL does not say.
    pub fn record_in(&self, contract: &mut Contract) {
        let server = self.server(contract);
        contract.servers.push(server);
        if let Self::Postgres(_) = self {
            let tables = contract.objects.iter_mut();
            tables.for_each(Object::record_column_order);
        }
    }

    /// Where the contract's data lives, without the user or the password.
    fn server(&self, contract: &Contract) -> Server {
        let text = |key: &str, value: &str| (key.to_owned(), Value::Text(value.into()));
        let address = |url: &Url, default_port: u16| {
            let port = (
                "port".to_owned(),
                Value::Number(url.port().unwrap_or(default_port).to_string()),
            );
            vec![
                text("host", &decoded(url.host_str().unwrap_or("localhost"))),
                port,
                text("database", &self.database_name()),
            ]
        };
        let (kind, location) = match self {
            Self::Postgres(url) => (
                "postgres",
                [
                    address(url, 5432),
                    vec![text("schema", shared_schema(contract).unwrap_or("public"))],
                ]
                .concat(),
            ),
            Self::MySql(url) => ("mysql", address(url, 3306)),
            Self::Sqlite(path) => (
                "local",
                vec![
                    text("path", &path.to_string_lossy()),
                    text("format", "sqlite"),
                ],
            ),
        };
        Server {
            name: "source".into(),
            kind: kind.into(),
            location,
            ..Server::default()
        }
    }
}

fn shared_schema(contract: &Contract) -> Option<&str> {
    let mut schemas = contract
        .objects
        .iter()
        .map(|object| Some(object.physical_name.as_deref()?.split_once('.')?.0));
    let first = schemas.next()?;
    first.filter(|_| schemas.all(|schema| schema == first))
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Postgres(url) | Self::MySql(url) => {
                let port = url.port().map_or(String::new(), |port| format!(":{port}"));
                let host = url.host_str().unwrap_or("");
                // A `/` in a password that is not percent-encoded leaves the rest of it in the path.
                match url.path().rsplit_once('@') {
                    Some((_, rest)) => write!(f, "{}://…@{rest}", url.scheme()),
                    None => write!(f, "{}://{host}{port}{}", url.scheme(), url.path()),
                }
            }
            Self::Sqlite(path) => path.display().fmt(f),
        }
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Only a regular file is looked into, since reading from a pipe would use its bytes up.
fn is_sqlite_file(path: &Path) -> bool {
    let mut header = [0; 16];
    path.is_file()
        && std::fs::File::open(path)
            .and_then(|mut file| file.read_exact(&mut header))
            .is_ok()
        && header == *b"SQLite format 3\0"
}

pub fn ddl(location: &Location) -> Result<String, Failure> {
    let failed = |why: &str| Failure::new(format!("cannot read the database `{location}`: {why}"));
    if matches!(location, Location::MySql(_)) && location.database_name().is_empty() {
        return Err(failed("the URL names no database")
            .hint("end it with one, as in mysql://reader@localhost/shop"));
    }
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| failed(&cause(&error)))?;
    let statements = match location {
        Location::Postgres(url) => runtime.block_on(postgres::statements(url)),
        Location::MySql(url) => runtime.block_on(mysql::statements(url)),
        Location::Sqlite(path) => runtime.block_on(sqlite::statements(path)),
    };
    runtime.shutdown_background();
    match statements {
        Ok(statements) if statements.is_empty() => {
            Err(failed("it has no tables, or this user can see none"))
        }
        // A statement may end in a `--` comment.
        Ok(statements) => Ok(statements.join("\n;\n")),
        Err(sqlx::Error::Io(error)) => Err(failed(&cause(&error))),
        Err(sqlx::Error::Database(error)) => Err(failed(error.message())),
        Err(error) => Err(failed(&error.to_string())),
    }
}

/// Adds a view's query to its statement. Only one that is all names can pass on a table whole. Any
/// other goes in hex, so that nothing in it can spoil the statements around it.
fn with_query(statement: String, query: Option<&str>) -> String {
    let query = query.unwrap_or("").trim().trim_end_matches(';');
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_plain = |c: char| is_word(c) || c.is_whitespace() || ".,*\"`".contains(c);
    // The reader would take these for the start of another statement.
    let starts_statement = |word: &str| matches!(&*word.to_lowercase(), "exec" | "execute");
    let mut words = query.split(|c| !is_word(c) && !"\"`".contains(c));
    if query.is_empty() {
        return statement;
    }
    if !query.chars().all(is_plain) || words.any(starts_statement) {
        let digits = query.bytes().map(|byte| format!("{byte:02x}"));
        return format!(
            "{statement} DEFINED BY '{}'",
            Vec::from_iter(digits).concat()
        );
    }
    let words = Vec::from_iter(query.split_whitespace());
    format!("{statement} AS {}", words.join(" "))
}

async fn connect<C: sqlx::Connection>(options: &C::Options) -> Result<C, sqlx::Error> {
    let no_answer = |_| {
        std::io::Error::other(format!(
            "no answer within {} seconds",
            CONNECT_TIMEOUT.as_secs()
        ))
    };
    tokio::time::timeout(CONNECT_TIMEOUT, C::connect_with(options))
        .await
        .map_err(no_answer)?
}
