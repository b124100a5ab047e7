//! Several contracts, a few at a time. One that cannot be checked costs only its own result.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use contract::Status;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use super::Check;
use crate::checking::{Attempt, Connections, Target, guarded, no_connection};
use crate::commands::Answer;
use crate::estate::project::Project;
use crate::failure::Failure;
use crate::input::{self, FileEncoding, Input};
use crate::promised::{self, Promised};
use crate::remote::Server;
use crate::report::check_batches::{self, Row};
use crate::report::one_line;

pub enum Entry {
    /// A file or an id, as the user gave it.
    Named(String),
    Id(String),
    InFolder(Input),
    Read(Box<Promised>),
    Unreadable(String, Failure),
}

/// A folder without contracts may hold the data of the contract whose id it has.
pub fn holds_contracts(argument: &str) -> bool {
    let path = Path::new(argument);
    let is_surely_a_path = argument.ends_with('/') || matches!(argument, "." | "..");
    let found = || input::contracts_under(path, FileEncoding::default());
    path.is_dir() && (is_surely_a_path || found().is_ok_and(|all| !all.is_empty()))
}

impl Entry {
    fn name(&self) -> String {
        match self {
            Self::Named(name) | Self::Id(name) | Self::Unreadable(name, _) => {
                contract::without_secrets(name)
            }
            Self::InFolder(input) => input.name.clone(),
            Self::Read(promised) => promised.name.clone(),
        }
    }

    /// `None` for a retired contract that the user has not named.
    fn read(self) -> Result<Option<Promised>, Failure> {
        match self {
            Self::Named(name) => Promised::read(&name).map(Some),
            Self::Id(id) => Promised::of(promised::fetch(&id)?).map(Some),
            Self::InFolder(input) => {
                Ok(Some(Promised::of(input)?).filter(|own| own.contract.status != Status::Retired))
            }
            Self::Read(promised) => Ok(Some(*promised)),
            Self::Unreadable(_, failure) => Err(failure),
        }
    }
}

impl Check {
    pub(super) fn entries(&self, project: &Project) -> Result<Vec<Entry>, Failure> {
        if let Some(team) = &self.team {
            let all = promised::of_team(&Server::configured()?, team)?;
            if all.is_empty() {
                let message = format!("`{team}` owns no contract that is not retired");
                return Err(Failure::new(message).hint("--team takes a team's slug"));
            }
            return Ok(all.into_iter().map(|own| Entry::Id(own.facts.id)).collect());
        }
        let mut arguments = self.contracts.clone();
        if arguments.is_empty() {
            let hint = "name a contract's file, a folder or an id, or pass --team SLUG";
            let paths = project.paths(&[]).map_err(|failure| failure.hint(hint))?;
            arguments.extend(paths.iter().map(|path| path.display().to_string()));
        }
        let mut entries = Vec::new();
        for argument in arguments {
            if !holds_contracts(&argument) {
                entries.push(Entry::Named(argument));
                continue;
            }
            match input::read_all(&[argument.clone().into()], FileEncoding::default()) {
                Ok(inputs) => {
                    let contracts = inputs.into_iter().filter(|own| !own.is_product());
                    entries.extend(contracts.map(Entry::InFolder));
                }
                Err(failure) => entries.push(Entry::Unreadable(argument, failure)),
            }
        }
        let mut seen = HashSet::new();
        entries.retain(|own| {
            seen.insert(std::fs::canonicalize(own.name()).unwrap_or_else(|_| own.name().into()))
        });
        Ok(entries)
    }

    pub(super) fn run_several(
        &self,
        entries: Vec<Entry>,
        connections: &Connections,
    ) -> Result<Answer, Failure> {
        if self.report {
            // Without a login, no scan should be paid for.
            Server::configured()?;
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.jobs.into());
        let pool = (pool.stack_size(8 << 20).build())
            .map_err(|error| Failure::new(format!("cannot start: {error}")))?;
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} contracts {wide_msg}");
        let bar = ProgressBar::new(entries.len() as u64);
        let bar = bar.with_style(style.expect("the template is fixed"));
        bar.enable_steady_tick(Duration::from_millis(200));
        let check = |entry: Entry| {
            let name = entry.name();
            let rows = guarded(|| self.check_entry(entry, connections, &bar));
            bar.inc(1);
            rows.unwrap_or_else(|failure| vec![Row::unreadable(name, failure)])
        };
        let rows: Vec<Row> = pool.install(|| {
            entries
                .into_par_iter()
                .with_max_len(1)
                .flat_map_iter(check)
                .collect()
        });
        bar.finish_and_clear();
        if rows.is_empty() {
            return Err(Failure::new(
                "there is no contract to check that is not retired",
            ));
        }
        match self.explain {
            true => check_batches::explain(&rows),
            false => check_batches::conclude(&rows, self.format),
        }
    }

    fn check_entry(
        &self,
        entry: Entry,
        connections: &Connections,
        bar: &ProgressBar,
    ) -> Result<Vec<Row>, Failure> {
        let Some(promised) = entry.read()? else {
            return Ok(Vec::new());
        };
        let contract = &promised.contract;
        let row = |server: Option<String>, result| Row {
            id: contract.id.clone(),
            file: promised.name.clone(),
            server,
            result,
            sent: None,
        };
        let targets = match connections.for_one_of_several(contract, self.server.as_deref()) {
            Ok(targets) => targets,
            Err(failure) => return Ok(vec![row(None, Err(failure))]),
        };
        let (runs, options) = (self.runs(&promised)?, self.options());
        let check = |target: Target| {
            // No broker is tried on a contract's word alone. Nothing is reported either, since
            // another machine may be the one that checks it.
            if target.address.is_none() {
                return row(target.server, Err(no_connection(target.advice)));
            }
            let progress = |step: &str| bar.set_message(one_line(step));
            let attempt = Attempt::of(contract, &target, &options, &progress);
            Row {
                sent: (runs.as_ref()).map(|runs| attempt.send(runs, HashMap::new())),
                ..row(attempt.server(contract), attempt.into_outcome())
            }
        };
        Ok(targets.into_iter().map(check).collect())
    }
}
