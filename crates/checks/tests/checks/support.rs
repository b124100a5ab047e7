use std::path::{Path, PathBuf};

use checks::{Checked, Options, Outcome};
use contract::Contract;
use sources::platforms::kafka::{Framing, Messages};
use sources::{Data, Database, Error, Origin, PLATFORMS, Request, Source};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};
use testing::{Engine, TestDatabase};

pub fn options() -> Options {
    Options::at("2026-03-04T10:00:00Z".parse().unwrap())
}

/// A contract from what follows its head.
pub fn contract(body: &str) -> Contract {
    let head = "apiVersion: v3.1.0\nkind: DataContract\nid: c\nversion: 1.0.0\nstatus: active";
    contract::read(format!("{head}\n{body}").as_bytes())
        .unwrap()
        .contract
}

/// A contract of one object `t`, from its fields in YAML's flow style.
pub fn table(fields: &str) -> Contract {
    contract(&format!("schema: [{{name: t, properties: [{fields}]}}]"))
}

/// An error if no object could be checked, as the command line has it.
pub fn check(contract: &Contract, address: &str, options: &Options) -> Result<Outcome, Error> {
    let mut source = PLATFORMS.source(Path::new(address))?;
    source.locate(contract, &options.objects, &mut Origin::default())?;
    let outcome = checks::check(contract, source.as_ref(), options, &|_| {})?;
    outcome.error().cloned().map_or(Ok(outcome), Err)
}

/// A topic's messages, with no broker to ask for them.
struct Fetched<'a>(&'a Messages, Framing<'a>);

impl Source for Fetched<'_> {
    fn into_database(self: Box<Self>) -> Option<Box<dyn Database>> {
        None
    }

    fn locate(&mut self, _: &Contract, _: &[String], _: &mut Origin) -> Result<(), Error> {
        Ok(())
    }

    fn has_other_tables(&self) -> bool {
        false
    }

    fn open(&self, request: &Request) -> Result<Data, Error> {
        self.0.decode(self.1, request)
    }
}

pub fn check_messages(
    contract: &Contract,
    messages: &Messages,
    framing: Framing,
) -> Result<Outcome, Error> {
    checks::check(contract, &Fetched(messages, framing), &options(), &|_| {})
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn source(&self, name: &str) -> String {
        self.path(name).to_str().unwrap().to_owned()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self.source(name)
    }

    pub fn sqlite(&self, sql: &str) -> String {
        let path = self.path("data.db");
        block_on(async {
            let options = SqliteConnectOptions::new()
                .filename(&path)
                .create_if_missing(true);
            let mut connection = SqliteConnection::connect_with(&options).await.unwrap();
            sqlx::raw_sql(AssertSqlSafe(sql))
                .execute(&mut connection)
                .await
                .unwrap();
            connection.close().await.unwrap();
        });
        format!("sqlite:{}", path.display())
    }
}

pub fn check_file(
    contract: &Contract,
    name: &str,
    content: impl AsRef<[u8]>,
) -> Result<Outcome, Error> {
    let folder = Folder::new();
    check(contract, &folder.write(name, content), &options())
}

/// The database goes away with the first of the two.
pub fn postgres(sql: &str) -> Option<(TestDatabase, String)> {
    let database = TestDatabase::new(Engine::Postgres)?;
    block_on(async {
        let mut connection = PgConnection::connect(&database.url()).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(sql))
            .execute(&mut connection)
            .await
            .unwrap();
        connection.close().await.unwrap();
    });
    let source = database.url();
    Some((database, source))
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime.unwrap().block_on(future)
}

/// One line for each check that did anything but pass with no bad row.
pub fn findings(outcome: &Outcome) -> Vec<String> {
    let line = |check: &Checked| {
        let verdict = match (check.passed(), check.failed_rows) {
            (Some(true), None | Some(0)) => return None,
            (Some(true), _) => "passed",
            (Some(false), _) => "failed",
            (None, _) => "not run",
        };
        let count = check
            .failed_rows
            .map_or(String::new(), |count| format!(" {count}"));
        Some(format!("{} = {verdict}{count}", check.name))
    };
    outcome.checks.iter().filter_map(line).collect()
}

#[track_caller]
pub fn named<'a>(outcome: &'a Outcome, name: &str) -> &'a Checked {
    let found = outcome.checks.iter().find(|check| check.name == name);
    found.unwrap_or_else(|| panic!("no `{name}` in {outcome:#?}"))
}

/// Sorted, since no order of rows is promised.
pub fn samples(outcome: &Outcome, name: &str) -> Vec<String> {
    let line = |sample: &sources::Sample| {
        let values: Vec<_> = sample
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        values.join(" ")
    };
    let mut lines: Vec<_> = named(outcome, name).samples.iter().map(line).collect();
    lines.sort();
    lines
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in `{text}`");
}
