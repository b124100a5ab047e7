//! A maker's ADBC driver, which is a library that is loaded when it is needed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use adbc_core::error::Error;
use adbc_core::options::{AdbcVersion, OptionDatabase, OptionValue};
use adbc_core::{
    Connection, Database, Driver, LOAD_FLAG_ALLOW_RELATIVE_PATHS, LOAD_FLAG_DEFAULT, Statement,
};
use adbc_driver_manager::{ManagedConnection, ManagedDriver, ManagedStatement};
use datafusion::arrow::array::Array;
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};

use super::python::{self, Python};
use super::{Address, Fault, variable};
use crate::Row;
use crate::running::Running;

/// How long a cancelled query may take to end.
const GRACE: Duration = Duration::from_secs(4);

pub struct Package {
    /// That of its manifest.
    pub name: &'static str,
    /// The file's name without `lib` and its ending.
    pub library: &'static str,
    /// The folder that pip puts it in, if that copy runs without Python.
    pub python: Option<&'static str>,
    pub entrypoint: &'static str,
    /// Its name for pip.
    pub wheel: &'static str,
    /// The command for a program that is in no Python environment.
    pub install: &'static str,
}

pub struct Adbc {
    connection: ManagedConnection,
    timeout: Duration,
    classify: fn(Error) -> Fault,
    /// Whether a query did not end when it was cancelled, so that it still holds the connection.
    is_stuck: bool,
}

#[derive(Default)]
pub struct Answer {
    pub names: Vec<String>,
    pub rows: Vec<Row>,
}

impl Package {
    pub fn is_missing(&self, address: &Address) -> bool {
        matches!(self.load(address), Ok(None))
    }

    fn advice(&self) -> String {
        python::how_to_install(self.wheel)
            .unwrap_or_else(|| format!("install it with: {}", self.install))
    }

    /// Each stays loaded, since one that is written in Go cannot be unloaded.
    fn load(&self, address: &Address) -> Result<Option<ManagedDriver>, Fault> {
        type Key = (&'static str, Option<String>);
        static LOADED: Mutex<BTreeMap<Key, ManagedDriver>> = Mutex::new(BTreeMap::new());
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (self.name, address.setting("driver"));
        if let Some(driver) = loaded.get(&key) {
            return Ok(Some(driver.clone()));
        }
        let driver = match &key.1 {
            Some(path) => Some(self.load_file(Path::new(path))?),
            None => self.search()?,
        };
        Ok(driver.map(|driver| loaded.entry(key).or_insert(driver).clone()))
    }

    fn load_named(&self, name: &Path) -> Result<ManagedDriver, Error> {
        // A library in the working folder may have come with somebody's pull request.
        let flags = LOAD_FLAG_DEFAULT & !LOAD_FLAG_ALLOW_RELATIVE_PATHS;
        let entrypoint = Some(self.entrypoint.as_bytes());
        let load = |version| ManagedDriver::load_from_name(name, entrypoint, version, flags, None);
        load(AdbcVersion::V110).or_else(|_| load(AdbcVersion::V100))
    }

    fn load_file(&self, path: &Path) -> Result<ManagedDriver, Fault> {
        let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        self.load_named(&whole).map_err(|error| {
            let message = format!(
                "cannot load the driver `{}`: {}",
                path.display(),
                error.message
            );
            Fault::unclear(message, self.advice())
        })
    }

    /// Manifests, as `dbc` writes them, then the system's libraries, conda's and Homebrew's, then pip's.
    fn search(&self) -> Result<Option<ManagedDriver>, Fault> {
        let mut names = [self.name, self.library].into_iter();
        if let Some(driver) = names.find_map(|name| self.load_named(Path::new(name)).ok()) {
            return Ok(Some(driver));
        }
        let within = |folder: PathBuf| {
            let files = [("lib", "so"), ("lib", "dylib"), ("", "dll")];
            let files =
                files.map(|(start, end)| folder.join(format!("{start}{}.{end}", self.library)));
            files.into_iter().find(|file| file.is_file())
        };
        let prefixes = variable("CONDA_PREFIX").into_iter();
        let prefixes = prefixes.chain(["/opt/homebrew".into(), "/usr/local".into()]);
        let file = (prefixes.map(|prefix| Path::new(&prefix).join("lib")))
            .find_map(within)
            .or_else(|| Python::having(self.python?).find_map(|(_, folder)| within(folder)));
        file.map(|file| self.load_file(&file)).transpose()
    }
}

impl Adbc {
    pub fn connect(
        package: &Package,
        address: &Address,
        options: Vec<(String, String)>,
        timeout: Duration,
        classify: fn(Error) -> Fault,
    ) -> Result<Self, Fault> {
        let option = |(key, value): (String, String)| {
            (
                OptionDatabase::from(key.as_str()),
                OptionValue::String(value),
            )
        };
        let missing = || {
            let message = format!("the ADBC driver for {} is not installed", package.name);
            Fault::unclear(message, package.advice())
        };
        let database = (package.load(address)?.ok_or_else(missing)?)
            .new_database_with_opts(options.into_iter().map(option));
        let connection = database.and_then(|database| database.new_connection());
        Ok(Self {
            connection: connection.map_err(|error| Fault::Unreachable(error.message))?,
            timeout,
            classify,
            is_stuck: false,
        })
    }

    /// The driver blocks, so it runs on a thread of its own while this one watches the time.
    pub fn run(&mut self, sql: &str, max_rows: usize) -> Result<Answer, Fault> {
        if self.is_stuck {
            return Err(Fault::Unreachable("an earlier query has not ended".into()));
        }
        let running = Running::start(self.timeout)?;
        let mut statement = self.connection.new_statement().map_err(self.classify)?;
        let canceller = statement.get_cancel_handle();
        let (sql, (sender, answers)) = (sql.to_owned(), mpsc::channel());
        std::thread::spawn(move || {
            let answer = execute(&mut statement, &sql, max_rows);
            drop(statement);
            sender.send(answer).ok();
        });
        loop {
            match answers.recv_timeout(running.pause()) {
                Ok(answer) => return answer.map_err(self.classify),
                Err(RecvTimeoutError::Timeout) => {}
                Err(_) => return Err(Fault::Unreachable("its driver has failed".into())),
            }
            if let Err(fault) = running.may_go_on() {
                canceller.try_cancel().ok();
                self.is_stuck = answers.recv_timeout(GRACE).is_err();
                return Err(fault);
            }
        }
    }
}

fn execute(statement: &mut ManagedStatement, sql: &str, max_rows: usize) -> Result<Answer, Error> {
    statement.set_sql_query(sql)?;
    let mut batches = statement.execute()?;
    let schema = batches.schema();
    let mut answer = Answer {
        names: schema
            .fields()
            .iter()
            .map(|own| own.name().clone())
            .collect(),
        rows: Vec::new(),
    };
    let options = FormatOptions::default();
    while answer.rows.len() < max_rows
        && let Some(batch) = batches.next().transpose()?
    {
        let first = answer.rows.len();
        let count = batch.num_rows().min(max_rows - first);
        answer.rows.resize(first + count, Row::new());
        for column in batch.columns() {
            let (texts, nulls) = (
                ArrayFormatter::try_new(column, &options)?,
                column.logical_nulls(),
            );
            for (at, row) in answer.rows[first..].iter_mut().enumerate() {
                let is_given = nulls.as_ref().is_none_or(|nulls| nulls.is_valid(at));
                row.push(
                    is_given
                        .then(|| texts.value(at).try_to_string())
                        .transpose()?,
                );
            }
        }
    }
    Ok(answer)
}
