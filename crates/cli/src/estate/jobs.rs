//! One source against the contracts in some paths. `sync` writes the outcome, and `gate` judges it.

use std::collections::HashSet;
use std::path::PathBuf;

use clap::Args;
use contract::Contract;
use formats::sync::{Rename, Role, Source, Synced};
use rayon::prelude::*;

use super::{Estate, IdPrefix};
use crate::failure::Failure;
use crate::input::{self, FileEncoding, Input, ReadOptions, Selection};
use crate::report::problems::tell_note;
use crate::report::progress::progress_bar;
use crate::report::verdicts::shell_word;

#[derive(Args, Clone, Default)]
pub struct SourceOptions {
    /// A database's URL or a connection's name, DDL, migrations, an application's schema, a dbt manifest or a message's schema
    #[arg(long, value_name = "SOURCE")]
    pub against: Option<String>,
    /// The schema in --against that stands for the contracts' own
    #[arg(long, value_name = "NAME")]
    pub schema: Option<String>,
    #[command(flatten)]
    pub id_prefix: IdPrefix,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub read: ReadOptions,
}

impl SourceOptions {
    pub fn is_about_a_source(&self) -> bool {
        self.schema.is_some()
            || self.id_prefix.id_prefix.is_some()
            || self.selection.is_given()
            || self.read.names_format()
            || self.read.baseline.is_some()
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self {
            against: self.against.or(other.against),
            schema: self.schema.or(other.schema),
            id_prefix: IdPrefix {
                id_prefix: self.id_prefix.id_prefix.or(other.id_prefix.id_prefix),
            },
            selection: self.selection.or(other.selection),
            read: self.read.or(other.read),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Gate,
    Sync,
    /// `sync --add`.
    Add,
}

pub struct Job {
    pub paths: Vec<PathBuf>,
    pub address: PathBuf,
    /// Whether the project's file names the source.
    pub is_configured: bool,
    pub source: SourceOptions,
    pub estate: Estate,
}

type ReadFile = (Input, Contract);

pub struct SyncedFile {
    pub input: Input,
    /// As it was before.
    pub contract: Contract,
    pub synced: Synced,
    /// Whether it is a live contract of this source.
    pub is_compared: bool,
    pub is_foreign: bool,
}

pub struct Outcome {
    pub source: Input,
    pub files: Vec<SyncedFile>,
    /// The drafts of the selected tables that have no contract.
    pub new_tables: Vec<Contract>,
    /// The ids of the retired contracts whose table is there.
    pub retired_in_vain: Vec<String>,
    /// Why files could not be read. They have no part in the rest.
    pub unreadable: Vec<Failure>,
}

impl Job {
    pub fn run(
        &self,
        renames: &[Rename],
        encoding: FileEncoding,
        purpose: Purpose,
    ) -> Result<Outcome, Failure> {
        // The gate has its own rules for a path that is empty or missing.
        let may_be_empty = purpose != Purpose::Sync;
        let (contracts, source) = rayon::join(
            || self.contracts(encoding, may_be_empty),
            || Input::read_schema(&self.address, encoding),
        );
        let (contracts, unreadable) = contracts?;
        let input = source?;
        let mut imported = input.import(&self.source.read)?;
        if purpose == Purpose::Add {
            imported
                .notes
                .iter()
                .for_each(|note| tell_note(&note.message));
        }
        imported.schema.clone_from(&self.source.schema);
        let source = Source::new(imported, renames, self.source.id_prefix.as_str())
            .map_err(|problem| Failure::in_file(&input, problem))?
            .of_files(input.files);
        let assignment = source.assign(
            &Vec::from_iter(contracts.iter().map(|own| &own.1)),
            purpose == Purpose::Add,
        )?;
        let retired_in_vain = assignment
            .retired_in_vain
            .iter()
            .map(|at| contracts[*at].1.id.clone())
            .collect();
        let progress = progress_bar(contracts.len());
        let files =
            contracts
                .into_par_iter()
                .zip(assignment.roles)
                .map(|((input, contract), role)| {
                    let synced = role.and_then(|role| {
                        Ok((source.sync(&contract::decode(&input.bytes)?, &role)?, role))
                    });
                    let (synced, role) = synced.map_err(|mut problem| {
                        problem.message = format!("`{}`: {}", input.name, problem.message);
                        Failure::from(problem)
                    })?;
                    progress.inc(1);
                    let (is_compared, is_foreign) = (
                        matches!(role, Role::Matched(_) | Role::Dropped),
                        matches!(role, Role::Foreign),
                    );
                    Ok(SyncedFile {
                        input,
                        contract,
                        synced,
                        is_compared,
                        is_foreign,
                    })
                });
        // The first failure in the order of the files, so that every run names the same one.
        let files: Vec<Result<_, Failure>> = files.collect();
        let new_tables = assignment
            .new_tables
            .iter()
            .map(|at| &source.contracts()[*at]);
        let new_tables = new_tables.filter(|own| {
            own.objects
                .iter()
                .any(|table| self.source.selection.keeps(table))
        });
        Ok(Outcome {
            files: Result::from_iter(files)?,
            new_tables: new_tables.cloned().collect(),
            source: input,
            retired_in_vain,
            unreadable,
        })
    }

    fn contracts(
        &self,
        encoding: FileEncoding,
        may_be_empty: bool,
    ) -> Result<(Vec<ReadFile>, Vec<Failure>), Failure> {
        let mut inputs = Vec::new();
        for path in self
            .paths
            .iter()
            .filter(|own| own.exists() || !may_be_empty)
        {
            inputs.extend(match may_be_empty && path.is_dir() {
                true => input::contracts_under(path, encoding)?,
                false => input::read_all(std::slice::from_ref(path), encoding)?,
            });
        }
        let mut seen = HashSet::new();
        inputs.retain(|own| {
            seen.insert(std::fs::canonicalize(&own.name).unwrap_or(own.name.clone().into()))
        });
        let contracts = inputs.into_par_iter().filter(|own| !own.is_product());
        Ok(
            contracts.partition_map(|input| match contract::read(&input.bytes) {
                Ok(document) => rayon::iter::Either::Left((input, document.contract)),
                Err(problem) => rayon::iter::Either::Right(Failure::in_file(&input, problem)),
            }),
        )
    }

    /// The command that brings its files in step. A URL is shown without its user and password.
    pub fn command(&self, source: &Input) -> String {
        let mut words = vec!["countersign sync".to_owned()];
        if !self.is_configured {
            let SourceOptions {
                against,
                schema,
                id_prefix,
                read,
                ..
            } = &self.source;
            let against = against
                .as_ref()
                .filter(|own| !own.contains("://"))
                .unwrap_or(&source.name);
            words.extend(
                self.paths
                    .iter()
                    .map(|own| shell_word(&own.to_string_lossy())),
            );
            words.push(format!("--against {}", shell_word(against)));
            let flags = [
                ("schema", schema),
                ("id-prefix", &id_prefix.id_prefix),
                ("baseline", &read.baseline),
            ];
            for (flag, value) in flags {
                words.extend(
                    value
                        .iter()
                        .map(|own| format!("--{flag} {}", shell_word(own))),
                );
            }
        }
        words.join(" ")
    }
}

impl Outcome {
    /// What the user should know beside the files that are out of step.
    pub fn notes(&self, command: &str, mentions_new: bool) -> Vec<String> {
        let listed = |ids: Vec<&String>| {
            contract::words::some_of(&Vec::from_iter(ids.iter().map(|id| format!("`{id}`"))))
        };
        let foreign = self
            .files
            .iter()
            .filter(|own| own.is_foreign && own.contract.status != contract::Status::Retired);
        let new_tables = self.new_tables.iter().filter(|_| mentions_new);
        let name = &self.source.name;
        let notes = [
            (
                format!("these are not contracts of `{name}`, and were not compared"),
                Vec::from_iter(foreign.map(|own| &own.contract.id)),
                String::new(),
            ),
            (
                "these are retired, though their tables are there".to_owned(),
                self.retired_in_vain.iter().collect(),
                "; to use one again, set its `status` and raise its version".to_owned(),
            ),
            (
                "these tables have no contract".to_owned(),
                new_tables.map(|own| &own.id).collect(),
                format!("; `{command} --add` writes them"),
            ),
        ];
        let notes = notes.into_iter().filter(|(_, ids, _)| !ids.is_empty());
        notes
            .map(|(what, ids, advice)| format!("{what}: {}{advice}", listed(ids)))
            .collect()
    }
}
